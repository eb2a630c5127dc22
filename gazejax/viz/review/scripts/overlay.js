/** Draws gaze, things, boxes and looks over the video. */

import { MARKED, PREDICTED, RECORDED, thingColour } from "review/colours.js";
import { freshPen } from "review/dom.js";
import { fitted, overlay } from "review/stage.js";

/**
 * @import { Footage } from "review/footage.js"
 * @import { Marking } from "review/marking.js"
 * @import { Review } from "review/review.js"
 * @import { Fit } from "review/stage.js"
 * @typedef {CanvasRenderingContext2D} Pen
 */

const TRAIL_S = 0.4;
const TAG_HEIGHT = 18;

/**
 * Draws the frame that is showing.
 * @param {Review} review
 * @param {Marking} marking
 */
export function drawOverlay(review, marking) {
  const { edits, footage, player, table } = review;
  const [pen, fit] = [freshPen(overlay), fitted(footage.sizePx)];
  overlay.style.cursor = table === "events" ? "pointer" : "crosshair";
  pen.lineJoin = pen.lineCap = "round";
  if (review.showsOverlay) {
    drawThings(pen, fit, footage, review.timeS);
    // Someone who marks a look must not be led by the prediction that it is to correct.
    if (table !== "looks") drawGaze(pen, fit, footage, player.frame);
  }
  if (review.showsOverlay || table !== "events") {
    for (const { edgesPx, thing } of marking.boxesHere) drawBox(pen, fit, edgesPx, thing);
    const look = edits.now.looks.findLast(({ frame }) => frame === player.frame);
    if (look) drawCross(pen, fit.toScreen(look.xyPx), MARKED);
  }
  if (marking.edgesPx) drawBox(pen, fit, marking.edgesPx, marking.thingName.value);
  if (marking.byKeys && table !== "events") drawCross(pen, fit.toScreen(marking.aimPx), "white");
}

/**
 * @param {Pen} pen
 * @param {Fit} fit
 * @param {Footage} footage
 * @param {number} frame
 */
function drawGaze(pen, fit, footage, frame) {
  const gazePx = footage.gazePx(frame);
  if (!gazePx) return;
  const [colour, centre] = [footage.predicted ? PREDICTED : RECORDED, fit.toScreen(gazePx)];
  pen.beginPath();
  for (let past = footage.frameAt(footage.timeOf(frame) - TRAIL_S); past <= frame; past++) {
    const pastPx = footage.gazePx(past);
    if (pastPx) pen.lineTo(...fit.toScreen(pastPx));
  }
  outline(pen, colour, 1);
  if (!footage.predicted) return drawCross(pen, centre, colour);
  pen.beginPath();
  pen.arc(...centre, footage.radiusPx(frame) * fit.scale, 0, 2 * Math.PI);
  pen.setLineDash([6, 7]);
  outline(pen, colour, 1.5);
  pen.setLineDash([]);
  pen.beginPath();
  pen.arc(...centre, 9, 0, 2 * Math.PI);
  outline(pen, colour, 3);
}

/**
 * Tints each thing's cells, draws a line round them, and names the thing at its first cell.
 * @param {Pen} pen
 * @param {Fit} fit
 * @param {Footage} footage
 * @param {number} timeS
 */
function drawThings(pen, fit, { things, sizePx }, timeS) {
  if (!things) return;
  const [grid, [rows, columns]] = [things.gridAt(timeS), things.shape];
  /** @type {(row: number, column: number) => Point} */
  const corner = (row, column) =>
    fit.toScreen([(column * sizePx[0]) / columns, (row * sizePx[1]) / rows]);
  for (const [thing, name] of things.names.entries()) {
    const first = grid.indexOf(thing);
    if (first < 0) continue;
    /** @type {(row: number, column: number) => boolean} */
    const holds = (row, column) =>
      column >= 0 && column < columns && grid[row * columns + column] === thing;
    const [area, border] = [new Path2D(), new Path2D()];
    for (let cell = first; cell >= 0; cell = grid.indexOf(thing, cell + 1)) {
      const [row, column] = [Math.floor(cell / columns), cell % columns];
      const [[left, top], [right, bottom]] = [corner(row, column), corner(row + 1, column + 1)];
      area.rect(left, top, right - left, bottom - top);
      if (!holds(row - 1, column)) border.rect(left, top, right - left, 0);
      if (!holds(row + 1, column)) border.rect(left, bottom, right - left, 0);
      if (!holds(row, column - 1)) border.rect(left, top, 0, bottom - top);
      if (!holds(row, column + 1)) border.rect(right, top, 0, bottom - top);
    }
    pen.fillStyle = pen.strokeStyle = thingColour(name);
    pen.lineWidth = 1.5;
    pen.stroke(border);
    pen.globalAlpha = 0.22;
    pen.fill(area);
    pen.globalAlpha = 1;
    drawTag(pen, corner(Math.floor(first / columns), first % columns), name);
  }
}

/**
 * @param {Pen} pen
 * @param {Fit} fit
 * @param {number[]} edgesPx
 * @param {string} thing
 */
function drawBox(pen, fit, edgesPx, thing) {
  const [[left, top], [right, bottom]] = [fit.toScreen(edgesPx), fit.toScreen(edgesPx.slice(2))];
  pen.beginPath();
  pen.rect(left, top, right - left, bottom - top);
  outline(pen, thingColour(thing), 2.5);
  drawTag(pen, [left, top], thing);
}

/**
 * @param {Pen} pen
 * @param {Point} corner
 * @param {string} thing
 */
function drawTag(pen, [left, bottom], thing) {
  const top = Math.max(bottom - TAG_HEIGHT, 0);
  pen.fillStyle = thingColour(thing);
  pen.fillRect(left - 1, top, pen.measureText(thing).width + 10, TAG_HEIGHT);
  pen.fillStyle = "black";
  pen.fillText(thing, left + 4, top + TAG_HEIGHT / 2 + 1);
}

/**
 * @param {Pen} pen
 * @param {Point} centre
 * @param {string} colour
 */
function drawCross(pen, [x, y], colour) {
  const arm = 12;
  pen.beginPath();
  pen.moveTo(x - arm, y);
  pen.lineTo(x + arm, y);
  pen.moveTo(x, y - arm);
  pen.lineTo(x, y + arm);
  outline(pen, colour, 3);
}

/**
 * Strokes the current path with a dark edge, so that it shows on any picture.
 * @param {Pen} pen
 * @param {string} colour
 * @param {number} width
 */
function outline(pen, colour, width) {
  Object.assign(pen, { strokeStyle: "#000a", lineWidth: width + 2 }).stroke();
  Object.assign(pen, { strokeStyle: colour, lineWidth: width }).stroke();
}
