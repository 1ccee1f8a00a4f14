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
    this.rows = make("div", "rv-head-rows", ...rows);
    this.element = make("div", "rv-head", this.rows);
    /** @type {{ top: number, viewerTop?: number } | undefined} Where `hold` keeps it. */
    this.held = undefined;
    this.rows.onpointerleave = ({ pointerType }) => {
      if (pointerType !== "mouse") return;
      this.held = undefined;
      this.stick();
    };
  }

  /**
   * Keeps the tools under the pointer, until it leaves them or the reader scrolls.
   * @param {() => void} action It may scroll the page.
   */
  hold(action) {
    const { viewer, rows } = this;
    if (rows.matches(":hover") && !viewer.matches(".rv-full"))
      this.held = { top: rows.getBoundingClientRect().top };
    this.stick();
    action();
    if (this.held) this.held.viewerTop = viewer.getBoundingClientRect().top;
    this.stick();
  }

  /** Keeps it, and the text beside a picture, clear of a theme's own bar. */
  stick() {
    const { viewer, element, rows } = this;
    const { top, bottom } = viewer.getBoundingClientRect();
    if (Math.abs(top - (this.held?.viewerTop ?? top)) > 2) this.held = undefined;
    const near = bottom > 0 && top < innerHeight / 2 && !viewer.matches(".rv-full");
    const bar = near ? themeBarHeight(viewer) : 0;
    viewer.style.setProperty("--rv-top", `${bar}px`);
    viewer.style.setProperty("--rv-head", `${rows.offsetHeight}px`);
    // Nothing is sticky inside an article that may scroll sideways, as many themes' can.
    // The style sheet's `sticky` is for notebooks, where the window does not scroll.
    const box = element.getBoundingClientRect();
    const height = rows.offsetHeight;
    const pinned = Boolean(this.held) || (near && top < bar - 1 && bottom > bar + height);
    element.style.height = pinned ? `${height}px` : "";
    rows.classList.toggle("rv-pinned", pinned);
    rows.classList.toggle("rv-held", Boolean(this.held));
    rows.classList.toggle("rv-afloat", Math.abs(box.top - (this.held?.top ?? box.top)) > 2);
    Object.assign(rows.style, {
      top: pinned ? `${this.held?.top ?? bar}px` : "",
      left: `${box.left}px`,
      width: pinned ? `${box.width}px` : "",
    });
  }
}
