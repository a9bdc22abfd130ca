// Draws a module's gateway.View.
import { get, path, post } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { watch } from "../lib/time.js";
import { textBlock } from "../ui/code.js";
import { button } from "../ui/controls.js";
import { flow } from "../ui/flow.js";
import { confirmed, toast } from "../ui/notices.js";
import { actionsHeading, empty, facts, page, section, table } from "../ui/page.js";

export function panelPage({ main, id, me, signal }) {
  const title = me.panels.find(({ name }) => name === id)?.title || id;
  const body = page(main, title);
  const load = () => get(path`v1/panels/${id}`, {}, signal);

  async function act({ name, target, label, confirm }) {
    if (confirm && !(await confirmed(confirm, "", label || name))) return;
    const { text } = await post(path`v1/panels/${id}/actions`, { name, target });
    toast(text || "Done.");
    draw(await load());
    if (document.activeElement === document.body) main.focus();
  }

  const buttons = (actions = []) => actions.length && h("div", { class: "buttons" },
    actions.map((action) => button(action.label || action.name, () => act(action), { "data-key": `${action.name}/${action.target}` })));

  function rowsOf({ title: label, columns = [], rows }) {
    const width = rows.reduce((most, { cells = [] }) => Math.max(most, cells.length), columns.length);
    return table(label || title, [
      ...Array.from({ length: width }, (_, i) => [columns[i], (row) => row.cells?.[i], "cell"]),
      rows.some((row) => row.actions) && [actionsHeading(), (row) => buttons(row.actions), "actions"],
    ], rows);
  }

  function draw({ sections = [] }) {
    redraw(body, !sections.length && empty("panels", "Nothing to show"), sections.map((part) => section(part.title,
      part.text && h("p", { class: "plain" }, part.text),
      part.facts && h("div", { class: "card padded" }, facts(part.facts.map(({ name, value }) => [name, value]))),
      part.graph && flow(part.graph, part.title || title),
      part.rows ? rowsOf(part) : part.columns && h("p", { class: "remarks" }, "None."),
      part.code && h("div", { class: "card log" }, textBlock(part.code)),
      buttons(part.actions))));
  }

  return watch(load, draw, 2000, signal);
}
