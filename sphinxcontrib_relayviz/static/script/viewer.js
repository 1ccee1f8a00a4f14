// A diagram: its tools, its steps and tabs, and the sheet on show.

import { carrier } from "./carry.js";
import { chartZoom } from "./charts.js";
import { all, attribute, iconButton, make, one, targetOf } from "./dom.js";
import { download } from "./download.js";
import { Finder } from "./finder.js";
import { FullScreen } from "./fullscreen.js";
import { choicesFor } from "./generated.js";
import { Grids } from "./grid.js";
import { Head } from "./head.js";
import { closeInnermost, listenToKeys } from "./keys.js";
import { listenToText } from "./lines.js";
import { chosenIn, restoreChoices, restoreSight, sightIn } from "./place.js";
import { listenToPointer } from "./pointer.js";
import { bringIntoSight, isInSight, pan, themeBarHeight } from "./screen.js";
import { Sheet } from "./sheet.js";
import { hideFromHighlighter, Store } from "./store.js";
import { MOST_MENU_LETTERS, Stepper, Tabs } from "./tabs.js";

/** @import { TextPlace } from "./listing.js" */
/** @import { Choices, Sight } from "./place.js" */

/** More steps than this, or longer names in all, get a slider and a menu in place of tabs. */
const [MOST_STEP_TABS, MOST_STEP_LETTERS] = [6, 90];

