/** The stretch of time that the timeline shows, and what the pointer does on it. */

import { find } from "review/dom.js";
import { moveStart } from "review/events.js";
import { clamp, nearest } from "review/numbers.js";

/** @import { Review } from "review/review.js" */

/** The top and the height of each lane, in CSS pixels. `whole` always shows the whole video. */
export const LANES = {
  whole: { top: 0, height: 14 },
  ruler: { top: 18, height: 20 },
  events: { top: 38, height: 36 },
  visits: { top: 77, height: 18 },
};
const FIRST_SPAN_S = 60;
const FEWEST_FRAMES = 12;
/** How near to a boundary, in CSS pixels, the pointer takes hold of it. */
const GRIP = 6;
/** The wheel turns by so many pixels to double the span. */
const WHEEL_PER_DOUBLING = 300;

/** A view of the video that follows the player, and that can be zoomed, panned and dragged on. */
export class Timeline {
  canvas = find("timeline", HTMLCanvasElement);
  startS = 0;
  /** The index of the event whose start is under the pointer, or 0 for none. */
  gripped = 0;
  /** @type {((x: number) => void) | null} */
  #drag = null;
  #followed = 0;

  /** @param {Review} review */
  constructor(review) {
    this.review = review;
    this.spanS = Math.min(FIRST_SPAN_S, review.footage.durationS);
    const last = review.footage.things ? LANES.visits : LANES.events;
    this.canvas.style.height = `${last.top + last.height + 2}px`;
    this.canvas.addEventListener("pointerdown", (event) => this.#press(event));
    this.canvas.addEventListener("pointermove", (event) => this.#move(event));
    this.canvas.addEventListener("lostpointercapture", () => {
      this.#drag = null;
    });
    this.canvas.addEventListener("pointerleave", () => this.#grip(0));
    this.canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  /**
   * Gives the place of a time, in CSS pixels from the left.
   * @param {number} timeS
   */
  xOf(timeS) {
    return ((timeS - this.startS) / this.spanS) * this.canvas.clientWidth;
  }

  /**
   * Widens the view by a factor, and leaves one time where it is.
   * @param {number} factor
   */
  zoom(factor, fixedS = this.review.timeS) {
    const { count, durationS } = this.review.footage;
    const share = clamp((fixedS - this.startS) / this.spanS, 0, 1);
    this.spanS = Math.min(
      Math.max(this.spanS * factor, (FEWEST_FRAMES * durationS) / count),
      durationS,
    );
    this.#panTo(fixedS - share * this.spanS);
  }

  /** Brings the player's frame back into view, if it has moved out. */
  follow() {
    const { player, timeS } = this.review;
    if (player.frame === this.#followed) return;
    this.#followed = player.frame;
    const share = (timeS - this.startS) / this.spanS;
    if (!this.#drag && (share < 0.02 || share > 0.95)) this.#panTo(timeS - this.spanS / 4);
  }

  /** @param {number} x */
  #timeAt(x) {
    return this.startS + (x / this.canvas.clientWidth) * this.spanS;
  }

  /** @param {number} startS */
  #panTo(startS) {
    this.startS = clamp(startS, 0, this.review.footage.durationS - this.spanS);
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button) return;
    const { edits, footage, player } = this.review;
    this.#move(event);
    this.canvas.setPointerCapture(event.pointerId);
    if (this.gripped) {
      const before = edits.now.events;
      const slipS = footage.timeOf(before[this.gripped].start) - this.#timeAt(event.offsetX);
      this.#drag = (x) => {
        const frame = footage.frameNear(this.#timeAt(x) + slipS);
        const events = moveStart(edits.now.events, this.gripped, frame, footage.count);
        edits.change("events", events, edits.now.events !== before);
        player.stopAt(events[this.gripped].start);
      };
    } else if (event.offsetY < LANES.ruler.top) {
      this.#drag = (x) => {
        player.goTo(footage.frameAt((x / this.canvas.clientWidth) * footage.durationS));
        this.#panTo(this.review.timeS - this.spanS / 2);
      };
    } else {
      this.#drag = (x) => player.goTo(footage.frameAt(this.#timeAt(x)));
    }
    this.#drag(event.offsetX);
  }

  /** @param {PointerEvent} event */
  #move({ offsetX, offsetY }) {
    if (this.#drag) return this.#drag(offsetX);
    const { events } = this.review.edits.now;
    /** @param {number} index */
    const xOfStart = (index) => this.xOf(this.review.footage.timeOf(events[index].start));
    const index = nearest(events.length, xOfStart, offsetX);
    const inLane = offsetY >= LANES.events.top && offsetY <= LANES.events.top + LANES.events.height;
    // Where events are too crowded to tell apart, a press is meant to go there.
    const room =
      xOfStart(Math.min(index + 1, events.length - 1)) - xOfStart(Math.max(index - 1, 0));
    const near = Math.abs(xOfStart(index) - offsetX) <= GRIP && room > 3 * GRIP;
    this.#grip(inLane && near ? index : 0);
  }

  /** @param {number} index */
  #grip(index) {
    if (index === this.gripped) return;
    this.gripped = index;
    this.canvas.style.cursor = index ? "col-resize" : "";
    this.review.redraw();
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    const { deltaX, deltaY, offsetX, shiftKey } = event;
    if (shiftKey || Math.abs(deltaX) > Math.abs(deltaY))
      this.#panTo(this.#timeAt(deltaX || deltaY));
    else this.zoom(2 ** (deltaY / WHEEL_PER_DOUBLING), this.#timeAt(offsetX));
    this.review.redraw();
  }
}
