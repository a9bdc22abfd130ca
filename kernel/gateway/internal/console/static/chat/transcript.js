// A session's events, drawn as a conversation.
import { bus } from "../lib/bus.js";
import { h } from "../lib/dom.js";
import { follow, stored } from "../lib/events.js";
import { stopWords } from "../lib/format.js";
import { rendered } from "../ui/markdown.js";
import { announce } from "../ui/notices.js";
import { Turn, compaction, divider, spoken } from "./turn.js";

export class Transcript {
  // It is busy, and not shown, until its history is rendered.
  element = h("div", { class: "transcript", "aria-busy": true });
  #open = new Map(); // the runs that have not ended, in the order in which they will
  #replaying = Promise.withResolvers();
  #last = 0;
  #ahead = new Set(); // the IDs of events that were taken before their turn
  #chat;

  // chat has the session's name, me, mayWrite and a signal, and is told to focus, setActive and setConnected, and when something is spoken.
  constructor(chat) {
    this.#chat = { ...chat, replayed: this.#replaying.promise, lookAhead: this.lookAhead };
  }

  // run ends when the signal aborts, and throws if the session is gone.
  async run(replayed) {
    const { session, signal, setConnected } = this.#chat;
    for await (const event of stored(session, 0, signal)) this.#advance(event);
    this.#replaying.resolve();
    await rendered();
    this.element.ariaBusy = null;
    replayed();
    await follow(session, this.#last, {
      take: (event) => {
        this.#advance(event);
        tell(event);
        if (event.kind === "said") this.#chat.spoken();
      },
      connected: () => {
        this.#open.forEach((turn) => turn.dropDraft()); // it comes again from its beginning
        setConnected(true);
      },
      lost: () => setConnected(false),
    }, signal);
  }

  // lookAhead shows that a message has been queued or withdrawn, which the stream says only with the working run's next step.
  lookAhead = async (run) => {
    if (this.#open.keys().next().value === run || !this.#open.size) return;
    for await (const event of stored(this.#chat.session, this.#last, this.#chat.signal)) {
      if (event.run !== run || event.id <= this.#last || this.#ahead.has(event.id)) continue;
      if (event.kind !== "accepted" && event.kind !== "ended") return; // it has begun
      this.#ahead.add(event.id);
      this.#take(event);
    }
  };

  #advance(event) {
    this.#last = event.id;
    if (!event.time || !this.#ahead.delete(event.id)) this.#take(event);
  }

  #take(event) {
    if (event.kind === "cleared") return this.element.append(divider("The agent no longer sees what is above"));
    if (event.kind === "said") return this.element.append(spoken(event.message));
    if (event.kind === "accepted") this.element.append(this.#open.set(event.run, new Turn(event.run, this.#chat)).get(event.run).element);
    const turn = this.#open.get(event.run);
    if (!turn) return event.kind === "compacted" && this.element.append(compaction(event));
    turn.take(event);
    if (event.kind === "ended") this.#open.delete(event.run);
    const [active, ...queued] = this.#open.values();
    active?.show(active.paused ? "paused" : "working");
    queued.forEach((one) => one.show("queued"));
    this.#chat.setActive(active);
  }
}

// tell passes news on to screen readers, a whole reply at a time, and to the sidebar.
function tell({ kind, message, approvals, stop }) {
  if (kind === "accepted" || (kind === "said" && message.role === "user")) bus.emit("sessions");
  if (kind === "decided") bus.emit("approvals");
  if (kind === "approval_requested") announce(`${approvals[0].tool} waits for a decision.`);
  if (kind === "replied" && message.text) announce(message.text.slice(0, 2000));
  if (kind === "ended" && stop !== "completed") announce(stopWords(stop));
}
