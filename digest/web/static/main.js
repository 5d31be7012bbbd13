// Wires the page's parts together, and polls the server so that they follow the vault and the open note.

import * as api from "./api.js";
import { createChat } from "./chat.js";
import { readCommand } from "./commands.js";
import { createComposer } from "./composer.js";
import { byId, counted, fill, html } from "./dom.js";
import { createOpenNote } from "./open-note.js";
import { createPastChats } from "./past-chats.js";
import { createSearch } from "./search.js";
import { createViews } from "./views.js";

const POLL_MS = 1500;
const hasKeyboard = matchMedia("(pointer: fine)").matches; // on a phone, the focus would raise a keyboard unasked

const views = createViews({
  chat: () => hasKeyboard && composer.focus(),
  search: () => search.focus(),
  past: () => pastChats.refresh().then(() => byId("past").querySelector("button")?.focus(), showTrouble),
  locked: () => byId("token").focus(),
});
const openNote = createOpenNote(send);
const chat = createChat({ openNote: openNote.path, onChange: onChatChange });
const composer = createComposer({ onSend: send, onStop: chat.stop, onPause: chat.readAhead });
const search = createSearch(startQuestion);
const pastChats = createPastChats({
  currentId: chat.savedId,
  onOpen: (id) => chat.open(id).then(() => views.show("chat")),
  onDeleted: (id) => id === chat.savedId() && chat.startNew(),
  onError: showTrouble,
});
const PAGE_COMMANDS = new Map([
  ["new", newChat],
  ["chats", () => views.show("past")],
  ["retry", chat.retry],
  ["help", () => setTimeout(startQuestion, 0, "/")],
]);
let seen = null; // the state that the page last drew

function send(line) {
  const command = readCommand(line);
  if (PAGE_COMMANDS.has(command?.name)) {
    PAGE_COMMANDS.get(command.name)();
    return true;
  }
  if (chat.isBusy()) return false;
  views.show("chat");
  if (command) chat.act(command.name, command.argument);
  else chat.ask(line);
  return true;
}

function startQuestion(text) {
  views.show("chat");
  composer.setText(text);
  composer.focus();
}

function newChat() {
  chat.startNew();
  views.show("chat");
}

function onChatChange({ isBusy }) {
  composer.setBusy(isBusy);
  if (!isBusy) pastChats.refresh().catch(showTrouble);
}

function showTrouble(error) {
  if (error.status === 401 && views.current() !== "locked") views.show("locked");
  if (byId("trouble").textContent !== error.message) byId("trouble").textContent = error.message; // or it is read out again
  byId("trouble").hidden = error.status === 401;
}

async function showOverview() {
  const { vault, model, notes, suggestions } = await api.get("/api/overview");
  document.title = `${vault} · digest`;
  byId("vault").textContent = vault;
  byId("about").textContent = byId("about").title = `${counted(notes, "note")} · ${model}`;
  const drawSuggestion = ({ text, about }) =>
    html("li", {}, html("button", { dir: "auto", click: () => send(`${text} ${about}`.trim()) }, text, about && html("small", {}, about)));
  fill(byId("suggestions"), suggestions.map(drawSuggestion));
}

async function catchUp() {
  const state = await api.get("/api/state");
  const isNewIndex = state.version !== seen?.version;
  if (state.trouble) showTrouble({ message: state.trouble });
  else byId("trouble").hidden = true;
  if (views.current() === "locked") views.show("chat");
  if (!seen) await (location.hash ? chat.open(location.hash.slice(1)) : pastChats.refresh());
  if (isNewIndex) {
    views.forgetMap();
    search.refresh();
    await showOverview();
  }
  if (isNewIndex || state.open_note?.path !== seen.open_note?.path) await openNote.show(state.open_note);
  seen = state;
}

async function poll() {
  if (!document.hidden || !seen) await catchUp().catch(showTrouble);
  setTimeout(poll, POLL_MS);
}

function onShortcut(event) {
  if (event.key === "k" && (event.ctrlKey || event.metaKey)) views.show("search");
  else if (event.code === "KeyN" && event.altKey && event.key !== "Dead") newChat();
  else if (event.key === "Escape" && views.current() !== "chat") views.show("chat");
  else if (event.key === "Escape") chat.stop();
  else return;
  event.preventDefault();
}

function onToken(event) {
  event.preventDefault();
  const given = byId("token").value.trim();
  const inAddress = given.match(/[?&]token=([^&#]+)/);
  api.setToken(inAddress ? decodeURIComponent(inAddress[1]) : given);
  byId("token").value = "";
}

byId("new-chat").addEventListener("click", newChat);
byId("locked").addEventListener("submit", onToken);
document.addEventListener("keydown", onShortcut);
views.show("chat");
poll();
