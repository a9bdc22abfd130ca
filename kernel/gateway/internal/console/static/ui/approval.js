// The card on which a person decides a call.
import { path, post } from "../lib/api.js";
import { bus } from "../lib/bus.js";
import { h } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { holds, mayTouch } from "../lib/roles.js";
import { diffBlock, exact, valueBlock } from "./code.js";
import { button } from "./controls.js";
import { icon } from "./icon.js";
import { announce } from "./notices.js";

const kinds = {
  permission: {
    question: (tool) => ["Run ", tool, "?"],
    note: "If you deny it, tell the agent why",
    answers: [["denied", "Deny"], ["approved_always", "Always in this session"], ["approved", "Approve", "primary"]],
  },
  outcome_unknown: {
    question: (tool) => ["What became of ", tool, "?"],
    advice: "It may have taken effect. Check before you run it again.",
    note: "Tell the agent what happened",
    answers: [["retried", "Run it again"], ["failed", "It failed"], ["succeeded", "It succeeded"]],
  },
};

export const verdictWords = {
  approved: "Approved",
  approved_always: "Approved for this session",
  denied: "Denied",
  retried: "Run again",
  succeeded: "Marked as succeeded",
  failed: "Marked as failed",
  expired: "Expired",
  withdrawn: "Withdrawn",
};

// approvalCard calls settled once the approval no longer waits. Nothing in it is cut short or scrolls out of sight.
export function approvalCard(approval, me, { origin = [], settled }) {
  const kind = kinds[approval.kind];
  const note = h("input", { type: "text", placeholder: kind.note, "aria-label": kind.note });
  const mayDecide = mayTouch(me, approval.caller?.id) || approval.roles?.some((role) => holds(me, role));

  async function decide(verdict, click) {
    if (click.detail > 1) return; // a double click must not reach the card that has moved up
    try {
      await post(path`v1/approvals/${approval.id}`, { verdict, text: note.value });
      announce(`${verdictWords[verdict]}: ${approval.tool}.`);
      settled();
    } finally {
      bus.emit("approvals");
    }
  }

  const remarks = [
    approval.via && ["Asked by a sub-agent of ", h("code", null, exact(approval.via))],
    approval.roles?.length && `For the role ${approval.roles.join(" or ")}`,
    approval.expires && ["Expires ", when(approval.expires)],
    ...origin,
  ];
  const exactArguments = valueBlock(approval.arguments_text);
  return h("section", { class: "approval card", "aria-label": `Approval of ${approval.tool}`, tabindex: -1 },
    h("header", null, icon(kind.advice ? "alert" : "approvals"),
      h("div", null,
        h("h2", null, kind.question(h("code", null, exact(approval.tool)))),
        approval.reason !== `${approval.tool} needs approval` && h("p", null, exact(approval.reason ?? "")),
        kind.advice && h("p", null, kind.advice),
        h("p", { class: "remarks" }, remarks.filter(Boolean).map((remark) => h("span", null, remark)))),
      when(approval.requested)),
    approval.diff ? [diffBlock(approval.diff), h("details", null, h("summary", null, "Exact arguments"), exactArguments)] : exactArguments,
    h("footer", null, mayDecide
      ? [note, h("div", { class: "buttons" }, kind.answers.map(([verdict, label, look]) => button(label, (click) => decide(verdict, click), { class: look })))]
      : h("p", null, "Somebody else must decide this.")));
}
