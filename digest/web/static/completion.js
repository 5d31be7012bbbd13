// The list over the composer: notes' names after [[, and commands after a leading /.

import * as api from "./api.js";
import { COMMANDS } from "./commands.js";
import { byId, debounced, fill, html } from "./dom.js";

const PAUSE_MS = 40;

export function createCompletion(input) {
  const list = byId("completions");
  let options = [];
  let active = 0;

  // Each option replaces the text from `start` to the caret.
  async function find(signal) {
    const before = input.value.slice(0, input.selectionStart);
    if (/^\/[a-z]*$/.test(before)) {
      const names = Object.keys(COMMANDS).filter((name) => `/${name}`.startsWith(before) && `/${name}` !== before);
      return names.map((name) => ({ label: `/${name}`, hint: COMMANDS[name], start: 0, text: `/${name} ` }));
    }
    const link = before.match(/\[\[([^[\]\n]*)$/);
    if (!link) return [];
    const { names } = await api.get("/api/names", { q: link[1] }, signal);
    return names.map((name) => ({ label: name, start: link.index, text: `[[${name}]]` }));
  }

  function show(newOptions, at = 0) {
    [options, active] = [newOptions, at];
    list.hidden = !options.length;
    fill(list, options.map(drawOption));
    list.children[active]?.scrollIntoView({ block: "nearest" });
    if (options.length) input.setAttribute("aria-activedescendant", `option-${active}`);
    else input.removeAttribute("aria-activedescendant");
  }

  function drawOption(option, at) {
    const attributes = { id: `option-${at}`, role: "option", "aria-selected": at === active };
    const listeners = { mousedown: (event) => event.preventDefault(), click: () => accept(option) };
    const parts = [html("span", { dir: "auto" }, option.label), option.hint && html("small", {}, option.hint)];
    return html("li", { ...attributes, ...listeners }, parts);
  }

  function accept({ start, text }) {
    const closing = input.value.startsWith("]]", input.selectionStart) ? "]]".length : 0;
    input.setRangeText(text, start, input.selectionStart + closing, "end");
    show([]);
    input.dispatchEvent(new Event("input"));
  }

  const refresh = debounced(PAUSE_MS, async (signal) => {
    const found = await find(signal).catch(() => []);
    if (!signal.aborted) show(found);
  });

  // Says whether the list took the key.
  function onKey({ key }) {
    if (!options.length) return false;
    if (key === "ArrowDown") show(options, (active + 1) % options.length);
    else if (key === "ArrowUp") show(options, (active + options.length - 1) % options.length);
    else if (key === "Tab" || (key === "Enter" && !isComplete())) accept(options[active]);
    else if (key === "Escape") show([]);
    else return false;
    return true;
  }

  // The list follows a moment behind the keys, and must not catch the Enter of a line that was typed out in full.
  function isComplete() {
    const before = input.value.slice(0, input.selectionStart);
    return !/\[\[[^[\]\n]*$|^\/[a-z]*$/.test(before) || Object.hasOwn(COMMANDS, before.slice(1));
  }

  input.addEventListener("input", refresh);
  input.addEventListener("blur", () => show([]));
  return { onKey };
}
