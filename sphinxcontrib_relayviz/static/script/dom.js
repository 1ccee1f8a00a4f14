// Making and finding elements.

const ICONS = {
  "Zoom out": "M3 8h10",
  "Zoom in": "M3 8h10M8 3v10",
  Fit: "M2 4v8M14 4v8M5 8h6M6.5 6l-2 2 2 2M9.5 6l2 2-2 2",
  "Download as SVG": "M8 2v8M5 7l3 3 3-3M3 13.5h10",
  "Full screen": "M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4",
  Close: "M4 4l8 8M12 4l-8 8",
  "Previous match": "M4 10l4-4 4 4",
  "Next match": "M4 6l4 4 4-4",
  "Previous step": "M10 4L6 8l4 4",
  "Next step": "M6 4l4 4-4 4",
  Copy: "M6 6h7.5v7.5H6zM3.5 10h-1V2.5H10v1",
};

/** The attributes that an SVG link may have its address in. */
export const LINK_TARGETS = ["href", "xlink:href"];

/** @typedef {Record<string, string | number | boolean>} Attributes */

/** @type {(root: ParentNode, selector: string) => (HTMLElement & SVGElement)[]} */
export const all = (root, selector) => Array.from(root.querySelectorAll(selector));

/** @type {(root: ParentNode, selector: string) => HTMLElement | null} */
export const one = (root, selector) => root.querySelector(selector);

/** @type {(event: Event, selector: string) => (HTMLElement & SVGElement) | null} */
export const targetOf = ({ target }, selector) =>
  target instanceof Element ? target.closest(selector) : null;

/** @type {(value: number, low: number, high: number) => number} `low` wins. */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** @type {<T extends Element>(element: T, values: Attributes) => T} */
export const attribute = (element, values) => {
  for (const [name, value] of Object.entries(values)) element.setAttribute(name, `${value}`);
  return element;
};

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {(Node | string)[]} children
 */
export function make(tag, className = "", ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** @type {(tag: string, values?: Attributes) => SVGElement} */
export const shape = (tag, values = {}) =>
  attribute(document.createElementNS("http://www.w3.org/2000/svg", tag), values);

/** @param {string} markup */
export function parse(markup) {
  const template = Object.assign(make("template"), { innerHTML: markup });
  return /** @type {Element} */ (document.adoptNode(template.content).firstElementChild);
}

/** @type {(root: ParentNode, ...classNames: string[]) => void} */
export const unmark = (root, ...classNames) => {
  for (const name of classNames)
    for (const each of all(root, `.${name}`)) each.classList.remove(name);
};

/** @type {(className: string, content: Node | string, onclick: () => void) => HTMLButtonElement} */
export const button = (className, content, onclick) =>
  Object.assign(make("button", className, content), { type: "button", onclick });

/** @type {(label: keyof typeof ICONS, onclick: () => void) => HTMLButtonElement} */
export const iconButton = (label, onclick) => {
  const icon = shape("svg", {
    viewBox: "0 0 16 16",
    display: "block",
    fill: "none",
    stroke: "currentColor",
    "stroke-width": 1.5,
    "stroke-linecap": "round",
    "stroke-linejoin": "round",
  });
  icon.append(shape("path", { d: ICONS[label] }));
  // Out of reach of selectors, so that a diagram's first svg is its picture.
  const holder = attribute(make("span"), { "aria-hidden": true });
  holder.attachShadow({ mode: "closed" }).append(icon);
  return attribute(button("rv-icon", holder, onclick), { title: label, "aria-label": label });
};

/** @type {(label: string, texts: string[], choose: (index: number) => void) => HTMLSelectElement} */
export const menu = (label, texts, choose) => {
  const select = make("select", "", ...texts.map((text) => new Option(text)));
  select.onchange = () => choose(select.selectedIndex);
  return attribute(select, { "aria-label": label });
};
