// Push-to-talk. The first press begins a call, whose words reach the transcript as the session's own events.
import { fill, h } from "../lib/dom.js";
import { openSocket } from "../lib/socket.js";
import { button } from "../ui/controls.js";
import { icon } from "../ui/icon.js";
import { openSound } from "./sound.js";

const idleFor = 120_000; // a call is paid for by the minute

const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

// talk asks sessionOf for the name of the session in which a call is to be.
export function talk(sessionOf, signal) {
  let [call, held] = [null, false];
  const key = h("button", { type: "button", class: "quiet square talk", "aria-label": "Hold to talk", title: "Hold to talk", "aria-pressed": false }, icon("microphone"));
  const [state, caption, problem] = [h("strong", { role: "status" }), h("span", { class: "caption", dir: "auto" }), h("p", { class: "problem", role: "alert" })];
  const bar = h("div", { class: "calling", hidden: true }, state, caption, button("Hang up", () => hangUp(), { class: "link" }));

  function draw() {
    key.ariaPressed = held;
    if (!call && bar.contains(document.activeElement)) key.focus();
    bar.hidden = !call;
    if (!call) return;
    const link = { connecting: "Connecting", reconnecting: "Reconnecting" }[call.link];
    const task = { started: "Working", waiting: "Waiting for a decision" }[call.task];
    const words = !call.sound ? "Opening the microphone" : held ? "Listening" : link ?? task ?? "In a call";
    if (state.textContent !== words) fill(state, words);
    clearTimeout(call.idle);
    if (!held && !task) call.idle = setTimeout(hangUp, idleFor);
  }

  function hangUp(why) {
    clearTimeout(call?.idle);
    call?.ending.abort();
    [call, held] = [null, false];
    fill(caption);
    if (why) fill(problem, why);
    draw();
  }

  async function dial() {
    const own = (call = { ending: new AbortController(), link: "connecting" });
    const within = own.ending.signal;
    try {
      const sound = await openSound((audio) => (audio ? own.send("voice.audio", { audio }) : own.send("voice.commit")), within);
      const sessionId = await sessionOf();
      within.throwIfAborted();
      own.send = openSocket(take, within);
      own.send("voice.start", { sessionId, mode: "push_to_talk" });
      own.sound = sound;
      if (held) sound.record(true);
      draw();
    } catch (error) {
      if (!within.aborted) hangUp(error.message);
    }
  }

  function take(frame) {
    if (!frame) return hangUp("The call was cut off.");
    const { type, payload, error } = frame;
    switch (type) {
      case "voice.started": call.started = true; break;
      case "voice.state": call.link = payload.state; break;
      case "voice.audio": return held || call.sound.play(payload.audio);
      case "voice.user_transcript": fill(caption, payload.text); break;
      case "voice.transcript": fill(caption, (call.answer = payload.done ? payload.text : (call.answer ?? "") + payload.text)); break;
      case "voice.response_done": call.answer = ""; fill(caption); break;
      case "voice.delegation": call.task = payload.status; break;
      case "voice.stopped": return hangUp(`The call has ended. ${sentence(payload.reason)}`);
      case "voice.error": case "error": {
        const why = sentence(error ?? payload.message);
        return call.started ? fill(problem, why) : hangUp(why);
      }
    }
    draw();
  }

  function hold(down) {
    if (down === held) return;
    if ((held = down)) {
      fill(problem);
      call?.sound?.hush();
      if (!call) dial();
    }
    call?.sound?.record(down);
    draw();
  }

  // The keys' own click is prevented, so one without a pointer is a screen reader's or a voice command's, which cannot hold.
  function onKey(event) {
    if (event.key !== " " && event.key !== "Enter") return;
    event.preventDefault();
    if (!event.repeat) hold(event.type === "keydown");
  }
  key.addEventListener("keydown", onKey);
  key.addEventListener("keyup", onKey);
  key.addEventListener("click", (event) => event.detail || hold(!held));
  key.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    key.setPointerCapture(event.pointerId);
    hold(true);
  });
  for (const release of ["lostpointercapture", "blur"]) key.addEventListener(release, () => hold(false));
  key.addEventListener("contextmenu", (event) => held && event.preventDefault()); // which a long touch would open
  signal.addEventListener("abort", () => hangUp());
  return { key, element: h("div", null, problem, bar), hangUp };
}
