// What is on show, as one SVG file with its colours written in.

import { chartsIn } from "./charts.js";
import { all, attribute, LINK_TARGETS, make, one, shape } from "./dom.js";

/** @typedef {{ element: HTMLElement, svg: SVGSVGElement, opener?: Extent }} Shown */

const PAINT = [
  "fill",
  "fill-opacity",
  "stroke-opacity",
  "stroke",
  "stroke-width",
  "stroke-dasharray",
  "stroke-linecap",
  "stroke-linejoin",
];
const LETTERING = [
  "font-family",
  "font-size",
  "font-weight",
  "font-style",
  "text-anchor",
  "text-decoration-line",
  "paint-order",
  "white-space",
];
const [MARGIN, ROW] = [12, 22];

/** @param {SVGSVGElement} svg */
function painted(svg) {
  const copy = /** @type {SVGSVGElement} */ (svg.cloneNode(true));
  const originals = all(svg, "*");
  all(copy, "*").forEach((element, index) => {
    const style = getComputedStyle(originals[index]);
    for (const name of LINK_TARGETS) element.removeAttribute(name);
    if (element.matches("g, a, title")) return;
    if (style.display === "none") element.remove();
    for (const name of element.matches("text, tspan") ? [...PAINT, ...LETTERING] : PAINT) {
      element.style.setProperty(name, style.getPropertyValue(name));
    }
  });
  copy.removeAttribute("style");
  const { width, height } = svg.viewBox.baseVal;
  return attribute(copy, { width, height });
}

/** An SVG file that grows to hold what is put in it. */
class SvgFile {
  /** @param {Element} sheet Gives the colours. */
  constructor(sheet) {
    this.style = getComputedStyle(sheet);
    this.root = shape("svg", { "font-family": this.style.fontFamily, "font-size": 13 });
    // Only browsers know CSS's `white-space`.
    this.root.setAttributeNS("http://www.w3.org/XML/1998/namespace", "xml:space", "preserve");
    this.root.append(
      shape("rect", { width: "100%", height: "100%", fill: this.style.backgroundColor }),
    );
    this.pen = /** @type {CanvasRenderingContext2D} */ (make("canvas").getContext("2d"));
    this.width = 0;
    this.height = MARGIN;
  }

  /**
   * Returns where the text ends.
   * @param {string} text
   * @param {number} x
   * @param {number} top
   */
  write(text, x, top, bold = false) {
    const weight = bold ? "bold" : "normal";
    const element = shape("text", {
      x,
      y: top + 15,
      fill: this.style.color,
      "font-weight": weight,
    });
    this.root.append(Object.assign(element, { textContent: text }));
    this.pen.font = `${weight} 13px ${this.style.fontFamily}`;
    const end = x + this.pen.measureText(text).width;
    this.width = Math.max(this.width, end + MARGIN);
    return end;
  }

  /** @param {Element} paragraph A heading, a legend or totals: its parts in a row. */
  addLine(paragraph) {
    let x = MARGIN;
    for (const part of paragraph.children.length ? paragraph.children : [paragraph]) {
      const key = one(part, "b");
      if (key) {
        const { backgroundColor: fill, color } = getComputedStyle(key);
        const sign = shape("text", {
          x: x + 7.5,
          y: this.height + 15,
          fill: color,
          "text-anchor": "middle",
        });
        const swatch = shape("rect", { x, y: this.height + 3, width: 15, height: 15, rx: 5, fill });
        this.root.append(swatch, Object.assign(sign, { textContent: key.textContent }));
        x += 19;
      }
      const words = (key ? part.lastChild : part)?.textContent?.trim();
      if (words) x = this.write(words, x, this.height, part.matches("strong")) + 14;
    }
    this.height += ROW;
  }

  /** @param {Shown[]} columns Side by side, each open block in its frame. */
  addColumns(columns) {
    const top = this.height;
    let x = MARGIN;
    for (const { element, svg, opener } of columns) {
      const box = svg.viewBox.baseVal;
      let { width, height } = box;
      let y = top;
      if (opener) {
        const parts = [
          one(element, "strong"),
          one(element, "option:checked"),
          one(element, "[aria-selected=true]"),
        ];
        const title = parts.flatMap((part) => part?.textContent ?? []).join(" · ");
        width = Math.max(width + 12, this.write(title, x + 10, top + 6, true) - x + 10);
        height += ROW + 14;
        y += ROW + 8;
        const stroke = getComputedStyle(element).borderTopColor;
        this.root.append(shape("rect", { x, y: top, width, height, rx: 10, fill: "none", stroke }));
      }
      this.root.append(attribute(painted(svg), { x: x + (width - box.width) / 2, y }));
      x += width + MARGIN;
      this.width = Math.max(this.width, x);
      this.height = Math.max(this.height, top + height + MARGIN);
    }
  }
}

/** @type {(sheet: HTMLElement, columns?: Shown[]) => void} `columns` are those of its graph. */
export const download = (sheet, columns) => {
  const file = new SvgFile(sheet);
  for (const line of all(sheet, ".rv-summary, .rv-legend")) file.addLine(line);
  if (columns) file.addColumns(columns);
  for (const svg of chartsIn(sheet)) {
    const element = /** @type {HTMLElement} */ (svg.parentElement);
    for (const line of all(element, ".rv-chart-title")) file.addLine(line);
    file.addColumns([{ element, svg }]);
  }
  for (const line of all(sheet, ".rv-totals")) file.addLine(line);
  const [width, height] = [Math.ceil(file.width), Math.ceil(file.height)];
  attribute(file.root, { width, height, viewBox: `0 0 ${width} ${height}` });
  const text = new XMLSerializer().serializeToString(file.root);
  const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  attribute(make("a"), {
    href,
    download: `${sheet.closest("figure")?.id || "diagram"}.svg`,
  }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
};
