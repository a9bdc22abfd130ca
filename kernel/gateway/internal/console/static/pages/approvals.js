import { get } from "../lib/api.js";
import { bus } from "../lib/bus.js";
import { fill, h } from "../lib/dom.js";
import { linkTo } from "../lib/route.js";
import { watch } from "../lib/time.js";
import { approvalCard } from "../ui/approval.js";
import { empty, page } from "../ui/page.js";

export function approvalsPage({ main, me, signal }) {
  const [list, below] = [h("div", { class: "stack inbox" }), h("div")];
  const cards = new Map(); // each stays as it is, with whatever has been typed in it
  let [more, decisions] = [false, 0];
  page(main, "Approvals").append(list, below);

  const conclude = () => fill(below, more ? h("p", { class: "remarks" }, "More are waiting behind these.")
    : !cards.size && empty("approvals", "Nothing is waiting", "Calls that need a decision appear here."));

  // The focus goes to the next card, not to its button: a key held down must not approve it.
  function drop(id) {
    const card = cards.get(id);
    if (card?.contains(document.activeElement)) (card.nextElementSibling ?? card.previousElementSibling ?? main).focus();
    card?.remove();
    cards.delete(id);
    conclude();
  }

  function add(approval) {
    const settled = () => {
      decisions++;
      drop(approval.id);
    };
    const origin = [
      approval.caller?.id && `From ${approval.caller.id}`,
      approval.session && h("a", { href: linkTo("chat", approval.session) }, "Session"),
      approval.run && h("a", { href: linkTo("runs", approval.run) }, "Trace"),
    ];
    cards.set(approval.id, list.appendChild(approvalCard(approval, me, { origin, settled })));
  }

  return watch(async () => ({ asOf: decisions, ...(await get("v1/approvals", {}, signal)) }), (listed) => {
    if (listed.asOf !== decisions) return; // it may hold what has just been decided
    more = listed.more;
    for (const id of cards.keys()) if (!listed.approvals.some((approval) => approval.id === id)) drop(id);
    listed.approvals.filter(({ id }) => !cards.has(id)).forEach(add);
    conclude();
    bus.emit("approvals");
  }, 2000, signal);
}
