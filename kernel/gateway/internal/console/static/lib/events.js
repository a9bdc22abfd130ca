// Reads a session's events. EventSource cannot send a token, so this uses fetch.
import { Problem, path, request } from "./api.js";
import { argumentsIn } from "./json.js";
import { sleep, visible } from "./time.js";

const longestWait = 8000;

async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = chunk.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    yield* lines;
  }
}

// The gateway sends each event's data as one line.
async function* eventsOf(response) {
  let failed = false;
  for await (const line of linesOf(response)) {
    failed ||= line === "event: failure";
    if (!line.startsWith("data: ")) continue;
    const json = line.slice(6);
    const event = JSON.parse(json);
    if (failed) throw new Problem(event);
    if (event.call || event.kind === "approval_requested") event.arguments_text = argumentsIn(json);
    yield event;
  }
}

const open = (session, after, follow, signal) => request("GET", path`v1/sessions/${session}/events?after=${after}&follow=${follow}`, { signal });

export async function* stored(session, after, signal) {
  yield* eventsOf(await open(session, after, false, signal));
}

// follow hands over each event after last, once, across reconnections. It throws when trying again is of no use.
// A hidden tab lets go, for a browser has only six connections to a host.
export async function follow(session, last, { take, connected, lost }, signal) {
  for (let wait = 250; !signal.aborted; wait = Math.min(wait * 2, longestWait)) {
    await visible(signal);
    const attempt = new AbortController();
    const connection = AbortSignal.any([signal, attempt.signal]);
    document.addEventListener("visibilitychange", () => attempt.abort(), { signal: connection });
    try {
      const response = await open(session, last, true, connection);
      connected();
      for await (const event of eventsOf(response)) {
        take(event);
        [last, wait] = [event.id, 250];
      }
    } catch (error) {
      if ([401, 403, 404].includes(error.status)) throw error;
    }
    if (connection.aborted) {
      wait = 250;
      continue;
    }
    attempt.abort();
    lost();
    await sleep(wait, signal);
  }
}
