// A diagram: its tools, its steps and tabs, and the sheet on show.

import { all, attribute, iconButton, make, one } from "./dom.js";
import { download } from "./download.js";
import { Finder } from "./finder.js";
import { FullScreen } from "./fullscreen.js";
import { Grids } from "./grid.js";
import { Head } from "./head.js";
import { closeInnermost, listenToKeys } from "./keys.js";
import { carrying, choicesOf, placeIn, restoreChoices, restoreSight } from "./place.js";
import { listenToPointer, listenToText } from "./pointer.js";
import { bringIntoSight } from "./screen.js";
import { Sheet } from "./sheet.js";
import { hideFromHighlighter, Store } from "./store.js";
import { Stepper, Tabs } from "./tabs.js";

/** @import { Place } from "./place.js" */

/** More steps than this, or longer names in all, get a slider and a menu in place of tabs. */
const [MOST_STEP_TABS, MOST_STEP_LETTERS] = [6, 90];

export class Viewer {
  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
    const wrapper = one(element, ".rv-static");
    wrapper?.replaceWith(...wrapper.childNodes);
    hideFromHighlighter(element);
    // A strict Content-Security-Policy drops a style that is markup, but not one that we set.
    const { figureWidth } = element.dataset;
    if (figureWidth) element.closest("figure")?.style.setProperty("width", figureWidth);
    this.store = new Store(element);
    this.steps = this.store.outline.steps;
    this.step = 0;
    /** The tab that the reader chose last, which each step shows if it has it. */
    this.tabLabel = this.steps[0].tabs[0].label;
    this.textChosen = false;
    /** @type {{ place: Place, shown: string } | undefined} What was last carried, and what came of it. */
    this.carried = undefined;
    /** @type {Map<number, Sheet>} */
    this.sheets = new Map();
    this.finder = new Finder(this);
    this.grids = new Grids();
    this.fullScreen = new FullScreen(element, () => this.layOut());
    this.stepControl = this.makeStepControl();
    /** @type {Tabs | undefined} */
    this.tabs = undefined;
    this.note = make("p", "rv-note");
    this.afterwards = make("p", "rv-note");
    const bar = make("div", "rv-bar", ...this.finder.elements, this.makeTools());
    this.head = new Head(element, this.stepControl ? [bar, this.stepControl.element] : [bar]);
    element.prepend(this.head.element, this.note);
    attribute(element, { "data-lm-suppress-shortcuts": true }).classList.add("rv-live");
    for (const sheet of all(element, ".rv-sheet")) sheet.hidden = true;
    this.sheet = this.sheetFor(0);
    this.show(0, 0);
    this.listen();
  }

  makeStepControl() {
    const labels = this.steps.map(({ label }) => label);
    if (labels.length < 2) return undefined;
    const few = labels.length <= MOST_STEP_TABS && labels.join("").length <= MOST_STEP_LETTERS;
    /** @type {(step: number) => void} */
    const choose = (step) => this.whenLoaded(() => this.goTo(step));
    return few ? new Tabs("Step", labels, choose) : new Stepper(this.steps, choose);
  }

  makeTools() {
    /** @type {(factor: number) => void} */
    const zoom = (factor) => {
      this.sheet.hideDetails();
      this.sheet.board?.zoomBy(factor);
    };
    return make(
      "div",
      "rv-tools",
      iconButton("Zoom out", () => zoom(0.8)),
      iconButton("Zoom in", () => zoom(1.25)),
      iconButton("Fit", () => this.sheet.board?.keeping(() => this.sheet.layOut(true))),
      iconButton(
        "Download as SVG",
        () => this.sheet.board && download(this.sheet.element, this.sheet.board.columns),
      ),
      iconButton("Full screen", () => this.fullScreen.toggle()),
    );
  }

  listen() {
    const { element } = this;
    // What is not in the page is fetched as the reader comes near, so that a click need not wait.
    for (const type of ["pointerenter", "focusin"]) {
      element.addEventListener(type, () => this.whenLoaded(() => {}), { once: true });
    }
    element.onkeydown = (event) => {
      // Themes turn the page on arrow keys.
      if (event.key.startsWith("Arrow")) event.stopPropagation();
      if (event.key !== "Escape" || closeInnermost(this.sheet, event)) return;
      if (this.finder.input.value) this.finder.clear();
      else if (this.fullScreen.on) this.fullScreen.toggle();
    };
    let width = element.clientWidth;
    new ResizeObserver(() => {
      if (width !== element.clientWidth) requestAnimationFrame(() => this.layOut());
      width = element.clientWidth;
    }).observe(element);
  }

  /** @param {() => void} action Runs at once, unless the stock must be fetched first. */
  whenLoaded(action) {
    if (this.store.stock) return action();
    this.element.setAttribute("aria-busy", "true");
    this.finder.count.textContent = "";
    const loaded = () => {
      this.sheetFor(0).completeText();
      action();
    };
    const failed = () => {
      this.finder.count.textContent = "The rest of this diagram could not be loaded.";
    };
    this.store
      .load()
      .then(loaded, failed)
      .finally(() => this.element.removeAttribute("aria-busy"));
  }

  /** @param {number} number */
  sheetFor(number) {
    let sheet = this.sheets.get(number);
    if (!sheet) {
      const inPage = one(this.element, `.rv-sheet[data-sheet="${number}"]`);
      sheet = new Sheet(this, inPage ?? this.element.appendChild(this.store.sheet(number)));
      this.sheets.set(number, sheet);
      this.grids.add(sheet.element);
      if (sheet.listing) listenToText(sheet);
      if (sheet.board)
        for (const listen of [listenToPointer, listenToKeys]) listen(sheet, sheet.board);
    }
    return sheet;
  }

  /** @param {number} step */
  tabIn(step) {
    return Math.max(
      0,
      this.steps[step].tabs.findIndex(({ label }) => label === this.tabLabel),
    );
  }

  /** @param {number} step Shows it, with the same blocks open and the same part in sight. */
  goTo(step) {
    const now = placeIn(this.sheet, this.step);
    const from = this.step;
    // If the reader has changed nothing since, a block that one step lacks comes back in the next.
    const place = this.carried?.shown === choicesOf(now) ? this.carried.place : now;
    const outOfSight = this.element.getBoundingClientRect().top < 0;
    this.show(step, this.tabIn(step));
    if (now) restoreSight(this.sheet, now, this.carrier(from, step));
    if (outOfSight && !now?.seen) bringIntoSight(this.element, this.sheet.element);
    if (!place) return;
    restoreChoices(this.sheet, place, this.carrier(place.step, step));
    this.carried = { place, shown: choicesOf(placeIn(this.sheet, step)) };
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  carrier(from, to) {
    const sheets = this.steps.map(
      ({ tabs }, step) => this.store.stock?.sheets[tabs[this.tabIn(step)].sheet],
    );
    const between = sheets.slice(Math.min(from, to) + 1, Math.max(from, to) + 1);
    return carrying(
      between.flatMap((sheet) => (sheet ? [sheet.earlier] : [])),
      from < to,
    );
  }

  /**
   * @param {number} step
   * @param {number} tab
   */
  show(step, tab) {
    const { summary, afterwards, tabs } = this.steps[step];
    const before = this.sheet;
    const changes = step !== this.step || !this.tabs;
    this.step = step;
    this.sheet = this.sheetFor(tabs[tab].sheet);
    this.sheet.element.hidden = false;
    if (before !== this.sheet) {
      before.unchoose();
      before.element.hidden = true;
      if (before.number && this.store.stock?.markup) {
        before.element.remove();
        this.sheets.delete(before.number);
      }
    }
    this.stepControl?.select(step);
    this.note.textContent = summary;
    this.afterwards.textContent = afterwards;
    one(this.sheet.element, ".rv-summary")?.after(this.afterwards);
    if (changes) this.showTabs(step);
    this.tabs?.select(tab);
    this.element.classList.toggle("rv-pictureless", !this.sheet.board);
    this.layOut();
    this.finder.update();
  }

  /** @param {number} step */
  showTabs(step) {
    const { tabs } = this.steps[step];
    const labels = tabs.map(({ label }) => label);
    this.tabs?.element.remove();
    this.tabs = new Tabs("Function or view", labels, (tab) => {
      this.tabLabel = labels[tab];
      this.carried = undefined;
      this.whenLoaded(() => this.show(step, tab));
    });
    for (const [tab, { marked }] of tabs.entries())
      this.tabs.buttons[tab].classList.toggle("rv-marked", marked);
    if (tabs.length > 1) this.note.after(this.tabs.element);
  }

  /** @param {boolean} chosen */
  showText(chosen) {
    if (chosen === this.textChosen) return;
    this.textChosen = chosen;
    const { sheet } = this;
    sheet.hideDetails();
    sheet.showFace();
    const lit = one(sheet.element, ".rv-lit");
    if (!chosen && lit && sheet.board) bringIntoSight(sheet.board.viewport, lit, true);
  }

  layOut() {
    const narrow = this.element.clientWidth < 500;
    this.element.classList.toggle("rv-narrow", narrow);
    this.finder.input.placeholder = narrow ? "Find" : "Find a name, operator or shape";
    this.head.stick();
    this.sheet.layOut();
  }

  /** @param {HTMLElement | SVGElement} anchor Shows and lights what a link leads to. */
  follow(anchor) {
    const number = Number(
      /** @type {HTMLElement} */ (anchor.closest("[data-sheet]")).dataset.sheet,
    );
    const step = this.steps.findIndex(({ tabs }) => tabs.some(({ sheet }) => sheet === number));
    const tab = this.steps[step].tabs.findIndex(({ sheet }) => sheet === number);
    this.whenLoaded(() => {
      this.finder.input.value = "";
      this.tabLabel = this.steps[step].tabs[tab].label;
      this.show(step, tab);
      this.sheet.reveal(
        { at: Number(anchor.dataset.cell), size: Number(anchor.dataset.size ?? 1) },
        "rv-lit",
      );
    });
  }
}
