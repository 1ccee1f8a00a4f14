// The search box, its counter, and going from match to match.

import { attribute, iconButton, make } from "./dom.js";
import { search } from "./search.js";
/** @import { Viewer } from "./viewer.js" */

export class Finder {
  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    /** @type {Run[]} */
    this.hits = [];
    this.current = -1;
    this.input = attribute(make("input"), { type: "search", "aria-label": "Find in the diagram" });
    this.count = attribute(make("span", "rv-count"), { role: "status" });
    this.arrows = [
      iconButton("Previous match", () => this.move(-1)),
      iconButton("Next match", () => this.move(1)),
    ];
    for (const arrow of this.arrows) arrow.hidden = true;
    this.elements = [this.input, ...this.arrows, this.count];
    this.input.oninput = () => viewer.whenLoaded(() => this.update());
    this.input.onkeydown = ({ key, shiftKey }) => {
      if (key === "Enter") this.move(shiftKey ? -1 : 1);
    };
  }

  /** Looks for the query in the sheet on show. */
  update() {
    const { sheet, element } = this.viewer;
    const query = sheet.board ? this.input.value.trim() : "";
    this.hits = query ? search(sheet.contents.table, query) : [];
    this.current = -1;
    this.count.textContent = query && `${this.hits.length} found`;
    for (const arrow of this.arrows)
      Object.assign(arrow, { hidden: !query, disabled: !this.hits.length });
    element.classList.toggle("rv-searching", query !== "");
    sheet.showHits(this.hits);
  }

  /** @param {number} direction */
  move(direction) {
    this.viewer.whenLoaded(() => {
      const { length } = this.hits;
      if (!length) return;
      this.current = (Math.max(this.current, direction < 0 ? 0 : -1) + direction + length) % length;
      this.count.textContent = `${this.current + 1} of ${length}`;
      this.viewer.sheet.reveal(this.hits[this.current], "rv-current");
    });
  }

  clear() {
    this.input.value = "";
    this.update();
  }
}
