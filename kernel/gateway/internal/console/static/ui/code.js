// Shows arguments, results and diffs exactly as they are.
import { h } from "../lib/dom.js";
import { isStructure, linesOf } from "../lib/json.js";

// Longer texts are not coloured, which takes an element for each token.
const longestColoured = 100_000;

// What has no shape, passes for a space, or reorders its neighbours.
const unseen = /((?![\t\n ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}])/u;

const codePoint = (character) => "U+" + character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");

// exact spells out each such character.
export function exact(text) {
  const pieces = text.split(unseen);
  if (pieces.length > 2000) return pieces.map((piece, i) => (i % 2 ? `‹${codePoint(piece)}›` : piece)).join("");
  return pieces.map((piece, i) => (i % 2 ? h("span", { class: "control" }, codePoint(piece)) : piece));
}

const block = (kind, content) => h("pre", { class: `code ${kind}` }, content);

export const textBlock = (text) => block("", exact(text));

// A string breaks after each "\n" in it, so that a script reads as one.
const stringOf = (text) => text.split(/(\\.)/).map((piece, i) => (i % 2 ? h("span", { class: piece === "\\n" ? "escape newline" : "escape" }, piece) : exact(piece)));

function jsonBlock(json) {
  const token = ({ kind, text }) => h("span", { class: kind }, kind === "string" ? stringOf(text) : exact(text));
  return block("json", linesOf(json).map(({ depth, tokens }) => h("span", { class: "line", style: { "--depth": Math.min(depth, 12) } }, tokens.map(token))));
}

export const valueBlock = (text) => (text.length <= longestColoured && isStructure(text) ? jsonBlock(text) : textBlock(text));

export function diffBlock(diff) {
  if (diff.length > longestColoured) return textBlock(diff);
  let [removals, additions] = [0, 0]; // left in the hunk: only they tell a removed "-- x" from a file's name
  function kindOf(line) {
    if (removals <= 0 && additions <= 0) {
      const hunk = line.match(/^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/);
      if (hunk) [removals, additions] = [Number(hunk[1] ?? 1), Number(hunk[2] ?? 1)];
      return hunk ? "hunk" : "name";
    }
    if (line.startsWith("\\")) return "hunk";
    removals -= !line.startsWith("+");
    additions -= !line.startsWith("-");
    return { "+": "added", "-": "removed" }[line[0]] ?? "kept";
  }
  return block("diff", diff.replace(/\n$/, "").split("\n").map((line) => h("span", { class: `line ${kindOf(line)}` }, exact(line))));
}

export const labelled = (label, content) => h("div", { class: "labelled" }, h("h3", null, label), content);
