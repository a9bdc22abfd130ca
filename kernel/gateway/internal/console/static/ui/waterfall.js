// A trace as bars on one line of time. Each row unfolds to its details.
import { fold, h } from "../lib/dom.js";
import { compact, count, dollars, duration, stopWords, tokensOf, words } from "../lib/format.js";
import { linkTo } from "../lib/route.js";
import { exact, labelled, valueBlock } from "./code.js";
import { facts } from "./page.js";

const labels = { message: ["Message"], approval: ["Reason", "Decision"], tool: ["Arguments", "Result"], model: ["", "Reply"], note: ["", "Text"] };

// Date would drop what is finer than a millisecond, which is all that a quick step takes.
const instant = (time) => Date.parse(time.replace(/\.\d+/, "")) + Number(time.match(/\.\d+/)?.[0] ?? 0) * 1000;

function rowsOf({ run, spans }, depth = 0) {
  return spans.flatMap((span) => {
    const start = instant(span.start);
    const end = !span.open ? start + span.duration_ns / 1e6 : Math.max(start, run.ended ? instant(run.ended) : Date.now());
    return [{ span, run, depth, start, end }, ...span.children.flatMap((child) => rowsOf(child, depth + 1))];
  });
}

// scaleOf places times between 0 and 1. It shortens the waits for a person, beside which all else would be a sliver.
function scaleOf(rows) {
  const times = [...new Set(rows.flatMap(({ start, end }) => [start, end]))].sort((a, b) => a - b);
  const waits = rows.filter(({ span }) => span.kind === "approval");
  const stretches = times.slice(1).map((end, i) => ({ length: end - times[i], waiting: waits.some((wait) => wait.start <= times[i] && end <= wait.end) }));
  const longestWait = stretches.reduce((sum, { length, waiting }) => sum + (waiting ? 0 : length), 0) / 3 || Infinity;
  const places = new Map([[times[0], 0]]);
  let total = 0;
  stretches.forEach(({ length, waiting }, i) => places.set(times[i + 1], (total += waiting ? Math.min(length, longestWait) : length)));
  return { first: times[0], at: (time) => places.get(time) / (total || 1), shortened: stretches.some(({ length, waiting }) => waiting && length > longestWait) };
}

function details({ span, start }, first) {
  const { usage } = span;
  const [input, output] = labels[span.kind];
  return [
    facts([
      ["Began after", duration(start - first)],
      span.kind === "message" && span.name && ["From", span.name],
      span.phase && ["Phase", words(span.phase)],
      usage && ["Input", count(usage.input), usage.cached_input && `${count(usage.cached_input)} cached`],
      usage && ["Output", count(usage.output), usage.reasoning && `${count(usage.reasoning)} reasoning`],
      span.cost_micro_usd && ["Cost", dollars(span.cost_micro_usd)],
      ...(span.runs ?? []).map((id) => ["Delegated to", h("a", { href: linkTo("runs", id) }, id)]),
    ]),
    span.input && labelled(input, valueBlock(span.input)),
    span.output && labelled(output, valueBlock(span.output)),
  ];
}

function row(entry, scale) {
  const { span, run, depth, start, end } = entry;
  const name = { message: span.input?.slice(0, 80), note: span.failed && stopWords(span.name) }[span.kind] || span.name;
  const cell = (kind, label, text) => h("span", { class: kind }, text && h("span", { class: "unseen" }, `${label} `), text);
  return fold({ class: `span of-${span.kind}${span.failed ? " failed" : ""}${span.open ? " open" : ""}${depth ? " child" : ""}`, "data-key": `${run.id}/${span.event}` }, [
    h("span", { class: "name", style: { "--depth": depth } }, h("span", { class: "kind" }, words(span.kind)), h("span", null, exact(name)), span.failed && h("span", { class: "unseen" }, "failed")),
    h("span", { class: "track" }, h("span", { class: "bar", style: { "--from": scale.at(start), "--to": scale.at(end) } })),
    cell("number", "time", span.open ? "open" : span.duration_ns && duration(end - start)),
    cell("number wide", "tokens", span.usage && compact(tokensOf(span.usage))),
    cell("number wide", "cost", span.cost_micro_usd && dollars(span.cost_micro_usd)),
  ], () => details(entry, scale.first));
}

export function waterfall(trace) {
  const rows = rowsOf(trace);
  const scale = scaleOf(rows);
  return h("div", { class: "waterfall card" },
    h("div", { class: "heading", "aria-hidden": true }, h("span", null, "Step"), h("span", { class: "wide" }, scale.shortened && "Waits for a decision are drawn shorter"),
      h("span", { class: "number" }, "Time"), h("span", { class: "number wide" }, "Tokens"), h("span", { class: "number wide" }, "Cost")),
    rows.map((entry) => row(entry, scale)));
}
