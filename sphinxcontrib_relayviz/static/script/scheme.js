// Dark colours for the diagrams that stand on something dark, whatever made it so.

import { all, make } from "./dom.js";

/**
 * From 0 for black to 1 for white. Undefined for a colour that mostly lets through what is behind.
 * @type {(colour: string, probe: HTMLElement) => number | undefined}
 */
const lightnessOf = (colour, probe) => {
  // The browser converts it: a mix comes back in the mix's own colour space.
  probe.style.color = `color-mix(in oklab, ${colour}, ${colour})`;
  const numbers = getComputedStyle(probe).color.match(/-?[\d.]+(?:e-?\d+)?/g) ?? [];
  const [lightness, , , alpha = 1] = numbers.map(Number);
  return alpha > 0.5 ? lightness : undefined;
};

/** @type {(element: Element, probe: HTMLElement) => boolean} */
const standsOnDark = (element, probe) => {
  for (let each = /** @type {Element | null} */ (element); each; each = each.parentElement) {
    const { backgroundColor, backgroundImage } = getComputedStyle(each);
    if (backgroundImage.includes("gradient(")) break;
    const lightness = lightnessOf(backgroundColor, probe);
    if (lightness !== undefined) return lightness < 0.55;
  }
  // Behind it is a gradient or the browser's own canvas, so the text has to tell.
  return (lightnessOf(getComputedStyle(element).color, probe) ?? 0) > 0.6;
};

export function followPageColours() {
  const figures = all(document, ".relay-graph");
  // In the head, where a theme's transitions and our own observers leave it alone.
  const probe = document.head.appendChild(make("span"));
  const dark = figures.filter((figure) => standsOnDark(figure, probe));
  probe.remove();
  // On the root where that will do, as a site's own values for our variables may be set there.
  const allDark = dark.length > 0 && dark.length === figures.length;
  document.documentElement.toggleAttribute("data-rv-dark", allDark);
  for (const figure of figures)
    figure.toggleAttribute("data-rv-dark", !allDark && dark.includes(figure));
}

export function watchPageColours() {
  const observer = new MutationObserver(() => {
    followPageColours();
    observer.takeRecords();
  });
  for (const element of [document.documentElement, document.body])
    observer.observe(element, { attributes: true });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", followPageColours);
  // Themes fade to their new colours. figure.css makes any other change of a figure's a fade too.
  addEventListener("transitionend", ({ target, propertyName }) => {
    const isAround =
      target instanceof Element &&
      (target.matches(".relay-graph") || target.querySelector(".relay-graph"));
    if (isAround && propertyName.endsWith("color")) followPageColours();
  });
}
