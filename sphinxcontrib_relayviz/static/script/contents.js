// Which card of which picture stands for which vertices.

import { all } from "./dom.js";
/** @import { Store } from "./store.js" */

/** @type {(svg: Element) => Extent[]} */
export const extentsIn = (svg) => {
  /** @type {Extent[]} */
  const extents = all(svg, "[data-span]").map((card) => {
    const [at, size, times = 1, opens, base] = (card.dataset.span ?? "").split(" ").map(Number);
    return { card, at, size, times, opens, base };
  });
  const frames = extents.filter(({ card, times }) => times > 1 && card.matches(".rv-heading"));
  frames.sort((a, b) => b.size - a.size);
  for (const extent of extents)
    extent.frame = frames.find((frame) => encloses(frame, runOf(extent, 0)));
  return extents;
};

/** @type {(extent: Extent, base: number) => Run} All its units, in the whole list of vertices. */
export const runOf = ({ at, size, times }, base) => ({ at: base + at, size: size * times });

/** @type {(extent: Extent) => number} Its own units, in each unit of the open repeat round it. */
export const unitsOf = ({ times, frame }) => times * (frame?.times ?? 1);

/** @type {(extent: Extent, base: number, unit: number) => Run} */
export const unitRun = ({ at, size, times, frame }, base, unit) => ({
  at: base + at + (unit % times) * size + Math.floor(unit / times) * (frame?.size ?? 0),
  size,
});

/** @type {(extent: Extent, base: number, run: Run) => number} The unit where it starts, or -1. */
export const unitHolding = ({ at, size, times, frame }, base, run) => {
  const round = frame ? Math.floor((run.at - base - frame.at) / frame.size) : 0;
  const start = base + at + round * (frame?.size ?? 0);
  const within =
    round >= 0 && round < (frame?.times ?? 1) && encloses({ at: start, size: size * times }, run);
  return within ? round * times + Math.floor((run.at - start) / size) : -1;
};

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
  inside(extent, base, unit = 0, wantsLoops = false) {
    const picture = extent.opens ?? 0;
    const { loops } = this.pictures[picture];
    if (loops && wantsLoops) return loops;
    return { picture, base: extent.base ?? unitRun(extent, base, unit).at };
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
        // A card in an open repeat has the details of its first unit only.
        if (!isBlock(extent)) return encloses(runOf(extent, base), target);
        const whole =
          target.size > 1 && [extent.size, extent.size * extent.times].includes(target.size);
        return whole && unitHolding(extent, base, target) >= 0;
      });
      if (own >= 0) return [...path, { index: own, unit: unitHolding(extents[own], base, target) }];
      // Cards before the headings of the frames that they stand in.
      for (const [index, extent] of [...extents.entries()].reverse()) {
        if (extent.opens === undefined) continue;
        const held = isBlock(extent) ? unitHolding(extent, base, target) : -1;
        const [within, unit] = [held >= 0, Math.max(held, 0)];
        if (within) nearest = [...path, { index, unit }];
        // Any other block may still call a function that holds it.
        for (const loops of [false, true]) {
          const next = this.inside(extent, base, unit, loops);
          const key = `${next.picture} ${within || !isBlock(extent) ? next.base : ""}`;
          if (!seen.has(key)) pending.push({ ...next, path: [...path, { index, unit, loops }] });
          seen.add(key);
        }
      }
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
      for (let unit = 0; unit < unitsOf(extent) && base > -Infinity; unit++) {
        const found = verticesOf(unitRun(extent, base, unit)).flatMap((at) => starts.get(at) ?? []);
        if (found.some((run) => unitHolding(extent, base, run) >= 0)) return true;
      }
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
