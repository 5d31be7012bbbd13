// The box that questions are typed in. Enter sends, Shift+Enter starts a line, and Up recalls the last question.

import { createCompletion } from "./completion.js";
import { byId, debounced } from "./dom.js";

const DRAFT_KEY = "digest-draft";
const READ_AHEAD_PAUSE_MS = 350;

// `onSend` says whether it took the line.
export function createComposer({ onSend, onStop, onPause }) {
  const input = byId("prompt");
  const completion = createCompletion(input);
  let lastSent = "";

  function setText(text) {
    input.value = text;
    input.dispatchEvent(new Event("input"));
  }

  function send() {
    const line = input.value.trim();
    if (!line || !onSend(line)) return;
    lastSent = line;
    setText("");
  }

  function onKey(event) {
    if (event.isComposing) return;
    if (completion.onKey(event)) event.stopPropagation();
    else if (event.key === "Enter" && !event.shiftKey && !event.altKey) send();
    else if (event.key === "ArrowUp" && !input.value) setText(lastSent);
    else return;
    event.preventDefault();
  }

  function onInput() {
    sessionStorage.setItem(DRAFT_KEY, input.value);
    byId("send").disabled = !input.value.trim();
    input.style.height = "";
    if (input.value) input.style.height = `${input.scrollHeight}px`;
  }

  function setBusy(isBusy) {
    if (document.activeElement === byId(isBusy ? "send" : "stop")) input.focus();
    byId("send").hidden = isBusy;
    byId("stop").hidden = !isBusy;
  }

  const readAhead = () => /^[^/]/.test(input.value.trim()) && onPause(input.value);
  input.addEventListener("keydown", onKey);
  input.addEventListener("input", onInput);
  input.addEventListener("input", debounced(READ_AHEAD_PAUSE_MS, readAhead));
  byId("send").addEventListener("click", send);
  byId("stop").addEventListener("click", onStop);
  setText(sessionStorage.getItem(DRAFT_KEY) ?? "");
  return { setBusy, setText, focus: () => input.focus() };
}
