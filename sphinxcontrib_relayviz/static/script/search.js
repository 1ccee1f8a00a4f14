// Which vertices and blocks a query finds.

import { verticesOf } from "./contents.js";

/**
 * Writes `1×n×768`, `(1, n, 768)` and `1 x n x 768` as `1xnx768`, and `layers_3` as `layers.3`.
 * @param {string} text
 */
function normalised(text) {
  return text
    .toLowerCase()
    .replaceAll("_", ".")
    .replace(/[([]([^()[\]]*,[^()[\]]*)(?:[)\]]|$)/g, (_, sizes) =>
      sizes
        .split(",")
        .map((/** @type {string} */ size) => size.trim())
        .filter(Boolean)
        .join("x"),
    )
    .replace(/\s*×\s*| x |(?<=\d)\s*,\s*(?=\d)/g, "x");
}

/**
 * A number matches only whole: `1x100` does not find 1×1000, nor `layers.3` layers.31.
 * @param {string} word
 */
function wordPattern(word) {
  const literal = word.replace(/[^\w]/g, "\\$&");
  const before = /^\d/.test(word) ? "(?<!\\d)" : "";
  const after = /\d$/.test(word) ? "(?!\\d)" : "";
  return new RegExp(before + literal + after);
}

/**
 * The words of a query. A number stays with what cards count, as in `12 heads`.
 * @type {(query: string, cardTexts: string) => string[]}
 */
const wordsOf = (query, cardTexts) => {
  /** @type {string[]} */
  const words = [];
  for (const word of normalised(query).split(/\s+/).filter(Boolean)) {
    const counts = /^\d+$/.test(words.at(-1) ?? "") && /^[a-z]+$/.test(word);
    const isCounted = counts && new RegExp(`(^| )\\d+ ${word}`).test(cardTexts);
    words.push(isCounted ? `${words.pop()} ${word}` : word);
  }
  return words;
};

/** @type {(table: Table, words: string[]) => boolean[][]} For each kind, the words that it has. */
const wordsInKinds = ({ kinds }, words) => {
  const patterns = words.map(wordPattern);
  // A padding of (1, 1) is no 1×1, so values count only where the query names the attribute.
  const named = words.map((word) => word.includes("="));
  return kinds.map(({ title, op, type, shown, facts, operands, attributes }) => {
    const folded = operands.filter((operand) => operand.folded);
    const texts = [title, op, type, shown, ...[...facts, ...folded].map(({ text }) => text)];
    const plain = texts.map(normalised).join(" ; ");
    const settings = attributes.map(({ name, text }) => normalised(`${name}=${text}`)).join(" ; ");
    return patterns.map((each, index) => each.test(plain) || (named[index] && each.test(settings)));
  });
};

/** @type {(table: Table, query: string) => Run[]} In program order. */
export const search = (table, query) => {
  const { vertices } = table;
  const blocks = Object.entries(table.blocks).map(([key, { title, shown, name }]) => {
    const [at, size] = key.split(":").map(Number);
    return { at, size, text: normalised([title, shown, name].join(" ; ")) };
  });
  const words = wordsOf(query, blocks.map(({ text }) => text).join(" ; "));
  if (!words.length) return [];
  const patterns = words.map(wordPattern);
  const inKind = wordsInKinds(table, words);
  /** @type {Run[]} */
  const hits = [];
  vertices.kind.forEach((kind, at) => {
    const names = [vertices.name[at], vertices.scope[at], ...vertices.weights[at]];
    const text = normalised(names.join(" ; "));
    if (patterns.every((each, index) => inKind[kind][index] || each.test(text)))
      hits.push({ at, size: 1 });
  });
  const found = new Set(hits.map(({ at }) => at));
  for (const { at, size, text } of blocks.sort((a, b) => a.size - b.size)) {
    if (!patterns.every((each) => each.test(text))) continue;
    // One that holds a match is lit for that already.
    if (verticesOf({ at, size }).some((vertex) => found.has(vertex))) continue;
    hits.push({ at, size });
    found.add(at);
  }
  return hits.sort((a, b) => a.at - b.at);
};
