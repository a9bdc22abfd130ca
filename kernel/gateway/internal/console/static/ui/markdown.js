// Shows Markdown, which the gateway renders. One request is under way at a time, for all the texts that have changed.
import { post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { sleep } from "../lib/time.js";
import { copyButton } from "./controls.js";

const batch = { texts: 200, characters: 128 << 10 };
const trusted = window.trustedTypes?.createPolicy("markdown", { createHTML: (html) => html });
const stale = new Map(); // each element's latest text
let rendering = null;

// setMarkdown shows the text plain until it is first rendered, and whenever it cannot be.
export function setMarkdown(element, text) {
  if (!element.classList.contains("rendered")) element.textContent = text;
  stale.set(element, text);
  rendering ??= renderAll();
  return element;
}

export const markdown = (text) => setMarkdown(h("div", { class: "markdown" }, ""), text);

// rendered resolves when nothing waits to be.
export const rendered = () => rendering;

async function renderAll() {
  await sleep(0);
  while (stale.size) {
    const taken = takeBatch();
    const texts = taken.map(([, text]) => (text.length > batch.characters ? "" : text));
    const { html } = await post("v1/markdown", { texts }).catch(() => ({ html: [] }));
    taken.forEach(([element, text], i) => show(element, text, html[i]));
    const growing = taken.find(([element]) => stale.has(element));
    if (growing) await sleep(60 + growing[1].length / 100); // a long answer is sent less often
  }
  rendering = null;
}

function takeBatch() {
  const taken = [];
  let room = batch.characters;
  for (const [element, text] of stale) {
    room -= text.length;
    if (taken.length === batch.texts || (taken.length && room < 0)) break;
    taken.push([element, text]);
    stale.delete(element);
  }
  return taken;
}

function show(element, text, html) {
  if (!element.classList.toggle("rendered", Boolean(html))) {
    element.textContent = text;
    return;
  }
  const template = h("template");
  template.innerHTML = trusted?.createHTML(html) ?? html;
  const blocks = [...document.importNode(template.content, true).children].map(dress);
  // Blocks that have not changed stay, and with them what the reader has selected.
  const old = [...element.childNodes];
  let same = 0;
  while (old[same]?.isEqualNode(blocks[same])) same++;
  old.slice(same).forEach((node) => node.remove());
  element.append(...blocks.slice(same));
}

function dress(block) {
  block.dir = "auto";
  if (block.matches("pre, table")) block.tabIndex = 0; // so that keys can scroll it
  if (block.matches("table")) return h("div", { class: "card scrolls" }, block);
  if (block.matches("pre")) return h("div", { class: "snippet" }, block, copyButton("Copy the code", block.textContent));
  return block;
}
