// The keyboard, on a sheet's pictures.

import { all, targetOf } from "./dom.js";
import { trace } from "./pointer.js";
import { bringIntoSight, centreOf, liesOver, pan } from "./screen.js";

/** @import { Board, Column } from "./board.js" */
/** @import { Sheet } from "./sheet.js" */

/** @type {Record<string, { x: number, y: number }>} */
const ARROWS = {
  ArrowDown: { x: 0, y: 1 },
  ArrowUp: { x: 0, y: -1 },
  ArrowRight: { x: 1, y: 0 },
  ArrowLeft: { x: -1, y: 0 },
};
const PAN_STEP = 80;

/**
 * The axis along which most edges run, and the other one.
 * @type {(svg: Element) => ["x" | "y", "x" | "y"]}
 */
const axesOf = (svg) => {
  const centres = all(svg, ".rv-card").map(centreOf);
  let sideways = 0;
  let upright = 0;
  for (const edge of all(svg, "[data-edge]")) {
    const [from, to] = (edge.dataset.edge ?? "").split(" ").map((end) => centres[Number(end)]);
    sideways += Math.sign(Math.round(to.x - from.x));
    upright += Math.sign(Math.round(to.y - from.y));
  }
  return Math.abs(sideways) > Math.abs(upright) ? ["x", "y"] : ["y", "x"];
};

/**
 * Along the flow, the nearest card that way. Across it, the next in reading order, which leaves
 * no card out.
 * @type {(column: Column, from: SVGElement, key: string) => SVGElement | undefined}
 */
const neighbour = ({ svg, extents }, from, key) => {
  const [along, across] = axesOf(svg);
  const cards = extents.map(({ card }) => ({
    card,
    ...centreOf(card.querySelector(".rv-box") ?? card),
  }));
  cards.sort(
    (a, b) => Math.round(a[along] / 4) - Math.round(b[along] / 4) || a[across] - b[across],
  );
  const index = cards.findIndex(({ card }) => card === from);
  if (!(key in ARROWS)) return cards.at(key === "Home" ? 0 : -1)?.card;
  const way = ARROWS[key];
  if (way[across]) return cards[index + way[across]]?.card;
  const here = cards[index];
  /** @type {(there: typeof here) => number} */
  const distance = (there) =>
    Math.abs(there[along] - here[along]) + Math.abs(there[across] - here[across]) / 2;
  const ahead = cards.filter((there) => (there[along] - here[along]) * way[along] > 8);
  return ahead.sort((a, b) => distance(a) - distance(b))[0]?.card;
};

/** @type {(sheet: Sheet, board: Board) => void} */
export const listenToKeys = (sheet, board) => {
  const { viewport } = board;
  viewport.addEventListener("focusin", (event) => {
    const card = targetOf(event, "[data-span]:focus-visible");
    trace(sheet, card);
    if (card) bringIntoSight(viewport, card);
  });
  viewport.addEventListener("focusout", () => trace(sheet, null));
  viewport.onkeydown = (event) => {
    const card = targetOf(event, "[data-span]");
    const { key } = event;
    if (!card || event.ctrlKey || event.metaKey || event.altKey) return;
    const column = board.columnOf(card);
    const factor = { "+": 1.25, "=": 1.25, "-": 0.8 }[key];
    if (key in ARROWS && event.shiftKey)
      pan(viewport, ARROWS[key].x * PAN_STEP, ARROWS[key].y * PAN_STEP);
    else if (key in ARROWS || key === "Home" || key === "End") {
      const next = neighbour(column, card, key) ?? card;
      const later = board.columns.slice(board.columns.indexOf(column) + 1);
      sheet.hideDetails();
      if (later.some(({ element }) => liesOver(element, next))) board.closeAfter(column);
      sheet.focus(next);
    } else if (key === "Enter" || key === " ") sheet.whenLoaded(() => sheet.activate(card, true));
    else if (factor || key === "0") {
      if (factor) board.zoomBy(factor, centreOf(card));
      else board.keeping(() => board.fit({ whole: true }), centreOf(card));
      bringIntoSight(viewport, card);
      sheet.details?.place();
    } else return;
    event.preventDefault();
  };
};

/**
 * Undoes one thing in a sheet: the details, or else a panel. Returns whether there was one.
 * @type {(sheet: Sheet, event: Event) => boolean}
 */
export const closeInnermost = (sheet, event) => {
  const { board, details } = sheet;
  const target = targetOf(event, ".rv-board *");
  if (details) {
    sheet.hideDetails();
    if (target) sheet.focus(details.card);
    return true;
  }
  if (!board || !target || board.columns.length < 2) return false;
  const column = board.columnOf(target);
  sheet.close(column.opener ? column : board.columns[1]);
  return true;
};
