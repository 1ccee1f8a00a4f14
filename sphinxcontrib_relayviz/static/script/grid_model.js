// A picture of grids as data: which element each cell shows, and who owns each element.

/**
 * A cell: its grid, its panel in that, and its position in that panel in row-major order.
 * @typedef {{ grid: number, panel: number, at: number }} GridCell
 */

/**
 * What is lit: all that some owners hold, and the element that was pointed at, if any.
 * @typedef {{ owners: Set<string>, buffer?: string, index?: string }} Lighting
 */

/** @type {(given: Numbers) => number[]} */
const expanded = (given) => {
  if (!Array.isArray(given))
    return Array.from({ length: given.stop - given.start }, (_, at) => given.start + at);
  let value = 0;
  return given.map((difference) => {
    value += difference;
    return value;
  });
};

/** @type {(json: string) => number[]} The values of its loop that a frame's data serves. */
export const valuesServed = (json) => expanded(JSON.parse(json).serves.values);

/** More owners than this are counted, and not named. */
const MOST_NAMED_OWNERS = 4;

export class GridModel {
  /** @param {string} json From render/grids/data.py. */
  constructor(json) {
    /** @type {GridData} */
    const data = JSON.parse(json);
    this.cellWidth = data.cell[0];
    this.cellHeight = data.cell[1];
    this.stepped = data.stepped;
    /** In the order of their numbers. */
    this.owners = Object.values(data.owners);
    const tables = data.tables.map((table) => ({
      ...table,
      sets: table.sets.map((set) => set.map((owner) => data.owners[owner])),
      setOf: expanded(table.setOf),
      details: Object.entries(table.details).map(([name, given]) => ({
        name,
        values: expanded(given),
      })),
    }));
    this.grids = data.grids.map((grid) => ({
      ...grid,
      table: tables[grid.table],
      panels: grid.panels.map((panel) => ({ ...panel, elements: expanded(panel.elements) })),
      hooks: grid.hooks && { ...grid.hooks, ofElement: expanded(grid.hooks.ofElement) },
    }));
    this.serves = data.serves;
    /** The first cell of each panel. */
    this.starts = this.grids.flatMap(({ panels }, grid) =>
      panels.map((_, panel) => ({ grid, panel, at: 0 })),
    );
  }

  /**
   * Moves the windows to one of the values that it serves. Returns how far each grid's went.
   * @param {number} value
   */
  moveTo(value) {
    const position = expanded(this.serves?.values ?? []).indexOf(value);
    return this.grids.map(({ buffer, table }) => {
      const shift = (this.serves?.moves[buffer] ?? []).map((each) => expanded(each)[position]);
      table.start = table.start.map((start, dimension) => start + (shift[dimension] ?? 0));
      return shift;
    });
  }

  /** @param {GridCell} cell */
  panelOf({ grid, panel }) {
    return this.grids[grid].panels[panel];
  }

  /** @param {{ x: number, y: number }} point In the picture's own pixels. */
  cellAt({ x, y }) {
    for (const start of this.starts) {
      const panel = this.panelOf(start);
      const column = Math.floor((x - panel.x) / this.cellWidth);
      const at = Math.floor((y - panel.y) / this.cellHeight) * panel.columns + column;
      if (column >= 0 && column < panel.columns && at in panel.elements) return { ...start, at };
    }
    return undefined;
  }

  /**
   * The cell so many columns and rows on. Past a panel's edge is the next panel, or the last.
   * @param {GridCell} cell
   * @param {number} across
   * @param {number} down
   */
  neighbour(cell, across, down) {
    const { columns, elements } = this.panelOf(cell);
    const [column, at] = [(cell.at % columns) + across, cell.at + across + down * columns];
    if (column >= 0 && column < columns && at in elements) return { ...cell, at };
    return this.inOtherPanel(cell, across + down) ?? cell;
  }

  /**
   * The first cell of a later or an earlier panel.
   * @param {GridCell} cell
   * @param {number} by
   * @returns {GridCell | undefined}
   */
  inOtherPanel({ grid, panel }, by) {
    const now = this.starts.findIndex((each) => each.grid === grid && each.panel === panel);
    return this.starts[now + by];
  }

  /**
   * @param {number} grid
   * @param {number} element
   */
  indexOf(grid, element) {
    const { start, sizes } = this.grids[grid].table;
    let rest = element;
    const index = [];
    for (let dimension = sizes.length - 1; dimension >= 0; dimension--) {
      index.unshift(start[dimension] + (rest % sizes[dimension]));
      rest = Math.floor(rest / sizes[dimension]);
    }
    return index.join(", ");
  }

  /**
   * What pointing at a cell lights, and a sentence on it.
   * @param {GridCell} cell
   * @returns {{ lighting?: Lighting, words: string }}
   */
  describe(cell) {
    const element = this.panelOf(cell).elements[cell.at];
    if (element < 0) return { words: "No element is drawn here." };
    const { buffer, use, table } = this.grids[cell.grid];
    const [owners, index] = [table.sets[table.setOf[element]], this.indexOf(cell.grid, element)];
    const named =
      owners.length > MOST_NAMED_OWNERS
        ? `${owners[0]}; ${owners[1]}; … ${owners.at(-1)} (${owners.length} in all)`
        : owners.join("; ");
    const details = table.details.map(({ name, values }) => `${name}=${values[element]}`);
    const held = use ? `${use} by ${named}` : [named, ...details].join(", ");
    const said = [owners.length ? held : "", table.remarks[table.setOf[element]] ?? ""];
    const words = said.filter(Boolean).join("; ") || (use ? "not touched here" : "not held here");
    return {
      lighting: { owners: new Set(owners), buffer, index },
      words: `${buffer}[${index}]: ${words}`,
    };
  }

  /**
   * Paths around the cells that are not lit, and around those of the element pointed at.
   * @param {Lighting} lighting
   */
  outlines({ owners, buffer, index }) {
    let [dark, chosen] = ["", ""];
    this.grids.forEach(({ table, panels, buffer: own }, grid) => {
      const isLit = table.sets.map((set) => set.some((owner) => owners.has(owner)));
      const wanted = own === buffer ? this.elementWith(grid, index) : undefined;
      for (const panel of panels) {
        chosen += this.path(panel, (element) => element === wanted);
        if (owners.size) dark += this.path(panel, (element) => !isLit[table.setOf[element]]);
      }
    });
    return { dark, chosen };
  }

  /**
   * @param {number} grid
   * @param {string | undefined} index
   */
  elementWith(grid, index = "") {
    const { start, sizes } = this.grids[grid].table;
    const offsets = sizes.map((_, at) => Number(index.split(",")[at]) - start[at]);
    if (!offsets.every((offset, at) => offset >= 0 && offset < sizes[at])) return undefined;
    return offsets.reduce((flat, offset, at) => flat * sizes[at] + offset, 0);
  }

  /**
   * A rectangle for each run of cells in a row whose elements pass the test.
   * @param {Omit<GridPanel, "elements"> & { elements: number[] }} panel
   * @param {(element: number) => boolean} test
   */
  path({ x, y, columns, elements }, test) {
    let path = "";
    for (let at = 0; at < elements.length; at++) {
      if (!test(elements[at])) continue;
      const first = at;
      while ((at + 1) % columns && at + 1 < elements.length && test(elements[at + 1])) at++;
      const left = x + (first % columns) * this.cellWidth;
      const top = y + Math.floor(first / columns) * this.cellHeight;
      const width = (at - first + 1) * this.cellWidth;
      path += `M${left} ${top}h${width}v${this.cellHeight}h${-width}z`;
    }
    return path;
  }
}
