// Draws the tree that the server makes of a model's Markdown. A tag that is not listed here becomes a plain span.

import { html } from "./dom.js";

const BLOCKS = new Set("p h1 h2 h3 h4 h5 h6 ul ol blockquote".split(" "));
const OTHERS = new Set("li pre code em strong s br hr table thead tbody tr th td".split(" "));
const DIFF_LINES = { "+": "added", "-": "removed", "@": "gap" };

// `cite` gives the element for a source's number.
export function draw(node, cite) {
  if (typeof node === "string") return node;
  const [tag, attributes, nodes] = node;
  // A citation stays on the line of the word before it.
  const isBeforeCitation = (at) => typeof nodes[at] === "string" && Array.isArray(nodes[at + 1]) && nodes[at + 1][0] === "cite";
  const children = nodes.map((child, at) => (isBeforeCitation(at) ? child.trimEnd() : draw(child, cite)));
  if (tag === "cite") return html("span", { class: "unbroken" }, "\u00a0", cite(attributes.number));
  if (tag === "diff") return drawDiff(children.join(""));
  if (tag === "a") return link(attributes.href, children);
  if (BLOCKS.has(tag)) return html(tag, tag === "ol" ? { start: attributes.start ?? 1 } : { dir: "auto" }, children);
  return html(OTHERS.has(tag) ? tag : "span", {}, children);
}

// A unified diff, less its file names and line numbers.
export function drawDiff(diff) {
  const lines = diff.trimEnd().split("\n");
  const firstHunk = Math.max(0, lines.findIndex((line) => line.startsWith("@@")));
  const spaced = (line) => (line.startsWith("@@") ? "⋯" : `${line.slice(0, 1)} ${line.slice(1)}`);
  const drawLine = (line) => html("span", { class: DIFF_LINES[line[0]] ?? "" }, spaced(line));
  return html("pre", { class: "diff" }, lines.slice(firstHunk).map(drawLine));
}

// A link out of the vault shows where it leads, and opens beside the chat.
export function link(href, ...children) {
  if (href.startsWith("obsidian:")) return html("a", { href, class: "note-link", title: "Open in Obsidian" }, ...children);
  return html("a", { href, class: "outside", title: href, target: "_blank", rel: "noopener noreferrer" }, ...children);
}
