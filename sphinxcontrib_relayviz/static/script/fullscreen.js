// Filling the screen with a diagram, and coming back to the same place.

import { make } from "./dom.js";
import { pan } from "./screen.js";

export class FullScreen {
  /**
   * @param {HTMLElement} element
   * @param {() => void} onChange
   */
  constructor(element, onChange) {
    this.element = element;
    this.onChange = onChange;
    /** Keeps the diagram's room in the page, which would otherwise get shorter and scroll. */
    this.spacer = make("div");
    this.top = 0;
    element.addEventListener("fullscreenchange", () => {
      if (!document.fullscreenElement) this.leave();
      // The reader has left again before the browser had made the change.
      else if (document.fullscreenElement === element && !this.on) document.exitFullscreen();
    });
  }

  get on() {
    return this.element.classList.contains("rv-full");
  }

  toggle() {
    if (!this.on) this.enter();
    else if (document.fullscreenElement === this.element) document.exitFullscreen();
    else this.leave();
  }

  /** Fills the window by itself too, for phones and frames that allow no true full screen. */
  enter() {
    const { element, spacer } = this;
    const { top, height } = element.getBoundingClientRect();
    this.top = top;
    spacer.style.height = `${height}px`;
    element.after(spacer);
    element.classList.add("rv-full");
    element.requestFullscreen?.().catch(() => {});
    this.onChange();
  }

  leave() {
    if (!this.on) return;
    this.element.classList.remove("rv-full");
    this.onChange();
    this.spacer.remove();
    pan(this.element, 0, this.element.getBoundingClientRect().top - this.top);
  }
}
