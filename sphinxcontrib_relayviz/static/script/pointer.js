// The mouse and touch, on a sheet's pictures and text.

import { all, clamp, targetOf, unmark } from "./dom.js";
import { pan } from "./screen.js";

/** @import { Board } from "./board.js" */
/** @import { Sheet } from "./sheet.js" */

/** @type {SVGElement | null} The reader may move on while a diagram's data is being fetched. */
let traced = null;

/**
 * Lights a card's inputs and users, and its lines.
 * @type {(sheet: Sheet, card: SVGElement | null) => void}
 */
export const trace = (sheet, card) => {
  traced = card;
  unmark(sheet.element, "rv-near", "rv-tracing", "rv-near-line");
  const svg = card?.ownerSVGElement;
  if (!card || !svg) return;
  if (sheet.listing && card.dataset.span) {
    sheet.whenLoaded(() => {
      if (card !== traced) return;
      const { run } = sheet.locate(card);
      sheet.listing?.scrollTo(sheet.listing.light("rv-near-line", run, sheet.contents.lines));
    });
  }
  /** @type {Element[]} */
  const cards = all(svg, ".rv-card");
  const index = cards.indexOf(card);
  if (index < 0) return;
  svg.classList.add("rv-tracing");
  card.classList.add("rv-near");
  for (const edge of all(svg, `[data-edge^="${index} "], [data-edge$=" ${index}"]`)) {
    const ends = (edge.dataset.edge ?? "").split(" ").map((end) => cards[Number(end)]);
    for (const near of [edge, ...ends]) near.classList.add("rv-near");
  }
};

/** @type {(sheet: Sheet, board: Board) => void} */
export const listenToPointer = (sheet, board) => {
  const { viewport } = board;
  /** @type {{ x: number, y: number, moved: boolean } | null} */
  let drag = null;
  /** @type {SVGElement | null} */
  let pointed = null;
  let spread = 0;
  viewport.onclick = (event) => {
    if (drag?.moved) return event.preventDefault();
    if (event.ctrlKey || event.metaKey || event.shiftKey || targetOf(event, ".rv-details, .rv-bar"))
      return;
    const card = targetOf(event, "[data-span]");
    if (!card) return sheet.unchoose();
    event.preventDefault();
    sheet.whenLoaded(() => sheet.activate(card, false));
  };
  viewport.onpointerover = (event) => {
    const card = targetOf(event, ".rv-card, .rv-heading");
    if (event.pointerType !== "touch" && card !== pointed) trace(sheet, card);
    pointed = card;
  };
  viewport.onpointerleave = () => {
    pointed = null;
    trace(sheet, null);
  };
  viewport.ondragstart = (event) => event.preventDefault();
  viewport.onpointerdown = (event) => {
    const onBoard = targetOf(event, ".rv-board") && !targetOf(event, ".rv-details, .rv-bar");
    const grabs = onBoard && event.pointerType === "mouse" && event.button === 0;
    drag = grabs ? { x: event.clientX, y: event.clientY, moved: false } : null;
  };
  viewport.onpointermove = ({ clientX: x, clientY: y, buttons }) => {
    if (drag && buttons === 1 && (drag.moved || Math.hypot(drag.x - x, drag.y - y) > 5)) {
      pan(viewport, drag.x - x, drag.y - y);
      drag = { x, y, moved: true };
    }
    viewport.classList.toggle("rv-dragging", buttons === 1 && drag?.moved === true);
  };
  // A plain wheel and one finger stay the page's.
  /** @type {(event: WheelEvent) => void} */
  const onWheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    board.zoomBy(Math.exp(-clamp(event.deltaY, -30, 30) / 150), {
      x: event.clientX,
      y: event.clientY,
    });
    sheet.details?.place();
  };
  /** @type {(event: TouchEvent) => void} */
  const onTouch = (event) => {
    if (event.touches.length !== 2) return;
    const [a, b] = event.touches;
    const before = spread;
    spread = Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    if (event.type === "touchstart" || !before) return;
    if (event.cancelable) event.preventDefault();
    sheet.hideDetails();
    board.zoomBy(spread / before, {
      x: (a.clientX + b.clientX) / 2,
      y: (a.clientY + b.clientY) / 2,
    });
  };
  viewport.addEventListener("wheel", onWheel, { passive: false });
  viewport.addEventListener("touchstart", onTouch, { passive: true });
  viewport.addEventListener("touchmove", onTouch, { passive: false });
};
