// Building elements. Strings only ever become text nodes, so nothing from a note is read as markup.

const byId = (id) => document.getElementById(id);
const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const fullName = ({ type, name }) => ({ tag: `#${name}`, folder: `${name}/` })[type] ?? name;
const shortName = (colony) => (colony.type === "folder" ? `${colony.name.split("/").at(-1)}/` : fullName(colony));

function html(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

function bar(share, className) {
  const element = html("i", { class: className });
  element.style.height = share ? `max(2px, ${100 * share}%)` : "0";
  return element;
}

// One stop for the Tab key, however many elements there are: arrow keys move among them.
function makeTabStop(elements, chosen) {
  for (const element of elements) element.setAttribute("tabindex", element === chosen ? 0 : -1);
}
