/** Drawing boxes and marking looks on the video, with the pointer or with an aim that keys move. */

import { find, notify } from "review/dom.js";
import { clamp } from "review/numbers.js";
import { fitted, overlay } from "review/stage.js";

/** @import { Review } from "review/review.js" */

/** A study needs half of one of its patches in a box, which is this share of the frame's mean side. */
const SMALLEST_SIDE = 1 / 44;

/** Turns presses on the video into boxes or looks, whichever tab is open. */
export class Marking {
  /**
   * The first corner of the box that is being drawn.
   * @type {Point | null}
   */
  cornerPx = null;
  /** Whether the keys moved the aim last, so that it must be drawn. */
  byKeys = false;
  thingName = find("thing-name", HTMLInputElement);

  /** @param {Review} review */
  constructor(review) {
    this.review = review;
    /** @type {Point} */
    this.aimPx = [review.footage.sizePx[0] / 2, review.footage.sizePx[1] / 2];
    overlay.addEventListener("pointermove", (event) => this.#aimAt(event));
    overlay.addEventListener("pointerdown", (event) => {
      if (event.button || review.table === "events") return;
      overlay.setPointerCapture(event.pointerId);
      this.cornerPx = null;
      this.#aimAt(event);
      this.press();
    });
    overlay.addEventListener("pointerup", () => this.cornerPx && this.press());
    overlay.addEventListener("click", () => {
      if (review.table === "events") review.player.toggle();
      else if (review.table === "boxes" && !this.thingName.value.trim()) this.thingName.focus();
    });
  }

  /** The left, top, right and bottom of the box that is being drawn. */
  get edgesPx() {
    if (!this.cornerPx) return null;
    const [xs, ys] = [0, 1].map((axis) => [this.aimPx[axis], Number(this.cornerPx?.[axis])]);
    return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)].map(Math.round);
  }

  /** The boxes of the frame that is showing. */
  get boxesHere() {
    const { edits, footage, player } = this.review;
    return edits.now.boxes.filter((box) => footage.frameNear(box.timeS) === player.frame);
  }

  /**
   * Moves the aim by shares of the frame's width.
   * @param {Point} step
   */
  moveAim(step) {
    const { sizePx } = this.review.footage;
    const [x, y] = this.aimPx.map((at, axis) => at + step[axis] * sizePx[0]);
    this.aimPx = [clamp(x, 0, sizePx[0]), clamp(y, 0, sizePx[1])];
    this.byKeys = true;
  }

  /** Marks a look at the aim, or sets a corner of a box there. */
  press() {
    const { edits, player, table } = this.review;
    player.stopAt();
    if (table === "looks") {
      const [x, y] = this.aimPx.map((atPx) => Number(atPx.toFixed(1)));
      edits.change("looks", [...this.#looksElsewhere(), { frame: player.frame, xyPx: [x, y] }]);
    } else if (!this.thingName.value.trim()) {
      notify("First name the thing, then draw its box.");
      this.thingName.focus();
    } else if (this.cornerPx) {
      this.#finishBox();
    } else {
      this.cornerPx = this.aimPx;
    }
    this.review.redraw();
  }

  /** Removes this frame's look, or the box that was last drawn on it. */
  removeHere() {
    const { edits, table } = this.review;
    const last = this.boxesHere.at(-1);
    const [looks, boxes] = [this.#looksElsewhere(), edits.now.boxes.filter((box) => box !== last)];
    if (table === "boxes" && last) edits.change("boxes", boxes);
    if (table === "looks" && looks.length < edits.now.looks.length) edits.change("looks", looks);
  }

  #looksElsewhere() {
    const { edits, player } = this.review;
    return edits.now.looks.filter((look) => look.frame !== player.frame);
  }

  #finishBox() {
    const { data, edits, timeS } = this.review;
    const edgesPx = this.edgesPx ?? [];
    this.cornerPx = null;
    const [left, top, right, bottom] = edgesPx;
    const leastPx = Math.ceil(SMALLEST_SIDE * Math.sqrt(data.sizePx[0] * data.sizePx[1]));
    if (Math.min(right - left, bottom - top) < leastPx) {
      notify(`A box must be at least ${leastPx} pixels wide and high.`);
      return;
    }
    const box = { thing: this.thingName.value.trim(), video: data.video, timeS, edgesPx };
    edits.change("boxes", [...edits.now.boxes, box]);
  }

  /** @param {PointerEvent} event */
  #aimAt({ offsetX, offsetY }) {
    this.aimPx = fitted(this.review.footage.sizePx).toFrame([offsetX, offsetY]);
    if (this.cornerPx || this.byKeys) this.review.redraw();
    this.byKeys = false;
  }
}
