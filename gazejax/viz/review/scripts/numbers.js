/** Searching, limiting and spelling numbers. */

/**
 * Keeps a value between two limits.
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(value, high));
}

/**
 * Finds the last of `count` rising values that is no greater than `wanted`, or else the first.
 * @param {number} count
 * @param {(index: number) => number} valueAt
 * @param {number} wanted
 */
export function lastAtOrBefore(count, valueAt, wanted) {
  let [low, high] = [0, count - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (valueAt(middle) <= wanted) low = middle;
    else high = middle - 1;
  }
  return low;
}

/**
 * Finds the nearest of `count` rising values.
 * @param {number} count
 * @param {(index: number) => number} valueAt
 * @param {number} wanted
 */
export function nearest(count, valueAt, wanted) {
  const before = lastAtOrBefore(count, valueAt, wanted);
  const after = Math.min(before + 1, count - 1);
  return wanted - valueAt(before) <= valueAt(after) - wanted ? before : after;
}

/**
 * Spells a time as m:ss or h:mm:ss.
 * @param {number} timeS
 * @param {number} decimals
 */
export function clockText(timeS, decimals) {
  const roundedS = Number(timeS.toFixed(decimals));
  const [hours, minutes] = [Math.floor(roundedS / 3600), Math.floor(roundedS / 60) % 60];
  const seconds = (roundedS % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return `${hours ? `${hours}:${String(minutes).padStart(2, "0")}` : minutes}:${seconds}`;
}
