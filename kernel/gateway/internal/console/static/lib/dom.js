// Builds elements. A string is always text.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const property in value) element.style.setProperty(property, value[property]);
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export const h = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) => build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// fill replaces an element's children, and skips those that a condition left out.
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

// redraw is fill that keeps the focus, what is unfolded and how far it is scrolled, among elements with a data-key.
export function redraw(element, ...children) {
  const keyOf = (node) => node?.closest("[data-key]")?.dataset.key;
  const focused = element.contains(document.activeElement) && keyOf(document.activeElement);
  const unfolded = new Set([...element.querySelectorAll("details[open]")].map(keyOf));
  const scrolled = new Map([...element.querySelectorAll(".scrolls[data-key]")].map((node) => [node.dataset.key, node.scrollLeft]));
  fill(element, children);
  for (const node of element.querySelectorAll("[data-key]")) {
    if (scrolled.has(node.dataset.key)) node.scrollLeft = scrolled.get(node.dataset.key);
    if (unfolded.has(node.dataset.key)) node.open = true;
    if (focused === node.dataset.key) (node.querySelector(":scope > summary") ?? node).focus({ preventScroll: true });
  }
}

// fold is a <details> whose body is built when it is first opened.
export function fold(attributes, summary, body) {
  const details = h("details", attributes, h("summary", null, summary));
  details.addEventListener("toggle", () => details.append(h("div", { class: "folded" }, body())), { once: true });
  return details;
}
