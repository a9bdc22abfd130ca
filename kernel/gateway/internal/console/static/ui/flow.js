// Draws the gateway.Node list of a panel's section.
import { h, svg } from "../lib/dom.js";
import { layersOf } from "../lib/layers.js";

const [WIDTH, HEIGHT, LETTERS, MOST] = [184, 46, 21, 300];

const tones = { running: "busy", waiting: "warn", paused: "warn", sleeping: "warn", done: "good", completed: "good", failed: "bad", error: "bad", skipped: "faint" };

// inOrder puts each node after its parents. It drops an edge that names no node, or closes a cycle.
function inOrder(nodes) {
  const [unseen, ordered] = [new Map(nodes.map((node) => [node.id, node])), []];
  function visit(id) {
    const node = unseen.get(id);
    if (!unseen.delete(id)) return;
    node.after?.forEach(visit);
    ordered.push({ ...node, name: id, requires: [...new Set(node.after)] });
  }
  nodes.forEach(({ id }) => visit(id));
  return ordered;
}

function cut(text) {
  const letters = [...text];
  return letters.length > LETTERS ? letters.slice(0, LETTERS - 1).join("") + "…" : text;
}

function box({ module: { id, label, state = "" }, x, y }) {
  return svg("g", { class: `box ${tones[state.match(/^[a-z]*/)[0]] ?? ""}`, role: "listitem", transform: `translate(${x} ${y})` },
    svg("title", null, [label || id, state].filter(Boolean).join(", ")),
    svg("rect", { width: WIDTH, height: HEIGHT, rx: 8 }),
    svg("circle", { cx: 14, cy: state ? 16 : 23, r: 3.5 }),
    svg("text", { x: 24, y: state ? 20 : 27 }, cut(label || id)),
    svg("text", { x: 24, y: 36, class: "state" }, cut(state)));
}

export function flow(nodes, label) {
  const layers = layersOf(inOrder(nodes.slice(0, MOST)));
  // It runs whichever way makes it narrower, since a page scrolls down more readily.
  const sideways = layers.length < Math.max(...layers.map((layer) => layer.filter((slot) => slot.module).length));
  const [long, broad, apart] = sideways ? [WIDTH, HEIGHT, 56] : [HEIGHT, WIDTH, 30];
  const point = (along, across) => (sideways ? [along, across] : [across, along]);
  const room = (slot) => (slot.module ? broad : 0) + 14;
  const breadths = layers.map((layer) => layer.reduce((sum, slot) => sum + room(slot), 0));
  const breadth = Math.max(...breadths);

  layers.forEach((layer, depth) => {
    let across = (breadth - breadths[depth]) / 2;
    for (const slot of layer) {
      Object.assign(slot, { along: depth * (long + apart) + 1, middle: across + room(slot) / 2 });
      [slot.x, slot.y] = point(slot.along, slot.middle - broad / 2);
      across += room(slot);
    }
  });

  function line(from, to) {
    const bend = to.along - apart / 2;
    const curve = [point(bend, from.middle), point(bend, to.middle), point(to.along, to.middle)];
    return svg("path", { d: `M${point(from.along + long, from.middle)}C${curve}L${point(to.along + (to.module ? 0 : long), to.middle)}` });
  }

  const [width, height] = point(layers.length * (long + apart) - apart + 2, breadth);
  const slots = layers.flat();
  return h("figure", { class: "card map" },
    h("div", { class: "scrolls", tabindex: 0, role: "group", "aria-label": label, "data-key": `flow/${nodes[0].id}/${label}` },
      svg("svg", { class: "flow", width, height, role: "list" },
        slots.map((slot) => slot.above.map((other) => line(other, slot))), slots.filter((slot) => slot.module).map(box))),
    nodes.length > MOST && h("figcaption", null, `The first ${MOST} of ${nodes.length}.`));
}
