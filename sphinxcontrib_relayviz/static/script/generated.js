// The step of generated code: one kernel at a time, and which of them a card ends up in.

import { carrier, lastSheetOf } from "./carry.js";
import { all, attribute, make, menu, one } from "./dom.js";
import { Listing } from "./listing.js";
import { bringIntoSight } from "./screen.js";

/** @import { Address } from "./carry.js" */
/** @import { Choices } from "./place.js" */
/** @import { Store } from "./store.js" */

const MOST_NAMED_KERNELS = 3;

/** @type {(store: Store, label: string) => Table["kernels"]} Of the program that was built. */
const kernelsByVertex = (store, label) => {
  const sheet = lastSheetOf(store, { step: store.outline.steps.length - 1, label });
  return (sheet && store.stock?.tables[sheet.table].kernels) ?? {};
};

/** @type {(store: Store, address: Address, run: Run) => string[]} In program order. */
export const kernelsOf = (store, address, run) => {
  const kernels = kernelsByVertex(store, address.label);
  if (!Object.keys(kernels).length) return [];
  const last = { ...address, step: store.outline.steps.length - 1 };
  return [...new Set(carrier(store, address, last)(run).flatMap((at) => kernels[at] ?? []))];
};

/** @type {(store: Store, label: string, kernel: string) => Choices} Its first card, if it has one. */
export const choicesFor = (store, label, kernel) => {
  const found = Object.entries(kernelsByVertex(store, label)).filter(
    ([, names]) => names.length === 1 && names[0] === kernel,
  );
  return {
    address: { step: store.outline.steps.length - 1, label },
    cards: found.slice(0, 1).map(([at]) => ({ run: { at: Number(at), size: 1 }, title: "" })),
  };
};

export class GeneratedCode {
  /**
   * @param {HTMLElement} sheet
   * @param {(kernel: string) => void} onChoose
   */
  constructor(sheet, onChoose) {
    this.listings = all(sheet, ".rv-code").map((element) => new Listing(element));
    this.names = this.listings.map(({ element }) => one(element, ".rv-kernel")?.textContent ?? "");
    this.note = attribute(make("span", "rv-note"), { role: "status" });
    this.menu = menu("Kernel", this.names, (index) => {
      this.show(this.names[index]);
      onChoose(this.names[index]);
    });
    if (this.names.length > 1)
      this.listings[0].element.before(make("div", "rv-bar rv-kernels", this.menu, this.note));
    this.show("");
  }

  /** @param {string} kernel The first, if none has this name. */
  show(kernel, note = "") {
    const chosen = Math.max(0, this.names.indexOf(kernel));
    for (const [index, { element }] of this.listings.entries()) element.hidden = index !== chosen;
    this.menu.selectedIndex = chosen;
    this.note.textContent = note;
  }

  /**
   * Shows the kernel of the innermost of these cards that has one.
   * @param {Store} store
   * @param {Choices} choices
   */
  follow(store, { address, cards }) {
    for (const { run, title, isBlock } of cards.toReversed()) {
      const names = kernelsOf(store, address, run).filter((name) => this.names.includes(name));
      if (!names.length) continue;
      const more = names.length - MOST_NAMED_KERNELS;
      const named = [...names.slice(0, MOST_NAMED_KERNELS), ...(more > 0 ? [`${more} more`] : [])];
      const list = new Intl.ListFormat("en", { type: isBlock ? "conjunction" : "disjunction" });
      const where = names.length > 1 ? list.format(named) : "this kernel";
      this.show(names[0], title && `${title} ends up in ${where}.`);
      return;
    }
    const title = cards.at(-1)?.title;
    this.show(this.menu.value, title ? `No kernel could be traced to ${title}.` : "");
  }

  focus() {
    const { element, pre } = this.listings[this.menu.selectedIndex];
    pre.focus({ preventScroll: true });
    bringIntoSight(element, element.closest(".rv-sheet") ?? element);
  }
}
