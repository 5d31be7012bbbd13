// A list or tasks as a table. A heading sorts by its column, and a second click reverses the order.

import { fill, html } from "./dom.js";
import { link } from "./markdown.js";

const NUMBER = /^[-+]?\d+(,\d{3})*(\.\d+)?$/;
const SHORT_CELL_CHARACTERS = 12; // such as a date, which should not wrap
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });

function compare(one, other) {
  if (!NUMBER.test(one) || !NUMBER.test(other)) return collator.compare(one, other);
  return Number(one.replaceAll(",", "")) - Number(other.replaceAll(",", ""));
}

// `onTick` is given a task's number, and says whether it was ticked.
export function createTable({ columns, rows, total }, onTick) {
  const needsNoteColumn = rows.some((row) => row.link_cell === null);
  const headings = needsNoteColumn ? [...columns, "Note"] : columns;
  const records = rows.map((row) => {
    const cells = needsNoteColumn ? [...row.cells, row.title] : row.cells;
    return { cells, element: drawRow(row, cells, needsNoteColumn ? columns.length : row.link_cell) };
  });
  const body = html("tbody", {}, records.map((record) => record.element));
  const headers = headings.map((name, at) => html("th", { scope: "col" }, html("button", { click: () => sortBy(at) }, name)));

  function drawRow(row, cells, linkCell) {
    const cell = (text, at) => {
      const attributes = { dir: "auto", class: text.length > SHORT_CELL_CHARACTERS ? "long" : "short" };
      return html("td", attributes, at === linkCell ? link(row.url, row.title) : text);
    };
    const first = html("td", { class: "number" }, html("label", {}, row.status && tickBox(row), String(row.number)));
    return html("tr", {}, first, cells.map(cell));
  }

  function tickBox(row) {
    async function change() {
      box.disabled = true;
      box.checked = await onTick(row.number);
      box.disabled = box.checked;
    }
    const box = html("input", { type: "checkbox", "aria-label": `Tick task ${row.number}`, change });
    box.checked = row.status === "done";
    box.disabled = row.status !== "open";
    return box;
  }

  // Empty cells come last either way.
  function sortBy(at) {
    const sign = headers[at].getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const header of headers) header.removeAttribute("aria-sort");
    headers[at].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const filled = records.filter(({ cells }) => cells[at]);
    filled.sort((one, other) => sign * compare(one.cells[at], other.cells[at]));
    const empty = records.filter(({ cells }) => !cells[at]);
    fill(body, [...filled, ...empty].map((record) => record.element));
  }

  const head = html("thead", {}, html("tr", {}, html("th", { class: "number", scope: "col" }, "#"), headers));
  const leftOut = (total ?? 0) - rows.length;
  return [
    html("div", { class: "listing", tabindex: 0 }, html("table", {}, head, body)),
    leftOut > 0 && html("p", { class: "quiet" }, `And ${leftOut.toLocaleString("en")} more. Narrow the question to see them.`),
  ];
}
