// The strip of activity: all notes in each period, and the selected entity's share of them.

const TICKS = 5;

function createTimeline({ periods, period_unit: unit, activity }, onChoose) {
  const strip = byId("timeline");
  if (periods.length < 2) {
    strip.hidden = !periods.length;
    strip.append(html("p", { class: "quiet" }, `No history to chart: the notes are all dated ${periods[0]}.`));
    return { show() {} };
  }
  const most = Math.max(...activity);
  // One bulk import would otherwise flatten every other period.
  const busy = activity.filter(Boolean).sort((one, other) => one - other);
  const isLopsided = most > 20 * busy[Math.floor((busy.length - 1) / 2)];
  const height = (count = 0) => (isLopsided ? Math.log1p(count) / Math.log1p(most) : count / most);
  const caption = html("p", { class: "quiet" });
  const columns = periods.map((period, at) => {
    const description = `${period}: ${counted(activity[at], "note")}`;
    return html("button", {
      title: description,
      "aria-label": description,
      click: () => onChoose(at),
      keydown: (event) => step(columns[at + (DIRECTIONS[event.key]?.[0] ?? 0)]),
    });
  });
  const bars = html("div", {}, columns);
  const every = Math.ceil((periods.length - 1) / (TICKS - 1));
  const ticks = periods.map((period, at) =>
    html("span", {}, (at % every === 0 && at < periods.length - every / 2) || at === periods.length - 1 ? period : ""),
  );

  function step(column) {
    if (!column) return;
    makeTabStop(columns, column);
    column.focus();
  }

  function show(selected, chosen) {
    bars.className = `bars ${selected?.type ?? ""}`;
    columns.forEach((column, at) => {
      column.setAttribute("aria-pressed", at === chosen);
      column.replaceChildren(bar(height(activity[at]), "all"), bar(height(selected?.activity[at]), "share"));
    });
    if (chosen !== null) caption.textContent = `${columns[chosen].title}. Choose it again to see all.`;
    else if (selected) caption.textContent = `In colour: ${fullName(selected)}`;
    else caption.textContent = `Up to ${most.toLocaleString("en")}. Choose a bar to see what was active then.`;
  }

  makeTabStop(columns, columns.at(-1));
  strip.append(
    html("div", { class: "caption" }, html("h2", {}, `Notes per ${unit}${isLopsided ? " (log scale)" : ""}`), caption),
    bars,
    html("div", { class: "ticks", "aria-hidden": true }, ticks),
  );
  return { show };
}
