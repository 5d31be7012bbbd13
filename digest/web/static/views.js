// Which view is in front: the chat, search, the map, past chats, or the request for a token.

import { token } from "./api.js";
import { byId, fill, html } from "./dom.js";

// `onShow` has a function for each view that takes the focus.
export function createViews(onShow) {
  const tabs = [...document.querySelectorAll("nav button[value]")];
  let isMapCurrent = false;

  // A frame cannot send a header, so its address carries the token. No log, history or referrer keeps that.
  function loadMap() {
    if (isMapCurrent) return;
    fill(byId("map"), html("iframe", { title: "Map of the vault", src: `/map?token=${encodeURIComponent(token())}` }));
    isMapCurrent = true;
  }

  function show(name) {
    document.body.dataset.view = name;
    for (const tab of tabs) tab.setAttribute("aria-current", tab.value === name);
    if (name === "map") loadMap();
    onShow[name]?.();
  }

  for (const tab of tabs) tab.addEventListener("click", () => show(tab.value));
  return { show, current: () => document.body.dataset.view, forgetMap: () => (isMapCurrent = false) };
}
