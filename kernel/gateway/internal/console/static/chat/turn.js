// One run in the transcript: the message, all that the agent did about it, and how it ended.
import { path, post } from "../lib/api.js";
import { fill, fold, h } from "../lib/dom.js";
import { between, compact, dollars, stopWords, tokensOf, words } from "../lib/format.js";
import { linkTo } from "../lib/route.js";
import { button, copyButton } from "../ui/controls.js";
import { icon } from "../ui/icon.js";
import { markdown, setMarkdown } from "../ui/markdown.js";
import { CallCard } from "./call.js";
import { fileList } from "./files.js";
import { Question } from "./question.js";

export const divider = (text) => h("p", { class: "divider" }, text);

const aside = (title, text) => fold({ class: "aside" }, title, () => h("p", { class: "plain" }, text));

export function compaction({ text, before = {}, after = {} }) {
  const size = (parts) => compact(Object.values(parts).reduce((sum, n) => sum + n, 0));
  return fold({ class: "aside" }, `Earlier messages were summarised, from ${size(before)} tokens to ${size(after)}`, () => markdown(text ?? ""));
}

// spoken is a line of a call, which belongs to no run.
export function spoken({ role, text }) {
  return h("div", { class: role === "user" ? "spoken said" : "spoken" },
    h("p", { class: "plain", dir: "auto" }, icon("microphone"), h("span", { class: "unseen" }, role === "user" ? "Spoken: " : "Answered aloud: "), text));
}

function sources(citations = []) {
  const link = ({ url, title }) => h("li", null, h("a", { href: url, title: url, target: "_blank", rel: "noopener noreferrer" }, title || url));
  const links = citations.filter(({ url }) => /^https?:\/\//i.test(url)).map(link);
  return links.length && h("ol", { class: "sources", "aria-label": "Sources" }, links);
}

export class Turn {
  #steps = h("div", { class: "steps" });
  #footer = h("footer");
  #calls = new Map();
  #questions = new Map();
  #draft = null; // the reply that is coming in pieces
  #total = { tokens: 0, cost: 0 };
  #answer = "";
  #resting = false;
  #began;
  #state;
  #chat;
  #id;
  element = h("article", { class: "turn" }, this.#steps, this.#footer);

  constructor(id, chat) {
    [this.#id, this.#chat] = [id, chat];
  }

  cancel = async () => {
    await post(path`v1/runs/${this.#id}/cancel`);
    await this.#chat.lookAhead(this.#id);
  };

  get paused() {
    return this.#resting && [...this.#questions.values()].some((question) => question.open);
  }

  take(event) {
    this.#began ??= event.time;
    this.#total.tokens += tokensOf(event.usage);
    this.#total.cost += event.cost_micro_usd ?? 0;
    this.#resting = event.kind === "paused" || (this.#resting && event.kind === "decided");
    switch (event.kind) {
      case "accepted": return this.#heard(event.message ?? {});
      case "text": case "reasoning": return this.#extend(event);
      case "reset": return this.dropDraft();
      case "replied": return this.#replied(event.message);
      case "noted": return this.#add(aside(`Added for the model: ${words(event.message.source || "a note").toLowerCase()}`, event.message.text));
      case "compacted": return this.#add(compaction(event));
      case "handed_off": return this.#add(divider(event.text ? `Handed over to ${event.text}` : "Handed back"));
      case "tool_started": case "tool_finished": return this.#called(event);
      case "progress": return this.#calls.forEach((card) => card.progress(event.text));
      case "approval_requested": return this.#asked(event);
      case "decided": return this.#questions.get(event.approvals[0].id)?.close(event.decision);
      case "paused": return this.#calls.forEach((card) => card.interrupt("waiting"));
      case "ended": return this.#ended(event);
    }
  }

  // show says where a run that has not ended stands.
  show(state) {
    if (state === this.#state) return;
    this.element.dataset.state = this.#state = state;
    fill(this.#footer, {
      queued: [icon("clock"), "Queued", this.#chat.mayWrite && button("Withdraw", this.cancel, { class: "link" })],
      working: [icon("busy"), "Working"],
      paused: [icon("clock"), "Waiting for a decision"],
    }[state]);
  }

  dropDraft() {
    this.#draft?.element.remove();
    this.#draft = null;
  }

  #add(...elements) {
    this.#steps.append(...elements.filter(Boolean));
  }

  #heard({ text, files }) {
    this.element.prepend(h("div", { class: "said" }, h("h2", { class: "unseen" }, "Message"),
      fileList(files, this.#chat), text && h("p", { class: "plain", dir: "auto" }, text)));
  }

  #openDraft() {
    if (!this.#draft) this.#add((this.#draft = { element: h("div", { class: "reply" }), text: "" }).element);
    return this.#draft;
  }

  #extend({ kind, text = "" }) {
    const draft = this.#openDraft();
    if (kind === "text") return this.#write(draft, draft.text + text);
    if (!draft.thinking) draft.element.prepend(h("details", { class: "aside" }, h("summary", null, "Thinking"), (draft.thinking = h("p", { class: "plain folded" }))));
    draft.thinking.append(text);
  }

  #write(draft, text) {
    draft.text = text;
    if (draft.body) setMarkdown(draft.body, text);
    else draft.element.append((draft.body = markdown(text)));
  }

  #replied({ text = "", reasoning, citations, files }) {
    if (reasoning?.text && !this.#draft?.thinking) this.#extend({ kind: "reasoning", text: reasoning.text });
    if (text.trim()) this.#write(this.#openDraft(), (this.#answer = text));
    else if (this.#draft?.thinking) this.#draft.body?.remove();
    else this.dropDraft();
    this.#draft = null;
    this.#add(fileList(files, this.#chat), sources(citations));
  }

  #called(event) {
    const { key } = event.call;
    if (!this.#calls.has(key)) this.#add(this.#calls.set(key, new CallCard(this.#chat)).get(key).element);
    this.#calls.get(key).take(event);
  }

  #asked({ approvals: [approval], arguments_text }) {
    const question = new Question({ ...approval, arguments_text }, this.#chat);
    this.#questions.set(approval.id, question);
    this.#add(question.element);
  }

  #ended({ stop, text, time }) {
    this.#draft = null; // what was written before a stop stays to be read
    this.#calls.forEach((card) => card.interrupt("unknown"));
    this.#questions.forEach((question) => question.close({ verdict: "withdrawn" }));
    if (stop !== "completed") {
      this.#add(h("div", { class: stop === "cancelled" ? "stopped" : "stopped bad" }, icon(stop === "cancelled" ? "stop" : "alert"),
        h("p", null, h("strong", null, stopWords(stop)), text !== "the run was cancelled" && text && h("span", null, text))));
    }
    const { tokens, cost } = this.#total;
    const figures = [between(this.#began, time), tokens && `${compact(tokens)} tokens`, cost && dollars(cost)];
    this.element.dataset.state = "ended";
    fill(this.#footer, h("a", { href: linkTo("runs", this.#id) }, icon("runs"), "Trace"), figures.filter(Boolean).join(" · "),
      this.#answer && copyButton("Copy the answer", this.#answer));
  }
}
