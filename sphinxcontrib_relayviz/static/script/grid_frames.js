// Completes a picture of grids: moves its windows to another value of a loop, and adds its hooks.

import { all, shape } from "./dom.js";

/** @import { GridModel } from "./grid_model.js" */

/** @type {(text: string, by: number) => string} */
const added = (text, by) => text.replace(/\d+/g, (number) => `${Number(number) + by}`);

/**
 * Rewrites all that says where a window lies: its numbers, texts such as `[0:32, 4]`, and its map.
 * @type {(grid: Element, table: GridModel["grids"][number]["table"], shift: number[]) => void}
 */
const relabel = (grid, { plane, start, shape: sizes }, shift) => {
  // The rows and the columns of a wrapped vector both count along its one dimension.
  const [down, across] = [plane[0], plane[plane.length - 1]];
  for (const text of all(grid, ".rv-numbers text")) {
    const dimension = text.closest(".rv-row-numbers") ? down : across;
    if (!text.textContent.startsWith("+"))
      text.textContent = added(text.textContent, shift[dimension]);
  }
  for (const text of all(grid, ".rv-left:not(.rv-title)"))
    text.textContent = text.textContent.replace(/\[[\d:, ]+\]/, (box) =>
      box
        .split(",")
        .map((part, dimension) => added(part, shift[dimension]))
        .join(","),
    );
  const [whole, part] = all(grid, ".rv-map, .rv-map-window");
  /** @type {(name: string, length: string, dimension: number) => void} */
  const move = (name, length, dimension) => {
    const [side, own] = [whole, part].map((each) => Number(each.getAttribute(length)));
    const place = Math.min((start[dimension] / sizes[dimension]) * side, side - own);
    part.setAttribute(name, place.toFixed(1));
  };
  if (part) move("x", "width", across);
  if (part && plane.length > 1) move("y", "height", down);
};

/**
 * Makes the picture and the model of one value of a loop those of another that they serve.
 * @type {(svg: Element, model: GridModel, loop: string, value: number) => void}
 */
export const moveTo = (svg, model, loop, value) => {
  const shifts = model.moveTo(value);
  for (const [number, grid] of all(svg, ".rv-grid").entries())
    if (shifts[number].some(Boolean)) relabel(grid, model.grids[number].table, shifts[number]);
  for (const { textContent, nextSibling: rest } of all(svg, ".rv-loop-fixed .rv-loop-name"))
    if (textContent === loop && rest)
      rest.textContent = (rest.textContent ?? "").replace(/-?\d+/, `${value}`);
  const label = svg.getAttribute("aria-label") ?? "";
  svg.setAttribute("aria-label", label.replace(/-?\d+$/, `${value}`));
};

/**
 * Adds the hooks that would have made the page too large, as render/grids/hooks.py writes them.
 * @type {(svg: Element, model: GridModel) => void}
 */
export const addHooks = (svg, model) => {
  const shapes = all(svg, ".rv-grid");
  for (const [number, { hooks, panels }] of model.grids.entries()) {
    if (!hooks) continue;
    for (const { x, y, columns, elements } of panels) {
      const transform = `translate(${x} ${y}) scale(${model.cellWidth} ${model.cellHeight})`;
      const group = shape("g", { class: "rv-hooks", transform });
      for (const [at, element] of elements.entries()) {
        if (element < 0) continue;
        const d = `M${at % columns} ${Math.floor(at / columns)}h1v1h-1z`;
        const index = model.indexOf(number, element).replaceAll(" ", "");
        const cell = group.appendChild(shape("path", { d }));
        Object.assign(cell.dataset, { index }, hooks.attributes[hooks.ofElement[element]]);
      }
      shapes[number].after(group);
    }
  }
};
