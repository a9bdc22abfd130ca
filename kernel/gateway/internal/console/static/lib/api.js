// Calls the gateway's HTTP API.
import { bus } from "./bus.js";
import { queryOf } from "./route.js";
import { forTab } from "./storage.js";

export class Problem extends Error {
  constructor({ status = 0, detail, errors = [] }) {
    const text = [detail, ...errors.map((fault) => `${fault.location}: ${fault.message}`)].join("; ");
    super(text.charAt(0).toUpperCase() + text.slice(1));
    this.status = status;
  }
}

export const hasToken = () => forTab.get("token") !== "";

// setToken takes a token as people paste it: quoted, wrapped, or with its scheme.
export const setToken = (text) => forTab.set("token", text.replace(/^\W*(authorization:\s*)?bearer\s/i, "").replace(/[^\w.~+/=-]/g, ""));

export function logOut(why = "") {
  setToken("");
  bus.emit("unauthenticated", why);
}

// path is a template tag that escapes each value.
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export async function request(method, url, { body, signal } = {}) {
  const token = forTab.get("token");
  const headers = {};
  if (token) headers.Authorization = "Bearer " + token;
  if (body) headers["Content-Type"] = "application/json";
  const response = await fetch(url, { method, headers, signal, body: body && JSON.stringify(body) }).catch((error) => {
    throw signal?.aborted ? error : new Problem({ detail: "The agent cannot be reached." });
  });
  if (response.ok) return response;
  const said = await response.json().catch(() => null);
  const problem = new Problem({ detail: `The server answered ${response.status}.`, ...said, status: response.status });
  if (problem.status === 401 && token === forTab.get("token")) logOut(token && problem.message);
  throw problem;
}

const parsed = (response) => (response.status === 204 ? null : response.json());

export const get = (url, query = {}, signal) => request("GET", url + queryOf(query), { signal }).then(parsed);
export const post = (url, body) => request("POST", url, { body }).then(parsed);
export const remove = (url) => request("DELETE", url);
