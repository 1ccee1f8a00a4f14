// The frame round an open block: its title, its menu of units, its faces and its facts.

import { isBlock, runOf } from "./contents.js";
import { iconButton, make, menu } from "./dom.js";
import { blockAt, describe, documentationOf, factGrids } from "./facts.js";
import { Tabs } from "./tabs.js";
/** @import { Contents } from "./contents.js" */

/** @type {(card: Element) => string} */
export const cardTitle = (card) => card.querySelector("text")?.firstChild?.textContent ?? "";

/**
 * @param {Contents} contents
 * @param {Extent} extent What was opened.
 * @param {number} base That of the picture that holds it.
 * @param {Turn} turn
 * @param {{ change: (turn: Turn) => void, close: () => void, go: (run: Run) => void }} actions
 */
export function makePanel(contents, extent, base, turn, { change, close, go }) {
  const { table, pictures } = contents;
  const { size, times, card } = extent;
  const whole = runOf(extent, base);
  /** @type {(unit: number) => Run} */
  const unitAt = (unit) => ({ at: whole.at + unit * size, size });
  const bar = make("div", "rv-bar", make("strong", "", cardTitle(card)), ...documentationOf(card));
  if (times > 1) {
    const texts = Array.from({ length: times }, (_, unit) =>
      [`${unit + 1} of ${times}`, blockAt(table, unitAt(unit)).name].filter(Boolean).join(": "),
    );
    const units = menu("Which repetition", texts, (unit) => change({ ...turn, unit }));
    units.selectedIndex = turn.unit;
    bar.append(units);
  }
  if (pictures[extent.opens ?? 0].loops) {
    const faces = new Tabs("Kernel", ["Dataflow", "Loops"], (face) =>
      change({ ...turn, loops: face > 0 }),
    );
    faces.select(Number(Boolean(turn.loops)));
    bar.append(faces.element);
  }
  bar.append(iconButton("Close", close));

  const inside = contents.inside(extent, base, turn.unit, turn.loops);
  const svg = contents.svg(inside.picture);
  const element = make("div", "rv-panel", bar, svg);
  const inAll = times > 1 ? (blockAt(table, whole).facts ?? []) : [];
  const groups = isBlock(extent)
    ? [
        blockAt(table, unitAt(turn.unit)).facts ?? [],
        inAll.map((fact) => ({ ...fact, name: `${fact.name}, all ${times}` })),
      ]
    : describe(table, unitAt(turn.unit)).groups;
  // In the panel, since a box of details would lie over what has just been opened.
  const grids = factGrids(groups, go);
  if (grids.length) element.append(make("div", "rv-details rv-inset", ...grids));
  return { element, svg, base: inside.base };
}
