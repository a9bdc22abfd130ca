// What to offer a login. The gateway decides what it may do.
const ladder = ["read", "investigate", "execute", "admin"];

export function holds(me, role) {
  const enough = ladder.includes(role) ? ladder.slice(ladder.indexOf(role)) : [role];
  return enough.some((one) => me.login.caller.roles?.includes(one));
}

export const operates = (me) => me.login.tenant === "default" && holds(me, "read");

export const mayTouch = (me, owner) => owner === me.login.caller.id || holds(me, "execute");
