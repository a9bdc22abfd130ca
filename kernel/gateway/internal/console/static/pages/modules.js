import { get } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { count, when, words } from "../lib/format.js";
import { watch } from "../lib/time.js";
import { badge } from "../ui/controls.js";
import { moduleGraph, toneOf } from "../ui/graph.js";
import { facts, page, table } from "../ui/page.js";

const severity = (module) => ["bad", "warn", "plain", "good"].indexOf(toneOf(module));

const describe = ({ name, error, warnings = [] }) => [
  h("strong", null, name), error && h("p", { class: "problem" }, error), warnings.map((text) => h("p", { class: "warning" }, text)),
];

export function modulesPage({ main, me, signal }) {
  const body = page(main, "Modules");
  return watch(() => get("v1/health", {}, signal), ({ ok, draining, started, clients, modules }) => redraw(body,
    facts([
      ["Health", draining ? "Draining" : ok ? "Healthy" : "Degraded"],
      ["Active modules", `${modules.filter(({ state }) => state === "active").length} of ${modules.length}`],
      ["Clients", count(clients)],
      ["Started", when(started), `AgenC ${me.version}`],
    ], "figures"),
    moduleGraph(modules, signal),
    table("Modules", [
      ["Module", describe, "wraps"],
      ["State", (m) => badge(toneOf(m), m.error && m.state === "active" ? "Unhealthy" : words(m.state))],
      ["Ring", (m) => String(m.ring), "number wide"],
      ["Requires", (m) => m.requires?.join(", "), "wraps soft"],
      ["May use", (m) => m.uses?.join(", "), "wraps soft wide"],
    ], modules.toSorted((a, b) => severity(a) - severity(b)))), 5000, signal);
}
