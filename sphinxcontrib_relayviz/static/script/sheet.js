// One tab of one step: its pictures, its text, and what the reader has chosen in them.

import { Board, naturalWidth } from "./board.js";
import { Contents, runOf, unitRun } from "./contents.js";
import { Details } from "./details.js";
import { all, make, one, unmark } from "./dom.js";
import { describe, documentationOf, factGrids } from "./facts.js";
import { Listing, showGenerated } from "./listing.js";
import { makePanel } from "./panel.js";
import { bringIntoSight } from "./screen.js";
import { Tabs } from "./tabs.js";

/** @import { Column } from "./board.js" */
/** @import { Viewer } from "./viewer.js" */

/** Text that stands beside a picture has this many pixels at least. */
const LEAST_TEXT_WIDTH = 340;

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
      showGenerated(element);
      return;
    }
    const svg = canvas.querySelector("svg") ?? this.contents.svg(0);
    /** Undefined for a sheet with no graph. */
    this.board = new Board(svg, element.dataset.width ?? "");
    const panes = make("div", "rv-panes", this.board.viewport);
    canvas.replaceWith(panes);
    const text = one(element, ".rv-text");
    if (!text) return;
    this.listing = new Listing(panes.appendChild(text));
    this.faces = new Tabs("Show", ["Picture", "Text"], (face) => viewer.showText(face > 0));
    panes.before(this.faces.element);
  }

  /** Only once the viewer has loaded. */
  get contents() {
    const { store } = this.viewer;
    const data = store.stock?.sheets[this.number];
    if (!store.stock || !data) throw new Error("This sheet has no pictures yet.");
    this.loaded ??= new Contents(store, data, store.stock.tables[data.table]);
    return this.loaded;
  }

  /** The page holds only the start of a long text. */
  completeText() {
    const whole =
      one(this.element, ".rv-text .rv-more") &&
      one(this.viewer.store.sheet(this.number), ".rv-text");
    if (!whole) return;
    this.listing?.element.replaceWith(whole);
    this.listing = new Listing(whole);
    this.showFace();
  }

  /** Puts the text beside the picture if there is room for both, and fits the pictures. */
  layOut(whole = false) {
    const { element, board, faces, listing } = this;
    if (!board) return;
    if (faces && listing) {
      const width = naturalWidth(board.columns[0].svg) + 16;
      const beside = element.clientWidth >= width * 0.91 + LEAST_TEXT_WIDTH;
      const share = Math.min(
        Math.max(width, element.clientWidth * 0.45),
        element.clientWidth - LEAST_TEXT_WIDTH,
      );
      element.classList.toggle("rv-beside", beside);
      element.style.setProperty("--rv-share", `${share}px`);
      faces.element.hidden = beside;
      board.viewport.hidden = false;
      board.fit(whole);
      this.showFace();
    } else board.fit(whole);
    this.details?.place();
  }

  /** Where they do not stand side by side, shows the picture or the text. */
  showFace() {
    const { board, faces, listing } = this;
    if (!board || !faces || !listing) return;
    const { textChosen } = this.viewer;
    faces.select(Number(textChosen));
    board.viewport.hidden = !faces.element.hidden && textChosen;
    listing.element.hidden = !faces.element.hidden && !textChosen;
    listing.scrollToInterest();
  }

  /**
   * @param {Column} column
   * @param {Turn} turn
   * @returns {Column}
   */
  open(column, turn) {
    const { contents } = this;
    const board = /** @type {Board} */ (this.board);
    const extent = column.extents[turn.index];
    const loops = turn.loops ?? contents.pictures[extent.opens ?? 0].loops?.first;
    const { element, svg, base } = makePanel(
      contents,
      extent,
      column.base,
      { ...turn, loops },
      {
        change: (other) => {
          const focused = all(element, ".rv-bar *").findIndex((each) => each.matches(":focus"));
          const { offset } = opened;
          const next = this.open(column, other);
          // Its controls stay under the pointer, unless that would cut the new picture off.
          if (next.offset.x >= offset.x - 1 || other.loops === loops) next.offset = offset;
          board.arrange();
          all(next.element, ".rv-bar *")[focused]?.focus({ preventScroll: true });
        },
        close: () => this.close(opened),
        go: (run) => this.go(run),
      },
    );
    this.hideDetails();
    board.closeAfter(column);
    const opened = board.add(element, svg, base, extent, { ...turn, loops });
    this.mark("rv-found", this.holdsHit);
    this.chooseLines(unitRun(extent, column.base, turn.unit));
    return opened;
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
      links: documentationOf(card),
      grids: factGrids(groups, (to) => this.go(to)),
    };
    this.details = new Details(card, this.board.viewport, content, () => {
      this.hideDetails();
      this.focus(card);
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

  /** @param {Run} run */
  chooseLines(run) {
    this.listing?.scrollTo(this.listing.light("rv-chosen-line", run, this.contents.lines));
  }

  /** @param {Run} run Where an operand in the details leads. */
  go(run) {
    const card = this.reveal(run, "rv-lit");
    if (card) this.focus(card);
  }

  /**
   * Opens the blocks round a run, and gives its card a class that no other has.
   * @param {Run} run
   * @param {string} className
   */
  reveal(run, className, showsPicture = true) {
    const { board } = this;
    if (!board) return undefined;
    const path = this.contents.pathTo(run);
    const last = path.pop();
    if (!last) return undefined;
    if (showsPicture) this.viewer.showText(false);
    const { hidden } = board.viewport;
    board.viewport.hidden = false;
    this.unchoose();
    unmark(this.element, className);
    let [column] = board.columns;
    for (const [depth, turn] of path.entries()) {
      const next = board.columns[depth + 1];
      const { index, unit, loops } = next?.turn ?? {};
      const same = index === turn.index && unit === turn.unit && !loops === !turn.loops;
      column = same ? next : this.open(column, turn);
    }
    board.closeAfter(column);
    const { card } = column.extents[last.index];
    // The card stands for other units too, so only its panel can say which is meant.
    if (last.unit > 0) this.open(column, last);
    card.classList.add(className);
    this.chooseLines(run);
    board.viewport.hidden = hidden;
    if (!hidden) bringIntoSight(board.viewport, card, true);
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
