// Lays out a graph: of modules, or of a panel.

// directOf leaves out each requirement that follows from others, or nearly every module would have a line to the store.
function directOf(modules) {
  const all = new Map();
  return new Map(modules.map(({ name, requires = [] }) => {
    const implied = new Set(requires.flatMap((other) => [...(all.get(other) ?? [])]));
    const direct = requires.filter((other) => all.has(other) && !implied.has(other));
    all.set(name, new Set([...requires, ...implied]));
    return [name, direct];
  }));
}

// layersOf puts each module below those that it requires, which come before it in the list.
// A slot has a name and the slots above it. One without a module keeps the way clear for a line that passes its layer.
export function layersOf(modules) {
  const direct = directOf(modules);
  const [layers, depths] = [[], new Map()];

  function slotOf(name, depth) {
    const found = layers[depth].find((slot) => slot.name === name);
    return found ?? place(depth, { name, above: [slotOf(name, depth - 1)] });
  }

  function place(depth, slot) {
    (layers[depth] ??= []).push(slot);
    return slot;
  }

  for (const module of modules) {
    const requires = direct.get(module.name);
    const depth = Math.max(-1, ...requires.map((name) => depths.get(name))) + 1;
    depths.set(module.name, depth);
    place(depth, { name: module.name, module, above: requires.map((name) => slotOf(name, depth - 1)) });
  }

  // Lines cross less if each slot stands near those above it.
  layers.forEach((layer, depth) => {
    const middle = ({ above }) => above.reduce((sum, slot) => sum + layers[depth - 1].indexOf(slot), 0) / above.length || 0;
    layer.sort((a, b) => middle(a) - middle(b));
  });
  return layers;
}
