// A listing of the API, a page at a time.
import { get } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { remember } from "../lib/route.js";
import { button } from "./controls.js";
import { announce } from "./notices.js";
import { failure } from "./page.js";

// listing shows draw(entries) of "v1/NAME", and returns a function that loads it anew with changed filters.
export function listing(body, name, query, draw, signal) {
  const [shown, below] = [h("div"), h("div", { class: "more" })];
  let loading = new AbortController();
  body.append(shown, below);

  async function extend(entries, after) {
    const page = await get(`v1/${name}`, { ...query, after }, AbortSignal.any([signal, loading.signal]));
    const all = [...entries, ...page[name]];
    if (page.next && all.length === entries.length) return extend(all, page.next); // a search that has found nothing yet
    redraw(shown, draw(all));
    if (after) shown.querySelectorAll("tbody tr")[entries.length]?.querySelector("a").focus();
    fill(below, page.next && button("Show more", () => extend(all, page.next)));
    announce(`${all.length} shown.`);
  }

  async function load(changes) {
    loading.abort();
    loading = new AbortController();
    if (signal.aborted) return;
    remember(Object.assign(query, changes));
    below.replaceChildren();
    await extend([]).catch((error) => error.name === "AbortError" || fill(shown, failure(error, load)));
  }

  load();
  return load;
}
