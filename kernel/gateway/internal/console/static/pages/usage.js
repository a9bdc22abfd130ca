import { get } from "../lib/api.js";
import { fill, fold, h, redraw } from "../lib/dom.js";
import { compact, costOf, count, dollars, stopWords, tokensOf } from "../lib/format.js";
import { remember } from "../lib/route.js";
import { watch } from "../lib/time.js";
import { barChart } from "../ui/chart.js";
import { choice } from "../ui/controls.js";
import { empty, facts, failure, page, section, table, whose } from "../ui/page.js";

const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const date = { month: "short", day: "numeric" };

const ranges = new Map([
  ["1h", { title: "Hour", hours: 1, buckets: 30, tick: clock }],
  ["", { title: "Day", hours: 24, buckets: 24, tick: clock }],
  ["7d", { title: "Week", hours: 168, buckets: 28, tick: date }],
  ["30d", { title: "Month", hours: 720, buckets: 30, tick: date }],
]);

const percent = (part, whole) => `${Math.round((100 * (part ?? 0)) / (whole || 1))}%`;

const totals = [["Runs", (t) => count(t.runs), "number"], ["Tokens", (t) => compact(tokensOf(t.usage)), "number"], ["Cost", costOf, "number"]];

function report(sum, range) {
  if (!sum.runs) return empty("usage", "No runs in this time");
  const label = (bucket, whole) => new Date(bucket.start).toLocaleString("en", whole ? { ...date, ...clock } : range.tick);
  const chart = (title, format, ...series) => barChart({ title, format, series, label, buckets: sum.buckets });
  return [
    sum.partial && h("p", { class: "remarks" }, "Only the newest 100,000 runs are counted."),
    facts([
      ["Runs", count(sum.runs), `${count(sum.errors)} failed`],
      ["Input tokens", compact(sum.usage.input), `${percent(sum.usage.cached_input, sum.usage.input)} cached`],
      ["Output tokens", compact(sum.usage.output), `${percent(sum.usage.reasoning, sum.usage.output)} reasoning`],
      ["Cost", costOf(sum), sum.unpriced ? "A model’s price is not known" : `${dollars(sum.cost_micro_usd / sum.runs)} a run`],
    ], "figures"),
    chart("Tokens", compact, ["Input", (b) => b.usage.input, "accent"], ["Output", (b) => b.usage.output, "second"]),
    h("div", { class: "pair" },
      chart("Runs", count, ["Without error", (b) => b.runs - b.errors, "accent"], ["Failed", (b) => b.errors, "bad"]),
      chart("Cost", (micro) => dollars(micro).replace(/(\.\d\d\d*?)0+$/, "$1"), ["Cost", (b) => b.cost_micro_usd, "accent"])),
    fold({ class: "aside", "data-key": "table" }, "The charts as a table", () => table("Usage over time", [["From", (b) => label(b, true), "lead"], ...totals], sum.buckets)),
    sum.models.length && section("Models", table("Models", [["Model", (m) => m.model, "lead"], ...totals], sum.models)),
    h("div", { class: "pair" },
      sum.tools.length && section("Tools", table("Tools", [
        ["Tool", (t) => h("code", null, t.name), "lead"], ["Calls", (t) => count(t.calls), "number"], ["Failed", (t) => count(t.failed), "number"],
      ], sum.tools)),
      sum.stops.length && section("Endings", table("Endings", [["Reason", (s) => stopWords(s.stop), "lead"], ["Runs", (s) => count(s.runs), "number"]], sum.stops))),
  ];
}

export function usagePage({ main, me, query, signal }) {
  let watching = new AbortController();
  function load(changes) {
    watching.abort();
    watching = new AbortController();
    const within = AbortSignal.any([signal, watching.signal]);
    remember(Object.assign(query, changes));
    const range = ranges.get(query.range) ?? ranges.get("");
    watch(() => get("v1/usage", { all: query.all, hours: range.hours, buckets: range.buckets }, within), (sum) => redraw(body, report(sum, range)), 30_000, within)
      .catch((error) => within.aborted || fill(body, failure(error, load)));
  }
  const body = page(main, "Usage",
    choice("Time", [...ranges].map(([value, { title }]) => [value, title]), query.range ?? "", (range) => load({ range })),
    whose(me, query.all, (all) => load({ all })));
  load();
}
