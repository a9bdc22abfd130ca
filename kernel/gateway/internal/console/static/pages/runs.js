import { h } from "../lib/dom.js";
import { between, compact, costOf, tokensOf, when } from "../lib/format.js";
import { linkTo } from "../lib/route.js";
import { runBadge } from "../ui/controls.js";
import { icon } from "../ui/icon.js";
import { listing } from "../ui/listing.js";
import { empty, page, table, whose } from "../ui/page.js";

const statuses = [["", "Any status"], ["open", "Running"], ["paused", "Waiting"], ["completed", "Completed"], ["error", "Stopped"]];

const toolsOf = (run) => (run.tools ?? []).map(({ name, calls }) => (calls > 1 ? `${name} ×${calls}` : name)).join(", ");

export function runsPage({ main, me, query, signal }) {
  let typing;
  const search = h("input", { type: "search", value: query.search, placeholder: "Message, tool or run ID", "aria-label": "Search runs" });
  search.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => load({ search: search.value.trim() }), 200);
  });
  const status = h("select", { "aria-label": "Status", onchange: () => load({ status: status.value }) },
    statuses.map(([value, label]) => h("option", { value, selected: value === query.status }, label)));

  const nothing = () => (query.search || query.status ? empty("runs", "No run matches") : empty("runs", "No runs yet", "Each message to the agent starts one."));
  const draw = (runs) => (!runs.length ? nothing() : table("Runs", [
    ["Run", (r) => [h("a", { href: linkTo("runs", r.id) }, r.label || r.id), h("small", null, h("span", { class: "narrow" }, when(r.started), " · "), [r.parent && "Delegated", toolsOf(r)].filter(Boolean).join(" · ") || r.id)], "lead"],
    query.all && ["Caller", (r) => r.caller, "wide"],
    ["Status", runBadge, "status"],
    ["Time", (r) => r.ended && between(r.started, r.ended), "number wide"],
    ["Tokens", (r) => compact(tokensOf(r.usage)), "number wide"],
    ["Cost", costOf, "number wide"],
    ["Started", (r) => when(r.started), "number wide"],
  ], runs));

  const body = page(main, "Runs",
    query.session && h("a", { class: "button", href: linkTo("runs"), "aria-label": "Show the runs of all sessions" }, "One session", icon("close")),
    search, status, whose(me, query.all, (all) => load({ all })));
  const load = listing(body, "runs", query, draw, signal);
}
