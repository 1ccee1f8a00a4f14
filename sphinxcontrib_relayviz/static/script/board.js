// The pictures on show: a sheet's first picture, and a column for each block that is open.
// Opening a block moves nothing that is there already, and the board never scrolls up or down by
// itself: it grows, and the page scrolls.

import { extentsIn } from "./contents.js";
import { all, attribute, clamp, LINK_TARGETS, make } from "./dom.js";
import { centreOf, liesOver, pan, sightOf } from "./screen.js";

/**
 * @typedef {object} Column
 * @property {HTMLElement} element
 * @property {SVGSVGElement} svg
 * @property {Extent[]} extents
 * @property {number} base Where the picture's vertices start.
 * @property {number} scale Before the reader's zoom.
 * @property {{ x: number, y: number }} offset From its opener's corner, before the reader's zoom.
 * @property {Extent} [opener]
 * @property {Turn} [turn]
 * @property {number} [leastHeight] The room that the board keeps for it, if it is smaller.
 *
 * @typedef {object} Magnification What the reader has asked for. It outlasts a step and a resize.
 * @property {boolean} whole Whether Fit was pressed.
 * @property {number} [scale] That of the first picture, if the reader has zoomed.
 */

const GAP = 8;
/** What a panel's border and padding add to its picture's width. */
const PANEL_EDGES = 14;
/** The height of a panel's title and controls, and of the first row of its picture. */
const PANEL_HEADING = 150;
const MARKED = ".rv-added, .rv-removed, .rv-changed, .rv-differs, .rv-frame-added";
/** The room that a first picture leaves beside it for blocks: what is wanted, and of any use. */
const [ROOM_WANTED, ROOM_OF_USE] = [460, 260];
/** The scales at which the smallest text has 10 and 8 pixels. */
const [READABLE, LEGIBLE] = [10.05 / 11, 8 / 11];

/** @type {(svg: SVGSVGElement) => number} */
export const naturalWidth = (svg) => svg.viewBox.baseVal.width;

export const onPhone = () => Math.min(innerWidth, innerHeight) < 500;

export class Board {
  /**
   * @param {SVGSVGElement} svg
   * @param {string} askedWidth The author's, as a CSS length.
   */
  constructor(svg, askedWidth) {
    this.askedWidth = askedWidth;
    this.zoom = 1;
    /** @type {Magnification} */
    this.magnification = { whole: false };
    this.element = make("div", "rv-board");
    this.viewport = attribute(make("div", "rv-viewport", this.element), { tabindex: -1 });
    /** @type {Column[]} */
    this.columns = [];
    this.add(make("div", "rv-first", svg), svg, 0);
  }

  /**
   * @param {HTMLElement} element
   * @param {SVGSVGElement} svg
   * @param {number} base
   * @param {Extent} [opener]
   * @param {Turn} [turn]
   */
  add(element, svg, base, opener, turn) {
    const extents = extentsIn(svg);
    const entry = extents.find(({ card }) => card.matches(".rv-card")) ?? extents[0];
    svg.setAttribute("role", "group");
    for (const { card, opens } of extents) {
      attribute(card, { role: "button", tabindex: card === entry.card ? 0 : -1 });
      const link = card.querySelector("a");
      link?.setAttribute("tabindex", "-1");
      if (opens === undefined) continue;
      card.setAttribute("aria-expanded", "false");
      if (link?.matches(".rv-opens")) for (const name of LINK_TARGETS) link.removeAttribute(name);
    }
    /** @type {Column} */
    const column = { element, svg, extents, base, scale: 1, offset: { x: 0, y: 0 }, opener, turn };
    this.columns.push(column);
    this.element.append(element);
    if (opener) {
      attribute(opener.card, { "aria-expanded": true }).classList.add("rv-open");
      this.place(column, this.leastScale(false));
      this.arrange();
    }
    return column;
  }

  /** @param {Column} column */
  closeAfter(column) {
    for (const { element, opener } of this.columns.splice(this.columns.indexOf(column) + 1)) {
      element.remove();
      if (opener) attribute(opener.card, { "aria-expanded": false }).classList.remove("rv-open");
    }
    this.arrange();
  }

