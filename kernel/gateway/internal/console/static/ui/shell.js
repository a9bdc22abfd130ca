// What surrounds every page: the sidebar, which on a phone is a drawer.
import { get, hasToken, logOut } from "../lib/api.js";
import { bus, on } from "../lib/bus.js";
import { fill, h, redraw } from "../lib/dom.js";
import { modelName } from "../lib/format.js";
import { operates } from "../lib/roles.js";
import { currentRoute, linkTo } from "../lib/route.js";
import { sleep } from "../lib/time.js";
import { button, iconButton } from "./controls.js";
import { icon } from "./icon.js";
import { announce } from "./notices.js";
import { themeButton } from "./theme.js";

const recentSessions = 12;

export function drawShell(app, me, signal) {
  let [title, waiting] = ["", ""];
  const counts = [h("span", { class: "count" }), h("span", { class: "count", "aria-hidden": true })];
  const away = h("div", { class: "away", role: "status" });
  const recent = h("nav", { class: "recent", "aria-label": "Recent sessions" });
  const link = (page, label, id, extra) => h("a", { href: linkTo(page, id) }, icon(page), h("span", null, label), extra);
  const sidebar = h("aside", { id: "sidebar" },
    h("div", { class: "brand" }, h("img", { src: "console/icon.svg", alt: "" }),
      h("div", null, h("strong", null, me.agent), h("small", null, modelName(me.model)))),
    h("nav", { "aria-label": "Pages" },
      link("chat", "New chat"), link("approvals", "Approvals", "", counts[0]), link("sessions", "Sessions"), link("runs", "Runs"), link("usage", "Usage"),
      operates(me) && link("modules", "Modules"),
      me.panels.map((panel) => link("panels", panel.title || panel.name, panel.name))),
    recent,
    h("footer", null, h("span", { title: `Tenant ${me.login.tenant}, AgenC ${me.version}` }, me.login.caller.id),
      themeButton(), hasToken() && iconButton("leave", "Log out", () => logOut())));
  const menu = button([icon("menu"), counts[1]], () => setDrawer(menu.ariaExpanded !== "true"),
    { class: "quiet square", "aria-label": "Menu", "aria-controls": "sidebar", "aria-expanded": false });
  let main = h("main");
  const shell = h("div", { class: "shell", onkeydown: closeOnEscape },
    button("Skip to the page", () => main.focus(), { class: "skip" }),
    h("header", { class: "topbar" }, menu, h("strong", null, me.agent)),
    sidebar, h("div", { class: "scrim", onclick: () => setDrawer(false) }), main, away);

  function setDrawer(open) {
    menu.ariaExpanded = main.inert = shell.classList.toggle("drawn", open);
  }

  function closeOnEscape(event) {
    if (event.key !== "Escape" || !main.inert) return;
    setDrawer(false);
    menu.focus();
  }

  function markPlace() {
    const { page, id } = currentRoute();
    const here = linkTo(page, page === "runs" ? "" : id);
    for (const a of sidebar.querySelectorAll("nav a")) a.ariaCurrent = a.getAttribute("href") === here ? "page" : null;
    document.title = `${waiting && `(${waiting}) `}${title && `${title} · `}${me.agent}`;
  }

  async function countApprovals() {
    const { approvals, more } = await get("v1/approvals", {}, signal).catch((error) => {
      if (!away.firstChild) fill(away, h("p", { class: "toast" }, "The agent does not answer. Trying again…"));
      throw error;
    });
    fill(away);
    if (approvals.length > (parseInt(waiting) || 0)) announce(`Approvals waiting: ${approvals.length}.`);
    waiting = approvals.length ? approvals.length + (more ? "+" : "") : "";
    counts.forEach((count) => fill(count, waiting));
    markPlace();
  }

  async function listRecent() {
    const { sessions } = await get("v1/sessions", { limit: recentSessions }, signal);
    redraw(recent, sessions.length && h("h2", null, "Recent"),
      sessions.map(({ name, label }) => h("a", { href: linkTo("chat", name), "data-key": name }, h("span", null, label || "Empty session"))));
    markPlace();
  }

  keepFresh("approvals", countApprovals, 5000, signal);
  keepFresh("sessions", listRecent, 30_000, signal);
  on("title", (text) => {
    title = text;
    markPlace();
  }, signal);
  matchMedia("(width > 48rem)").addEventListener("change", () => setDrawer(false), { signal });
  sidebar.addEventListener("click", (event) => event.target.closest("a")?.href === location.href && bus.emit("navigated"));
  app.replaceChildren(shell);

  return {
    // turnPage returns a new main, so that the last page cannot draw into it.
    turnPage() {
      main.replaceWith((main = h("main", { tabindex: -1 })));
      setDrawer(false);
      main.focus();
      bus.emit("title", "");
      return main;
    },
  };
}

// keepFresh loads now and then, and whenever the bus says so, one load at a time. It goes on in a hidden tab, whose title has the count.
async function keepFresh(name, load, ms, signal) {
  let stale;
  on(name, () => stale.abort(), signal);
  while (!signal.aborted) {
    stale = new AbortController();
    await load().catch(() => {}); // the next load may do better
    if (!stale.signal.aborted) await sleep(ms, stale.signal);
  }
}
