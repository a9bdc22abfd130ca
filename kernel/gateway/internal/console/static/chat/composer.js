// Where a message is written.
import { fill, h } from "../lib/dom.js";
import { forTab } from "../lib/storage.js";
import { iconButton } from "../ui/controls.js";
import { icon } from "../ui/icon.js";
import { commandList } from "./commands.js";
import { attachment, fileLabel } from "./files.js";

const isTouch = matchMedia("(pointer: coarse)");

const newID = () => crypto.getRandomValues(new Uint32Array(4)).join("-"); // randomUUID needs a secure page

// composer hands each message to deliver. One that fails comes back to the box, and keeps its request's id if it is sent again.
export function composer(me, deliver, voice) {
  let [files, draftKey, active, unsent, sending] = [[], "", null, null, Promise.resolve()];
  const input = h("textarea", { rows: 1, dir: "auto", "aria-label": "Message", placeholder: me.commands.length ? "Message, or / for commands" : "Message" });
  const commands = commandList(input, me.commands);
  const picker = h("input", { type: "file", multiple: true, hidden: true });
  const chips = h("div", { class: "files" });
  const problem = h("p", { class: "problem", role: "alert" });
  const stop = iconButton("stop", "Stop", () => active?.cancel(), { class: "square", hidden: true });
  const element = h("form", { class: "composer", onsubmit: submit }, commands.element, problem, voice?.element,
    h("div", { class: "box" }, chips,
      h("div", { class: "row" }, iconButton("attach", "Attach files", () => picker.click()), picker, input, stop, voice?.key,
        h("button", { class: "primary square", "aria-label": "Send", title: "Send" }, icon("send")))));

  function setFiles(list) {
    files = list;
    fill(chips, list.map((file) => h("span", { class: "chip" }, fileLabel(file), iconButton("close", `Remove ${file.name}`, () => {
      setFiles(files.filter((other) => other !== file));
      input.focus();
    }))));
  }

  function setText(text) {
    input.value = text;
    input.dispatchEvent(new Event("input"));
  }

  function submit(event) {
    event.preventDefault();
    const message = { text: input.value.trimEnd(), files };
    if (!message.text && !files.length) return;
    const isRetry = unsent?.text === message.text && unsent.files.length === files.length && unsent.files.every((file, i) => file === files[i]);
    message.id = isRetry ? unsent.id : newID();
    unsent = null;
    setText("");
    setFiles([]);
    fill(problem);
    sending = sending.then(() => send(message));
  }

  async function send(message) {
    try {
      await deliver({ text: message.text, files: await Promise.all(message.files.map(attachment)), request_id: message.id, chat: true });
    } catch (error) {
      unsent = message;
      setText([message.text, input.value].filter(Boolean).join("\n"));
      setFiles([...message.files, ...files]);
      fill(problem, `Not sent. ${error.message}`);
    }
  }

  function takeFiles(event, transfer) {
    if (!transfer.files.length) return;
    event.preventDefault();
    setFiles([...files, ...transfer.files]);
  }

  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (commands.takesKey(event)) event.preventDefault();
    else if (event.key === "Enter" && !event.shiftKey && !isTouch.matches) submit(event);
  });
  input.addEventListener("input", () => {
    forTab.set(draftKey, input.value);
    input.style.height = "auto";
    input.style.height = `${input.scrollHeight}px`;
  });
  // A spreadsheet's cells come as a picture too, but the text is what was meant.
  input.addEventListener("paste", (event) => event.clipboardData.types.includes("text/plain") || takeFiles(event, event.clipboardData));
  picker.addEventListener("change", (event) => {
    takeFiles(event, picker);
    picker.value = "";
  });

  const focus = () => isTouch.matches || input.focus(); // a phone's keyboard would cover the page
  return {
    element,
    focus,
    drop: (event) => takeFiles(event, event.dataTransfer),
    // moveTo takes what is being written along to a session, or else brings back that session's draft.
    moveTo(session) {
      forTab.set(draftKey, "");
      draftKey = `draft:${me.login.tenant}:${me.login.caller.id}:${session}`;
      setText(input.value || forTab.get(draftKey));
    },
    setActive(turn) {
      if (!turn && document.activeElement === stop) focus();
      [active, stop.hidden] = [turn, !turn];
    },
  };
}
