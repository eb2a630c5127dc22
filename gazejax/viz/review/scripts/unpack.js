/** Reads the compressed arrays that page.py puts in the page. */

/**
 * Gives the bytes of base64 text that holds a zlib stream.
 * @param {string} packed
 */
export function unpackBytes(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(inflated).arrayBuffer();
}

/**
 * Gives numbers that were stored as the steps between them.
 * @param {string} packed
 * @param {number} [perUnit] How many stored units make one unit of the result.
 */
export async function unpackSteps(packed, perUnit = 1) {
  /** @type {number[]} */
  const steps = JSON.parse(new TextDecoder().decode(await unpackBytes(packed)));
  let total = 0;
  return Float64Array.from(steps, (step) => {
    total += step;
    return total / perUnit;
  });
}
