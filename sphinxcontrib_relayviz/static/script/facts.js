// What the details say of a card or a block.

import { verticesOf } from "./contents.js";
import { button, make } from "./dom.js";

/** @typedef {{ title: string, groups: Fact[][] }} Description */

/** @type {(table: Table, run: Run) => Table["blocks"][string]} */
export const blockAt = ({ blocks }, { at, size }) => blocks[`${at}:${size}`] ?? {};

/** @type {(table: Table, run: Run) => Description} */
export const describe = (table, run) => {
  const { kinds, vertices } = table;
  if (run.size > 1) {
    const members = verticesOf(run).map((vertex) => {
      const { title, type } = kinds[vertices.kind[vertex]];
      return { name: title, text: type };
    });
    return { title: `${run.size} values`, groups: [blockAt(table, run).facts ?? [], members] };
  }
  const { title, op, type, facts, operands, attributes } = kinds[vertices.kind[run.at]];
  const name = vertices.name[run.at];
  const about = [
    { name: "name", text: name === title ? "" : name },
    { name: "scope", text: vertices.scope[run.at] },
    { name: "result", text: type },
    { name: "calls", text: op && !op.endsWith(title) ? title : "" },
  ];
  const weights = [...vertices.weights[run.at]];
  const distances = [...vertices.sources[run.at]];
  const inputs = operands.map((operand) => {
    if (operand.folded) return { ...operand, text: `${weights.shift()} ${operand.text}`.trim() };
    const distance = distances.shift();
    return typeof distance === "number" ? { ...operand, vertex: run.at - distance } : operand;
  });
  const groups = [[...about.filter(({ text }) => text), ...facts], inputs, attributes];
  return { title: op || title, groups };
};

/**
 * A grid for each group. An operand that has a card leads to it.
 * @type {(groups: Fact[][], go: (run: Run) => void) => HTMLElement[]}
 */
export const factGrids = (groups, go) =>
  groups
    .filter((facts) => facts.length)
    .map((facts) => {
      const cells = facts.flatMap(({ name, text, vertex, default: usual }) => [
        make("span", "", name),
        make(
          "span",
          usual ? "rv-default" : "",
          vertex === undefined ? text : button("rv-link", text, () => go({ at: vertex, size: 1 })),
        ),
      ]);
      return make("div", "rv-facts", ...cells);
    });

/** @type {(card: Element) => HTMLElement[]} The link to its operator's page, if there is one. */
export const documentationOf = (card) => {
  const href = /** @type {SVGAElement | null} */ (card.querySelector("svg a"))?.href.baseVal;
  return href ? [Object.assign(make("a", "", "Documentation"), { href })] : [];
};
