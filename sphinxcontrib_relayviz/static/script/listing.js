// A program's text, or generated code: lighting its lines, and copying it.

import { verticesOf } from "./contents.js";
import { all, attribute, iconButton, make, menu, one, targetOf, unmark } from "./dom.js";

/** A line of more characters, such as a model's signature, scrolls by itself. */
const LONG_LINE = 500;

export class Listing {
  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
    this.pre = attribute(/** @type {HTMLElement} */ (one(element, "pre")), { tabindex: 0 });
    /** @type {HTMLElement[]} */
    this.lines = all(this.pre, ":scope > *");
    // A wrapped line goes on to the right of where it began.
    for (const line of element.matches(".rv-text") ? this.lines : []) {
      const indent = Math.min(line.textContent.search(/[^ ]/), 12) + 2;
      line.style.setProperty("--rv-indent", `${indent}ch`);
      line.classList.toggle("rv-long-line", line.textContent.length > LONG_LINE);
    }
    const copy = iconButton("Copy", async () => {
      const kept = this.lines.filter((line) => !line.matches("del"));
      await navigator.clipboard.writeText(kept.map((line) => line.textContent).join(""));
      copy.classList.add("rv-done");
      setTimeout(() => copy.classList.remove("rv-done"), 1200);
    });
    // A page that came over plain HTTP has no clipboard.
    if (navigator.clipboard) element.prepend(copy);
  }

  /**
   * The vertex whose lines lie most closely round the line of an event.
   * @param {Event} event
   * @param {SheetData["lines"]} ranges
   */
  vertexAt(event, ranges) {
    const line = targetOf(event, "pre > *");
    const number = line ? this.lines.indexOf(line) + 1 : -1;
    let [best, least] = [-1, Infinity];
    ranges.forEach(([first, last], vertex) => {
      if (first <= number && number <= last && last - first < least)
        [best, least] = [vertex, last - first];
    });
    return best < 0 ? null : { at: best, size: 1 };
  }

  /**
   * Gives a class to the lines of a run, and to no others. Returns the first of them.
   * @param {string} className
   * @param {Run | null} run
   * @param {SheetData["lines"]} ranges
   */
  light(className, run, ranges) {
    unmark(this.pre, className);
    for (const vertex of run ? verticesOf(run) : []) {
      const [first, last] = ranges[vertex] ?? [0, 0];
      for (const line of first ? this.lines.slice(first - 1, last) : [])
        line.classList.add(className);
    }
    return one(this.pre, `.${className}`);
  }

  /**
   * Scrolls the text alone, and never the page.
   * @param {HTMLElement | null} line
   */
  scrollTo(line) {
    if (!line) return;
    this.layOutRound(line);
    const frame = this.pre.getBoundingClientRect();
    const { top, bottom } = line.getBoundingClientRect();
    const end = Math.min(frame.bottom, Math.max(innerHeight, frame.top + 100));
    if (top < frame.top || bottom > end - 16)
      this.pre.scrollTop += top - frame.top - (end - frame.top) / 3;
  }

  /**
   * A line out of sight has a guessed height. Its real one would push this line away after a jump.
   * @param {HTMLElement} line
   */
  layOutRound(line) {
    const inWindow = Math.ceil(innerHeight / parseFloat(getComputedStyle(this.pre).lineHeight));
    const at = this.lines.indexOf(line);
    for (const near of this.lines.slice(Math.max(0, at - inWindow), at + inWindow))
      near.style.contentVisibility = "visible";
  }

  /** To the chosen lines, or else to the first change. */
  scrollToInterest() {
    this.scrollTo(one(this.pre, ".rv-chosen-line") ?? one(this.pre, "ins, del"));
  }
}

/**
 * Shows one kernel's generated code at a time.
 * @param {HTMLElement} sheet
 */
export function showGenerated(sheet) {
  const kernels = all(sheet, ".rv-code").map((element) => new Listing(element).element);
  if (kernels.length < 2) return;
  /** @type {(chosen: number) => void} */
  const choose = (chosen) => {
    for (const kernel of kernels) kernel.hidden = kernel !== kernels[chosen];
  };
  const names = kernels.map((kernel) => one(kernel, ".rv-kernel")?.textContent ?? "");
  kernels[0].before(make("div", "rv-bar rv-kernels", menu("Kernel", names, choose)));
  choose(0);
}
