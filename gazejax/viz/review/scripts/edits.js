/** The tables as a person has edited them, with undo. Every change is kept as a draft at once. */

import { notify } from "review/dom.js";
import { digest, draftsOf, keep, missingFrom, restore } from "review/drafts.js";

/** @type {TableName[]} */
export const TABLES = ["events", "boxes", "looks"];

/** Tells its listeners of each `change`. Lists are replaced, never altered, so `===` compares them. */
export class Edits extends EventTarget {
  /** @type {Tables[]} */
  past = [];
  /** @type {Tables[]} */
  future = [];
  /** Whether the browser has refused to keep a draft. */
  atRisk = false;

  /** @param {PageData} data */
  constructor(data) {
    super();
    this.data = data;
    /** @type {Tables} */
    this.given = { events: data.events, boxes: this.#givenBoxes(data.video), looks: data.looks };
    this.now = this.given;
    this.saved = this.given;
    this.#restoreDrafts();
    for (const table of TABLES) this.#keepDraft(table);
    addEventListener("storage", ({ key }) => {
      // This video may be open in two tabs, of which neither must undo the other's edits.
      if (TABLES.some((table) => key?.endsWith(`${table}.${data.identity}`))) this.#restoreDrafts();
    });
    addEventListener("beforeunload", (event) => {
      if (this.atRisk && TABLES.some((table) => this.isUnsaved(table))) event.preventDefault();
    });
  }

  /**
   * Replaces a table. A change that `continues` the last, as in a drag, is undone with it.
   * @template {TableName} Name
   * @param {Name} table
   * @param {Tables[Name]} rows
   */
  change(table, rows, continues = false) {
    if (rows === this.now[table]) return;
    if (!continues) this.past.push(this.now);
    this.future = [];
    this.#become({ ...this.now, [table]: rows });
  }

  /** Takes back the last change. */
  undo() {
    this.#travel(this.past, this.future);
  }

  /** Makes the change that was last taken back. */
  redo() {
    this.#travel(this.future, this.past);
  }

  /**
   * Says whether a table has changed since it was last saved.
   * @param {TableName} table
   */
  isUnsaved(table) {
    return this.now[table] !== this.saved[table];
  }

  /**
   * Notes that a table has gone to a file. The boxes of other videos go with this one's.
   * @param {TableName} table
   */
  markSaved(table) {
    this.saved = { ...this.saved, [table]: this.now[table] };
    this.#keepDraft(table);
    for (const [identity, draft] of table === "boxes" ? this.#otherBoxDrafts() : []) {
      keep("boxes", identity, { ...draft, saved: true });
    }
    this.dispatchEvent(new Event("change"));
  }

  /** Gives the whole things CSV, with the boxes that were drawn on other videos' pages. */
  allBoxes() {
    const drafts = new Map(this.#otherBoxDrafts().map(([, draft]) => [draft.video, draft]));
    const given = this.data.boxes.map((box) => box.video);
    return [...new Set([...given, ...drafts.keys(), this.data.video])].flatMap((video) => {
      const others = restore(drafts.get(video), this.#givenBoxes(video), true);
      return (video === this.data.video ? this.now.boxes : others).map((box) => ({
        ...box,
        video,
      }));
    });
  }

  /** @param {string} video */
  #givenBoxes(video) {
    return this.data.boxes.filter((box) => box.video === video);
  }

  #otherBoxDrafts() {
    return [...draftsOf("boxes")].filter(
      ([, draft]) => draft.file === this.#file("boxes") && draft.video !== this.data.video,
    );
  }

  /** @param {TableName} table */
  #file(table) {
    const { folder, name } = this.data.places[table];
    return `${folder}/${name}`;
  }

  #restoreDrafts() {
    const before = this.now;
    for (const table of TABLES) {
      const draft = draftsOf(table).get(this.data.identity);
      const rows = restore(draft, this.given[table], table !== "events");
      if (digest(rows) !== digest(this.now[table])) this.now = { ...this.now, [table]: rows };
      if (draft?.saved) this.saved = { ...this.saved, [table]: this.now[table] };
    }
    if (this.now !== before) this.past.push(before);
    this.dispatchEvent(new Event("change"));
  }

  /** @param {TableName} table */
  #keepDraft(table) {
    const [rows, given] = [this.now[table], this.given[table]];
    /** @type {Draft<unknown>} */
    const draft = {
      formatVersion: 1,
      rows,
      base: digest(given),
      removed: table === "events" ? [] : missingFrom(given, rows),
      saved: !this.isUnsaved(table),
      file: this.#file(table),
      video: this.data.video,
    };
    const edited = rows !== given;
    if (keep(table, this.data.identity, edited ? draft : null) || !edited) return;
    if (!this.atRisk) notify("This browser will not keep your edits, so save before you leave.");
    this.atRisk = true;
  }

  /**
   * @param {Tables[]} from
   * @param {Tables[]} to
   */
  #travel(from, to) {
    const tables = from.pop();
    if (!tables) return;
    to.push(this.now);
    this.#become(tables);
  }

  /** @param {Tables} tables */
  #become(tables) {
    const changed = TABLES.filter((table) => tables[table] !== this.now[table]);
    this.now = tables;
    for (const table of changed) this.#keepDraft(table);
    this.dispatchEvent(new Event("change"));
  }
}
