// Brings a picture of grids to life: pointing and the keyboard light all that a cell's owners hold.

import { all, attribute, make, one, parse, shape } from "./dom.js";
import { addHooks, moveTo } from "./grid_frames.js";
import { LoopStepper } from "./grid_loops.js";
import { GridModel, valuesServed } from "./grid_model.js";
import { hideFromHighlighter, unpack } from "./store.js";

/** @import { GridCell, Lighting } from "./grid_model.js" */
/** @import { SteppedLoop } from "./grid_loops.js" */

const GRID_HINT = "Point at a cell, or use the arrow keys. A click keeps it lit.";
/** @type {Record<string, [number, number]>} Columns and rows. */
const GRID_MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** The grids of one diagram. What is lit in one is lit in all, through its tabs and steps. */
export class Grids {
  constructor() {
    /** @type {LiveGrid[]} */
    this.live = [];
    /** @type {{ lighting?: Lighting, words: string } | undefined} Chosen by a click or a key. */
    this.kept = undefined;
  }

  /** @param {HTMLElement} sheet */
  add(sheet) {
    for (const chart of all(sheet, ".rv-chart[data-packed]:has(> .rv-chart-grid)")) {
      chart.setAttribute("aria-busy", "true");
      unpack(chart.dataset.packed ?? "").then((packed) => {
        const grid = new LiveGrid(this, chart, /** @type {PackedChart} */ (packed));
        this.live = [...this.live.filter((each) => each.svg.isConnected), grid];
        grid.light(this.kept);
        chart.removeAttribute("aria-busy");
      });
    }
  }

  /** @param {Grids["kept"]} pointed Without it, what is kept is lit again. */
  light(pointed = this.kept) {
    for (const grid of this.live) grid.light(pointed);
  }

  /** @param {Grids["kept"]} chosen */
  keep(chosen) {
    this.kept = chosen;
    this.light();
  }
}

class LiveGrid {
  /**
   * @param {Grids} grids
   * @param {HTMLElement} chart
   * @param {PackedChart} packed
   */
  constructor(grids, chart, packed) {
    this.grids = grids;
    this.packed = packed;
    this.svg = /** @type {SVGSVGElement} */ (chart.querySelector(":scope > svg"));
    this.model = new GridModel(this.joined(packed.data));
    addHooks(this.svg, this.model);
    /** The picture as its author made it, to come back to from a frame. */
    this.home = { svg: /** @type {Element} */ (this.svg.cloneNode(true)), model: this.model };
    /** @type {GridCell | undefined} Where the keyboard is. */
    this.cursor = undefined;
    /** @type {Lighting | undefined} The one value of the colouring loop that is stepped to. */
    this.steppedTo = undefined;
    this.dark = shape("path", { class: "rv-grid-dark" });
    this.chosen = shape("path", { class: "rv-grid-chosen" });
    this.svg.append(this.dark, this.chosen);
    this.readout = attribute(make("p", "rv-grid-readout"), { "aria-live": "polite" });
    chart.append(this.readout);
    const loops = [...this.fixedLoops(chart), ...this.colouringLoop()];
    if (loops.length) chart.append(new LoopStepper(loops).element);
    // An image would hide the keys from a screen reader.
    attribute(this.svg, { tabindex: 0, role: "application" });
    this.listen();
  }

  /** @param {number[]} pieces */
  joined(pieces) {
    return pieces.map((number) => this.packed.pieces[number]).join("");
  }

  listen() {
    const { svg, grids } = this;
    /** @type {GridCell | undefined} */
    let last;
    svg.onpointermove = (event) => {
      const cell = this.cellUnder(event);
      if (JSON.stringify(cell) !== JSON.stringify(last)) grids.light(this.described(cell));
      last = cell;
    };
    svg.onpointerleave = () => {
      last = undefined;
      grids.light();
    };
    svg.onclick = (event) => {
      const cell = this.cellUnder(event);
      const chosen = this.described(cell);
      this.cursor = cell;
      grids.keep(chosen?.words === grids.kept?.words ? undefined : chosen);
    };
    svg.onkeydown = (event) => {
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      const cell = this.afterKey(event.key);
      if (!cell && !(event.key === "Escape" && grids.kept)) return;
      event.preventDefault();
      event.stopPropagation();
      this.cursor = cell ?? this.cursor;
      grids.keep(this.described(cell));
    };
  }

