// The note that is open in Obsidian, and the related notes that it is not linked with yet.

import * as api from "./api.js";
import { button, byId, fill, html } from "./dom.js";
import { link } from "./markdown.js";

const hasOwnColumn = matchMedia("(min-width: 1120px)"); // as in layout.css

export function createOpenNote(onAsk) {
  const panel = byId("note");
  let current = null;

  function ask(question) {
    panel.open = hasOwnColumn.matches;
    onAsk(question);
  }

  function drawRelated({ title, path, url, text }) {
    const copy = button("Copy link", async () => {
      await navigator.clipboard.writeText(`[[${path.replace(/\.md$/, "")}]]`);
      copy.textContent = "Copied";
    });
    const heading = html("div", { class: "result-title" }, link(url, title), navigator.clipboard && copy);
    return html("li", {}, heading, html("p", { class: "snippet", dir: "auto" }, text));
  }

  async function show(note) {
    if (note?.path !== current?.path) for (const id of ["note-count", "note-body"]) fill(byId(id));
    current = note;
    panel.hidden = !note;
    byId("note-title").textContent = note?.title ?? "";
    if (!note) return;
    const { notes, indexed } = await api.get("/api/related", { note: note.path });
    if (current !== note) return;
    const nothing = indexed ? "Every related note is linked already." : "This note has not been indexed yet.";
    byId("note-count").textContent = notes.length ? `${notes.length} unlinked` : "";
    fill(
      byId("note-body"),
      html("div", { class: "choices" }, button("Summarise", () => ask("Summarise this note"), "secondary"), link(note.url, "Open")),
      html("h2", { class: "label" }, "Related, and not linked yet"),
      notes.length ? html("ul", { id: "related" }, notes.map(drawRelated)) : html("p", { class: "quiet" }, nothing),
    );
  }

  panel.open = hasOwnColumn.matches;
  hasOwnColumn.addEventListener("change", () => (panel.open = hasOwnColumn.matches));
  return { show, path: () => current?.path };
}
