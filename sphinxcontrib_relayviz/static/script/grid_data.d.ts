// The data that Python writes for a picture of grids.

/** From render/html/parts.py: a chart's `data-packed`. Texts are positions in `pieces`, to be joined. */
interface PackedChart {
  pieces: string[];
  data: number[];
  /** The frame of the value that the chart itself shows has no `svg`. */
  frames: { loop: string; value: number; turns: number; svg: number[]; data: number[] }[];
}

/** A long list: the differences between neighbours, from 0, or the ends of a range. */
type Numbers = number[] | { start: number; stop: number };

/** From render/grids/data.py. */
interface GridData {
  /** A cell's width and height. */
  cell: [number, number];
  /** The loops whose values are the owners, if the reader can step through those. */
  stepped: string;
  /** The name of each owner, by its number. */
  owners: Record<number, string>;
  tables: GridTable[];
  grids: {
    buffer: string;
    use: string;
    table: number;
    panels: GridPanel[];
    /** Those that are not in the picture: the distinct `data-` attributes, and each element's. */
    hooks: { attributes: Record<string, string>[]; ofElement: Numbers } | null;
  }[];
  /** For a frame: the loop's values that it serves, and how far each window moves for each. */
  serves: { values: Numbers; moves: Record<string, Numbers[]> } | null;
}

/** The elements in a window on a buffer, in row-major order. */
interface GridTable {
  start: number[];
  sizes: number[];
  /** Of the whole buffer, and its dimensions that a panel's rows and columns count. */
  shape: number[];
  plane: number[];
  /** The distinct sets of owners, what else is to be said of each, and each element's set. */
  sets: number[][];
  remarks: string[];
  setOf: Numbers;
  details: Record<string, Numbers>;
}

interface GridPanel {
  x: number;
  y: number;
  columns: number;
  /** Each cell's element, or -1 for none. */
  elements: Numbers;
}
