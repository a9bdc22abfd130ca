// What one part of the console tells the others:
//   navigated        the address names another page
//   title            the page has this title
//   sessions         the list of sessions has changed
//   approvals        so may have the list of approvals
//   unauthenticated  the login is gone, for this reason
const target = new EventTarget();

export const bus = { emit: (name, detail) => target.dispatchEvent(new CustomEvent(name, { detail })) };

export const on = (name, handle, signal) => target.addEventListener(name, (event) => handle(event.detail), { signal });
