import { composer } from "../chat/composer.js";
import { scroller } from "../chat/scroller.js";
import { Transcript } from "../chat/transcript.js";
import { get, path, post } from "../lib/api.js";
import { bus } from "../lib/bus.js";
import { fill, h } from "../lib/dom.js";
import { mayTouch } from "../lib/roles.js";
import { linkTo } from "../lib/route.js";
import { badge } from "../ui/controls.js";
import { icon } from "../ui/icon.js";
import { markdown } from "../ui/markdown.js";
import { announce } from "../ui/notices.js";
import { empty, failure } from "../ui/page.js";
import { talk } from "../voice/talk.js";

export function chatPage({ main, id, me, signal }) {
  let [session, transcript, shown] = ["", null, null];
  let following = new AbortController();
  const [title, status, tools, column] = [h("h1"), h("span", { role: "status" }), h("div", { class: "tools" }), h("div", { class: "column" })];
  const scroll = scroller(column, signal);
  const voice = me.frames.includes("voice.start") ? talk(sessionForCall, signal) : null;
  const box = composer(me, deliver, voice);
  const dock = h("div", { class: "dock" }, scroll.jump, box.element);
  main.append(h("div", { class: "chat", ondragover: (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(), ondrop: box.drop },
    h("header", null, title, status, tools), scroll.view, dock));

  function setTitle(text) {
    fill(title, text);
    if (!signal.aborted) bus.emit("title", text);
  }

  async function describe(within) {
    const info = await get(path`v1/sessions/${session}`, {}, within);
    const foreign = info.owner !== me.login.caller.id;
    setTitle(info.label || "New chat");
    fill(tools, foreign && info.owner && badge("plain", info.owner),
      h("a", { class: "button quiet", href: linkTo("runs", "", { session, all: foreign }) }, icon("runs"), "Runs"));
    return info;
  }

  // open resolves once the session's history is shown, and goes on following it.
  async function open(name) {
    following.abort();
    following = new AbortController();
    const within = AbortSignal.any([signal, following.signal]);
    const fail = (error) => within.aborted || fill(column, failure(error, () => bus.emit("navigated")));
    box.moveTo((session = name));
    box.setActive(null);
    try {
      const mayWrite = mayTouch(me, (await describe(within)).owner);
      if (!mayWrite) fill(dock, scroll.jump, h("p", { class: "remarks" }, "You may read this session, but not write in it."));
      transcript = new Transcript({
        session, me, mayWrite, signal: within, focus: box.focus, setActive: box.setActive,
        spoken: () => title.textContent === "New chat" && describe(within).catch(() => {}), // the title can wait
        setConnected: (connected) => fill(status, !connected && badge("warn", "Reconnecting")),
      });
      fill(column, transcript.element);
      await new Promise((resolve) => transcript.run(resolve).catch(fail).finally(resolve));
    } catch (error) {
      fail(error);
    }
  }

  // goOnIn changes the session under the same box, so that no keystroke is lost.
  function goOnIn(name) {
    history[id ? "pushState" : "replaceState"](null, "", linkTo("chat", (id = name)));
    bus.emit("sessions");
    return open(name);
  }

  async function sessionForCall() {
    await shown;
    session ||= (await post("v1/sessions")).name;
    if (session !== id && !signal.aborted) await goOnIn(session);
    return session;
  }

  async function deliver(message) {
    await shown;
    session ||= (await post("v1/sessions")).name;
    const receipt = await post(path`v1/sessions/${session}/messages`, message);
    if (signal.aborted) return;
    if (receipt.session !== session) voice?.hangUp();
    if (receipt.session !== id) await goOnIn(receipt.session);
    else if (title.textContent === "New chat") describe(signal).catch(() => {}); // the title can wait
    if (receipt.reply) {
      transcript?.element.append(h("div", { class: "answer card" }, h("code", null, message.text), markdown(receipt.reply)));
      announce(receipt.reply);
    }
    if (receipt.run) transcript?.lookAhead(receipt.run).catch(() => {}); // the stream has it too
    scroll.toEnd();
  }

  if (id) {
    shown = open(id);
  } else {
    setTitle("New chat");
    box.moveTo("");
    fill(column, empty("chat", `Talk to ${me.agent}`, "Each step is on record, and a run goes on if you close this page."));
  }
  box.focus();
}
