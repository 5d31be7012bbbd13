// The list of saved chats, the newest first. The terminal's are among them.

import * as api from "./api.js";
import { button, byId, fill, html, icon } from "./dom.js";

function when(seconds) {
  const time = new Date(seconds * 1000);
  if (time.toDateString() === new Date().toDateString()) return time.toLocaleTimeString([], { timeStyle: "short" });
  return time.toLocaleDateString([], { day: "numeric", month: "short" });
}

export function createPastChats({ currentId, onOpen, onDeleted, onError }) {
  const list = byId("past-chats");
  let query = {};

  function drawChat({ id, title, time }) {
    const attributes = { class: "open-chat", title, "aria-current": id === currentId(), click: () => onOpen(id) };
    const opener = html("button", attributes, html("span", { dir: "auto" }, title), html("time", {}, when(time)));
    const remover = html("button", { class: "remove", "aria-label": `Delete: ${title}`, click: confirm }, icon("close"));
    const row = html("li", {}, opener, remover);

    function confirm() {
      const keep = button("Keep", () => fill(row, opener, remover) && remover.focus());
      fill(row, html("span", { class: "sure" }, "Delete this chat?"), button("Delete", () => remove(id), "plain danger"), keep);
      keep.focus();
    }
    return row;
  }

  function remove(id) {
    api.remove(`/api/chats/${id}`).then(() => onDeleted(id)).then(refresh).catch(onError);
  }

  function showAll() {
    query = { all: 1 };
    refresh().catch(onError);
  }

  async function refresh() {
    const { chats, has_more: hasMore } = await api.get("/api/chats", query);
    const empty = !chats.length && html("li", { class: "quiet empty" }, "None yet.");
    fill(list, chats.map(drawChat), empty, hasMore && html("li", {}, button("Show older chats", showAll)));
  }

  return { refresh };
}
