// The strip of activity: all notes in each period, and the selected entity's share of them. A long one scrolls.

const TICKS = 5;
const LONG_STRIP_MONTHS = 24;
const LOPSIDED_RATIO = 20; // of the busiest period to the median: one bulk import would flatten all the others

function createTimeline({ periods, period_unit: unit, activity }, onChoose) {
  const strip = byId("timeline");
  if (periods.length < 2) {
    strip.hidden = !periods.length;
    strip.append(html("p", { class: "quiet" }, `No history to chart: the notes are all dated ${periods[0]}.`));
    return { show() {} };
  }
  const most = Math.max(...activity);
  const busy = activity.filter(Boolean).sort((one, other) => one - other);
  const isLopsided = most > LOPSIDED_RATIO * busy[Math.floor((busy.length - 1) / 2)];
  const isLong = unit === "month" && periods.length > LONG_STRIP_MONTHS;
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

  // A long strip names each year at its January. A short one names its ends, and a few periods between.
  function tick(period, at) {
    if (isLong) return period.startsWith("Jan") ? period.split(" ")[1] : "";
    const every = Math.ceil((periods.length - 1) / (TICKS - 1));
    const isClearOfEnd = at < periods.length - every / 2;
    return (at % every === 0 && isClearOfEnd) || at === periods.length - 1 ? period : "";
  }

  function step(column) {
    if (!column) return;
    makeTabStop(columns, column);
    column.focus();
  }

  function show({ selected, period }) {
    bars.className = `bars ${selected?.type ?? ""}`;
    columns.forEach((column, at) => {
      column.setAttribute("aria-pressed", at === period);
      column.replaceChildren(bar(height(activity[at]), "all"), bar(height(selected?.activity[at]), "share"));
    });
    if (period !== null) caption.textContent = `${columns[period].title}. Choose it again to see all.`;
    else if (selected) caption.textContent = `In colour: ${fullName(selected)}`;
    else caption.textContent = `Up to ${most.toLocaleString("en")}. Choose a bar to see its notes.`;
  }

  const ticks = periods.map((period, at) => html("span", {}, tick(period, at)));
  const chart = html("div", { class: "chart" }, bars, html("div", { class: "ticks", "aria-hidden": true }, ticks));
  const scroller = html("div", { class: isLong ? "scroller long" : "scroller short" }, chart);
  const title = html("h2", {}, `Notes per ${unit}${isLopsided ? " (log scale)" : ""}`);
  makeTabStop(columns, columns.at(-1));
  strip.append(html("div", { class: "caption" }, title, caption), scroller);
  chart.style.setProperty("--periods", periods.length);
  scroller.scrollLeft = scroller.scrollWidth;
  return { show };
}
