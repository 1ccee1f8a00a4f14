// Which card of which picture stands for which vertices.

import { all } from "./dom.js";
/** @import { Store } from "./store.js" */

/** @type {(svg: Element) => Extent[]} */
export const extentsIn = (svg) =>
  all(svg, "[data-span]").map((card) => {
    const [at, size, times = 1, opens, base] = (card.dataset.span ?? "").split(" ").map(Number);
    return { card, at, size, times, opens, base };
  });

/** @type {(extent: Extent, base: number) => Run} All its units, in the whole list of vertices. */
export const runOf = ({ at, size, times }, base) => ({ at: base + at, size: size * times });

/** @type {(outer: Run, inner: Run) => boolean} */
export const encloses = (outer, inner) =>
  inner.at >= outer.at && inner.at + inner.size <= outer.at + outer.size;

/** @type {(run: Run) => number[]} */
export const verticesOf = ({ at, size }) => Array.from({ length: size }, (_, index) => at + index);

/** @type {(extent: Extent) => boolean} It opens into its own vertices, not into a function's. */
export const isBlock = ({ opens, base }) => opens !== undefined && base === undefined;

/** The pictures and vertices of one sheet. */
export class Contents {
  /**
   * @param {Store} store
   * @param {SheetData} data
   * @param {Table} table
   */
  constructor(store, { pictures, lines }, table) {
    this.store = store;
    this.pictures = pictures;
    this.lines = lines;
    this.table = table;
    /** @type {Extent[][]} */
    this.known = [];
  }

  /** @param {number} picture */
  svg(picture) {
    return this.store.picture(this.pictures[picture].body);
  }

  /** @param {number} picture */
  extents(picture) {
    this.known[picture] ??= extentsIn(this.svg(picture));
    return this.known[picture];
  }

  /**
   * The picture that an extent opens, and where its vertices start.
   * @param {Extent} extent
   * @param {number} base
   */
  inside({ at, size, opens = 0, base: own }, base, unit = 0, wantsLoops = false) {
    const { loops } = this.pictures[opens];
    return loops && wantsLoops ? loops : { picture: opens, base: own ?? base + at + unit * size };
  }

  /**
   * The blocks to open to get to a run. The last turn is to its own card.
   * @param {Run} target
   */
  pathTo(target) {
    /** @type {Turn[]} */
    let nearest = [];
    const pending = [{ picture: 0, base: 0, path: nearest }];
    const seen = new Set();
    for (const { picture, base, path } of pending) {
      const extents = this.extents(picture);
      const own = extents.findIndex((extent) => {
        const run = runOf(extent, base);
        const whole = target.size > 1 && [extent.size, run.size].includes(target.size);
        return encloses(run, target) && (whole || !isBlock(extent));
      });
      if (own >= 0) return [...path, { index: own, unit: 0 }];
      extents.forEach((extent, index) => {
        if (extent.opens === undefined) return;
        const within = isBlock(extent) && encloses(runOf(extent, base), target);
        const unit = within ? Math.floor((target.at - base - extent.at) / extent.size) : 0;
        if (within) nearest = [...path, { index, unit }];
        // Any other block may still call a function that holds it.
        for (const loops of [false, true]) {
          const next = this.inside(extent, base, unit, loops);
          const key = `${next.picture} ${within || !isBlock(extent) ? next.base : ""}`;
          if (!seen.has(key)) pending.push({ ...next, path: [...path, { index, unit, loops }] });
          seen.add(key);
        }
      });
    }
    return nearest;
  }

  /**
   * A test of whether a card is one of these runs, holds one, or calls a function that does.
   * @param {Run[]} runs
   */
  holding(runs) {
    const starts = Map.groupBy(runs, (run) => run.at);
    /** @type {Map<string, boolean>} */
    const visited = new Map();
    /** @type {(extent: Extent, base: number) => boolean} */
    const holds = (extent, base) => {
      const run = runOf(extent, base);
      if (verticesOf(run).some((at) => starts.get(at)?.some((each) => encloses(run, each))))
        return true;
      if (extent.opens === undefined) return false;
      return [false, true].some((loops) => {
        // A block's own vertices have been tried, so its picture is put where there are none.
        const inner = this.inside(extent, -Infinity, 0, loops);
        const key = `${inner.picture} ${inner.base}`;
        if (!visited.has(key)) {
          visited.set(key, false);
          visited.set(
            key,
            this.extents(inner.picture).some((each) => holds(each, inner.base)),
          );
        }
        return visited.get(key);
      });
    };
    return runs.length ? holds : () => false;
  }
}
