// The parts that pages are made of.
import { bus } from "../lib/bus.js";
import { h } from "../lib/dom.js";
import { holds } from "../lib/roles.js";
import { button, choice } from "./controls.js";
import { icon } from "./icon.js";

// page draws a heading with its tools, and returns the element for the rest.
export function page(main, title, ...tools) {
  const body = h("div", { class: "stack" });
  main.replaceChildren(h("div", { class: "page" }, h("header", null, h("h1", null, title), h("div", { class: "tools" }, tools)), body));
  bus.emit("title", title);
  return body;
}

export const section = (title, ...content) => h("section", null, title && h("h2", null, title), content);

export const empty = (name, title, text, ...more) => h("div", { class: "empty" }, icon(name), h("h2", null, title), text && h("p", null, text), more);

export const failure = (error, retry) => h("div", { role: "alert" }, empty("alert", "This could not be shown", error.message, button("Try again", retry)));

// facts takes [name, value, remark] for each.
export const facts = (list, kind = "facts") => h("dl", { class: kind },
  list.filter(Boolean).map(([name, value, remark]) => h("div", null, h("dt", null, name), h("dd", null, value, remark && h("small", null, remark)))));

// table takes columns as [heading, cell of a row, classes]: "lead" gets the spare width, "number" is set right, "wide" is not for phones.
export function table(label, columns, rows) {
  columns = columns.filter(Boolean);
  return h("div", { class: "card scrolls" }, h("table", { "aria-label": label },
    h("thead", null, h("tr", null, columns.map(([heading, , kind]) => h("th", { scope: "col", class: kind }, heading)))),
    h("tbody", null, rows.map((row) => h("tr", null, columns.map(([heading, cell, kind]) => h("td", { class: kind, "data-heading": kind === "cell" && heading }, cell(row))))))));
}

export const actionsHeading = () => h("span", { class: "unseen" }, "Actions");

// whose offers an operator everybody's entries.
export const whose = (me, all, choose) => holds(me, "read") && choice("Whose", [["", "Mine"], ["true", "Everybody’s"]], all ?? "", choose);
