// Words for numbers, times and the API's names.
import { h } from "./dom.js";

const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export const count = (n = 0) => n.toLocaleString("en");
export const compact = (n = 0) => (n < 10_000 ? count(n) : short.format(n));
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
export const tokensOf = (usage) => (usage?.input ?? 0) + (usage?.output ?? 0);
export const modelName = (name) => [name?.provider, name?.model].filter(Boolean).join(":");
export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
export const bytes = (n = 0) => (n < 1024 ? `${n} B` : n < 1 << 20 ? `${Math.round(n / 1024)} KiB` : `${(n / (1 << 20)).toFixed(1)} MiB`);

export function dollars(micro = 0) {
  if (micro > 0 && micro < 100) return "<$0.0001";
  const digits = micro === 0 || micro >= 1e6 ? 2 : 4;
  return "$" + (micro / 1e6).toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

// costOf never passes off a cost that is not known as nothing.
export const costOf = ({ cost_micro_usd: cost, unpriced }) => (!unpriced ? dollars(cost) : cost ? `≥ ${dollars(cost)}` : "unpriced");

export function duration(ms) {
  if (ms < 1) return "<1 ms";
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export const between = (start, end) => duration(new Date(end) - new Date(start));

const relative = new Intl.RelativeTimeFormat("en", { style: "short" });

function fromNow(time) {
  const seconds = (new Date(time) - Date.now()) / 1000;
  const [unit, size] = [["day", 86_400], ["hour", 3600], ["minute", 60]].find(([, size]) => Math.abs(seconds) >= size) ?? [];
  if (unit) return relative.format(Math.round(seconds / size), unit).replace(".", "");
  return seconds > 5 ? "in under a minute" : "just now";
}

export const when = (time) => h("time", { datetime: time, title: new Date(time).toLocaleString() }, fromNow(time));

setInterval(() => document.querySelectorAll("time").forEach((time) => (time.textContent = fromNow(time.dateTime))), 30_000);

const stops = {
  cancelled: "Stopped",
  timeout: "Timed out",
  tool_calls: "Too many tool calls",
  tool_error: "Too many calls failed",
  no_progress: "Made no progress",
  budget_exceeded: "Over budget",
  refused: "Refused",
  validation_error: "Invalid request or answer",
  authentication_error: "Provider refused the key",
  rate_limited: "Rate limited",
  provider_error: "Provider failed",
};

export const stopWords = (stop) => stops[stop] ?? words(stop);
