// The side panel: one entity in full, or else the list of those that pass the filters.

const TRENDS = { rising: "↗ rising", steady: "→ steady", falling: "↘ falling", dormant: "dormant" };
const FIRST_NOTES = 20;
const MORE_NOTES = 200;
const ROW_BARS = 20;
const HISTORY_BARS = 72;

function createPanel({ colonies, entity_count, link_start, periods, query }, { onSelect, onClose, onPeriod }) {
  const panel = byId("panel");
  const section = (name, title, ...children) => html("section", { class: name }, html("h3", {}, title), ...children);
  const quiet = (...children) => html("p", { class: "quiet" }, ...children);
  const linkTo = (path) => link_start + encodeURIComponent(path);
  const dot = (colony) => html("i", { class: `dot ${colony.type}` });

  function sparkline({ activity, type }, mostBars) {
    const periodsPerBar = Math.ceil(activity.length / mostBars);
    const sums = new Array(Math.ceil(activity.length / periodsPerBar)).fill(0);
    activity.forEach((count, at) => (sums[Math.floor(at / periodsPerBar)] += count));
    const most = Math.max(...sums);
    const description = `Most active in ${periods[activity.indexOf(Math.max(...activity))]}`;
    const bars = sums.map((count) => bar(count / most, "share"));
    return html("div", { class: `sparkline ${type}`, role: "img", "aria-label": description }, bars);
  }

  function opener(colony, ...extras) {
    const name = html("span", { class: "name", dir: "auto" }, shortName(colony));
    return html("button", { title: fullName(colony), click: () => onSelect(colony) }, dot(colony), name, ...extras);
  }

  function advice(matching, { text, period }) {
    if (!colonies.length) return query ? "Try other words." : "Tags, links and folders appear here as notes use them.";
    if (!matching.length) return "Nothing matches. Press Escape to clear the filters.";
    if (text.trim()) return "Best match first. Enter opens it.";
    if (period !== null) return `By their notes in ${periods[period]}.`;
    return `${query ? "Most relevant" : "Heaviest"} first. Choose one to see its notes.`;
  }

  function list(matching, state) {
    const row = (colony) => {
      const count = html("span", { class: "count" }, notesOf(colony, state.period).length.toLocaleString("en"));
      return html("li", {}, opener(colony, periods.length > 1 && sparkline(colony, ROW_BARS), count));
    };
    const all = counted(colonies.length, "entity", "entities");
    const left = entity_count - colonies.length;
    const leftOut = `${counted(left, "lighter entity is", "lighter entities are")} not on this map.`;
    return [
      html("h2", {}, matching.length < colonies.length ? `${matching.length} of ${all}` : all),
      quiet(advice(matching, state)),
      html("ol", { class: "ranking" }, matching.map(row)),
      left > 0 && html("p", { class: "quiet left-out" }, `${leftOut} enzyme petri --html takes -n and --query.`),
    ];
  }

  function noteRow({ title, path, date }) {
    const folder = path.slice(0, Math.max(0, path.lastIndexOf("/")));
    const name = html("span", { class: "name", dir: "auto" }, title);
    const parts = [name, html("time", {}, date), folder && html("small", {}, folder)];
    return html("li", {}, html("a", { href: linkTo(path) }, parts));
  }

  // A folder may hold many thousands of notes, so they are drawn a batch at a time.
  function noteList(notes) {
    const rows = html("ul", {});
    const more = html("button", { class: "more", click: () => draw(MORE_NOTES).querySelector("a").focus() });
    function draw(count) {
      const batch = notes.slice(rows.children.length, rows.children.length + count).map(noteRow);
      rows.append(...batch);
      const rest = notes.length - rows.children.length;
      more.textContent = `Show more (${rest.toLocaleString("en")} left)`;
      more.hidden = !rest;
      return batch[0];
    }
    draw(FIRST_NOTES);
    return [rows, more];
  }

  function details(colony, { period }) {
    const notes = notesOf(colony, period);
    const facts =
      period === null
        ? `${counted(notes.length, "note")} · ${TRENDS[colony.trend]} · latest ${notes[0].date}`
        : `${notes.length.toLocaleString("en")} of ${counted(colony.notes.length, "note")} in ${periods[period]}`;
    const ownNote = colony.own_note_path;
    const ends = [periods[0], periods.at(-1)].map((name) => html("span", {}, name));
    const catalysts = colony.catalysts.map((question) => html("li", { dir: "auto" }, question));
    const terms = colony.terms.map((term) => html("li", {}, term));
    const neighbours = colony.neighbours.map((at) => opener(colonies[at]));
    return [
      html("button", { class: "close", "aria-label": "Close", click: onClose }, "×"),
      html("p", { class: "kind" }, dot(colony), colony.type),
      html("h2", { dir: "auto" }, fullName(colony)),
      quiet(facts),
      period !== null && html("button", { class: "more", click: () => onPeriod(period) }, "Show all dates"),
      ownNote && html("a", { class: "own-note", href: linkTo(ownNote) }, "Open its note in Obsidian"),
      periods.length > 1 && html("div", { class: "history" }, sparkline(colony, HISTORY_BARS), ends),
      terms.length > 0 && html("ul", { class: "terms", "aria-label": "Distinctive words" }, terms),
      colony.summary && section("summary", "In a model's words", html("p", { dir: "auto" }, colony.summary)),
      catalysts.length > 0 && section("catalysts", "Catalysts", html("ul", {}, catalysts)),
      neighbours.length > 0 && section("neighbours", "Close in meaning", neighbours),
      notes.length > 0 && section("notes", period === null ? "Notes" : `Notes in ${periods[period]}`, noteList(notes)),
    ];
  }

  function show(state, matching) {
    const { selected } = state;
    const hadFocus = panel.contains(document.activeElement);
    panel.className = selected ? `open ${selected.type}` : "";
    panel.replaceChildren(...(selected ? details(selected, state) : list(matching, state)).filter(Boolean));
    panel.scrollTop = 0;
    if (hadFocus) panel.focus({ preventScroll: true });
  }

  return { show };
}
