// The frame round an open block: its title, its menu of units, its faces and its facts.

import { isBlock, unitRun, unitsOf } from "./contents.js";
import { attribute, iconButton, make, menu } from "./dom.js";
import { blockAt, describe, factGrids } from "./facts.js";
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
 * @param {HTMLElement[]} links
 */
export function makePanel(contents, extent, base, turn, { change, close, go }, links) {
  const { table, pictures } = contents;
  const { size, times, card, frame } = extent;
  const shown = unitRun(extent, base, turn.unit);
  const title = attribute(make("strong", "", cardTitle(card)), { title: cardTitle(card) });
  const bar = make("div", "rv-bar", title);
  if (isBlock(extent) && unitsOf(extent) > 1) {
    /** @type {(repeat: Extent, unit: number, run: Run) => string} */
    const label = (repeat, unit, run) =>
      [`${unit + 1} of ${repeat.times}`, blockAt(table, run).name].filter(Boolean).join(": ");
    const texts = Array.from({ length: unitsOf(extent) }, (_, unit) => {
      const round = Math.floor(unit / times);
      const outer = frame && label(frame, round, unitRun(frame, base, round));
      const inner = times > 1 && label(extent, unit % times, unitRun(extent, base, unit));
      return [outer, inner].filter(Boolean).join(", ");
    });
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
  bar.append(...links, iconButton("Close", close));

  const inside = contents.inside(extent, base, turn.unit, turn.loops);
  const svg = contents.svg(inside.picture);
  const element = make("div", "rv-panel", bar, svg);
  const whole = { at: shown.at - (turn.unit % times) * size, size: size * times };
  const inAll = times > 1 ? (blockAt(table, whole).facts ?? []) : [];
  const groups = isBlock(extent)
    ? [
        blockAt(table, shown).facts ?? [],
        inAll.map((fact) => ({ ...fact, name: `${fact.name}, all ${times}` })),
      ]
    : describe(table, shown).groups;
  // In the panel, since a box of details would lie over what has just been opened.
  const grids = factGrids(groups, go);
  if (grids.length) element.append(make("div", "rv-details rv-inset", ...grids));
  return { element, svg, base: inside.base };
}