  /** @param {Element} element */
  columnOf(element) {
    return this.columns.find((column) => column.element.contains(element)) ?? this.columns[0];
  }

  /** @param {boolean} whole Whether the reader has asked to see everything. */
  leastScale(whole) {
    if (onPhone()) return READABLE;
    return whole ? 0.05 : LEGIBLE;
  }

  /** Sizes every picture for the room that there is, and for the reader's zoom. */
  fit(magnification = this.magnification) {
    const { viewport, element, columns } = this;
    const { whole, scale } = magnification;
    const middle = (viewport.scrollLeft + viewport.clientWidth / 2) / viewport.scrollWidth;
    this.magnification = magnification;
    if (!viewport.clientWidth) return;
    const [first, ...panels] = columns;
    const width = naturalWidth(first.svg);
    const probe = viewport.appendChild(make("div"));
    probe.style.width = this.askedWidth || `${width}px`;
    const wanted = probe.offsetWidth / width;
    probe.remove();
    const least = this.leastScale(whole);
    first.scale = Math.min(wanted, Math.max((viewport.clientWidth - 2 * GAP) / width, least));
    if (onPhone()) first.scale = Math.max(first.scale, least);
    this.zoom = scale ? scale / first.scale : 1;
    element.style.setProperty("--rv-room", `${viewport.clientWidth - 2 * GAP}px`);
    this.arrange();
    const centred = (scale ? middle : 0.5) * viewport.scrollWidth - viewport.clientWidth / 2;
    viewport.scrollLeft = panels.length && !scale ? 0 : centred;
    for (const panel of panels) {
      this.place(panel, least);
      this.arrange();
    }
  }

  /**
   * Chooses a panel's scale and place: beside what opened it, or else under or over that card.
   * @param {Column} column
   * @param {number} least
   */
  place(column, least) {
    const { element, svg, opener } = column;
    if (!opener) return;
    const card = opener.card.getBoundingClientRect();
    const parent = this.columnOf(opener.card).element.getBoundingClientRect();
    const sight = sightOf(this.viewport);
    const [start, end] = [sight.left + GAP, sight.left + this.viewport.clientWidth - GAP];
    const ceiling = this.element.getBoundingClientRect().top + 4;
    /** @type {(left: number) => DOMRect} */
    const sizedFrom = (left) => {
      column.scale = clamp((end - left - PANEL_EDGES) / naturalWidth(svg), least, 1);
      this.resize(column);
      return element.getBoundingClientRect();
    };
    let left = [parent.right + GAP, card.right + GAP].find(
      (each) => each + sizedFrom(each).width <= end + 1 && column.scale >= READABLE,
    );
    let top = card.bottom + GAP;
    if (left !== undefined) {
      // As much of it as can be is in sight, and it is level with its card.
      const { height } = element.getBoundingClientRect();
      const highest = Math.max(ceiling, Math.min(sight.top + GAP, card.top), card.bottom - height);
      top = clamp(
        Math.min(sight.bottom, Math.max(parent.bottom, ceiling + height)) - height - GAP,
        highest,
        Math.max(card.top - 40, highest),
      );
    } else {
      const { width, height } = sizedFrom(start);
      // It leaves the left of the picture under it in sight, where it can.
      left = Math.max(start, Math.min(card.left + card.width / 2, end - width));
      const over = card.top - GAP - height;
      if (parent.bottom - card.bottom < 120 && parent.bottom + 200 < sight.bottom)
        top = parent.bottom + GAP;
      else if (top + height > sight.bottom && over >= Math.max(ceiling, sight.top)) top = over;
    }
    column.offset = { x: (left - card.left) / this.zoom, y: (top - card.top) / this.zoom };
  }

  /**
   * Moves a panel that hides marks of a step to under their picture, if it is then still in sight.
   * @param {Column} column
   */
  uncoverMarks(column) {
    const { element, opener, offset } = column;
    if (!opener) return;
    const parent = this.columnOf(opener.card).element;
    const [panel, card, picture] = [element, opener.card, parent].map((each) =>
      each.getBoundingClientRect(),
    );
    const sight = sightOf(this.viewport);
    const hidesMarks = all(parent, MARKED).some((each) => liesOver(element, each));
    if (!hidesMarks || picture.bottom - card.top > sight.bottom - sight.top - PANEL_HEADING) return;
    offset.y += (picture.bottom + GAP - panel.top) / this.zoom;
    this.arrange();
  }

