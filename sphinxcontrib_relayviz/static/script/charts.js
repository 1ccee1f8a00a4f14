// Zooming a sheet's charts, such as grids and timelines.

import { all, clamp } from "./dom.js";

/** @type {(zoom: number, factor: number) => number} */
export const chartZoom = (zoom, factor) => clamp(zoom * factor, 0.25, 8);

/** @type {(sheet: Element) => SVGSVGElement[]} */
export const chartsIn = (sheet) => Array.from(sheet.querySelectorAll(".rv-chart > svg"));

/**
 * At a zoom of 1 a chart fits its column. A larger one scrolls across, and keeps its middle.
 * @type {(sheet: Element, zoom: number) => void}
 */
export const zoomCharts = (sheet, zoom) => {
  const frames = all(sheet, ".rv-chart");
  const middles = frames.map((each) => (each.scrollLeft + each.clientWidth / 2) / each.scrollWidth);
  const charts = chartsIn(sheet);
  for (const { style } of charts) Object.assign(style, { width: "", maxWidth: "" });
  if (zoom === 1) return;
  const widths = charts.map((svg) => svg.getBoundingClientRect().width);
  for (const [index, { style }] of charts.entries())
    Object.assign(style, { width: `${widths[index] * zoom}px`, maxWidth: "none" });
  for (const [index, frame] of frames.entries())
    frame.scrollLeft = middles[index] * frame.scrollWidth - frame.clientWidth / 2;
};
