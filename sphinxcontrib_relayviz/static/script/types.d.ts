// The data that Python writes for the script.

/** From render/html/viewer.py. One of `stock`, `packed` and `url` is there. */
interface Outline {
  steps: StepOutline[];
  /** In pixels, the widest of the first pictures that have a text. */
  widestWithText?: number;
  stock?: Stock;
  /** The stock as JSON, deflated, in base64. */
  packed?: string;
  /** A script that hands over `packed`. */
  url?: string;
}

interface StepOutline {
  label: string;
  /** What the option `step` calls it in a series of passes. */
  number: number;
  /** What is said of the whole step, if that is more than its one sheet says. */
  summary: string;
  /** The line on the passes after it that changed nothing. */
  afterwards: string;
  tabs: { label: string; sheet: number; marked: boolean }[];
}

/** From render/html/stock.py: all that is not on show at first. */
interface Stock {
  /** Null for a sheet with no graph, such as one of charts or of generated code. */
  sheets: (SheetData | null)[];
  tables: Table[];
  /** The markup of each distinct picture and of each sheet, unless the page holds them. */
  bodies?: string[];
  markup?: string[];
}

interface SheetData {
  pictures: PictureData[];
  table: number;
  /** For each vertex, its first and last line in the text, from 1. */
  lines: [first: number, last: number, ...weights: number[]][];
  earlier: [here: number, there: number, length: number][];
}

interface PictureData {
  body: number;
  /** For a kernel: the picture of its loops, and where that one's vertices start. */
  loops?: { picture: number; base: number; first: boolean };
}

/** From views/scene/details.py. */
interface Table {
  kinds: Kind[];
  vertices: {
    kind: number[];
    name: string[];
    scope: string[];
    weights: string[][];
    sources: (number | null)[][];
  };
  /** By `at:size`. */
  blocks: Record<string, { title?: string; shown?: string; name?: string; facts?: Fact[] }>;
  /** For a removed vertex, the added one that took its place. */
  replacements: Record<number, number>;
  /** In the last step before generated code: a vertex's kernel, or the few that it may be. */
  kernels: Record<number, string[]>;
}

/** From render/html/listings.py. */
interface TextFunctions {
  /** Each function's name and first line, from 1. */
  starts?: [name: string, line: number][];
  entry?: string;
}

interface Kind {
  title: string;
  op: string;
  type: string;
  /** The attributes as its card words them. */
  shown: string;
  facts: Fact[];
  operands: Fact[];
  attributes: Fact[];
}

interface Fact {
  name: string;
  text: string;
  default?: boolean;
  /** For an operand: it is a weight or constant, with no card of its own. */
  folded?: boolean;
  /** The vertex that the text names. */
  vertex?: number;
}

/** Vertices that follow one another. */
interface Run {
  at: number;
  size: number;
}

/** A card or a frame's heading, and its `Extent` of views/scene/model.py. */
interface Extent extends Run {
  card: SVGElement;
  times: number;
  opens?: number;
  base?: number;
  /** The outermost open repeat of equal units that it stands in. */
  frame?: Extent;
}

/** One move into a block: which extent of a picture, which unit of it, and which face. */
interface Turn {
  index: number;
  unit: number;
  loops?: boolean;
}
