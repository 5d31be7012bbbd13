// Calls to the server. The token leaves the address at once, and is kept where only this origin can read it.

const TOKEN_KEY = "digest-token";

const address = new URL(location);
if (address.searchParams.has("token")) {
  setToken(address.searchParams.get("token"));
  history.replaceState(null, "", `/${address.hash}`);
}

export const token = () => localStorage.getItem(TOKEN_KEY) ?? "";

export function setToken(value) {
  localStorage.setItem(TOKEN_KEY, value);
}

// `status` is 0 if the server could not be reached.
export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

const unreachable = () => new ApiError("The server cannot be reached. Is digest serve still running?", 0);

async function send(method, path, body, signal) {
  const headers = { Authorization: `Bearer ${token()}`, "Content-Type": "application/json" };
  let response;
  try {
    response = await fetch(path, { method, headers, signal, body: body && JSON.stringify(body) });
  } catch (error) {
    throw signal?.aborted ? error : unreachable();
  }
  if (response.ok) return response;
  const refusal = await response.json().catch(() => null);
  throw new ApiError(refusal?.error.message ?? response.statusText, response.status);
}

export async function get(path, query = {}, signal = undefined) {
  return (await send("GET", `${path}?${new URLSearchParams(query)}`, undefined, signal)).json();
}

export const post = async (path, body = {}) => (await send("POST", path, body)).json();
export const remove = (path) => send("DELETE", path);

// The response's lines of JSON, as they arrive. Aborting closes the connection, and that stops the model.
export async function* stream(path, body, signal) {
  const response = await send("POST", path, body, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  while (true) {
    const { value, done } = await reader.read().catch(() => Promise.reject(unreachable()));
    if (done) return;
    const lines = (unfinished + value).split("\n");
    unfinished = lines.pop();
    for (const line of lines) yield JSON.parse(line);
  }
}
