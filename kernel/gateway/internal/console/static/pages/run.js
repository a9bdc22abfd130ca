import { get, path, post } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { between, compact, costOf, count, modelName, tokensOf } from "../lib/format.js";
import { mayTouch } from "../lib/roles.js";
import { linkTo } from "../lib/route.js";
import { watch } from "../lib/time.js";
import { button, runBadge } from "../ui/controls.js";
import { icon } from "../ui/icon.js";
import { facts, page, section } from "../ui/page.js";
import { waterfall } from "../ui/waterfall.js";

// Beyond this many, a child run is only a link.
const childrenDrawn = 30;

// loadTrace gives each span the traces of the runs that it delegated to, as its children.
async function loadTrace(id, signal, budget = { left: childrenDrawn }) {
  const trace = await get(path`v1/runs/${id}/trace`, {}, signal);
  trace.spans ??= [];
  await Promise.all(trace.spans.map(async (span) => {
    const children = (span.runs ?? []).filter(() => budget.left-- > 0).map((child) => loadTrace(child, signal, budget).catch(() => null));
    span.children = (await Promise.all(children)).filter(Boolean);
  }));
  return trace;
}

function figures({ run, spans }) {
  // A listing's figures are as of the last pause, so a run under way is added up here.
  const sum = (of) => spans.reduce((total, span) => total + (of(span) ?? 0), 0);
  const usage = run.ended ? run.usage : { input: sum((s) => s.usage?.input), output: sum((s) => s.usage?.output) };
  const cost = run.ended ? run : { ...run, cost_micro_usd: sum((s) => s.cost_micro_usd) };
  const failed = sum((s) => s.kind === "tool" && s.failed);
  return facts([
    ["Time", run.ended ? between(run.started, run.ended) : "…", new Date(run.started).toLocaleString([], { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" })],
    ["Tokens", compact(tokensOf(usage)), `${compact(usage.input)} in, ${compact(usage.output)} out`],
    ["Cost", costOf(cost), modelName(run.model)],
    ["Tool calls", count(sum((s) => s.kind === "tool")), failed ? `${failed} failed` : "None failed"],
  ], "figures");
}

export function runPage({ main, id, me, signal }) {
  const tools = h("div", { class: "tools" });
  let body;
  return watch(() => loadTrace(id, signal), (trace) => {
    const { run } = trace;
    body ??= page(main, run.label || "Run", tools);
    redraw(tools, runBadge(run),
      run.status === "paused" && h("a", { class: "button", href: linkTo("approvals"), "data-key": "decide" }, "Decide"),
      !run.ended && mayTouch(me, run.owner) && button("Stop", () => post(path`v1/runs/${id}/cancel`), { "data-key": "stop" }),
      run.session && h("a", { class: "button", href: linkTo("chat", run.parent || run.session), "data-key": "session" }, icon("chat"), run.parent ? "Parent’s session" : "Session"));
    redraw(body, figures(trace), section("Steps", waterfall(trace)),
      facts([["Run", h("code", null, run.id)], ["Session", h("code", null, run.session)], run.caller && ["Caller", run.caller], run.channel && ["Channel", run.channel]]));
    return Boolean(run.ended);
  }, 1000, signal);
}
