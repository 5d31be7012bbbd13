// The conversation in this tab: starting turns, relaying their events, and opening past chats.

import * as api from "./api.js";
import { byId, fill } from "./dom.js";
import { createExchange } from "./exchange.js";

const FOLLOWING_PIXELS = 60; // a reader this near the end is kept there as the text grows

// Until the server has saved a chat, it knows it by a key that no other tab can guess.
const unsavedKey = () => `new-${crypto.getRandomValues(new BigUint64Array(2)).join("")}`;

// `openNote` gives the path of the note that the page names. `onChange` is called as turns start and end.
export function createChat({ openNote, onChange }) {
  const [scroller, exchanges] = [byId("scroller"), byId("exchanges")];
  let key = unsavedKey();
  let running = null;
  let retry = null;

  const savedId = () => (key.startsWith("new-") ? null : key);
  const toTurn = (what, body) => api.post(`/api/turns/${running.id}/${what}`, body).catch(() => {}); // it may have ended

  function changed() {
    history.replaceState(null, "", savedId() ? `/#${key}` : "/");
    byId("welcome").hidden = exchanges.children.length > 0;
    onChange({ isBusy: running !== null, savedId: savedId() });
  }

  function addExchange(prompt) {
    const exchange = createExchange(prompt, {
      retry: () => retry?.(),
      undo: () => run("/undo", { action: "undo" }),
      tick: (number) => run(`/done ${number}`, { action: "done", text: String(number) }, { scrolls: false }),
      decision: (approved) => toTurn("decision", { approved }).then(() => byId("prompt").focus()),
    });
    exchanges.append(exchange.element);
    return exchange;
  }

  // An answer is taken back on the server. A turn that failed left nothing there, so it is sent again as it was.
  function offerRetry(exchange, prompt, request) {
    retry = () => {
      if (running) return;
      exchange.element.remove();
      run(prompt, request);
    };
  }

  // Only the last table's numbers mean anything to the server.
  function retireOlderTables(exchange) {
    for (const box of exchanges.querySelectorAll("input")) box.disabled ||= !exchange.element.contains(box);
  }

  function following(change) {
    const wasAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < FOLLOWING_PIXELS;
    change();
    if (wasAtEnd) scrollToLatest();
  }

  // To the end, but never so far that the latest question leaves the screen.
  function scrollToLatest() {
    scroller.scrollTop = Math.max(scroller.scrollTop, exchanges.lastChild?.offsetTop ?? 0);
  }

  // Says whether a note was written.
  async function run(prompt, request, { scrolls = true } = {}) {
    if (running) return false;
    const turn = { id: null, connection: new AbortController() };
    const exchange = addExchange(prompt);
    let wrote = false;
    running = turn;
    offerRetry(exchange, prompt, request);
    changed();
    if (scrolls) scrollToLatest();
    try {
      const body = { ...request, open_note: openNote() };
      for await (const event of api.stream(`/api/chats/${key}/turns`, body, turn.connection.signal)) {
        if (running !== turn) break;
        if (event.kind === "turn") turn.id = event.id;
        if (event.kind === "answer" && event.markdown) offerRetry(exchange, prompt, { action: "retry" });
        if (event.kind === "answer" && event.table) retireOlderTables(exchange);
        if (event.kind === "ended") [key, wrote] = [event.chat_id ?? key, event.wrote];
        following(() => exchange.show(event));
      }
    } catch (error) {
      exchange.show({ kind: "error", text: error.message });
    }
    exchange.finish();
    if (running === turn) running = null;
    if (wrote) retry = null; // it would write twice
    changed();
    return wrote;
  }

  function startNew() {
    running?.connection.abort();
    [key, running, retry] = [unsavedKey(), null, null];
    fill(exchanges);
    changed();
  }

  async function open(id) {
    if (id === key) return;
    startNew();
    const opening = key;
    const past = await api.get(`/api/chats/${encodeURIComponent(id)}`).catch((error) => ({ error }));
    if (key !== opening) return;
    if (past.error) {
      const exchange = addExchange("This chat cannot be opened");
      exchange.show({ kind: "notice", text: past.error.message });
      exchange.finish();
    } else {
      key = id;
      past.exchanges.forEach(redraw);
    }
    changed();
    scrollToLatest();
  }

  function redraw(answer) {
    const exchange = addExchange(answer.prompt);
    exchange.show(answer);
    exchange.finish();
    offerRetry(exchange, answer.prompt, { action: "retry" });
    if (answer.table) retireOlderTables(exchange);
  }

  return {
    ask: (text) => run(text, { text }),
    act: (action, text) => run(`/${action} ${text}`.trim(), { action, text }),
    readAhead: (text) => running || api.post(`/api/chats/${key}/draft`, { text }).catch(() => {}),
    retry: () => retry?.(),
    stop: () => running?.id && toTurn("stop"),
    isBusy: () => running !== null,
    savedId,
    startNew,
    open,
  };
}
