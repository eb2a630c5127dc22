/** Where the video's picture lies on the screen. */

import { find } from "review/dom.js";
import { clamp } from "review/numbers.js";

export const overlay = find("overlay", HTMLCanvasElement);

/** @typedef {ReturnType<typeof fitted>} Fit */

/**
 * Converts between the frame's pixels and the overlay's, as the browser centres and scales it.
 * @param {Point} sizePx
 */
export function fitted([widthPx, heightPx]) {
  const scale = Math.min(overlay.clientWidth / widthPx, overlay.clientHeight / heightPx);
  const left = (overlay.clientWidth - widthPx * scale) / 2;
  const top = (overlay.clientHeight - heightPx * scale) / 2;
  return {
    scale,
    /** @type {(xyPx: number[]) => Point} */
    toScreen: ([x, y]) => [left + x * scale, top + y * scale],
    /** @type {(xy: Point) => Point} */
    toFrame: ([x, y]) => [
      clamp((x - left) / scale, 0, widthPx),
      clamp((y - top) / scale, 0, heightPx),
    ],
  };
}
