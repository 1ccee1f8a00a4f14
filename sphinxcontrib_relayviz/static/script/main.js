// Brings each diagram of a page to life, and follows links to cards.
// render/html/assets.py joins this module and those that it imports into one plain script.

import { all, targetOf, unmark } from "./dom.js";
import { followPageColours, watchPageColours } from "./scheme.js";
import { Viewer } from "./viewer.js";

/** @type {Viewer[]} */
let viewers = [];

function followHash() {
  const { hash } = location;
  for (const viewer of viewers) {
    unmark(viewer.element, "rv-lit");
    const anchor = all(viewer.element, ".rv-anchor").find(
      // A single-page build puts the document's name first, after a "#" of its own.
      ({ id }) => hash.endsWith(`#${id}`) || hash.endsWith(`#${encodeURI(id)}`),
    );
    if (anchor) viewer.follow(anchor);
  }
}

/** After the browser's or the theme's own scrolling to the anchor. */
const followSoon = () => setTimeout(followHash);

function awaken() {
  viewers = viewers.filter(({ element }) => element.isConnected);
  for (const element of all(document, ".rv-viewer:not(.rv-live)"))
    viewers.push(new Viewer(element));
  followPageColours();
}

/** Some themes swap the next page's content in, and notebooks add outputs. */
function watchForDiagrams() {
  /** @type {(node: Node) => boolean} */
  const holdsDiagram = (node) =>
    node instanceof Element &&
    (node.matches(".relay-graph") || node.querySelector(".relay-graph") !== null);
  new MutationObserver((records) => {
    if (!records.some(({ addedNodes }) => [...addedNodes].some(holdsDiagram))) return;
    awaken();
    followSoon();
  }).observe(document.body, { childList: true, subtree: true });
  // Such a theme fetches our style sheet only after the content is there.
  /** @type {(event: Event) => void} */
  const onLoad = ({ target }) => {
    if (!(target instanceof HTMLLinkElement && target.rel === "stylesheet")) return;
    followPageColours();
    for (const viewer of viewers) if (viewer.element.isConnected) viewer.startOver();
    if (location.hash) followSoon();
  };
  document.addEventListener("load", onLoad, { capture: true });
}

function start() {
  // A notebook runs this script once for each diagram. The first run serves them all.
  if (document.documentElement.hasAttribute("data-rv-started")) return;
  document.documentElement.setAttribute("data-rv-started", "");
  awaken();
  watchForDiagrams();
  watchPageColours();
  addEventListener("scroll", () => viewers.forEach(({ head }) => void head.stick()), {
    passive: true,
  });
  addEventListener("hashchange", followSoon);
  // A page with large images loads late, and by then the reader may have gone on from the card.
  addEventListener("load", followSoon);
  for (const type of ["pointerdown", "keydown", "wheel"])
    addEventListener(type, () => removeEventListener("load", followSoon), { once: true });
  // A second click on the same link changes no hash, and a theme may change one with no event.
  addEventListener("click", (event) => {
    const link = targetOf(event, "a");
    if (link instanceof HTMLAnchorElement && link.hash && link.pathname === location.pathname)
      followSoon();
  });
  followHash();
}

if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", start);
else start();
