import { h } from "../lib/dom.js";
import { stopWords } from "../lib/format.js";
import { icon } from "./icon.js";
import { complain, toast } from "./notices.js";

// button takes no second press while its action runs, and shows what that throws.
// It is never disabled, which would lose the focus.
export function button(content, action, attributes) {
  const element = h("button", { type: "button", ...attributes }, content);
  element.addEventListener("click", async (event) => {
    if (element.ariaDisabled) return;
    element.ariaDisabled = "true";
    try {
      await action(event);
    } catch (error) {
      complain(error);
    }
    element.ariaDisabled = null;
  });
  return element;
}

export const iconButton = (name, label, action, attributes) => button(icon(name), action, { class: "quiet square", "aria-label": label, title: label, ...attributes });

export function copyButton(label, text) {
  const copy = () => navigator.clipboard.writeText(text).then(() => toast("Copied."));
  return navigator.clipboard && iconButton("copy", label, copy); // only secure pages have one
}

// choice is a row of radio buttons, for options given as [value, label].
export function choice(name, options, chosen, choose) {
  const option = ([value, label]) => h("label", null, h("input", { type: "radio", name, value, checked: value === chosen, onchange: () => choose(value) }), label);
  return h("div", { class: "choice", role: "radiogroup", "aria-label": name }, options.map(option));
}

// The tones are good, bad, warn, busy and plain.
export const badge = (tone, text) => h("span", { class: `badge ${tone}` }, text);

export function runBadge({ status, stop }) {
  if (status === "error") return badge(stop === "cancelled" ? "plain" : "bad", stopWords(stop));
  return badge(...{ open: ["busy", "Running"], paused: ["warn", "Waiting"], completed: ["good", "Completed"] }[status]);
}
