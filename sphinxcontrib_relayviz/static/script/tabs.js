// Controls that choose one of several: a row of tabs, and a slider with a menu for many steps.

import { attribute, button, iconButton, make, menu } from "./dom.js";

export class Tabs {
  /**
   * @param {string} name
   * @param {string[]} labels
   * @param {(index: number) => void} choose
   */
  constructor(name, labels, choose) {
    this.buttons = labels.map((label, index) => {
      const tab = attribute(
        button("", label, () => choose(index)),
        { role: "tab" },
      );
      tab.onkeydown = (event) => {
        const to = { ArrowRight: index + 1, ArrowLeft: index - 1, Home: 0, End: -1 }[event.key];
        if (to === undefined) return;
        event.preventDefault();
        const next = (to + labels.length) % labels.length;
        this.buttons[next].focus();
        choose(next);
      };
      return tab;
    });
    this.element = make("div", "rv-tabs", ...this.buttons);
    attribute(this.element, { role: "tablist", "aria-label": name });
  }

  /** @param {number} chosen */
  select(chosen) {
    this.buttons.forEach((tab, index) => {
      attribute(tab, { "aria-selected": index === chosen, tabindex: index === chosen ? 0 : -1 });
    });
  }
}

export class Stepper {
  /**
   * @param {StepOutline[]} steps
   * @param {(index: number) => void} choose
   */
  constructor(steps, choose) {
    const last = steps.length - 1;
    const texts = steps.map(({ label, number }) => (number ? `${number}. ${label}` : label));
    this.menu = menu("Step", texts, choose);
    this.slider = attribute(make("input"), { type: "range", max: last, "aria-label": "Step" });
    this.slider.oninput = () => choose(this.slider.valueAsNumber);
    /** @type {(by: number) => void} */
    const move = (by) => {
      const index = this.slider.valueAsNumber + by;
      if (steps[index]) choose(index);
    };
    this.back = iconButton("Previous step", () => move(-1));
    this.on = iconButton("Next step", () => move(1));
    this.element = make("div", "rv-stepper", this.back, this.on, this.menu, this.slider);
  }

  /** @param {number} index */
  select(index) {
    this.menu.selectedIndex = this.slider.valueAsNumber = index;
    this.slider.setAttribute("aria-valuetext", this.menu.value);
    // Not `disabled`, which would drop the focus at either end.
    attribute(this.back, { "aria-disabled": index === 0 });
    attribute(this.on, { "aria-disabled": index === this.menu.length - 1 });
  }
}
