// Building elements. Strings only ever become text nodes, so nothing from a note or a model is read as markup.

export const byId = (id) => document.getElementById(id);
export const counted = (count, one) => `${count.toLocaleString("en")} ${count === 1 ? one : `${one}s`}`;

// An attribute whose value is a function is a listener. Children that are false or null are left out.
export function html(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  return element;
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  use.setAttribute("href", `#icon-${name}`);
  return fill(svg, use);
}

export const button = (label, click, className = "plain") => html("button", { class: className, click }, label);

// For screen readers.
export function announce(text) {
  byId("announcement").textContent = text;
}

// Calls `work` once the calls have paused, with a signal that the next call aborts.
export function debounced(milliseconds, work) {
  let timer;
  let previous;
  return () => {
    clearTimeout(timer);
    previous?.abort();
    previous = new AbortController();
    timer = setTimeout(work, milliseconds, previous.signal);
  };
}
