// An answer's sources: a chip for each, and under them the excerpt of the one that is open.

import * as api from "./api.js";
import { fill, html } from "./dom.js";
import { draw, link } from "./markdown.js";

export function excerptPlace({ folder, heading, title, place }) {
  return [folder, heading !== title && heading, place].filter(Boolean).join(" · ");
}

export function createSources() {
  const label = html("h3", { class: "label" });
  const chips = html("div", { class: "chips" });
  const excerpt = html("figure", { class: "excerpt", hidden: "" });
  const element = html("div", { class: "sources", hidden: "" }, label, chips, excerpt);
  let sources = [];
  let openNumber = null;

  const numbered = (number) => sources.find((source) => source.number === number);

  // The excerpt's own text shows at once, and its Markdown is drawn when the server has read it.
  async function open(number) {
    const source = numbered(number);
    openNumber = source ? number : null;
    excerpt.hidden = !source;
    for (const chip of chips.children) chip.setAttribute("aria-expanded", Number(chip.value) === openNumber);
    if (!source) return;
    const caption = html("figcaption", {}, html("span", {}, excerptPlace(source)), link(source.url, "Open in Obsidian"));
    const quotation = html("blockquote", { dir: "auto" }, source.text);
    fill(excerpt, quotation, caption);
    const read = await api.post("/api/markdown", { text: source.text }).catch(() => null);
    if (read) fill(quotation, read.blocks.map((block) => draw(block, (number) => `[${number}]`)));
    // An excerpt has no blank lines, so each of its lines may be a paragraph.
    for (const lineBreak of quotation.querySelectorAll("br")) lineBreak.replaceWith(html("span", { class: "break" }));
  }

  async function toggle(number) {
    await open(number === openNumber ? null : number);
    if (openNumber) excerpt.scrollIntoView({ block: "nearest" });
  }

  function chip({ number, title, path, heading }) {
    const section = heading && heading !== title && html("small", {}, ` › ${heading}`);
    const attributes = { class: "chip", value: number, title: path, click: () => toggle(number) };
    return html("button", attributes, html("b", {}, String(number)), html("span", { dir: "auto" }, title, section));
  }

  function show(newSources, heading) {
    sources = newSources;
    element.hidden = !sources.length;
    label.textContent = heading;
    fill(chips, sources.map(chip));
    open(openNumber);
  }

  // The marker in an answer's text.
  function cite(number) {
    const source = numbered(number);
    if (!source) return html("span", { class: "unknown-source" }, `[${number}]`);
    const attributes = { class: "cite", title: source.title, "aria-label": `Source ${number}: ${source.title}` };
    return html("button", { ...attributes, click: () => toggle(number) }, String(number));
  }

  return { element, show, cite };
}
