// The modules in layers, with lines to what each requires.
import { fill, h, svg } from "../lib/dom.js";
import { layersOf } from "../lib/layers.js";

export function toneOf({ state, error, warnings }) {
  if (error || state === "failed") return "bad";
  return state !== "active" ? "plain" : warnings?.length ? "warn" : "good";
}

// line joins two elements, and goes on through the lower if that is only a gap.
function line(one, other, kind) {
  const [upper, lower] = [one, other].sort((a, b) => a.offsetTop - b.offsetTop);
  const [x1, x2] = [upper, lower].map((element) => element.offsetLeft + element.offsetWidth / 2);
  const y1 = upper.offsetTop + upper.offsetHeight;
  const beside = upper.offsetTop === lower.offsetTop;
  const y2 = beside ? y1 : lower.offsetTop;
  const bend = beside ? y1 + 24 : (y1 + y2) / 2;
  return svg("path", { class: kind, d: `M${x1} ${y1}C${x1} ${bend} ${x2} ${bend} ${x2} ${y2}v${lower.matches(".gap") ? lower.offsetHeight : 0}` });
}

export function moduleGraph(modules, signal) {
  const layers = layersOf(modules);
  const lines = svg("svg", { class: "edges", "aria-hidden": true });
  const nodes = new Map();
  let chosen = "";

  const edges = modules.flatMap(({ name, requires = [], uses = [] }) => [
    ...requires.map((other) => [name, other, "near"]), ...uses.map((other) => [name, other, "near optional"]),
  ]);

  function draw() {
    const near = edges.filter(([from, to]) => (from === chosen) !== (to === chosen) && nodes.has(to));
    nodes.forEach((element, name) => element.classList.toggle("far", Boolean(chosen) && name !== chosen && !near.some(([from, to]) => from === name || to === name)));
    fill(lines, chosen
      ? near.map(([from, to, kind]) => line(nodes.get(from), nodes.get(to), kind))
      : layers.flat().map((slot) => slot.above.map((other) => line(other.element, slot.element))));
  }

  const choosing = (name) => () => {
    chosen = name;
    draw();
  };

  function node(module) {
    const [enter, leave] = [choosing(module.name), choosing("")];
    const element = h("button", {
      type: "button", class: `node ${toneOf(module)}`, "data-key": module.name, "aria-label": `${module.name}, ${module.state}`,
      onmouseenter: enter, onfocus: enter, onmouseleave: leave, onblur: leave,
    }, module.name);
    nodes.set(module.name, element);
    return element;
  }

  const graph = h("div", { class: "graph", role: "group", "aria-label": "Module graph" }, lines,
    layers.map((layer) => h("div", { class: "layer" }, layer.map((slot) => (slot.element = slot.module ? node(slot.module) : h("span", { class: "gap" }))))));
  const resizes = new ResizeObserver(draw);
  resizes.observe(graph);
  signal.addEventListener("abort", () => resizes.disconnect());
  return h("figure", { class: "card map" }, h("div", { class: "scrolls" }, graph),
    h("figcaption", null, "A module stands below those that it requires. Choose one to see all of its lines; a dashed one is optional."));
}
