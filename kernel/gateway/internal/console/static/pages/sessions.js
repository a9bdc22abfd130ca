import { path, post, remove } from "../lib/api.js";
import { bus } from "../lib/bus.js";
import { h } from "../lib/dom.js";
import { count, when } from "../lib/format.js";
import { mayTouch } from "../lib/roles.js";
import { linkTo } from "../lib/route.js";
import { iconButton } from "../ui/controls.js";
import { listing } from "../ui/listing.js";
import { confirmed, toast } from "../ui/notices.js";
import { actionsHeading, empty, page, table, whose } from "../ui/page.js";

const activeAt = (session) => (session.turns ? session.updated : session.created);
const titleOf = (session) => session.label || "Empty session";

export function sessionsPage({ main, me, query, signal }) {
  async function reset(session) {
    if (!(await confirmed("Reset this session?", `The agent will no longer see what was said in “${titleOf(session)}”. It stays on record.`, "Reset"))) return;
    await post(path`v1/sessions/${session.name}/reset`);
    toast("The session was reset.");
  }

  async function forget(session) {
    if (!(await confirmed("Delete this session?", `“${titleOf(session)}” will be deleted for good, with its runs and files.`, "Delete"))) return;
    await remove(path`v1/sessions/${session.name}`);
    toast("The session was deleted.");
    bus.emit("sessions");
    bus.emit("approvals");
    main.focus();
    await load();
  }

  const draw = (sessions) => (!sessions.length ? empty("sessions", "No sessions yet", "Each conversation is kept here.") : table("Sessions", [
    ["Session", (s) => [h("a", { href: linkTo("chat", s.name) }, titleOf(s)), h("small", null, h("span", { class: "narrow" }, when(activeAt(s)), " · "), s.name)], "lead"],
    query.all && ["Owner", (s) => s.owner, "wide"],
    ["Messages", (s) => count(s.turns), "number wide"],
    ["Active", (s) => when(activeAt(s)), "number wide"],
    [actionsHeading(), (s) => mayTouch(me, s.owner) && [
      iconButton("reset", `Reset ${titleOf(s)}`, () => reset(s), { title: "Reset" }),
      iconButton("trash", `Delete ${titleOf(s)}`, () => forget(s), { title: "Delete" }),
    ], "actions"],
  ], sessions));

  const load = listing(page(main, "Sessions", whose(me, query.all, (all) => load({ all }))), "sessions", query, draw, signal);
}
