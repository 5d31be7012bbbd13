// One prompt and its answer, drawn from the events of its turn.

import { createChange } from "./change.js";
import { announce, button, fill, html } from "./dom.js";
import { draw } from "./markdown.js";
import { createSources } from "./sources.js";
import { createTable } from "./table.js";

function sourcesHeading({ weak, cited }) {
  if (weak) return "Weak matches";
  return cited === false ? "Shown to the model, which cited none" : "Sources";
}

// `on` has: retry, undo, tick(number) and decision(approved).
export function createExchange(prompt, on) {
  const reading = html("p", { class: "reading" });
  const steps = html("div", { class: "steps" });
  const status = html("p", { class: "status" }, "Searching");
  const text = html("div", { class: "text" });
  const table = html("div", { class: "table" });
  const warnings = html("ul", { class: "warnings" });
  const sources = createSources();
  const footer = html("div", { class: "footer" });
  const question = html("h2", { class: "prompt", dir: "auto" }, prompt);
  const element = html("article", { class: "exchange" }, question, reading, steps, status, text, table, warnings, sources.element, footer);
  let change = null;

  const drawBlocks = (blocks) => blocks.map((block) => draw(block, sources.cite));

  const handlers = {
    found(event) {
      reading.textContent = event.reading;
      sources.show(event.sources, sourcesHeading(event));
    },
    queued({ ahead }) {
      status.textContent = ahead ? `Waiting for the model, with ${ahead} ahead` : "The model is reading";
    },
    working(event) {
      status.textContent = event.text;
    },
    notice(event) {
      steps.append(html("p", { class: "quiet" }, event.text));
    },
    change(event) {
      status.textContent = "";
      change = createChange(event, on.decision);
      steps.append(change.element);
      change.element.focus(); // not its button, which a key pressed for something else could hit
    },
    text({ keep, blocks }) {
      status.textContent = "";
      while (text.children.length > keep) text.lastChild.remove();
      text.append(...drawBlocks(blocks));
    },
    answer(event) {
      reading.textContent = event.reading;
      sources.show(event.sources, sourcesHeading(event));
      fill(text, drawBlocks(event.blocks));
      if (event.table?.rows.length) fill(table, createTable(event.table, on.tick));
      fill(warnings, event.warnings.map((warning) => html("li", {}, warning)));
      const time = event.seconds !== undefined && `${event.seconds.toFixed(event.seconds < 1 ? 2 : 1)} s`;
      fill(
        footer,
        event.markdown && navigator.clipboard && copyButton(event),
        button("Retry", on.retry, "plain retry"),
        html("span", {}, [event.ending, time].filter(Boolean).join(" ")),
      );
    },
    said(event) {
      fill(text, drawBlocks(event.blocks));
    },
    ended({ wrote }) {
      announce(text.textContent);
      if (!wrote) return;
      change?.element.remove(); // the answer shows what was written
      footer.querySelector(".retry")?.remove();
      footer.prepend(button("Undo", on.undo, "plain undo"));
    },
    error(event) {
      fill(footer, html("p", { class: "error", role: "alert" }, event.text), button("Try again", on.retry, "plain retry"));
    },
  };

  function finish() {
    status.remove();
    change?.close("Not approved, so nothing was changed.");
  }

  return { element, show: (event) => handlers[event.kind]?.(event), finish };
}

// Pasted into a note, the sources are links.
function copyButton({ markdown, sources }) {
  const links = sources.map(({ number, path }) => `[${number}] [[${path.replace(/\.md$/, "")}]]`);
  const copy = button("Copy", async () => {
    await navigator.clipboard.writeText([markdown, links.join("\n")].join("\n\n").trim());
    copy.textContent = "Copied";
  });
  return copy;
}
