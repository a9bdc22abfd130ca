// Logs in, draws the shell, and shows the page that the address names.
import { get, setToken } from "./lib/api.js";
import { bus, on } from "./lib/bus.js";
import { h } from "./lib/dom.js";
import { currentRoute } from "./lib/route.js";
import { approvalsPage } from "./pages/approvals.js";
import { chatPage } from "./pages/chat.js";
import { loginPage } from "./pages/login.js";
import { modulesPage } from "./pages/modules.js";
import { panelPage } from "./pages/panel.js";
import { runPage } from "./pages/run.js";
import { runsPage } from "./pages/runs.js";
import { sessionsPage } from "./pages/sessions.js";
import { usagePage } from "./pages/usage.js";
import { failure } from "./ui/page.js";
import { drawShell } from "./ui/shell.js";
import { applyTheme } from "./ui/theme.js";

// A page draws into main before it first waits, and works until its signal aborts.
const pages = new Map(Object.entries({
  chat: chatPage,
  approvals: approvalsPage,
  sessions: sessionsPage,
  runs: (view) => (view.id ? runPage(view) : runsPage(view)),
  usage: usagePage,
  modules: modulesPage,
  panels: panelPage,
}));

const app = document.getElementById("app");
let visit = new AbortController(); // ends with the login

function newVisit() {
  visit.abort();
  visit = new AbortController();
  return visit.signal;
}

// takeToken keeps a "#token=" out of the address bar and the tab's history.
function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return false;
  history.replaceState(null, "", location.pathname + location.search);
  setToken(token);
  return true;
}

async function start() {
  const signal = newVisit();
  try {
    serve(await get("v1/me", {}, signal), signal);
  } catch (error) {
    if (!signal.aborted) app.replaceChildren(h("main", { class: "alone" }, failure(error, start)));
  }
}

function serve(me, visiting) {
  const shell = drawShell(app, me, visiting);
  let showing = new AbortController();
  async function show() {
    showing.abort();
    showing = new AbortController();
    const signal = AbortSignal.any([visiting, showing.signal]);
    const route = currentRoute();
    const main = shell.turnPage();
    try {
      if (!pages.has(route.page)) throw new Error("There is no such page.");
      await pages.get(route.page)({ ...route, main, me, signal });
    } catch (error) {
      if (!signal.aborted) main.replaceChildren(failure(error, show));
    }
  }
  on("navigated", show, visiting);
  show();
}

addEventListener("hashchange", () => (takeToken() ? start() : bus.emit("navigated")));
on("unauthenticated", (why) => {
  newVisit();
  loginPage(app, why, start);
});
applyTheme();
takeToken();
start();
