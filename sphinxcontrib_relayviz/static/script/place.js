// The reader's place, carried from one step to another.

import { runOf, unitHolding, unitRun, unitsOf, verticesOf } from "./contents.js";
import { cardTitle } from "./panel.js";
import { centreOf, pan, sightOf } from "./screen.js";

/** @import { Column } from "./board.js" */
/** @import { Sheet } from "./sheet.js" */

/**
 * @typedef {object} Landmark A card, by what it stands for and by its title.
 * @property {Run} run
 * @property {string} title
 * @property {Turn} [turn]
 *
 * @typedef {object} Place
 * @property {number} step
 * @property {Landmark[]} opened
 * @property {Landmark} [chosen]
 * @property {Landmark & { y: number }} [seen] The card in the middle of the window.
 * @property {number} zoom
 * @property {number} left
 *
 * @typedef {(run: Run) => number[]} Carrier What a run's vertices are in another step.
 */

/** @type {(extent: Extent, base: number, turn?: Turn) => Landmark} */
const landmark = (extent, base, turn) => ({
  run: turn ? unitRun(extent, base, turn.unit) : runOf(extent, base),
  title: cardTitle(extent.card),
  turn,
});

/** @type {(sheet: Sheet, step: number) => Place | undefined} */
export const placeIn = (sheet, step) => {
  const { board, details } = sheet;
  if (!board) return undefined;
  const { columns, viewport } = board;
  const opened = columns.flatMap(({ opener, turn }, depth) =>
    opener ? [landmark(opener, columns[depth - 1].base, turn)] : [],
  );
  const chosen = details && sheet.locate(details.card);
  const sight = sightOf(viewport);
  const middle = (sight.top + sight.bottom) / 2;
  const [nearest] = columns[0].extents
    .map((extent) => ({ extent, y: centreOf(extent.card).y }))
    .sort((a, b) => Math.abs(a.y - middle) - Math.abs(b.y - middle));
  // While the top is in sight, the page stays still, and the control under the pointer.
  const scrolled =
    nearest && !viewport.hidden && board.element.getBoundingClientRect().top < sight.top - 40;
  return {
    step,
    opened,
    chosen: chosen && landmark(chosen.extent, chosen.column.base),
    seen: scrolled ? { ...landmark(nearest.extent, 0), y: nearest.y } : undefined,
    zoom: board.zoom,
    left: viewport.scrollLeft,
  };
};

/** @type {(place?: Place) => string} Equal while the reader opens, closes and chooses nothing. */
export const choicesOf = (place) => JSON.stringify([place?.opened, place?.chosen]);

/**
 * What vertices become over a number of steps, each given by its `earlier`. Lost ones drop out.
 * @type {(steps: SheetData["earlier"][], forwards: boolean) => Carrier}
 */
export const carrying = (steps, forwards) => {
  const maps = (forwards ? steps : steps.toReversed()).map((runs) => {
    const next = new Map();
    for (const [here, there, length] of runs) {
      const [from, to] = forwards ? [there, here] : [here, there];
      for (let offset = 0; offset < length; offset++) next.set(from + offset, to + offset);
    }
    return next;
  });
  return (run) =>
    maps.reduce((known, next) => known.flatMap((at) => next.get(at) ?? []), verticesOf(run));
};

/**
 * The card and unit that hold most of the vertices or, if none holds any, the one with that title.
 * @type {(column: Column, vertices: number[], mark: Landmark) => Turn | undefined}
 */
const successor = ({ extents, base }, vertices, { title, turn }) => {
  const eligible = extents
    .map((extent, index) => ({ extent, index }))
    .filter(({ extent }) => !turn || extent.opens !== undefined);
  const [best] = eligible
    .map((each) => {
      const units = vertices.map((at) => unitHolding(each.extent, base, { at, size: 1 }));
      return { ...each, held: units.filter((unit) => unit >= 0) };
    })
    .filter(({ held }) => held.length)
    .sort((a, b) => b.held.length - a.held.length || a.extent.size - b.extent.size);
  if (best) return { index: best.index, unit: best.held[best.held.length >> 1] };
  const named = eligible.filter(({ extent }) => cardTitle(extent.card) === title);
  if (named.length !== 1) return undefined;
  return { index: named[0].index, unit: Math.min(turn?.unit ?? 0, unitsOf(named[0].extent) - 1) };
};

/** @type {(sheet: Sheet, place: Place, carry: Carrier) => void} The zoom, and the part in sight. */
export const restoreSight = ({ board }, { seen, zoom, left }, carry) => {
  if (!board || board.viewport.hidden) return;
  const [first] = board.columns;
  board.zoom = zoom;
  board.closeAfter(first);
  if (zoom !== 1) board.viewport.scrollLeft = left;
  if (!seen) return;
  const { index = first.extents.length >> 1 } = successor(first, carry(seen.run), seen) ?? {};
  pan(board.viewport, 0, centreOf(first.extents[index].card).y - seen.y);
};

/** @type {(sheet: Sheet, place: Place, carry: Carrier) => void} The open blocks, and the details. */
export const restoreChoices = (sheet, { opened, chosen }, carry) => {
  const { board } = sheet;
  if (!board) return;
  const { hidden } = board.viewport;
  board.viewport.hidden = false;
  let [column] = board.columns;
  board.closeAfter(column);
  for (const mark of opened) {
    const turn = successor(column, carry(mark.run), mark);
    if (!turn) break;
    column = sheet.open(column, { ...turn, loops: mark.turn?.loops || undefined });
  }
  const turn = chosen && successor(column, carry(chosen.run), chosen);
  const extent = turn && column.extents[turn.index];
  if (extent && extent.opens === undefined && !hidden) sheet.showDetails(extent.card);
  board.viewport.hidden = hidden;
};
