// A program's text, or generated code: lighting its lines, scrolling to them, and copying it.

import { verticesOf } from "./contents.js";
import { all, attribute, clamp, iconButton, make, menu, one, unmark } from "./dom.js";
import { bringIntoSight } from "./screen.js";

/**
 * @typedef {object} TextPlace The line at the top of a text, in terms that another step has too.
 * @property {string} within The name of its function.
 * @property {number} offset From that function's first line.
 * @property {string} text
 * @property {number} left
 */

/** A line of the chosen card's own, and not one that only declares its weights. */
export const CHOSEN_LINE = ".rv-chosen-line:not(.rv-declares)";

export class Listing {
  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
    this.pre = attribute(/** @type {HTMLElement} */ (one(element, "pre")), { tabindex: 0 });
    /** @type {HTMLElement[]} */
    this.lines = all(this.pre, ":scope > *");
    const columns = Math.max(0, ...this.lines.map((line) => line.textContent.length));
    this.pre.style.setProperty("--rv-columns", `${columns}ch`);
    /** @type {TextFunctions} */
    const { starts = [], entry = "" } = JSON.parse(element.dataset.functions ?? "{}");
    /** The first line of each function, from 0. The page may hold only the start of a text. */
    this.starts = new Map(
      starts
        .filter(([, line]) => line <= this.lines.length)
        .map(([name, line]) => [name, line - 1]),
    );
    this.entry = entry;
    /** Where the script last left the text. Anywhere else is where the reader scrolled to. */
    this.restsAt = { top: 0, left: 0 };
    /** @type {TextPlace | undefined} */
    this.kept = undefined;
    if (this.starts.size > 1) element.prepend(make("div", "rv-bar", this.makeMenu()));
    // A page that came over plain HTTP has no clipboard.
    if (navigator.clipboard) element.prepend(this.makeCopyButton());
  }

  makeMenu() {
    const [names, starts] = [[...this.starts.keys()], [...this.starts.values()]];
    const select = menu("Go to a function", names, (index) => this.putAtTop(starts[index]));
    this.pre.onscroll = () => {
      // What fills the text is what stands a few lines down.
      select.selectedIndex = Math.max(0, names.indexOf(this.functionAt(this.topLine() + 3)));
    };
    return select;
  }

  makeCopyButton() {
    const copy = iconButton("Copy", async () => {
      const kept = this.lines.filter((line) => !line.matches("del"));
      await navigator.clipboard.writeText(kept.map((line) => line.textContent).join(""));
      copy.classList.add("rv-done");
      setTimeout(() => copy.classList.remove("rv-done"), 1200);
    });
    return copy;
  }

  /** How many pixels this many columns take, with the margins and a scroll bar. */
  widthOf(columns = 0) {
    const probe = this.pre.appendChild(make("span", "rv-probe", "0".repeat(columns)));
    const { width } = probe.getBoundingClientRect();
    probe.remove();
    return Math.ceil(width) + this.element.offsetWidth - this.pre.offsetWidth + 16;
  }

  get lineHeight() {
    return parseFloat(getComputedStyle(this.pre).lineHeight) || 18;
  }

  topLine() {
    return clamp(Math.round(this.pre.scrollTop / this.lineHeight), 0, this.lines.length - 1);
  }

  /** @param {number} line */
  functionAt(line) {
    return [...this.starts].findLast(([, start]) => start <= line)?.[0] ?? "";
  }

  /** @param {string} name Its lines. Before the first function stands one with no name. */
  linesOf(name) {
    const start = this.starts.get(name) ?? 0;
    const ends = [...this.starts.values()].filter((each) => each > start || !name);
    return this.lines.slice(start, ends[0]);
  }

  /**
   * The vertices whose lines lie most closely round a line.
   * @param {number} index The line's, from 0.
   * @param {SheetData["lines"]} ranges
   * @returns {Run[]}
   */
  verticesAt(index, ranges) {
    const number = index + 1;
    const around = ranges.flatMap(([first, last], at) =>
      first <= number && number <= last ? [{ at, length: last - first }] : [],
    );
    const least = Math.min(...around.map(({ length }) => length));
    return around.filter(({ length }) => length === least).map(({ at }) => ({ at, size: 1 }));
  }

  /**
   * Gives a class to the lines of a run and of its weights, and to no others. Returns its first.
   * @param {string} className
   * @param {Run | undefined} run
   * @param {SheetData["lines"]} ranges
   */
  light(className, run, ranges) {
    unmark(this.pre, className);
    let top = Infinity;
    for (const vertex of run ? verticesOf(run) : []) {
      const [first, last, ...weights] = ranges[vertex] ?? [0, 0];
      if (!first) continue;
      for (const line of this.lines.slice(first - 1, last)) line.classList.add(className);
      for (const number of weights) this.lines[number - 1]?.classList.add(className, "rv-declares");
      top = Math.min(top, first);
    }
    return /** @type {HTMLElement | undefined} */ (this.lines[top - 1]);
  }

  /** @param {number} line Room is added after the last line, if it takes that. */
  putAtTop(line) {
    const { pre } = this;
    const top = line * this.lineHeight;
    pre.style.setProperty("--rv-tail", "0px");
    if (pre.scrollHeight <= pre.clientHeight) return;
    pre.style.setProperty(
      "--rv-tail",
      `${Math.max(0, top + pre.clientHeight - pre.scrollHeight)}px`,
    );
    pre.scrollTop = top;
  }

  /**
   * Scrolls the text alone, and never the page. The reader's own place in it is not forgotten.
   * @param {HTMLElement | null | undefined} line
   */
  scrollTo(line) {
    if (!line) return;
    this.kept = this.place();
    const frame = this.pre.getBoundingClientRect();
    const { top, bottom } = line.getBoundingClientRect();
    const end = frame.top < innerHeight - 100 ? Math.min(frame.bottom, innerHeight) : frame.bottom;
    if (top < frame.top || bottom > end - 16)
      this.pre.scrollTop += top - frame.top - (end - frame.top) / 3;
    this.rest(this.kept);
  }

  /** @param {TextPlace} [kept] */
  rest(kept) {
    this.restsAt = { top: this.pre.scrollTop, left: this.pre.scrollLeft };
    this.kept = kept;
  }

  /** @returns {TextPlace | undefined} Where the reader has scrolled to, here or in an earlier step. */
  place() {
    const { scrollTop: top, scrollLeft: left } = this.pre;
    if (Math.abs(top - this.restsAt.top) + Math.abs(left - this.restsAt.left) < 2) return this.kept;
    const line = this.topLine();
    const within = this.functionAt(line);
    const offset = line - (this.starts.get(within) ?? 0);
    return { within, offset, text: this.lines[line]?.textContent ?? "", left };
  }

  /** @param {TextPlace} [place] Without one, or where its function is gone: what matters most. */
  openAt(place) {
    if (place && (!place.within || this.starts.has(place.within))) {
      const { within, offset, text, left } = place;
      const lines = this.linesOf(within);
      const [nearest = clamp(offset, 0, lines.length - 1)] = lines
        .flatMap((line, at) => (text.trim() && line.textContent === text ? [at] : []))
        .sort((a, b) => Math.abs(a - offset) - Math.abs(b - offset));
      this.putAtTop((this.starts.get(within) ?? 0) + nearest);
      this.pre.scrollLeft = left;
    } else {
      this.putAtTop(this.starts.get(this.entry) ?? 0);
      const change = this.linesOf(this.entry).find((line) => line.matches("ins, del"));
      this.scrollTo(one(this.pre, CHOSEN_LINE) ?? change ?? one(this.pre, "ins, del"));
    }
    this.rest(place);
  }

  /** @param {number} index Gives a line the focus, and scrolls no further than it must. */
  focusLine(index) {
    const { pre, lines } = this;
    const line = lines[clamp(index, 0, lines.length - 1)];
    attribute(line, { tabindex: -1 }).focus({ preventScroll: true });
    // So that Shift+Tab leaves the text at once.
    pre.tabIndex = -1;
    line.onblur = () => {
      line.removeAttribute("tabindex");
      pre.tabIndex = 0;
    };
    const top = line.getBoundingClientRect().top - pre.getBoundingClientRect().top;
    pre.scrollTop += top - clamp(top, 8, pre.clientHeight - this.lineHeight - 8);
    bringIntoSight(this.element, line);
  }
}
