// The side panel: one entity in full, or else the list of those that pass the filters.

const TRENDS = { rising: "↗ rising", steady: "→ steady", falling: "↘ falling", dormant: "dormant" };

function createPanel({ colonies, periods, query }, onSelect, onClose) {
  const panel = byId("panel");
  const section = (name, title, ...children) => html("section", { class: name }, html("h3", {}, title), ...children);
  const dot = (colony) => html("i", { class: `dot ${colony.type}` });
  const shortName = (colony) => (colony.type === "folder" ? `${colony.name.split("/").at(-1)}/` : fullName(colony));

  function sparkline({ activity, type }) {
    const most = Math.max(...activity);
    const description = `Most active in ${periods[activity.indexOf(most)]}`;
    const bars = activity.map((count) => bar(count / most, "share"));
    return html("div", { class: `sparkline ${type}`, role: "img", "aria-label": description }, bars);
  }

  function opener(colony, ...extras) {
    const name = html("span", { class: "name", dir: "auto" }, shortName(colony));
    return html("button", { title: fullName(colony), click: () => onSelect(colony) }, dot(colony), name, ...extras);
  }

  function list(matching) {
    const row = (colony) => {
      const count = html("span", { class: "count" }, colony.frequency.toLocaleString("en"));
      return html("li", {}, opener(colony, periods.length > 1 && sparkline(colony), count));
    };
    const all = counted(colonies.length, "entity", "entities");
    let advice = `${query ? "Most relevant" : "Heaviest"} first. Choose one for its catalysts and notes.`;
    if (!matching.length) advice = "Nothing matches. Press Escape to clear the filters.";
    if (!colonies.length) advice = query ? "Try other words." : "Tags, links and folders appear here as notes use them.";
    return [
      html("h2", {}, matching.length < colonies.length ? `${matching.length} of ${all}` : all),
      html("p", { class: "quiet" }, advice),
      html("ol", { class: "ranking" }, matching.map(row)),
    ];
  }

  function noteRow({ title, folder, date, url }) {
    const name = html("span", { class: "name", dir: "auto" }, title);
    return html("li", {}, html("a", { href: url }, name, html("time", {}, date), folder && html("small", {}, folder)));
  }

  function details(colony) {
    const rest = colony.frequency - colony.newest_notes.length;
    const facts = [counted(colony.frequency, "note"), TRENDS[colony.trend], `latest ${colony.newest_notes[0].date}`];
    const ends = [periods[0], periods.at(-1)].map((period) => html("span", {}, period));
    const catalysts = colony.catalysts.map((question) => html("li", { dir: "auto" }, question));
    const terms = colony.terms.map((term) => html("li", {}, term));
    const neighbours = colony.neighbours.map((at) => opener(colonies[at]));
    return [
      html("button", { class: "close", "aria-label": "Close", click: onClose }, "×"),
      html("p", { class: "kind" }, dot(colony), colony.type),
      html("h2", { dir: "auto" }, fullName(colony)),
      html("p", { class: "quiet" }, facts.join(" · ")),
      colony.own_note && html("a", { class: "own-note", href: colony.own_note.url }, "Open its note in Obsidian"),
      periods.length > 1 && html("div", { class: "history" }, sparkline(colony), ends),
      terms.length > 0 && html("ul", { class: "terms", "aria-label": "Distinctive words" }, terms),
      section(
        "catalysts",
        "Catalysts",
        catalysts.length
          ? html("ul", {}, catalysts)
          : html("p", { class: "quiet" }, "None yet. A language model writes these questions when it compiles a vault."),
      ),
      neighbours.length > 0 && section("neighbours", "Close in meaning", neighbours),
      section(
        "notes",
        rest ? "Newest notes" : "Notes",
        html("ul", {}, colony.newest_notes.map(noteRow)),
        rest > 0 && html("p", { class: "quiet rest" }, `and ${counted(rest, "more note")}`),
      ),
    ];
  }

  function show(selected, matching) {
    const hadFocus = panel.contains(document.activeElement);
    panel.className = selected ? `open ${selected.type}` : "";
    panel.replaceChildren(...(selected ? details(selected) : list(matching)).filter(Boolean));
    panel.scrollTop = 0;
    if (hadFocus) panel.focus({ preventScroll: true });
  }

  return { show };
}
