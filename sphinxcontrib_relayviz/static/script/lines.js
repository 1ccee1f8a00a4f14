// The pointer and the keyboard, on the lines of a sheet's text.

import { one, targetOf, unmark } from "./dom.js";
import { CHOSEN_LINE } from "./listing.js";
import { pan } from "./screen.js";

/** @import { Listing } from "./listing.js" */
/** @import { Sheet } from "./sheet.js" */

const TEXT_LINE = ".rv-text pre > *";

/**
 * The line that a key goes to. From the text as a whole, an arrow goes to a line in sight.
 * @type {(listing: Listing, from: HTMLElement | null, key: string) => number | undefined}
 */
const lineAfterKey = (listing, from, key) => {
  const { pre, lines } = listing;
  const page = Math.max(1, Math.floor(pre.clientHeight / listing.lineHeight) - 2);
  const by = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page }[key];
  if (!by) return { Home: 0, End: lines.length - 1 }[key];
  if (from) return lines.indexOf(from) + by;
  const top = listing.topLine();
  const chosen = lines.indexOf(one(pre, CHOSEN_LINE) ?? lines[top]);
  return chosen >= top && chosen <= top + page ? chosen : top;
};

/**
 * A line under the pointer or with the focus lights its cards, or the blocks that hold them.
 * A click opens those blocks, and Enter goes on to the card.
 * @param {Sheet} sheet
 */
export function listenToText(sheet) {
  const { element } = sheet;
  /**
   * Loading may replace the lines of a long text, so the event's line is found again by its index.
   * @type {(event: Event, action: (runs: Run[], line?: HTMLElement) => void) => void}
   */
  const withLine = (event, action) => {
    const target = targetOf(event, TEXT_LINE);
    const index = target && sheet.listing ? sheet.listing.lines.indexOf(target) : -1;
    if (index < 0) return action([]);
    sheet.whenLoaded(() => {
      const { listing, contents } = sheet;
      if (listing) action(listing.verticesAt(index, contents.lines), listing.lines[index]);
    });
  };
  /** @type {Event | undefined} The reader may move on while the diagram loads. */
  let latest;
  /** @type {(event: Event) => void} */
  const point = (event) => {
    latest = event;
    const isOnPicture = targetOf(event, ".rv-viewport");
    withLine(event, (runs, line) => {
      if (!line) return unmark(element, "rv-pointed", ...(isOnPicture ? [] : ["rv-near-line"]));
      if (event !== latest) return;
      sheet.mark("rv-pointed", sheet.contents.holding(runs));
      sheet.listing?.light("rv-near-line", runs[0], sheet.contents.lines);
    });
  };
  const leave = () => {
    latest = undefined;
    unmark(element, "rv-pointed", "rv-near-line");
  };
  element.onpointerover = point;
  element.onpointerleave = leave;
  element.addEventListener("focusin", (event) => targetOf(event, TEXT_LINE) && point(event));
  element.addEventListener("focusout", (event) => targetOf(event, TEXT_LINE) && leave());
  /** @type {(runs: Run[], line?: HTMLElement) => void} */
  const reveal = ([run], line) => {
    // Selecting text ends with a click too.
    if (!line || !run || getSelection()?.isCollapsed === false) return;
    const before = line.getBoundingClientRect().top;
    sheet.reveal(run, "rv-lit");
    // The picture above the text grows as blocks open.
    if (!element.matches(".rv-beside"))
      pan(line.closest(".rv-text") ?? element, 0, line.getBoundingClientRect().top - before);
  };
  element.onclick = (event) => withLine(event, reveal);
  element.onkeydown = (event) => {
    const { listing } = sheet;
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.shiftKey);
    if (!listing || !isPlain || !targetOf(event, ".rv-text pre")) return;
    const next = lineAfterKey(listing, targetOf(event, TEXT_LINE), event.key);
    if (next !== undefined) listing.focusLine(next);
    else if (event.key === "Enter") withLine(event, ([run]) => run && sheet.go(run));
    else return;
    event.preventDefault();
  };
}
