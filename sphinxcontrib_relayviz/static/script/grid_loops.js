// The control that steps a picture of accesses through the values of one loop.

import { attribute, iconButton, make, menu } from "./dom.js";

/**
 * One loop that can be stepped through.
 * @typedef {object} SteppedLoop
 * @property {string} name
 * @property {string[]} texts What to say at each position.
 * @property {number} home The position at which the picture is as its author made it.
 * @property {(position: number) => void} show
 */

export class LoopStepper {
  /** @param {SteppedLoop[]} loops The first is chosen. */
  constructor(loops) {
    this.loop = loops[0];
    this.slider = attribute(make("input"), { type: "range", "aria-label": "Value of the loop" });
    this.slider.oninput = () => this.goTo(this.slider.valueAsNumber);
    this.back = iconButton("Previous step", () => this.goTo(this.slider.valueAsNumber - 1));
    this.on = iconButton("Next step", () => this.goTo(this.slider.valueAsNumber + 1));
    attribute(this.back, { title: "Previous value", "aria-label": "Previous value" });
    attribute(this.on, { title: "Next value", "aria-label": "Next value" });
    this.output = make("output");
    const names = menu(
      "Loop to step through",
      loops.map(({ name }) => name),
      (chosen) => {
        this.goTo(this.loop.home);
        this.choose(loops[chosen]);
      },
    );
    this.element = make("div", "rv-loop-stepper", names, this.back, this.slider, this.on);
    this.element.append(this.output);
    this.choose(this.loop);
  }

  /** @param {SteppedLoop} loop */
  choose(loop) {
    this.loop = loop;
    this.slider.max = `${loop.texts.length - 1}`;
    this.mark(loop.home);
  }

  /** @param {number} position */
  goTo(position) {
    if (!(position in this.loop.texts)) return;
    this.loop.show(position);
    this.mark(position);
  }

  /** @param {number} position */
  mark(position) {
    const { texts } = this.loop;
    this.slider.valueAsNumber = position;
    this.slider.setAttribute("aria-valuetext", texts[position]);
    this.output.textContent = texts[position];
    attribute(this.back, { "aria-disabled": position === 0 });
    attribute(this.on, { "aria-disabled": position === texts.length - 1 });
  }
}
