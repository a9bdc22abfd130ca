// The gateway's WebSocket, for what its HTTP API cannot carry.
import { forTab } from "./storage.js";

// openSocket logs in, and returns a function that sends a frame. It hands take each frame that comes, and null if it is closed before the signal aborts.
export function openSocket(take, signal) {
  const socket = new WebSocket(new URL("ws", document.baseURI).href.replace(/^http/, "ws"));
  const opened = new Promise((resolve) => socket.addEventListener("open", resolve));
  const send = (type, payload) => opened.then(() => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify({ type, payload })));
  socket.addEventListener("message", ({ data }) => take(JSON.parse(data)), { signal });
  socket.addEventListener("close", () => take(null), { signal });
  signal.addEventListener("abort", () => opened.then(() => socket.close()));
  send("auth", { token: forTab.get("token") });
  return send;
}
