// Completes slash commands in a text box.
import { fill, h } from "../lib/dom.js";

// commandList returns the list, and takesKey, which reports whether it has used a key.
export function commandList(input, commands) {
  const element = h("ul", { id: "commands", class: "commands card", role: "listbox", "aria-label": "Commands", hidden: true });
  let [matches, chosen] = [[], 0];
  if (commands.length) {
    input.setAttribute("aria-controls", element.id);
    input.ariaAutoComplete = "list";
  }

  function offer(list, index = 0) {
    [matches, chosen] = [list, index];
    element.hidden = !list.length;
    fill(element, list.map((command, i) => h("li", { id: `command-${i}`, role: "option", "aria-selected": i === index, onclick: () => complete(command) },
      h("code", null, `/${command.name}`, command.usage && h("span", null, ` ${command.usage}`)), h("span", null, command.summary))));
    element.children[index]?.scrollIntoView({ block: "nearest" });
    if (list.length) input.setAttribute("aria-activedescendant", `command-${index}`);
    else input.removeAttribute("aria-activedescendant");
  }

  function complete({ name }) {
    input.value = `/${name} `;
    input.dispatchEvent(new Event("input"));
  }

  function takesKey({ key, shiftKey }) {
    if (!matches.length || shiftKey) return false;
    const step = { ArrowDown: 1, ArrowUp: matches.length - 1 }[key];
    if (step !== undefined) offer(matches, (chosen + step) % matches.length);
    else if (key === "Escape") offer([]);
    else if (key === "Tab" || (key === "Enter" && input.value !== `/${matches[chosen].name}`)) complete(matches[chosen]);
    else return false;
    return true;
  }

  input.addEventListener("input", () => {
    const typed = input.value.match(/^\/(\S*)$/)?.[1].toLowerCase();
    offer(typed === undefined ? [] : commands.filter(({ name }) => name.startsWith(typed)));
  });
  input.addEventListener("blur", () => offer([]));
  element.addEventListener("mousedown", (event) => event.preventDefault()); // which would blur the box
  return { element, takesKey };
}
