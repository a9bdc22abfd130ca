// Addresses are "#/PAGE/ID?QUERY", so that the console works under any prefix.

export function queryOf(values) {
  const query = String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));
  return query && "?" + query;
}

export const linkTo = (page, id, query = {}) => `#/${page}${id ? "/" + encodeURIComponent(id) : ""}${queryOf(query)}`;

export function currentRoute() {
  const [, page, id = "", search] = location.hash.match(/^#\/([^/?]*)(?:\/([^?]*))?(.*)/) ?? [];
  const query = Object.fromEntries(new URLSearchParams(search));
  try {
    return { page: page || "chat", id: decodeURIComponent(id), query };
  } catch {
    return { page, id, query }; // a stray "%"
  }
}

// remember puts a page's filters in the address, without drawing it again.
export function remember(query) {
  const { page, id } = currentRoute();
  history.replaceState(null, "", linkTo(page, id, query));
}
