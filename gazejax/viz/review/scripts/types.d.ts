/** The shapes that the scripts share. `PageData` is what page.py writes. */

type Point = [x: number, y: number];

/** An event runs from its `start` frame up to that of the next. */
type LabelledEvent = { start: number; label: string };
/** `edgesPx` holds left, top, right and bottom. */
type Box = { thing: string; video: string; timeS: number; edgesPx: number[] };
type Look = { frame: number; xyPx: Point };

/** All that a person can edit. Each member is saved as a file of its own. */
type Tables = { events: LabelledEvent[]; boxes: Box[]; looks: Look[] };
type TableName = keyof Tables;

type Place = { name: string; folder: string };
type Visit = [thing: number, startS: number, endS: number];

type PageData = {
  identity: string;
  sizePx: Point;
  frames: {
    edgesUs: string;
    xPx: string;
    yPx: string;
    radiusPx: string | null;
    predicted: boolean;
  };
  events: LabelledEvent[];
  corrected: boolean;
  things: {
    names: string[];
    timesMs: string;
    shape: [rows: number, columns: number];
    cells: string;
    visits: Visit[];
  } | null;
  /** How the things CSV names this page's video. */
  video: string;
  boxes: Box[];
  looks: Look[];
  places: Record<TableName, Place>;
};

/** One table's edits, as the browser keeps them. */
type Draft<Row> = {
  formatVersion: 1;
  rows: Row[];
  /** The digest of the rows from which the edits began. */
  base: number;
  /** Which of those rows were taken out, as JSON. */
  removed: string[];
  saved: boolean;
  /** The file to which the rows belong, and their video. */
  file: string;
  video: string;
};

/** Something that a person can do, by a key or by the button whose `data-command` names it. */
type Command = {
  does: string;
  keys: string[];
  run: () => void;
  enabled?: () => boolean;
};
/** Commands by name, in groups by the heading under which the help lists them. */
type CommandGroups = Record<string, Record<string, Command>>;

/** A line of the list beside the video. */
type ListRow = {
  frame: number;
  name: string;
  colour: string;
  detail: string;
  remove?: () => void;
};
