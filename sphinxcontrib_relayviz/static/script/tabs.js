// Controls that choose one of several: a row of tabs, and a slider with a menu for many steps.

import { attribute, button, iconButton, make, menu } from "./dom.js";

/** A longer label may not fit a closed menu, and gets a row of its own. */
export const MOST_MENU_LETTERS = 38;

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
   * @param {(by: number) => void} move
   */
  constructor(steps, choose, move) {
    const last = steps.length - 1;
    const texts = steps.map(({ label, number }) => (number ? `${number}. ${label}` : label));
    this.menu = menu("Step", texts, choose);
    this.slider = attribute(make("input"), { type: "range", max: last, "aria-label": "Step" });
    this.slider.oninput = () => choose(this.slider.valueAsNumber);
    this.back = iconButton("Previous step", () => move(-1));
    this.on = iconButton("Next step", () => move(1));
    this.element = make("div", "rv-stepper", this.back, this.on, this.menu, this.slider);
    this.label = make("span");
    const longest = texts.reduce((a, b) => (b.length > a.length ? b : a));
    if (longest.length <= MOST_MENU_LETTERS) return;
    // A closed menu cannot wrap, so it lies unseen over a copy of its text that can. The longest
    // label is there too, hidden, so that the picture does not jump from step to step.
    const words = make("span", "", this.label, make("span", "", longest));
    attribute(words, { "aria-hidden": true });
    this.element.append(make("div", "rv-long-label", words, this.menu));
  }

  /** @param {number} index */
  select(index) {
    this.menu.selectedIndex = this.slider.valueAsNumber = index;
    this.label.textContent = this.menu.value;
    this.slider.setAttribute("aria-valuetext", this.menu.value);
    // Not `disabled`, which would drop the focus at either end.
    attribute(this.back, { "aria-disabled": index === 0 });
    attribute(this.on, { "aria-disabled": index === this.menu.length - 1 });
  }
}
