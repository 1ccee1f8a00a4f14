// The reader's place in a sheet, and finding it again in another.

import { isBlock, runOf, unitHolding, unitRun, unitsOf } from "./contents.js";
import { cardTitle } from "./panel.js";
import { centreOf, pan, sightOf } from "./screen.js";

/** @import { Column, Magnification } from "./board.js" */
/** @import { Address, Carrier } from "./carry.js" */
/** @import { Sheet } from "./sheet.js" */

/**
 * @typedef {object} Landmark A card, by what it stands for and by its title.
 * @property {Run} run
 * @property {string} title
 * @property {[index: number, count: number]} [namesakes] Among its picture's cards of that title.
 * @property {boolean} [isBlock]
 * @property {boolean} [isRemoved]
 * @property {Turn} [turn] How it is open.
 *
 * @typedef {object} Choices
 * @property {Address} address
 * @property {Landmark[]} cards Those that are open, outermost first, and then the chosen one.
 *
 * @typedef {object} Sight
 * @property {Address} address
 * @property {Magnification} magnification
 * @property {number} left
 * @property {Landmark & { y: number }} [card] The card in the middle of the window.
 * @property {number} [textTop] Where the text under the picture is, if the reader is down there.
 */

/** @type {(extent: Extent) => boolean} */
const isRemoved = ({ card }) => card.matches(".rv-removed");

/** @type {(column: Column, title: string) => Extent[]} */
const titled = ({ extents }, title) =>
  extents.filter((extent) => !isRemoved(extent) && cardTitle(extent.card) === title);

/** @type {(extent: Extent, column: Column, turn?: Turn) => Landmark} */
const landmark = (extent, column, turn) => {
  const title = cardTitle(extent.card);
  const namesakes = titled(column, title);
  return {
    run: turn ? unitRun(extent, column.base, turn.unit) : runOf(extent, column.base),
    title,
    namesakes: [namesakes.indexOf(extent), namesakes.length],
    isBlock: isBlock(extent),
    isRemoved: isRemoved(extent),
    turn,
  };
};

/** @type {(sheet: Sheet) => Landmark[]} As `Choices.cards`. */
export const chosenIn = (sheet) => {
  const columns = sheet.board?.columns ?? [];
  const opened = columns.flatMap(({ opener, turn }, depth) =>
    opener ? [landmark(opener, columns[depth - 1], turn)] : [],
  );
  if (!sheet.details) return opened;
  const { extent, column } = sheet.locate(sheet.details.card);
  return [...opened.slice(0, columns.indexOf(column)), landmark(extent, column)];
};

/** @type {(sheet: Sheet, address: Address) => Sight | undefined} */
export const sightIn = ({ board, element, listing }, address) => {
  if (!board) return undefined;
  const { viewport, columns, magnification } = board;
  const place = { address, magnification, left: viewport.scrollLeft };
  const sight = sightOf(viewport);
  // While the top is in sight, the page stays still, and the control under the pointer.
  if (board.element.getBoundingClientRect().top >= sight.top - 40) return place;
  const middle = (sight.top + sight.bottom) / 2;
  const textTop = listing?.element.getBoundingClientRect().top ?? Infinity;
  if (!element.matches(".rv-beside") && textTop < middle) return { ...place, textTop };
  const [nearest] = columns[0].extents
    .map((extent) => ({ extent, y: centreOf(extent.card).y }))
    .sort((a, b) => Math.abs(a.y - middle) - Math.abs(b.y - middle));
  return { ...place, card: nearest && { ...landmark(nearest.extent, columns[0]), y: nearest.y } };
};

/**
 * The card and unit that hold most of the vertices. A block gives way only to what opens.
 * @type {(column: Column, vertices: number[], mark: Landmark) => Turn | undefined}
 */
const holderOf = ({ extents, base }, vertices, mark) => {
  const [best] = extents
    .map((extent, index) => {
      const units = vertices.map((at) => unitHolding(extent, base, { at, size: 1 }));
      const opens = extent.opens !== undefined;
      // In an open repeat, a card that does not open has the details of the first unit only.
      const held = units.filter((unit) => (opens ? unit >= 0 : unit === 0));
      return { extent, index, held: mark.isBlock && mark.turn && !opens ? [] : held };
    })
    .filter(({ held }) => held.length)
    .sort((a, b) => b.held.length - a.held.length || a.extent.size - b.extent.size);
  return best && { index: best.index, unit: best.held[best.held.length >> 1] };
};

/**
 * The one card with that title or, among as many as before, the one in the same position.
 * @type {(column: Column, mark: Landmark) => Turn | undefined}
 */
const namesakeOf = (column, { title, namesakes: [index, count] = [0, 1], turn }) => {
  const found = titled(column, title);
  const extent = found.length === 1 ? found[0] : found.length === count && found[index];
  if (!extent) return undefined;
  const unit = Math.min(turn?.unit ?? 0, unitsOf(extent) - 1);
  return { index: column.extents.indexOf(extent), unit };
};

/** @type {(sheet: Sheet, sight: Sight, carry: Carrier) => void} Scrolls to the same part. */
export const restoreSight = ({ board, listing }, { card, textTop, magnification, left }, carry) => {
  if (!board) return;
  const [first] = board.columns;
  if (magnification.scale) board.viewport.scrollLeft = left;
  if (textTop !== undefined && listing)
    pan(board.viewport, 0, listing.element.getBoundingClientRect().top - textTop);
  if (!card || !first.extents.length) return;
  const turn = holderOf(first, carry(card.run), card) ?? namesakeOf(first, card);
  const extent = first.extents[turn?.index ?? first.extents.length >> 1];
  pan(board.viewport, 0, centreOf(extent.card).y - card.y);
};

/**
 * Opens what these cards have become, and returns the innermost card that it got to.
 * An operator that is now a kernel opens, and a kernel that is now an operator shows its details.
 * @type {(sheet: Sheet, cards: Landmark[], carry: Carrier) => SVGElement | undefined}
 */
export const restoreChoices = (sheet, cards, carry) => {
  if (!sheet.board) return undefined;
  let [column] = sheet.board.columns;
  sheet.board.closeAfter(column);
  let isOnTrack = true;
  for (const mark of cards) {
    const vertices = carry(mark.run);
    /** @type {Turn | undefined} */
    let turn = holderOf(column, vertices, mark);
    // A title says little in any picture but the one that its card was in.
    if (isOnTrack) turn ??= namesakeOf(column, mark);
    while (turn && !mark.isBlock && isBlock(column.extents[turn.index])) {
      column = sheet.open(column, turn);
      turn = holderOf(column, vertices, mark);
    }
    isOnTrack = turn !== undefined;
    if (!turn) continue;
    const extent = column.extents[turn.index];
    if (isRemoved(extent) && !mark.isRemoved) {
      // Nothing replaced it, and what it held would only cover the result.
      return extent.card;
    }
    if (extent.opens === undefined) {
      sheet.showDetails(extent.card);
      return extent.card;
    }
    const loops = sheet.viewer.wantsLoops ?? (mark.turn?.loops || undefined);
    column = sheet.open(column, { ...turn, loops });
    sheet.board.uncoverMarks(column);
  }
  return column.opener?.card;
};
