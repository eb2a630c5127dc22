/** What is known about each frame: its time, its gaze and the things in it. None of it is edited. */

import { lastAtOrBefore, nearest } from "review/numbers.js";
import { unpackBytes, unpackSteps } from "review/unpack.js";

/** @typedef {Awaited<ReturnType<typeof loadFootage>>} Footage */

/**
 * Unpacks the page's arrays, and gives ways to look things up in them.
 * @param {PageData} data
 */
export async function loadFootage({ frames, things, sizePx }) {
  const edgesS = await unpackSteps(frames.edgesUs, 1e6);
  const [xPx, yPx] = [await unpackSteps(frames.xPx), await unpackSteps(frames.yPx)];
  const radiusPx = frames.radiusPx ? await unpackSteps(frames.radiusPx) : null;
  const count = xPx.length;
  /** The time at which a frame appears. Past the last frame, it is the video's end. */
  const timeOf = (/** @type {number} */ frame) => edgesS[Math.min(frame, count)];
  return {
    count,
    sizePx,
    durationS: edgesS[count],
    predicted: frames.predicted,
    things: things && (await loadThings(things)),
    timeOf,
    /** The frame that is on screen at a time. */
    frameAt: (/** @type {number} */ timeS) => lastAtOrBefore(count, timeOf, timeS),
    /** The frame whose own time is the closest. */
    frameNear: (/** @type {number} */ timeS) => nearest(count, timeOf, timeS),
    /** @type {(frame: number) => Point | null} */
    gazePx: (frame) => (xPx[frame] < 0 ? null : [xPx[frame], yPx[frame]]),
    /** The radius round predicted gaze, which is 0 where there is none. */
    radiusPx: (/** @type {number} */ frame) => Math.max(radiusPx?.[frame] ?? 0, 0),
  };
}

/** @param {NonNullable<PageData["things"]>} things */
async function loadThings({ names, shape, visits, ...packed }) {
  const timesS = await unpackSteps(packed.timesMs, 1e3);
  const cells = new Int8Array(await unpackBytes(packed.cells));
  const size = shape[0] * shape[1];
  return {
    names,
    shape,
    visits,
    /** Which thing lies in each cell, row by row, in the sample that is nearest to a time. */
    gridAt(/** @type {number} */ timeS) {
      const sample = nearest(timesS.length, (index) => timesS[index], timeS);
      return cells.subarray(sample * size, (sample + 1) * size);
    },
  };
}
