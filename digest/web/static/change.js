// A proposed change to a note, as a diff to approve or decline.

import { announce, button, fill, html } from "./dom.js";
import { drawDiff, link } from "./markdown.js";

export function createChange({ note, diff }, onDecision) {
  const choices = html(
    "div",
    { class: "choices" },
    button("Approve", () => decide(true), "primary approve"),
    button("Decline", () => decide(false), "secondary decline"),
  );
  const title = html("p", {}, "Change ", link(note.url, note.title), "?");
  const element = html("div", { class: "change", tabindex: -1 }, title, drawDiff(diff), choices);

  function decide(approved) {
    close(approved ? "Approved." : "Declined.");
    onDecision(approved);
  }

  function close(outcome) {
    if (choices.querySelector("button")) fill(choices, html("span", { class: "quiet" }, outcome));
  }

  announce(`A change to ${note.title} needs your approval.`);
  return { element, close };
}
