// Waiting and polling, until a signal aborts.

export function sleep(ms, signal) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal?.addEventListener("abort", wake);
  });
}

export async function visible(signal) {
  if (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true, signal }));
}

// watch draws what load returns, and again whenever that has changed, until draw returns true.
// Only the first load can fail it: after that, the page keeps what it has.
export async function watch(load, draw, ms, signal) {
  let value = await load();
  for (let drawn; !signal.aborted; value = await load().catch(() => value)) {
    const text = JSON.stringify(value);
    if (text !== drawn && draw(value) === true) return;
    drawn = text;
    await sleep(ms, signal);
    await visible(signal);
  }
}
