// What the vertices of one sheet are in another: in another step, or in another function.

import { verticesOf } from "./contents.js";

/** @import { Store } from "./store.js" */

/**
 * @typedef {(run: Run) => number[]} Carrier What a run's vertices are in another sheet.
 * @typedef {(vertices: number[]) => number[]} Move
 * @typedef {{ step: number, label: string }} Address A sheet, by its step and its tab.
 */

/** @type {(runs: SheetData["earlier"]) => [here: number, there: number][]} */
const pairsOf = (runs) =>
  runs.flatMap(([here, there, size]) =>
    verticesOf({ at: 0, size }).map((offset) => [here + offset, there + offset]),
  );

/** @type {(table: Table) => Move} A removed vertex becomes what replaced it, if anything did. */
const toReplacements = ({ replacements }) => {
  return (vertices) => vertices.map((at) => replacements[at] ?? at);
};

/** @type {(sheet: SheetData) => Move} Into this sheet, from the step before. */
const forwardsInto = ({ earlier }) => {
  const now = new Map(pairsOf(earlier).map(([here, there]) => [there, here]));
  return (vertices) => vertices.flatMap((at) => now.get(at) ?? []);
};

/** @type {(sheet: SheetData, table: Table) => Move} An added vertex becomes all that it replaced. */
const backwardsFrom = ({ earlier }, { replacements }) => {
  const before = new Map(pairsOf(earlier));
  const replaced = Map.groupBy(Object.keys(replacements).map(Number), (at) => replacements[at]);
  return (vertices) =>
    vertices.flatMap((at) => replaced.get(at) ?? at).flatMap((at) => before.get(at) ?? []);
};

/** @type {(table: Table) => string[]} Empty for a vertex with no module and no named weight. */
const identitiesIn = ({ kinds, vertices: { kind, scope, weights } }) => {
  const seen = new Map();
  return kind.map((number, at) => {
    const names = [scope[at], ...weights[at]].filter(Boolean).join(" ");
    const identity = `${names} ${kinds[number].op}`;
    seen.set(identity, (seen.get(identity) ?? 0) + 1);
    return names && `${identity} ${seen.get(identity)}`;
  });
};

/** @type {(from: Table, to: Table) => Move} Two functions of a model share modules and weights. */
const across = (from, to) => {
  const identities = identitiesIn(from);
  const positions = new Map(identitiesIn(to).map((identity, at) => [identity, at]));
  positions.delete("");
  return (vertices) => vertices.flatMap((at) => positions.get(identities[at]) ?? []);
};

/**
 * The last sheet with a graph that a tab has, up to a step.
 * @type {(store: Store, address: Address) => SheetData | undefined}
 */
export const lastSheetOf = (store, { step, label }) => sheetsOf(store, label, 0, step).at(-1);

/** @type {(store: Store, label: string, first: number, last: number) => SheetData[]} */
const sheetsOf = ({ outline, stock }, label, first, last) =>
  outline.steps
    .slice(first, last + 1)
    .flatMap(({ tabs }) => tabs.filter((tab) => tab.label === label))
    .flatMap(({ sheet }) => stock?.sheets[sheet] ?? []);

/** @type {(store: Store, from: Address, to: Address) => Carrier} Lost vertices drop out. */
export const carrier = (store, from, to) => {
  const tables = store.stock?.tables ?? [];
  const start = lastSheetOf(store, from);
  const reached = lastSheetOf(store, { ...from, step: to.step });
  const end = lastSheetOf(store, to);
  if (!start || !reached || !end) return () => [];
  /** @type {Move[]} */
  const moves = [];
  if (from.step < to.step) moves.push(toReplacements(tables[start.table]));
  for (const sheet of sheetsOf(store, from.label, from.step + 1, to.step))
    moves.push(forwardsInto(sheet), toReplacements(tables[sheet.table]));
  for (const sheet of sheetsOf(store, from.label, to.step + 1, from.step).reverse())
    moves.push(backwardsFrom(sheet, tables[sheet.table]));
  if (reached !== end) moves.push(across(tables[reached.table], tables[end.table]));
  return (run) => moves.reduce((vertices, move) => move(vertices), verticesOf(run));
};