  /** @param {GridCell | undefined} cell */
  described(cell) {
    return cell && this.model.describe(cell);
  }

  /** @param {MouseEvent} event */
  cellUnder({ clientX, clientY }) {
    const toPicture = this.svg.getScreenCTM()?.inverse();
    return this.model.cellAt(new DOMPoint(clientX, clientY).matrixTransform(toPicture));
  }

  /** @param {string} key */
  afterKey(key) {
    const { model, cursor } = this;
    const page = { PageUp: -1, PageDown: 1 }[key];
    if (!page && !(key in GRID_MOVES) && key !== "Home") return undefined;
    if (!cursor || key === "Home") return model.starts[0];
    if (page) return model.inOtherPanel(cursor, page) ?? cursor;
    return model.neighbour(cursor, ...GRID_MOVES[key]);
  }

  /** @param {Grids["kept"]} shown */
  light(shown) {
    const lighting = shown ? shown.lighting : this.steppedTo;
    const { dark = "", chosen = "" } = lighting ? this.model.outlines(lighting) : {};
    this.dark.setAttribute("d", dark);
    this.chosen.setAttribute("d", chosen);
    this.readout.textContent = shown?.words ?? GRID_HINT;
    this.readout.classList.toggle("rv-grid-hint", !shown);
  }

  /**
   * Innermost first, as that is the one that a reader most wants to see run.
   * @param {HTMLElement} chart
   * @returns {SteppedLoop[]}
   */
  fixedLoops(chart) {
    const summary = one(chart.closest(".rv-sheet") ?? chart, ".rv-summary > span");
    const said = summary?.textContent ?? "";
    const names = [...new Set(this.packed.frames.map(({ loop }) => loop))].reverse();
    return names.map((name) => {
      const frames = this.packed.frames
        .filter(({ loop }) => loop === name)
        .flatMap((frame) =>
          frame.svg.length
            ? valuesServed(this.joined(frame.data)).map((value) => ({ ...frame, value }))
            : frame,
        )
        .sort((a, b) => a.value - b.value);
      const home = frames.findIndex(({ svg }) => !svg.length);
      const [first, last] = [frames[0], frames[frames.length - 1]];
      const only =
        frames.length < first.turns ? ` (${first.value} to ${last.value} are drawn)` : "";
      /** @type {(position: number) => void} */
      const show = (position) => {
        this.showFrame(frames[position]);
        const [from, to] = [home, position].map((at) => ` ${name}=${frames[at].value}`);
        if (summary) summary.textContent = said.replace(from, to);
      };
      return { name, home, show, texts: frames.map(({ value }) => `${name}=${value}${only}`) };
    });
  }

  /** @returns {SteppedLoop[]} */
  colouringLoop() {
    const { stepped, owners } = this.model;
    /** @type {(position: number) => void} */
    const show = (position) => {
      this.steppedTo = position ? { owners: new Set([owners[position - 1]]) } : undefined;
      this.grids.keep(undefined);
    };
    return stepped && owners.length > 1
      ? [{ name: stepped, home: 0, show, texts: ["all values", ...owners] }]
      : [];
  }

  /** @param {PackedChart["frames"][number]} frame */
  showFrame({ loop, value, svg, data }) {
    const isHome = !svg.length;
    const next = isHome ? this.home.svg.cloneNode(true) : parse(this.joined(svg));
    if (!(next instanceof SVGSVGElement)) return;
    this.model = isHome ? this.home.model : new GridModel(this.joined(data));
    if (!isHome) {
      moveTo(next, this.model, loop, value);
      addHooks(next, this.model);
    }
    // A width that the author gave stays.
    const isOwnWidth = this.svg.getAttribute("width") === `${this.svg.viewBox.baseVal.width}`;
    for (const name of ["viewBox", "height", "aria-label", ...(isOwnWidth ? ["width"] : [])])
      this.svg.setAttribute(name, next.getAttribute(name) ?? "");
    this.svg.replaceChildren(...next.childNodes, this.dark, this.chosen);
    hideFromHighlighter(this.svg);
    this.cursor = undefined;
    this.grids.keep(undefined);
  }
}
