// Brings each diagram of a page to life, and follows links to cards.
// render/html/assets.py joins this module and those that it imports into one plain script.

import { all, targetOf, unmark } from "./dom.js";
import { Viewer } from "./viewer.js";

/** @type {Viewer[]} */
const viewers = [];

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

function start() {
  // A notebook runs this script once for each diagram.
  for (const element of all(document, ".rv-viewer:not(.rv-live)"))
    viewers.push(new Viewer(element));
  // After the browser's own scrolling to the anchor.
  const followSoon = () => setTimeout(followHash);
  addEventListener("hashchange", followSoon);
  addEventListener("load", followSoon);
  // A second click on the same link changes no hash.
  addEventListener("click", (event) => {
    const link = targetOf(event, "a");
    if (link instanceof HTMLAnchorElement && link.href === location.href) followSoon();
  });
  followHash();
}

if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", start);
else start();
