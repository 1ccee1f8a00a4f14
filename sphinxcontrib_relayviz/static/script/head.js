// A diagram's tools and steps, which stay in sight while it scrolls by.

import { make } from "./dom.js";
import { themeBarHeight } from "./screen.js";

export class Head {
  /**
   * @param {HTMLElement} viewer
   * @param {HTMLElement[]} rows
   */
  constructor(viewer, rows) {
    this.viewer = viewer;
    this.rows = make("div", "", ...rows);
    this.element = make("div", "rv-head", this.rows);
    addEventListener("scroll", () => this.stick(), { passive: true });
  }

  /** Keeps it, and the text beside a picture, clear of a theme's own bar. */
  stick() {
    const { viewer, element, rows } = this;
    const { top, bottom } = viewer.getBoundingClientRect();
    const near = bottom > 0 && top < innerHeight / 2 && !viewer.matches(".rv-full");
    const bar = near ? themeBarHeight(viewer) : 0;
    viewer.style.setProperty("--rv-top", `${bar}px`);
    viewer.style.setProperty("--rv-head", `${rows.offsetHeight}px`);
    // Nothing is sticky inside an article that may scroll sideways, as many themes' can.
    // The style sheet's `sticky` is for notebooks, where the window does not scroll.
    const box = element.getBoundingClientRect();
    const pinned = near && top < bar - 1 && bottom > bar + box.height;
    element.style.height = pinned ? `${box.height}px` : "";
    rows.className = pinned ? "rv-pinned" : "";
    Object.assign(rows.style, { left: `${box.left}px`, width: pinned ? `${box.width}px` : "" });
  }
}