/** A part of a chart that stands for a card of the same sheet. */
const CHART_LINK = ".rv-chart-timeline [data-cell]";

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
    this.isLoaded = Boolean(this.store.stock);
    this.steps = this.store.outline.steps;
    this.step = 0;
    /** The tab that the reader chose last, which each step shows if it has it. */
    this.tabLabel = this.steps[0].tabs[0].label;
    /** @type {boolean | undefined} The reader's choice between a kernel's loops and its dataflow. */
    this.wantsLoops = undefined;
    this.chartZoom = 1;
    /** @type {Choices} The cards that the reader chose last, in the sheet where that was. */
    this.choices = { address: this.addressOf(0, 0), cards: [] };
    /** What those came to in the sheet on show. If that is no longer so, the reader chose anew. */
    this.choicesShown = "[]";
    /** @type {Sight | undefined} That of the last sheet with a graph. */
    this.sight = undefined;
    /** @type {TextPlace | undefined} */
    this.textPlace = undefined;
    this.address = this.choices.address;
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
    const steps = this.stepControl ? [this.stepControl.element] : [];
    this.head = new Head(element, [bar, this.finder.path, ...steps]);
    element.prepend(this.head.element, this.note);
    element.classList.toggle("rv-one-step", this.steps.length === 1 && this.steps[0].label !== "");
    attribute(element, { "data-lm-suppress-shortcuts": true }).classList.add("rv-live");
    for (const sheet of all(element, ".rv-sheet")) sheet.hidden = true;
    this.sheet = this.sheetFor(0);
    this.show(0, 0);
    this.sheet.listing?.openAt();
    this.listen();
  }

  makeStepControl() {
    const labels = this.steps.map(({ label }) => label);
    if (labels.length < 2) return undefined;
    const few =
      labels.length <= MOST_STEP_TABS &&
      labels.join("").length <= MOST_STEP_LETTERS &&
      labels.every(({ length }) => length <= MOST_MENU_LETTERS);
    /** @type {(step: number) => void} */
    const choose = (step) => this.whenLoaded(() => this.goTo(step));
    if (few) return new Tabs("Step", labels, choose);
    return new Stepper(this.steps, choose, (by) => this.moveBy(by));
  }

  /** @param {number} by Steps, counted once loaded, so that each press before that counts. */
  moveBy(by) {
    this.whenLoaded(() => {
      if (this.steps[this.step + by]) this.goTo(this.step + by);
    });
  }

  makeTools() {
    /** @type {(factor: number) => void} */
    const zoom = (factor) => {
      this.sheet.hideDetails();
      if (this.sheet.board) return this.sheet.board.zoomBy(factor);
      this.chartZoom = chartZoom(this.chartZoom, factor);
      this.sheet.layOut();
    };
    const fit = () => {
      const { board } = this.sheet;
      if (board) board.keeping(() => this.sheet.layOut({ whole: true }));
      else zoom(1 / this.chartZoom);
    };
    return make(
      "div",
      "rv-tools",
      iconButton("Zoom out", () => zoom(0.8)),
      iconButton("Zoom in", () => zoom(1.25)),
      iconButton("Fit", fit),
      iconButton("Download as SVG", () => download(this.sheet.element, this.sheet.board?.columns)),
      iconButton("Full screen", () => this.fullScreen.toggle()),
    );
  }

  listen() {
    const { element } = this;
    // What is not in the page is fetched as the reader comes near, so that a click need not wait.
    const load = () => this.whenLoaded(() => {});
    for (const type of ["pointerenter", "focusin"])
      element.addEventListener(type, load, { once: true });
    const { listing } = this.sheet;
    if (listing?.entry && !listing.starts.has(listing.entry)) {
      // The text is to open on a function that the page does not hold.
      const observer = new IntersectionObserver((entries) => {
        if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
        observer.disconnect();
        load();
      });
      observer.observe(element);
    }
    element.onkeydown = (event) => this.onKey(event);
    element.onclick = (event) => {
      const bar = targetOf(event, CHART_LINK);
      if (bar) this.follow(bar);
    };
    let width = element.clientWidth;
    new ResizeObserver(() => {
      const wasHidden = width === 0;
      if (width !== element.clientWidth && element.clientWidth)
        requestAnimationFrame(() => (wasHidden ? this.startOver() : this.layOut()));
      width = element.clientWidth;
    }).observe(element);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { key, ctrlKey, altKey, metaKey } = event;
    const { finder, sheet } = this;
    // Themes turn the page on arrow keys.
    if (key.startsWith("Arrow")) event.stopPropagation();
    // On many keyboards a bracket takes AltGr, which may come as Ctrl with Alt.
    const by = metaKey || (ctrlKey && !altKey) ? undefined : { "[": -1, "]": 1 }[key];
    if (by && !targetOf(event, "[type=search], select")) this.moveBy(by);
    const bar = key === "Enter" && targetOf(event, CHART_LINK);
    if (bar) this.follow(bar);
    if (key !== "Escape") return;
    const endsSearch = finder.input.value !== "" && finder.isAsLeft() && !sheet.details;
    if (!endsSearch && closeInnermost(sheet, event)) return;
    if (finder.input.value) finder.clear();
    else if (this.fullScreen.on) this.fullScreen.toggle();
  }

  /** @param {() => void} action Runs at once, unless the stock must be fetched first. */
  whenLoaded(action) {
    if (this.isLoaded) return void action();
    this.element.setAttribute("aria-busy", "true");
    this.finder.count.textContent = "";
    const loaded = () => {
      if (!this.isLoaded) {
        this.isLoaded = true;
        this.sheetFor(0).completeText();
        // A query may have been typed while an earlier try failed.
        this.finder.update();
      }
      action();
    };
    const failed = () => {
      this.finder.count.textContent = "The rest of this diagram could not be loaded.";
      this.stepControl?.select(this.step);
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

  /**
   * @param {number} step
   * @param {number} tab
   */
  addressOf(step, tab) {
    return { step, label: this.steps[step].tabs[tab].label };
  }

  /** Notes the reader's place, before the sheet on show is left. */
  notePlace() {
    const { sheet, address } = this;
    const cards = chosenIn(sheet);
    // Until the reader chooses anew, a card that one step lacks comes back in the next.
    if (JSON.stringify(cards) !== this.choicesShown) this.choices = { address, cards };
    const sight = sightIn(sheet, address);
    this.sight = sight ?? (this.sight && { ...this.sight, card: undefined, textTop: undefined });
    if (sheet.listing) this.textPlace = sheet.listing.place();
  }

  /** @param {number} step Shows it, with the same cards open and the same part in sight. */
  goTo(step, tab = this.tabIn(step)) {
    const focus = document.activeElement;
    const hadFocus = this.sheet.element.contains(focus);
    const wasInText = Boolean(this.sheet.listing?.pre.contains(focus));
    const followed = this.sheet.details?.card ?? this.sheet.board?.columns.at(-1)?.opener?.card;
    const wasInSight = followed ? isInSight(this.element, followed) : !this.sheet.board;
    this.notePlace();
    this.head.hold(() => {
      const card = this.showAtPlace(step, tab);
      const { board, listing, code } = this.sheet;
      if (card && board && wasInSight) bringIntoSight(board.viewport, card);
      if (!hadFocus) return;
      if (listing && wasInText) listing.pre.focus({ preventScroll: true });
      else if (board?.columns[0].extents.length)
        this.sheet.focus(card ?? board.columns[0].extents[0].card);
      else if (code) code.focus();
      else one(this.head.element, "[aria-selected=true], select")?.focus();
    });
    this.sheet.details?.place();
  }

  /**
   * Returns the card that the reader's chosen one has become.
   * @param {number} step
   * @param {number} tab
   */
  showAtPlace(step, tab) {
    const { element, store, choices, sight } = this;
    const topWasInSight = element.getBoundingClientRect().top >= 0;
    this.show(step, tab);
    const { sheet, address } = this;
    const restore = () =>
      sight && restoreSight(sheet, sight, carrier(store, sight.address, address));
    if (sheet.board && (sight?.card || sight?.textTop !== undefined || topWasInSight)) restore();
    else if (!topWasInSight) {
      const top = this.head.held?.top ?? themeBarHeight(element);
      pan(element, 0, element.getBoundingClientRect().top - top);
    }
    const card = restoreChoices(sheet, choices.cards, carrier(store, choices.address, address));
    card?.classList.add("rv-lit");
    // Open blocks have pushed the text down.
    if (sight?.textTop !== undefined) restore();
    this.choicesShown = JSON.stringify(chosenIn(sheet));
    sheet.code?.follow(store, choices);
    sheet.listing?.openAt(this.textPlace);
    return card;
  }

  /** @param {SVGElement} card An open or chosen one. Shows its generated code. */
  goToCode(card) {
    const { board } = this.sheet;
    // Whatever is open inside it is not what the reader asks about.
    if (board && card.matches(".rv-open")) {
      this.sheet.hideDetails();
      board.closeAfter(board.columns[board.columns.indexOf(board.columnOf(card)) + 1]);
    }
    this.goTo(this.steps.length - 1);
    this.sheet.code?.focus();
  }

  /** @param {string} kernel The steps before the generated code now open on its card. */
  chooseKernel(kernel) {
    this.choices = choicesFor(this.store, this.tabLabel, kernel);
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
    this.address = this.addressOf(step, tab);
    this.sheet = this.sheetFor(tabs[tab].sheet);
    this.sheet.element.hidden = false;
    if (before !== this.sheet) {
      before.unchoose();
      before.board?.closeAfter(before.board.columns[0]);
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
    this.element.classList.toggle("rv-graphless", !this.sheet.board);
    this.element.classList.toggle("rv-pictureless", !this.sheet.board && !this.sheet.hasCharts);
    this.layOut(this.sight?.magnification);
    this.finder.update();
  }

  /** @param {number} step */
  showTabs(step) {
    const { tabs } = this.steps[step];
    const labels = tabs.map(({ label }) => label);
    this.tabs?.element.remove();
    this.tabs = new Tabs("Function or view", labels, (tab) => {
      this.tabLabel = labels[tab];
      this.whenLoaded(() => this.goTo(step, tab));
    });
    for (const [tab, { marked }] of tabs.entries())
      this.tabs.buttons[tab].classList.toggle("rv-marked", marked);
    if (tabs.length > 1) this.note.after(this.tabs.element);
  }

  /** @param {Sight["magnification"]} [magnification] By default, it stays. */
  layOut(magnification) {
    const narrow = this.element.clientWidth < 500;
    this.element.classList.toggle("rv-narrow", narrow);
    this.finder.input.placeholder = narrow ? "Find" : "Find a name, operator or shape";
    this.head.stick();
    this.sheet.layOut(magnification);
  }

  /** For a diagram that was measured while it was hidden, or before its style sheet came. */
  startOver() {
    this.layOut();
    this.sheet.listing?.openAt(this.sheet.listing.kept);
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
      this.notePlace();
      this.show(step, tab);
      this.choicesShown = "";
      this.sheet.reveal(
        { at: Number(anchor.dataset.cell), size: Number(anchor.dataset.size ?? 1) },
        "rv-lit",
      );
    });
  }
}
