// Keeps the end of a growing conversation in view, unless the reader has scrolled away from it.
import { h } from "../lib/dom.js";
import { iconButton } from "../ui/controls.js";

export function scroller(content, signal) {
  const view = h("div", { class: "scroller", role: "region", "aria-label": "Conversation", tabindex: 0 }, content);
  const jump = iconButton("down", "Go to the end", () => {
    toEnd();
    view.focus();
  }, { class: "square jump", hidden: true });
  let top = 0;

  function toEnd() {
    jump.hidden = true;
    view.scrollTop = view.scrollHeight;
    top = view.scrollTop;
  }

  view.addEventListener("scroll", () => {
    if (view.scrollHeight - view.scrollTop - view.clientHeight < 24) jump.hidden = true;
    else if (view.scrollTop < top) jump.hidden = false;
    top = view.scrollTop;
  });
  // What the reader unfolds should stay where it is.
  view.addEventListener("click", (event) => {
    if (event.target.closest("details:not([open]) > summary") && view.scrollTop > 0) jump.hidden = false;
  });
  const growth = new ResizeObserver(() => jump.hidden && toEnd());
  [view, content].forEach((element) => growth.observe(element));
  signal.addEventListener("abort", () => growth.disconnect());
  return { view, jump, toEnd };
}
