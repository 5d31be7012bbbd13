// Search as you type. It needs no model, so it works while one is answering.

import * as api from "./api.js";
import { button, byId, counted, debounced, fill, html } from "./dom.js";
import { link } from "./markdown.js";
import { excerptPlace } from "./sources.js";

const PAUSE_MS = 80;
const SHORTEST_MARKED_WORD = 3;
const LEAD_CHARACTERS = 80; // a match further in than this would be cut off

// The text from near its first match, with the query's words marked.
function marked(text, query) {
  const words = (query.match(/[\p{L}\p{N}]+/gu) ?? []).filter((word) => word.length >= SHORTEST_MARKED_WORD);
  if (!words.length) return [text];
  const pattern = new RegExp(`(?<![a-z])(${words.join("|")})`, "iu");
  const first = text.search(pattern);
  const shown = first > LEAD_CHARACTERS ? `…${text.slice(first - LEAD_CHARACTERS / 2).replace(/^[a-z]*[\s.,;:!?]*/i, "")}` : text;
  const pieces = shown.split(pattern);
  return pieces.map((piece, at) => (at % 2 ? html("mark", {}, piece) : piece));
}

// `onAsk` is given the start of a question about a result.
export function createSearch(onAsk) {
  const [input, status, list] = [byId("query"), byId("search-status"), byId("results")];

  function drawResult(result, query) {
    const ask = button("Ask", () => onAsk(`[[${result.path.replace(/\.md$/, "")}]] `));
    const date = result.date !== result.title && html("time", {}, result.date);
    return html(
      "li",
      {},
      html("div", { class: "result-title" }, link(result.url, result.title), date, ask),
      html("p", { class: "snippet", dir: "auto" }, marked(result.text, query)),
      html("p", { class: "quiet" }, excerptPlace(result)),
    );
  }

  const refresh = debounced(PAUSE_MS, async (signal) => {
    const query = input.value.trim();
    try {
      const { results, weak } = await api.get("/api/search", { q: query }, signal);
      fill(list, results.map((result) => drawResult(result, query)));
      if (!results.length) status.textContent = query && "No note matches.";
      else status.textContent = weak ? "Only weak matches" : `The best ${counted(results.length, "note")}`;
    } catch (error) {
      if (!signal.aborted) status.textContent = error.message;
    }
  });

  function onArrow(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    const stops = [input, ...list.querySelectorAll("a")];
    stops[stops.indexOf(document.activeElement) + step]?.focus();
    event.preventDefault();
  }

  input.addEventListener("input", refresh);
  byId("search").addEventListener("keydown", onArrow);
  return { refresh: () => input.value && refresh(), focus: () => input.select() };
}
