// Handles JSON as text. Parsing it would round 64-bit integers, reorder keys and drop repeated ones.

const token = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s"{}[\],:]+/g;
const opens = (text) => text === "{" || text === "[";
const closes = (text) => text === "}" || text === "]";

// argumentsIn returns the text of the first value under the key "arguments".
export function argumentsIn(json) {
  let [previous, start, depth] = ["", -1, 0];
  for (const { 0: text, index } of json.matchAll(token)) {
    if (start >= 0) {
      depth += opens(text) - closes(text);
      if (depth === 0) return json.slice(start, index + text.length);
    } else if (text === ":" && previous === '"arguments"') {
      start = index + 1;
    }
    previous = text;
  }
  return "";
}

// linesOf indents JSON. Each line has a depth, and tokens with a kind and a text.
export function linesOf(json) {
  const tokens = json.match(token) ?? [];
  const lines = [];
  let depth = 0;
  tokens.forEach((text, i) => {
    const before = tokens[i - 1];
    depth -= closes(text);
    if (i === 0 || before === "," || opens(before) !== closes(text)) lines.push({ depth, tokens: [] });
    depth += opens(text);
    lines.at(-1).tokens.push(describe(text, tokens[i + 1]));
  });
  return lines;
}

function describe(text, next) {
  if (text.startsWith('"')) return { kind: next === ":" ? "key" : "string", text: JSON.stringify(JSON.parse(text)) }; // "\u003c" is "<"
  return { kind: /^[{}[\],:]$/.test(text) ? "mark" : "literal", text: text === ":" ? ": " : text };
}

export function isStructure(text) {
  try {
    return /^\s*[{[]/.test(text) && Boolean(JSON.parse(text));
  } catch {
    return false;
  }
}
