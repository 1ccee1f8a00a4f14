// Which vertices and blocks a query finds.

import { verticesOf } from "./contents.js";

/**
 * Writes `1×n×768`, `(1, n, 768)` and `1 x n x 768` as `1xnx768`.
 * @param {string} text
 */
function normalised(text) {
  return text
    .toLowerCase()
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
 * A number in a shape matches only whole, so that `1x100` does not find 1×1000.
 * @param {string} word
 */
function wordPattern(word) {
  const literal = word.replace(/[^\w]/g, "\\$&");
  const isShape = /^\d+$|^\d+x|x\d+$|=/.test(word);
  const before = isShape && /^\d/.test(word) ? "(?<!\\d)" : "";
  const after = isShape && /\d$/.test(word) ? "(?!\\d)" : "";
  return new RegExp(before + literal + after);
}

/** @type {(table: Table, query: string) => Run[]} In program order, a block before what it holds. */
export const search = ({ kinds, vertices, blocks }, query) => {
  const words = normalised(query).split(/\s+/).filter(Boolean);
  if (!words.length) return [];
  const patterns = words.map(wordPattern);
  // A padding of (1, 1) is no 1×1, so values count only where the query names the attribute.
  const named = words.map((word) => word.includes("="));
  const inKind = kinds.map(({ title, op, type, shown, facts, operands, attributes }) => {
    const folded = operands.filter((operand) => operand.folded);
    const texts = [title, op, type, shown, ...[...facts, ...folded].map(({ text }) => text)];
    const plain = texts.map(normalised).join(" ; ");
    const settings = attributes.map(({ name, text }) => normalised(`${name}=${text}`)).join(" ; ");
    return patterns.map((each, index) => each.test(plain) || (named[index] && each.test(settings)));
  });
  /** @type {Run[]} */
  const hits = [];
  vertices.kind.forEach((kind, at) => {
    const names = [vertices.name[at], vertices.scope[at], ...vertices.weights[at]];
    const text = normalised(names.join(" ; "));
    if (patterns.every((each, index) => inKind[kind][index] || each.test(text)))
      hits.push({ at, size: 1 });
  });
  const found = new Set(hits.map(({ at }) => at));
  for (const [key, { title, name }] of Object.entries(blocks)) {
    const [at, size] = key.split(":").map(Number);
    const text = normalised([title, name].join(" ; "));
    if (!patterns.every((each) => each.test(text))) continue;
    // One that holds a match is lit for that already.
    if (!verticesOf({ at, size }).some((vertex) => found.has(vertex))) hits.push({ at, size });
  }
  return hits.sort((a, b) => a.at - b.at || b.size - a.size);
};
