// What part of the window the reader can see, and scrolling to it.

import { clamp, one } from "./dom.js";

/** With fewer pixels than this under a head that is held, the reader looks above it. */
const LEAST_SIGHT = 200;

/**
 * The height of a theme's own bar at the top of the window, where it lies over the element.
 * @param {Element} element
 */
export function themeBarHeight(element) {
  const { left, right } = element.getBoundingClientRect();
  for (const hit of document.elementsFromPoint(clamp((left + right) / 2, 0, innerWidth - 1), 1)) {
    if (hit.contains(element)) break;
    const { bottom } = hit.getBoundingClientRect();
    const stays = /fixed|sticky/.test(getComputedStyle(hit).position);
    if (stays && bottom < innerHeight / 2 && !hit.closest(".rv-viewer")) return bottom;
  }
  return 0;
}

/**
 * The part of the window above and below which a viewport's content is out of sight.
 * @param {Element} viewport
 */
export function sightOf(viewport) {
  const viewer = viewport.closest(".rv-viewer") ?? viewport;
  const { left, right, top, bottom } = viewport.getBoundingClientRect();
  if (viewer.matches(".rv-full")) return { left, right, top, bottom };
  const bar = themeBarHeight(viewer);
  const held = one(viewer, ".rv-held")?.getBoundingClientRect();
  if (held && innerHeight - held.bottom < LEAST_SIGHT && held.top - bar > LEAST_SIGHT)
    return { left, right, top: bar, bottom: held.top };
  // The head sticks, so this is where it will be once the page has scrolled.
  const covered = held?.bottom ?? bar + (one(viewer, ".rv-head-rows")?.offsetHeight ?? 0);
  return { left, right, top: covered, bottom: innerHeight };
}

/**
 * Scrolls the viewport across, and down whatever scrolls: it, a notebook or the page.
 * @type {(viewport: Element, across: number, down: number) => void}
 */
export const pan = (viewport, across, down) => {
  viewport.scrollBy({ left: across, behavior: "instant" });
  let rest = down;
  for (let each = /** @type {Element | null} */ (viewport); each; each = each.parentElement) {
    if (Math.abs(rest) < 0.5 || each.matches(".rv-full")) return;
    if (
      each === document.scrollingElement ||
      /auto|scroll/.test(getComputedStyle(each).overflowY)
    ) {
      const before = each.scrollTop;
      each.scrollBy({ top: rest, behavior: "instant" });
      rest -= each.scrollTop - before;
    }
  }
};

/**
 * Pans no further than it must. With `centred`, what is out of sight comes to the middle.
 * @type {(viewport: Element, element: Element, centred?: boolean) => void}
 */
export const bringIntoSight = (viewport, element, centred = false) => {
  const sight = sightOf(viewport);
  const box = element.getBoundingClientRect();
  /** @type {(start: number, end: number, low: number, high: number) => number} */
  const shift = (start, end, low, high) => {
    if (start >= low && end <= high) return 0;
    if (centred && end - start < high - low) return (start + end - low - high) / 2;
    return Math.min(start - low - 8, Math.max(0, end - high + 8));
  };
  pan(
    viewport,
    shift(box.left, box.right, sight.left, sight.right),
    shift(box.top, box.bottom, sight.top, sight.bottom),
  );
};

/** @type {(viewer: Element, element: Element) => boolean} Whether its middle is, up and down. */
export const isInSight = (viewer, element) => {
  const [{ top, bottom }, { y }] = [sightOf(viewer), centreOf(element)];
  return top <= y && y <= bottom;
};

/** @param {Element} element */
export function centreOf(element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return { x: left + width / 2, y: top + height / 2 };
}

/** @type {(panel: Element, card: Element) => boolean} Whether it hides the card's middle. */
export const liesOver = (panel, card) => {
  const { left, right, top, bottom } = panel.getBoundingClientRect();
  const { x, y } = centreOf(card);
  return left < x && x < right && top < y && y < bottom;
};