  /**
   * Puts a panel where the one that it replaces was, so that its controls stay under the pointer.
   * @param {Column} column
   * @param {Column["offset"]} offset
   * @param {DOMRect} box That of the panel that it replaces.
   */
  placeAt(column, offset, box) {
    const end = sightOf(this.viewport).left + this.viewport.clientWidth - GAP;
    const room = Math.max(end - box.left, box.width) - PANEL_EDGES;
    column.scale = clamp(room / naturalWidth(column.svg), this.leastScale(false), 1);
    // Were the board to shrink, what is scrolled to its end would move.
    Object.assign(column, { offset, leastHeight: box.height });
    column.element.style.minWidth = `${box.width}px`;
    this.arrange();
  }

  /** @param {Column} column */
  resize({ svg, scale }) {
    const { width, height } = svg.viewBox.baseVal;
    svg.style.width = `${width * scale * this.zoom}px`;
    svg.style.height = `${height * scale * this.zoom}px`;
  }

  /** Gives every column its size and its place, and the board room for them all. */
  arrange() {
    const { element: board, columns, zoom } = this;
    const [first, ...panels] = columns;
    for (const column of columns) this.resize(column);
    const spare =
      this.viewport.clientWidth - 2 * GAP - naturalWidth(first.svg) * first.scale * zoom;
    const opens =
      spare >= ROOM_OF_USE && first.extents.some((extent) => extent.opens !== undefined);
    const margin = Math.max(0, (spare - (opens ? ROOM_WANTED : 0)) / 2);
    first.element.style.marginLeft = `${margin}px`;
    board.classList.toggle("rv-roomy", opens && !panels.length);
    board.style.setProperty("--rv-free", `${spare - margin}px`);
    const origin = board.getBoundingClientRect();
    let [right, bottom] = [0, 0];
    for (const { element, opener, offset, leastHeight = 0 } of panels) {
      const card = opener?.card.getBoundingClientRect() ?? origin;
      const left = Math.max(0, card.left - origin.left + offset.x * zoom);
      const top = Math.max(0, card.top - origin.top + offset.y * zoom);
      Object.assign(element.style, { left: `${left}px`, top: `${top}px` });
      right = Math.max(right, Math.floor(left + element.offsetWidth));
      bottom = Math.max(bottom, top + Math.max(element.offsetHeight, leastHeight) + GAP);
    }
    Object.assign(board.style, { minWidth: `max(100%, ${right}px)`, minHeight: `${bottom}px` });
  }

  /**
   * Makes a change, and keeps a point of the window on the same part of the picture under it.
   * @param {() => void} change
   * @param {{ x: number, y: number }} [point] By default, the middle of what is in sight.
   */
  keeping(change, point = this.middle()) {
    const { svg } = this.columnOf(document.elementFromPoint(point.x, point.y) ?? this.element);
    const before = svg.getBoundingClientRect();
    change();
    const after = svg.getBoundingClientRect();
    pan(
      this.viewport,
      after.left + ((point.x - before.left) / before.width) * after.width - point.x,
      after.top + ((point.y - before.top) / before.height) * after.height - point.y,
    );
  }

  /** While the board's top is in sight it stays there, and so does the button that was pressed. */
  middle() {
    const sight = sightOf(this.viewport);
    const { top, bottom } = this.columns[0].svg.getBoundingClientRect();
    const y = top >= sight.top ? top : (sight.top + Math.min(bottom, sight.bottom)) / 2;
    return { x: centreOf(this.viewport).x, y };
  }

  /**
   * @param {number} factor
   * @param {{ x: number, y: number }} [point]
   */
  zoomBy(factor, point) {
    const { scale } = this.columns[0];
    this.keeping(() => {
      this.zoom = clamp(this.zoom * factor, Math.min(0.1 / scale, 1), 6 / scale);
      this.magnification = { ...this.magnification, scale: scale * this.zoom };
      this.arrange();
    }, point);
  }
}
