// A diagram's pictures and data, whether they are in the page, packed in it, or in a file beside it.

import { all, make, parse } from "./dom.js";

/** @type {(url: string) => Promise<string>} */
const fetchPacked = (url) =>
  // A script element, since a page that was opened from a file may fetch nothing else.
  new Promise((resolve, reject) => {
    const script = Object.assign(make("script"), { src: url, onerror: reject });
    script.onload = () => {
      resolve(script.dataset.packed ?? "");
      script.remove();
    };
    document.head.append(script);
  });

/** @type {<Data>(packed: string) => Promise<Data>} From JSON that is deflated and in base64. */
export const unpack = (packed) => {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
};

/**
 * Sphinx's highlighter throws on an SVG title, and paints over the text of cards.
 * @param {Element} root
 */
export function hideFromHighlighter(root) {
  for (const text of all(root, "text, tspan, title")) text.classList.add("nohighlight");
}

export class Store {
  /** @param {HTMLElement} element */
  constructor(element) {
    /** @type {Outline} */
    this.outline = JSON.parse(element.querySelector("template")?.content.textContent ?? "");
    this.stock = this.outline.stock;
    /** @type {Map<number, Node>} */
    this.inPage = new Map();
    for (const canvas of all(element, "[data-body]")) {
      const [svg] = canvas.children;
      // A sheet's first picture goes on show itself, and changes there.
      this.inPage.set(
        Number(canvas.dataset.body),
        canvas.closest("details") ? svg : svg.cloneNode(true),
      );
    }
    /** @type {Promise<void> | undefined} */
    this.loading = undefined;
  }

  /** After a failure, the next call tries again. */
  load() {
    const { packed, url = "" } = this.outline;
    this.loading ??= (packed ? Promise.resolve(packed) : fetchPacked(url)).then(unpack).then(
      (stock) => {
        this.stock = /** @type {Stock} */ (stock);
      },
      (error) => {
        this.loading = undefined;
        throw error;
      },
    );
    return this.loading;
  }

  /**
   * A new copy of a picture, with nothing that belongs to the place where it first stands.
   * @param {number} body
   */
  picture(body) {
    const markup = this.stock?.bodies?.[body];
    const svg = /** @type {SVGSVGElement} */ (
      markup ? parse(markup) : this.inPage.get(body)?.cloneNode(true)
    );
    for (const name of ["data-params", "data-macs"]) svg.removeAttribute(name);
    for (const anchor of all(svg, ".rv-anchor")) anchor.remove();
    hideFromHighlighter(svg);
    return svg;
  }

  /** @param {number} number */
  sheet(number) {
    return /** @type {HTMLElement} */ (parse(this.stock?.markup?.[number] ?? ""));
  }
}
