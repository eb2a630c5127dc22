/** Saves the tables as the CSV files that gazejax reads. */

import { make, notify } from "review/dom.js";
import { endOf } from "review/events.js";

/** @import { Review } from "review/review.js" */

/** Excel needs this mark to read a file as UTF-8, so it goes before any text that is not ASCII. */
const BYTE_ORDER_MARK = "\ufeff";

/**
 * Downloads the table that is being edited.
 * @param {Review} review
 */
export function save(review) {
  const { name, folder } = review.data.places[review.table];
  const text = `${ROWS[review.table](review).map(String).join("\n")}\n`;
  const parts = /[^\n -~]/.test(text) ? [BYTE_ORDER_MARK, text] : [text];
  const href = URL.createObjectURL(new Blob(parts, { type: "text/csv" }));
  make("a", { href, download: name }).click();
  review.edits.markSaved(review.table);
  notify(`Downloaded ${name}. Put it in ${folder}.`);
}

/**
 * Quotes a name where CSV needs that, and keeps a spreadsheet from taking it for a formula.
 * @param {string} name
 */
function textCell(name) {
  const text = /^[=+\-@\t\r]/.test(name) ? `'${name}` : name;
  return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** @type {Record<TableName, (review: Review) => (string | number)[][]>} */
const ROWS = {
  events: ({ edits, footage }) => [
    ["start_frame", "end_frame", "start_s", "end_s", "label"],
    ...edits.now.events.map(({ start, label }, index, events) => {
      const frames = [start, endOf(events, index, footage.count)];
      const timesS = frames.map((frame) => footage.timeOf(frame).toFixed(6));
      return [...frames, ...timesS, textCell(label)];
    }),
  ],
  boxes: ({ edits }) => [
    ["thing", "video", "time_s", "left_px", "top_px", "right_px", "bottom_px"],
    ...edits.allBoxes().map(({ thing, video, timeS, edgesPx }) => {
      // A path keeps its meaning, and is no formula, if it starts from the current folder.
      const path = video.replace(/^(?=[=+\-@])/, "./");
      return [textCell(thing), textCell(path), timeS.toFixed(6), ...edgesPx];
    }),
  ],
  looks: ({ edits, footage }) => [
    ["frame", "time_s", "x_px", "y_px"],
    ...edits.now.looks
      .toSorted((one, other) => one.frame - other.frame)
      .map(({ frame, xyPx }) => [frame, footage.timeOf(frame).toFixed(6), ...xyPx]),
  ],
};
