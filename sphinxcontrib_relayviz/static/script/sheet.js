// One tab of one step: its pictures, its text, and what the reader has chosen in them.

import { Board } from "./board.js";
import { chartsIn, zoomCharts } from "./charts.js";
import { Contents, runOf, unitRun, verticesOf } from "./contents.js";
import { Details } from "./details.js";
import { all, button, make, one, unmark } from "./dom.js";
import { describe, documentationOf, factGrids } from "./facts.js";
import { GeneratedCode, kernelsOf } from "./generated.js";
import { Listing } from "./listing.js";
import { makePanel } from "./panel.js";
import { bringIntoSight, pan } from "./screen.js";

/** @import { Column, Magnification } from "./board.js" */
/** @import { Viewer } from "./viewer.js" */

/** The text stands beside the picture only with this many columns. With fewer it cannot be read. */
const LEAST_COLUMNS = 80;
/** How far a picture may shrink to make room for that, and what the board adds to its width. */
const [SHRUNK, BOARD_EDGES] = [0.91, 16];

export class Sheet {
  /**
   * @param {Viewer} viewer
   * @param {HTMLElement} element
   */
  constructor(viewer, element) {
    this.viewer = viewer;
    this.element = element;
    this.number = Number(element.dataset.sheet);
    /** @type {Details | undefined} */
    this.details = undefined;
    /** @type {Contents | undefined} */
    this.loaded = undefined;
    /** @type {(extent: Extent, base: number) => boolean} */
    this.holdsHit = () => false;
    const canvas = one(element, ".rv-canvas");
    if (!canvas) {
      if (one(element, ".rv-code"))
        this.code = new GeneratedCode(element, (kernel) => viewer.chooseKernel(kernel));
      return;
    }
    const svg = canvas.querySelector("svg") ?? this.contents.svg(0);
    /** Undefined for a sheet with no graph. */
    this.board = new Board(svg, element.dataset.width ?? "");
    const panes = make("div", "rv-panes", this.board.viewport);
    canvas.replaceWith(panes);
    const text = one(element, ".rv-text");
    if (text) this.listing = new Listing(panes.appendChild(text));
  }

  /** Only once the viewer has loaded. */
  get contents() {
    const { store } = this.viewer;
    const data = store.stock?.sheets[this.number];
    if (!store.stock || !data) throw new Error("This sheet has no pictures yet.");
    this.loaded ??= new Contents(store, data, store.stock.tables[data.table]);
    return this.loaded;
  }

  /** @param {() => void} action It is dropped if the reader has left this sheet by then. */
  whenLoaded(action) {
    this.viewer.whenLoaded(() => {
      if (this.viewer.sheet === this) action();
    });
  }

  /** The page holds only the start of a long text. */
  completeText() {
    const whole =
      one(this.element, ".rv-text .rv-more") &&
      one(this.viewer.store.sheet(this.number), ".rv-text");
    if (!whole || !this.listing) return;
    const place = this.listing.place();
    const hadFocus = this.listing.pre.contains(document.activeElement);
    const focusedLine = this.listing.lines.findIndex((line) => line.matches(":focus"));
    this.listing.element.replaceWith(whole);
    this.listing = new Listing(whole);
    this.listing.openAt(place);
    if (focusedLine >= 0) this.listing.focusLine(focusedLine);
    else if (hadFocus) this.listing.pre.focus({ preventScroll: true });
  }

  get hasCharts() {
    return chartsIn(this.element).length > 0;
  }

  /**
   * Puts the text beside the picture or under it, and fits the pictures.
   * @param {Magnification} [magnification] By default, it stays.
   */
  layOut(magnification) {
    const { element, board, listing, viewer } = this;
    if (listing) {
      // By the widest picture of any step, so that the text is in one place for them all.
      const widest = (viewer.store.outline.widestWithText ?? 0) + BOARD_EDGES;
      element.classList.add("rv-beside");
      const spare = element.clientWidth - listing.widthOf(LEAST_COLUMNS);
      const share = Math.min(Math.max(widest, element.clientWidth * 0.45), spare);
      element.classList.toggle("rv-beside", spare >= widest * SHRUNK);
      element.style.setProperty("--rv-share", `${share}px`);
    }
    if (board) board.fit(magnification);
    else zoomCharts(element, viewer.chartZoom);
    this.details?.place();
  }

  /**
   * The links of a card: to its operator's page, to its lines and to its generated code.
   * @param {SVGElement} card
   * @param {Run} run
   */
  linksOf(card, run) {
    const { viewer, contents } = this;
    const links = documentationOf(card);
    if (verticesOf(run).some((at) => contents.lines[at]?.[0]))
      links.push(button("rv-link", "Text", () => this.goToLines(run)));
    if (kernelsOf(viewer.store, viewer.address, run).length)
      links.push(button("rv-link", "Generated code", () => viewer.goToCode(card)));
    return links;
  }

  /** @param {Run} run */
  goToLines(run) {
    this.hideDetails();
    const line = this.chooseLines(run);
    if (line) this.listing?.focusLine(this.listing.lines.indexOf(line));
  }

  /**
   * @param {Column} column
   * @param {Turn} turn
   * @returns {Column}
   */
  open(column, turn) {
    const { contents, viewer } = this;
    const board = /** @type {Board} */ (this.board);
    const extent = column.extents[turn.index];
    const kernel = contents.pictures[extent.opens ?? 0].loops;
    const loops = kernel && (turn.loops ?? viewer.wantsLoops ?? kernel.first);
    const run = unitRun(extent, column.base, turn.unit);
    const { element, svg, base } = makePanel(
      contents,
      extent,
      column.base,
      { ...turn, loops },
      {
        change: (other) => {
          if (kernel && other.unit === turn.unit) viewer.wantsLoops = other.loops;
          this.replace(opened, column, { ...other, loops: other.loops ?? loops });
        },
        close: () => this.close(opened),
        go: (to) => this.go(to),
      },
      this.linksOf(extent.card, run),
    );
    this.hideDetails();
    board.closeAfter(column);
    const opened = board.add(element, svg, base, extent, { ...turn, loops });
    this.mark("rv-found", this.holdsHit);
    this.chooseLines(run);
    return opened;
  }

