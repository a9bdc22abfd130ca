// A tool call's card.
import { fill, h } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { linesOf } from "../lib/json.js";
import { exact, labelled, valueBlock } from "../ui/code.js";
import { icon } from "../ui/icon.js";
import { fileList } from "./files.js";

const looks = {
  running: ["busy", "Running"],
  waiting: ["clock", "Waiting"],
  unknown: ["alert", "No result"],
  skipped: ["close", "Skipped"],
  failed: ["close", "Failed"],
  done: ["check", "Done"],
};

// gist is the arguments on one line. It reads only their beginning.
function gist(json) {
  const tokens = linesOf(json.slice(0, 2000).replace(/^((?:[^"]|"(?:[^"\\]|\\.)*")*).*/s, "$1")).flatMap((line) => line.tokens);
  return tokens.slice(1, tokens.at(-1)?.text === "}" ? -1 : undefined)
    .map(({ kind, text }) => (kind === "key" ? text.slice(1, -1) : text === "," ? ", " : text)).join("").slice(0, 200);
}

export class CallCard {
  #summary = h("summary");
  #body = h("div", { class: "folded" });
  #event;
  #chat;
  element = h("details", { ontoggle: () => this.#drawBody() }, this.#summary, this.#body);

  constructor(chat) {
    this.#chat = chat;
  }

  take(event) {
    const { call } = (this.#event = event);
    this.#setState(event.kind === "tool_started" ? "running" : call.skipped ? "skipped" : call.is_error ? "failed" : "done");
    this.#drawBody();
  }

  // interrupt is for a call whose run has paused or ended.
  interrupt(state) {
    if (this.#event.kind === "tool_started") this.#setState(state);
  }

  // progress shows what a sub-agent is doing, if the line begins with this call's name.
  progress(line) {
    const { kind, call } = this.#event;
    const prefix = `${call.step || call.tool}: `;
    if (kind === "tool_started" && line.startsWith(prefix)) fill(this.#summary.querySelector(".gist"), exact(line.slice(prefix.length)));
  }

  #setState(state) {
    const { call, arguments_text: json } = this.#event;
    const [symbol, label] = looks[state];
    this.element.className = `call card ${state}`;
    fill(this.#summary, icon(symbol), h("code", null, exact(call.tool)), h("span", { class: "gist" }, exact(gist(json))),
      h("small", null, state === "done" ? [h("span", { class: "unseen" }, "Done in "), duration((call.duration_ns ?? 0) / 1e6)] : label));
  }

  #drawBody() {
    if (!this.element.open) return;
    const { call, arguments_text: json } = this.#event;
    fill(this.#body, labelled(call.step ? `Arguments of the step ${call.step}` : "Arguments", valueBlock(json)),
      call.result && labelled(call.is_error ? "Error" : "Result", valueBlock(call.result)), fileList(call.files, this.#chat));
  }
}
