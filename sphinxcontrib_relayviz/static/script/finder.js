// The search box, its counter, and going from match to match.

import { attribute, iconButton, make, one } from "./dom.js";
import { cardTitle } from "./panel.js";
import { search } from "./search.js";

/** @import { Sheet } from "./sheet.js" */
/** @import { Viewer } from "./viewer.js" */

const SEARCH_HINT = "Enter shows the next match, and ↓ goes to its card.";

/** @type {(sheet: Sheet) => Turn[]} */
const openIn = ({ board }) => board?.columns.flatMap(({ turn }) => turn ?? []) ?? [];

/** @type {(sheet: Sheet, card: SVGElement) => string} The open blocks round a card, and its title. */
const pathOf = ({ board }, card) => {
  const blocks = (board?.columns ?? []).flatMap(({ element, opener }) => {
    const unit = one(element, "option:checked")?.textContent;
    return opener ? [cardTitle(opener.card) + (unit ? ` (${unit})` : "")] : [];
  });
  return [...blocks, ...(card.matches(".rv-open") ? [] : [cardTitle(card)])].join(" › ");
};

export class Finder {
  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    /** @type {Run[]} */
    this.hits = [];
    this.current = -1;
    /** @type {{ sheet: Sheet, before: Turn[], after: string } | undefined} What it has opened. */
    this.opened = undefined;
    this.input = attribute(make("input"), { type: "search", "aria-label": "Find in the diagram" });
    this.count = attribute(make("span", "rv-count"), { role: "status" });
    this.path = attribute(make("p", "rv-path"), { role: "status" });
    this.arrows = [
      iconButton("Previous match", () => viewer.head.hold(() => this.move(-1))),
      iconButton("Next match", () => viewer.head.hold(() => this.move(1))),
    ];
    for (const arrow of this.arrows) arrow.hidden = true;
    this.elements = [this.input, ...this.arrows, this.count];
    this.input.oninput = () => viewer.whenLoaded(() => this.update());
    this.input.onkeydown = (event) => {
      if (event.key === "Enter") viewer.whenLoaded(() => this.move(event.shiftKey ? -1 : 1));
      else if (event.key === "ArrowDown") viewer.whenLoaded(() => this.focusCurrent());
      else return;
      event.preventDefault();
    };
  }

  /** Looks for the query in the sheet on show. */
  update() {
    const { sheet, element, head } = this.viewer;
    const query = sheet.board ? this.input.value.trim() : "";
    this.hits = query ? search(sheet.contents.table, query) : [];
    this.current = -1;
    this.count.textContent = query && `${this.hits.length} found`;
    this.path.textContent = this.hits.length ? SEARCH_HINT : "";
    for (const arrow of this.arrows)
      Object.assign(arrow, { hidden: !query, disabled: !this.hits.length });
    element.classList.toggle("rv-searching", query !== "");
    sheet.showHits(this.hits);
    head.stick();
  }

  /** @param {number} direction */
  move(direction) {
    const { length } = this.hits;
    if (!length) return undefined;
    this.current = (Math.max(this.current, direction < 0 ? 0 : -1) + direction + length) % length;
    this.count.textContent = `${this.current + 1} of ${length}`;
    const { sheet } = this.viewer;
    const before = this.opened && this.isAsLeft() ? this.opened.before : openIn(sheet);
    const card = sheet.reveal(this.hits[this.current], "rv-current");
    this.opened = { sheet, before, after: JSON.stringify(openIn(sheet)) };
    this.path.textContent = this.path.title = card ? pathOf(sheet, card) : "";
    return card;
  }

  focusCurrent() {
    const card = this.move(this.current < 0 ? 1 : 0);
    if (card) this.viewer.sheet.focus(card);
  }

  /** Whether the blocks that are open are those that the last match opened. */
  isAsLeft() {
    const { sheet } = this.viewer;
    return this.opened?.sheet === sheet && this.opened.after === JSON.stringify(openIn(sheet));
  }

  /** Ends the search. What it opened closes, unless the reader has gone on from there. */
  clear() {
    const { sheet } = this.viewer;
    if (this.opened && this.isAsLeft() && sheet.board) {
      const hadFocus = sheet.board.element.contains(document.activeElement);
      const outermost = sheet.board.columns[1]?.opener?.card;
      sheet.openPath(this.opened.before);
      if (hadFocus && outermost) sheet.focus(outermost);
    }
    this.opened = undefined;
    this.input.value = "";
    this.update();
  }
}
