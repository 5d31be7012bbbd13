// The page's state: what is selected and what is filtered for. Every change redraws the three views from it.

const content = JSON.parse(byId("content").textContent);
const filter = byId("filter");
const state = { selected: null, type: null, period: null };

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function matchingColonies() {
  const words = folded(filter.value).split(/\s+/);
  return content.colonies.filter((colony) => {
    const text = folded([fullName(colony), ...colony.terms, ...colony.catalysts].join(" "));
    return (
      (state.type === null || colony.type === state.type) &&
      (state.period === null || colony.activity[state.period] > 0) &&
      words.every((word) => text.includes(word))
    );
  });
}

function update(changes) {
  Object.assign(state, changes);
  const matching = matchingColonies();
  dish.show(state.selected, matching);
  timeline.show(state.selected, state.period);
  panel.show(state.selected, matching);
  for (const button of byId("legend").children) button.setAttribute("aria-pressed", button.value === state.type);
  byId("announcement").textContent = byId("panel").querySelector("h2").textContent;
}

function select(colony) {
  update({ selected: colony });
  dish.reveal(colony);
}

function toggle(name, value) {
  update({ [name]: state[name] === value ? null : value, selected: null });
}

function closeDetails() {
  const { selected } = state;
  update({ selected: null });
  dish.focusOn(selected);
}

function clearFilters() {
  filter.value = "";
  update({ type: null, period: null });
}

function drawHeader({ vault, query, notes, colonies }) {
  const title = vault || "Petri";
  document.title = vault ? `${vault} · Petri` : title;
  byId("title").textContent = title;
  const entities = counted(colonies.length, "entity", "entities");
  byId("summary").textContent = `${counted(notes, "note")} · ${entities}${query ? ` near “${query}”` : ""}`;
  for (const type of ["tag", "link", "folder", "topic"]) {
    if (!colonies.some((colony) => colony.type === type)) continue;
    const attributes = { class: type, value: type, click: () => toggle("type", type) };
    byId("legend").append(html("button", attributes, html("i", { class: "dot" }), `${type}s`));
  }
  for (const id of ["filter", "key", "zoom"]) byId(id).hidden = !colonies.length;
}

drawHeader(content);
const timeline = createTimeline(content, (period) => toggle("period", period));
const panel = createPanel(content, select, closeDetails);
const dish = createDish(content, select);
update({});

filter.addEventListener("input", () => update({ selected: null }));
filter.addEventListener("keydown", (event) => {
  const [first] = matchingColonies();
  if (event.key !== "Enter" || event.isComposing || !first) return;
  select(first);
  dish.focusOn(first);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== filter) filter.focus();
  else if (event.key === "Escape") (state.selected ? closeDetails : clearFilters)();
  else return;
  event.preventDefault();
});
