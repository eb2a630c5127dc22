/** Draws the timeline. Only what is in view is drawn for each frame, so length costs nothing. */

import { eventColour, MARKED, QUIET, thingColour } from "review/colours.js";
import { freshPen, make } from "review/dom.js";
import { endOf, eventAt } from "review/events.js";
import { clockText } from "review/numbers.js";
import { LANES } from "review/timeline.js";

/**
 * @import { Review } from "review/review.js"
 * @import { Timeline } from "review/timeline.js"
 * @typedef {CanvasRenderingContext2D} Pen
 * @typedef {(timeS: number) => number} Scale
 */

const TICKS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200];
/** The least room, in CSS pixels, between two ticks and for an event's name. */
const [TICK_ROOM, NAME_ROOM] = [80, 16];

/** The whole video's events, which are drawn again only when they or the width change. */
const whole = { picture: make("canvas", {}), width: 0, events: /** @type {unknown} */ (null) };

/**
 * Draws every lane, and the playhead across them.
 * @param {Review} review
 * @param {Timeline} timeline
 */
export function drawLanes(review, timeline) {
  timeline.follow();
  const { canvas, startS, spanS } = timeline;
  const { edits, footage } = review;
  const [pen, width, { events }] = [freshPen(canvas), canvas.clientWidth, edits.now];
  /** @type {Scale} */
  const xOf = (timeS) => ((timeS - startS) / spanS) * width;
  const [first, last] = [startS, startS + spanS].map((at) => eventAt(events, footage.frameAt(at)));

  drawWhole(pen, review, timeline);
  drawRuler(pen, xOf, startS, spanS);
  for (let index = first; index <= last; index++) {
    const { label } = events[index];
    const [left, right] = edgesOf(review, index).map(xOf);
    drawBar(pen, LANES.events, [left, right], eventColour(label), label, "white");
  }
  const [left, right] = edgesOf(review, review.event).map(xOf);
  pen.strokeStyle = "white";
  pen.strokeRect(left + 0.5, LANES.events.top + 0.5, right - left - 2, LANES.events.height - 1);
  for (const [thing, fromS, toS] of footage.things?.visits ?? []) {
    if (toS < startS || fromS > startS + spanS) continue;
    const name = footage.things?.names[thing] ?? "";
    drawBar(pen, LANES.visits, [xOf(fromS), xOf(toS)], thingColour(name), name, "black");
  }
  for (const box of edits.now.boxes) drawDot(pen, xOf(box.timeS), thingColour(box.thing));
  for (const look of edits.now.looks) drawDot(pen, xOf(footage.timeOf(look.frame)), MARKED);

  pen.fillStyle = "white";
  if (timeline.gripped && timeline.gripped < events.length) {
    const x = xOf(edgesOf(review, timeline.gripped)[0]);
    pen.fillRect(x - 2.5, LANES.events.top, 4, LANES.events.height);
  }
  pen.fillStyle = "#ff5a5f";
  pen.fillRect(xOf(review.timeS) - 1, LANES.ruler.top, 2, canvas.clientHeight);
}

/**
 * @param {Review} review
 * @param {number} index
 */
function edgesOf({ edits, footage }, index) {
  const { events } = edits.now;
  return [events[index].start, endOf(events, index, footage.count)].map(footage.timeOf);
}

/**
 * Draws the whole video as a strip, with all but the part in view dimmed.
 * @param {Pen} pen
 * @param {Review} review
 * @param {Timeline} timeline
 */
function drawWhole(pen, review, { canvas, startS, spanS }) {
  const [{ events }, width, { height }] = [review.edits.now, canvas.clientWidth, LANES.whole];
  /** @type {Scale} */
  const xOf = (timeS) => (timeS / review.footage.durationS) * width;
  if (whole.events !== events || whole.width !== width) {
    const strip = freshPen(Object.assign(whole, { events, width }).picture, width, height);
    for (const [index, { label }] of events.entries()) {
      const [left, right] = edgesOf(review, index).map(xOf);
      strip.fillStyle = eventColour(label);
      strip.fillRect(Math.floor(left), 0, right - left + 1, height);
    }
  }
  pen.drawImage(whole.picture, 0, 0, width, height);
  const [left, right] = [startS, startS + spanS].map(xOf);
  pen.fillStyle = "#14171c90";
  pen.fillRect(0, 0, left, height);
  pen.fillRect(right, 0, width, height);
  pen.strokeStyle = QUIET;
  pen.strokeRect(left + 0.5, 0.5, Math.max(right - left - 1, 2), height - 1);
}

/**
 * @param {Pen} pen
 * @param {Scale} xOf
 * @param {number} startS
 * @param {number} spanS
 */
function drawRuler(pen, xOf, startS, spanS) {
  const stepS = TICKS_S.find((tickS) => xOf(startS + tickS) >= TICK_ROOM) ?? spanS / 4;
  const { top, height } = LANES.ruler;
  pen.fillStyle = QUIET;
  for (let tick = Math.floor(startS / stepS); tick * stepS <= startS + spanS; tick++) {
    pen.fillRect(xOf(tick * stepS), top + 3, 1, height - 3);
    pen.fillText(clockText(tick * stepS, stepS < 1 ? 1 : 0), xOf(tick * stepS) + 4, top + 8);
  }
}

/**
 * Draws a stretch of one lane, with as much of its name as fits.
 * @param {Pen} pen
 * @param {{top: number, height: number}} lane
 * @param {Point} edges
 * @param {string} colour
 * @param {string} name
 * @param {string} nameColour
 */
function drawBar(pen, { top, height }, [left, right], colour, name, nameColour) {
  pen.fillStyle = colour;
  pen.fillRect(left, top, right - left - (right - left > 3 ? 1 : 0), height);
  const start = Math.max(left, 0);
  if (right - start < NAME_ROOM) return;
  pen.save();
  pen.beginPath();
  pen.rect(start, top, right - start - 3, height);
  pen.clip();
  pen.fillStyle = nameColour;
  pen.fillText(name, start + 5, top + height / 2 + 1);
  pen.restore();
}

/**
 * Marks, at the foot of the ruler, a frame that has a box or a look.
 * @param {Pen} pen
 * @param {number} x
 * @param {string} colour
 */
function drawDot(pen, x, colour) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(x, LANES.events.top - 4, 3.5, 0, 2 * Math.PI);
  pen.fill();
}
