// Tells the person something, or asks them.
import { h } from "../lib/dom.js";

function showFor(ms, region, element) {
  document.getElementById(region).append(element);
  setTimeout(() => element.remove(), ms);
}

export const toast = (text) => showFor(4000, "toasts", h("p", { class: "toast" }, text));

export function complain(error) {
  if (error.name !== "AbortError" && error.status !== 401) showFor(9000, "toasts", h("p", { class: "toast bad" }, error.message));
}

// announce is for screen readers alone.
export const announce = (text) => showFor(10_000, "announcer", h("p", null, text));

export function confirmed(question, detail, verb) {
  const answer = (value, label, attributes) => h("button", { type: "button", onclick: () => dialog.close(value), ...attributes }, label);
  const dialog = h("dialog", { role: "alertdialog", "aria-labelledby": "question", "aria-describedby": "consequence" },
    h("h2", { id: "question" }, question),
    h("p", { id: "consequence" }, detail),
    h("div", { class: "buttons" }, answer("", "Cancel", { autofocus: true }), answer("yes", verb, { class: "danger" })));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "yes");
  }));
}