  /**
   * Shows another unit or face in a panel's place.
   * @param {Column} panel
   * @param {Column} column The one that it was opened from.
   * @param {Turn} turn
   */
  replace({ element, offset }, column, turn) {
    const board = /** @type {Board} */ (this.board);
    const focused = all(element, ".rv-bar *").findIndex((each) => each.matches(":focus"));
    const box = element.getBoundingClientRect();
    const next = this.open(column, turn);
    board.placeAt(next, offset, box);
    // For a moment the board had no panel, and what was scrolled may have sprung back.
    const { left, top } = next.element.getBoundingClientRect();
    pan(board.viewport, left - box.left, top - box.top);
    all(next.element, ".rv-bar *")[focused]?.focus({ preventScroll: true });
  }

  /** @param {Turn[]} path Opens these blocks and no others. Returns the innermost picture. */
  openPath(path) {
    const board = /** @type {Board} */ (this.board);
    let [column] = board.columns;
    for (const [depth, turn] of path.entries()) {
      const next = board.columns[depth + 1];
      const { index, unit, loops } = next?.turn ?? {};
      const same = index === turn.index && unit === turn.unit && !loops === !turn.loops;
      column = same ? next : this.open(column, turn);
    }
    board.closeAfter(column);
    return column;
  }

  /** @param {Column} column */
  close({ opener }) {
    if (!opener || !this.board) return;
    this.hideDetails();
    this.board.closeAfter(this.board.columnOf(opener.card));
    this.focus(opener.card);
  }

  /** @param {SVGElement} card */
  focus(card) {
    if (!this.board) return;
    for (const each of this.board.columnOf(card).extents)
      each.card.tabIndex = each.card === card ? 0 : -1;
    card.focus({ preventScroll: true });
    bringIntoSight(this.board.viewport, card);
  }

  /** @param {Element} card */
  locate(card) {
    const column = /** @type {Board} */ (this.board).columnOf(card);
    const index = column.extents.findIndex((extent) => extent.card === card);
    const extent = column.extents[index];
    return { column, index, extent, run: runOf(extent, column.base) };
  }

  /**
   * Opens or closes a block, or shows or hides a card's details.
   * @param {SVGElement} card
   * @param {boolean} byKey
   */
  activate(card, byKey) {
    if (!this.board) return;
    const { column, index, extent } = this.locate(card);
    const again = card.matches(".rv-open, .rv-chosen");
    this.unchoose();
    if (again) {
      if (extent.opens !== undefined) this.board.closeAfter(column);
    } else if (extent.opens === undefined) this.showDetails(card);
    else {
      const { element } = this.open(column, { index, unit: 0 });
      bringIntoSight(this.board.viewport, element.children[0]);
      const [entry] = all(element, "[data-span][tabindex='0']");
      if (byKey && entry) this.focus(entry);
    }
  }

  /** @param {SVGElement} card */
  showDetails(card) {
    if (!this.board) return;
    this.hideDetails();
    const { run } = this.locate(card);
    const { title, groups } = describe(this.contents.table, run);
    const content = {
      title,
      links: this.linksOf(card, run),
      grids: factGrids(groups, (to) => this.go(to)),
    };
    this.details = new Details(card, this.board.viewport, content, {
      close: () => {
        this.hideDetails();
        this.focus(card);
      },
      dismiss: () => this.hideDetails(),
    });
    this.chooseLines(run);
  }

  hideDetails() {
    this.details?.remove();
    this.details = undefined;
  }

  unchoose() {
    this.hideDetails();
    unmark(this.element, "rv-lit", "rv-chosen-line");
  }

  /** @param {Run} run Its lines become the reader's place in the text. Returns the first. */
  chooseLines(run) {
    const line = this.listing?.light("rv-chosen-line", run, this.contents.lines);
    this.listing?.scrollTo(line);
    if (line) this.listing?.rest();
    return line;
  }

  /** @param {Run} run Where an operand in the details, or a line, leads. */
  go(run) {
    const card = this.reveal(run, "rv-lit");
    if (card) this.focus(card);
  }

  /**
   * Opens the blocks round a run, and gives its card a class that no other has.
   * @param {Run} run
   * @param {string} className
   */
  reveal(run, className) {
    const { board } = this;
    if (!board) return undefined;
    const path = this.contents.pathTo(run);
    const last = path.pop();
    if (!last) return undefined;
    this.unchoose();
    unmark(this.element, className);
    const column = this.openPath(path);
    const { card } = column.extents[last.index];
    // The card stands for other units too, so only its panel can say which is meant.
    if (last.unit > 0) this.open(column, last);
    card.classList.add(className);
    this.chooseLines(run);
    bringIntoSight(board.viewport, card, true);
    return card;
  }

  /**
   * @param {string} className
   * @param {(extent: Extent, base: number) => boolean} wanted
   */
  mark(className, wanted) {
    for (const { extents, base } of this.board?.columns ?? []) {
      for (const extent of extents) extent.card.classList.toggle(className, wanted(extent, base));
    }
  }

  /** @param {Run[]} hits */
  showHits(hits) {
    this.holdsHit = hits.length ? this.contents.holding(hits) : () => false;
    unmark(this.element, "rv-current");
    if (hits.length) unmark(this.element, "rv-lit");
    this.mark("rv-found", this.holdsHit);
  }
}
