/** The list beside the video. Only the rows in view are in the document. */

import { eventColour, MARKED, thingColour } from "review/colours.js";
import { find, make, swatch } from "review/dom.js";
import { endOf, isGroup } from "review/events.js";
import { clockText, lastAtOrBefore } from "review/numbers.js";

/** @import { Review } from "review/review.js" */

const ROW_HEIGHT = 26;

/** Lists the open table's rows in the order of time. A click on one goes there. */
export class List {
  /** @type {ListRow[]} */
  rows = [];
  #box = find("list", HTMLElement);
  #content = find("rows", HTMLElement);
  /** @type {unknown} */
  #listed = null;
  #current = -1;
  #drawn = "";

  /** @param {Review} review */
  constructor(review) {
    this.review = review;
    this.#box.addEventListener("scroll", () => this.draw());
  }

  /** Brings the list up to date, and scrolls to the current row when that changes. */
  draw() {
    const { edits, player, table } = this.review;
    if (this.#listed !== edits.now[table]) {
      this.#listed = edits.now[table];
      this.rows = ROWS[table](this.review).sort((one, other) => one.frame - other.frame);
      this.#content.style.height = `${this.rows.length * ROW_HEIGHT}px`;
      this.#drawn = "";
    }
    let current = lastAtOrBefore(this.rows.length, (at) => this.rows[at].frame, player.frame);
    if (table !== "events" && this.rows[current]?.frame !== player.frame) current = -1;
    if (current >= 0 && current !== this.#current) this.#scrollTo(current);
    this.#current = current;

    const first = Math.floor(this.#box.scrollTop / ROW_HEIGHT);
    const end = first + Math.ceil(this.#box.clientHeight / ROW_HEIGHT) + 1;
    if (this.#drawn === `${first} ${end} ${current}`) return;
    this.#drawn = `${first} ${end} ${current}`;
    const lines = this.rows.slice(first, end).map((row, at) => this.#line(row, first + at));
    this.#content.replaceChildren(...lines);
  }

  /** @param {number} index */
  #scrollTo(index) {
    const { scrollTop, clientHeight } = this.#box;
    const top = index * ROW_HEIGHT;
    if (top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight) {
      this.#box.scrollTop = top - clientHeight / 3;
    }
  }

  /**
   * @param {ListRow} row
   * @param {number} index
   */
  #line({ frame, name, colour, detail, remove }, index) {
    const { footage, player } = this.review;
    const line = make(
      "div",
      { className: "row", ariaCurrent: String(index === this.#current) },
      make("span", { className: "hint" }, clockText(footage.timeOf(frame), 1)),
      swatch(colour),
      make("span", { className: "name", title: name }, name),
      make("span", { className: "hint" }, detail),
    );
    if (remove) line.append(make("button", { title: "Remove", onclick: remove }, "×"));
    // A click would be lost, because leaving the name's field draws the list anew under it.
    line.addEventListener("mousedown", ({ target }) => {
      if (target instanceof HTMLButtonElement) return;
      this.#box.focus();
      player.goTo(frame);
    });
    Object.assign(line.style, { top: `${index * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` });
    return line;
  }
}

/** @type {Record<TableName, (review: Review) => ListRow[]>} */
const ROWS = {
  events: ({ data, edits, footage }) =>
    edits.now.events.map(({ start, label }, index, events) => {
      const lengthS = footage.timeOf(endOf(events, index, footage.count)) - footage.timeOf(start);
      const detail = `${lengthS.toFixed(1)} s`;
      const name = isGroup(label) && !data.corrected ? `group ${label}` : label;
      return { frame: start, name, colour: eventColour(label), detail };
    }),
  boxes: ({ edits, footage }) =>
    edits.now.boxes.map(({ thing, timeS, edgesPx: [left, top, right, bottom] }, index, boxes) => ({
      frame: footage.frameNear(timeS),
      name: thing,
      colour: thingColour(thing),
      detail: `${Math.round(right - left)}×${Math.round(bottom - top)}`,
      remove: () => edits.change("boxes", boxes.toSpliced(index, 1)),
    })),
  looks: ({ edits }) =>
    edits.now.looks.map(({ frame, xyPx }, index, looks) => ({
      frame,
      name: `frame ${frame}`,
      colour: MARKED,
      detail: xyPx.map(Math.round).join(", "),
      remove: () => edits.change("looks", looks.toSpliced(index, 1)),
    })),
};
