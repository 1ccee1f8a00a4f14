// The box of details that floats beside the chosen card.

import { attribute, clamp, iconButton, make, targetOf } from "./dom.js";
import { sightOf } from "./screen.js";

const CLEARANCE = 8;
/** With less room than this above or below the card, the box lies over it. */
const LEAST_HEIGHT = 130;

export class Details {
  /**
   * @param {SVGElement} card
   * @param {HTMLElement} viewport
   * @param {{ title: string, links: HTMLElement[], grids: HTMLElement[] }} content
   * @param {{ close: () => void, dismiss: () => void }} actions For its button, and a click outside.
   */
  constructor(card, viewport, { title, links, grids }, { close, dismiss }) {
    this.card = card;
    this.viewport = viewport;
    const bar = make(
      "div",
      "rv-bar",
      make("strong", "", title),
      ...links,
      iconButton("Close", close),
    );
    this.element = make("div", "rv-details", bar, ...grids);
    // As a popover it is clipped by nothing. It follows the card's picture in the Tab order.
    attribute(this.element, { role: "dialog", "aria-label": title, popover: "manual" });
    card.ownerSVGElement?.after(this.element);
    this.element.showPopover();
    card.classList.add("rv-chosen");
    this.listening = new AbortController();
    const options = { capture: true, passive: true, signal: this.listening.signal };
    addEventListener("scroll", () => this.place(), options);
    addEventListener("resize", () => this.place(), options);
    /** @type {(event: Event) => void} */
    const onClick = (event) => {
      // The picture minds its own clicks, and the steps and tabs carry the details along.
      const own = targetOf(event, ".rv-viewport, .rv-tabs, .rv-stepper");
      if (own?.closest(".rv-viewer") !== viewport.closest(".rv-viewer")) dismiss();
    };
    addEventListener("click", onClick, options);
    this.place();
  }

  remove() {
    this.listening.abort();
    this.card.classList.remove("rv-chosen");
    this.element.remove();
  }

  /** Beside the card, or else below or above it, and always whole on the screen. */
  place() {
    const { element } = this;
    const sight = sightOf(this.viewport);
    const box = this.card.getBoundingClientRect();
    const across = box.right > sight.left && box.left < sight.right;
    element.style.visibility =
      across && box.bottom > sight.top && box.top < sight.bottom ? "" : "hidden";

    // The text beside a picture shows the card's lines, so it is not covered.
    const edge = this.viewport.closest(".rv-beside")
      ? sight.right
      : document.documentElement.clientWidth;
    const [top, bottom] = [sight.top + CLEARANCE, sight.bottom - CLEARANCE];
    const width = element.offsetWidth;
    const side = [box.right + CLEARANCE, box.left - CLEARANCE - width].find(
      (left) => left >= 0 && left + width <= edge,
    );
    const below = bottom - box.bottom - CLEARANCE;
    const above = box.top - CLEARANCE - top;
    const room = side === undefined ? Math.max(above, below, LEAST_HEIGHT) : bottom - top;
    element.style.maxHeight = `${Math.min(room, 460)}px`;
    const height = element.offsetHeight;
    const stacked =
      height <= below || below > above ? box.bottom + CLEARANCE : box.top - CLEARANCE - height;
    const left = side ?? box.left + (box.width - width) / 2;
    element.style.left = `${clamp(left, 4, edge - width - 4)}px`;
    element.style.top = `${clamp(side === undefined ? stacked : box.top, top, bottom - height)}px`;
  }
}
