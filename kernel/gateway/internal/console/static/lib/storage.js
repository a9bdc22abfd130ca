// Keeps strings apart for each gateway of an origin. Where the browser forbids storage, they last until a reload.

function shelf(area) {
  const kept = new Map();
  const keyOf = (name) => `agenc:${location.pathname}:${name}`;
  return {
    get(name) {
      try {
        return kept.get(name) ?? window[area].getItem(keyOf(name)) ?? "";
      } catch {
        return "";
      }
    },
    set(name, value) {
      kept.set(name, value);
      try {
        if (value) window[area].setItem(keyOf(name), value);
        else window[area].removeItem(keyOf(name));
      } catch { /* it is kept above */ }
    },
  };
}

export const forTab = shelf("sessionStorage");
export const forBrowser = shelf("localStorage");
