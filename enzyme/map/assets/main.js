// The page's state: what is selected and what is filtered for. Every change redraws the views from it.

const content = JSON.parse(byId("content").textContent);
for (const colony of content.colonies) {
  colony.notes = colony.notes.map((at) => content.notes[at]);
  colony.activity = content.periods.map(() => 0);
  for (const note of colony.notes) colony.activity[note.period] += 1;
}
const filter = byId("filter");
const state = { selected: null, text: "", type: null, period: null };

function update(changes) {
  Object.assign(state, changes);
  const matching = matchingColonies(content.colonies, state);
  showSummary(content, state.period);
  timeline.show(state);
  panel.show(state, matching);
  dish.show(state, matching);
  for (const button of byId("legend").children) button.setAttribute("aria-pressed", button.value === state.type);
  byId("announcement").textContent = byId("panel").querySelector("h2").textContent;
}

const select = (colony) => update({ selected: colony });
const toggleType = (type) => update({ type: state.type === type ? null : type, selected: null });
const togglePeriod = (period) => update({ period: state.period === period ? null : period });

function closeDetails() {
  const { selected } = state;
  update({ selected: null });
  dish.focusOn(selected);
}

function clearFilters() {
  filter.value = "";
  update({ text: "", type: null, period: null });
}

function drawHeader({ vault, colonies }) {
  byId("title").textContent = vault || "Petri";
  byId("title").hidden = window !== top; // the page around it names the vault
  if (vault) document.title = `${vault} · Petri`;
  for (const type of ["tag", "link", "folder", "topic"]) {
    if (!colonies.some((colony) => colony.type === type)) continue;
    const attributes = { class: type, value: type, click: () => toggleType(type) };
    byId("legend").append(html("button", attributes, html("i", { class: "dot" }), `${type}s`));
  }
  for (const id of ["filter", "tools"]) byId(id).hidden = !colonies.length;
}

function showSummary({ query, note_count, entity_count, colonies, activity, periods }, period) {
  const notes = period === null ? counted(note_count, "note") : `${counted(activity[period], "note")} in ${periods[period]}`;
  let entities = counted(entity_count, "entity", "entities");
  if (colonies.length < entity_count) entities = `the leading ${colonies.length} of ${entities}`;
  if (query) entities += ` near “${query}”`;
  byId("summary").textContent = `${notes} · ${entities}`;
}

drawHeader(content);
const timeline = createTimeline(content, togglePeriod);
const panel = createPanel(content, { onSelect: select, onClose: closeDetails, onPeriod: togglePeriod });
const dish = createDish(content, select);
update({});

filter.addEventListener("input", () => update({ text: filter.value, selected: null }));
filter.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  const [best] = matchingColonies(content.colonies, state);
  if (!best) return;
  select(best);
  dish.focusOn(best);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== filter) filter.focus();
  else if (event.key === "Escape" && state.selected) closeDetails();
  else if (event.key === "Escape") clearFilters();
  else return;
  event.preventDefault();
});
