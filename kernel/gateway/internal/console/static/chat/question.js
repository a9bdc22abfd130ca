// An approval in the transcript: a card while it waits, and then a line that says how it went.
import { get } from "../lib/api.js";
import { bus } from "../lib/bus.js";
import { fill, h } from "../lib/dom.js";
import { approvalCard, verdictWords } from "../ui/approval.js";
import { exact } from "../ui/code.js";
import { icon } from "../ui/icon.js";

export class Question {
  element = h("div", { class: "question" });
  open = true;
  #approval;
  #chat;

  constructor(approval, chat) {
    [this.#approval, this.#chat] = [approval, chat];
    chat.replayed.then(() => this.open && this.#ask());
  }

  // The card waits for the listing, which alone has the diff.
  async #ask() {
    const { session, me, signal } = this.#chat;
    bus.emit("approvals");
    const listed = await get("v1/approvals", { session }, signal).catch(() => null);
    const approval = listed?.approvals.find(({ id }) => id === this.#approval.id) ?? this.#approval;
    if (this.open) fill(this.element, approvalCard(approval, me, { settled: () => this.#releaseFocus() }));
  }

  #releaseFocus() {
    if (this.element.contains(document.activeElement)) this.#chat.focus();
  }

  close({ verdict, by, text }) {
    if (!this.open) return;
    this.open = false;
    this.#releaseFocus();
    fill(this.element, h("p", { class: "decided" }, icon("approvals"),
      h("span", null, h("code", null, exact(this.#approval.tool)), ` ${verdictWords[verdict].toLowerCase()}`, by?.id && ` by ${by.id}`, text && `: ${text}`)));
  }
}
