/** The colours of the page's drawings. Gaze has those of the overlay video. */

export const PREDICTED = "#00e5ff";
export const RECORDED = "#7dff5a";
export const MARKED = "#ffc247";
export const QUIET = "#a3aebc";

const GOLDEN_ANGLE_DEG = 137.5;

/** Those of the study's page, in its order, made lighter to stand out from the video. */
const THING_HUES_DEG = [202, 41, 164, 327, 20, 185, 276];

/**
 * Makes a function that gives each name a colour, and keeps to it while the page is open.
 * @param {(place: number) => string} colourAt The colour of the name that is met in this place.
 */
function palette(colourAt) {
  const given = new Map([
    ["background", "#49525e"],
    ["other", "#8a94a1"],
  ]);
  const fixed = given.size;
  return (/** @type {string} */ name) => {
    const colour = given.get(name) ?? colourAt(given.size - fixed);
    given.set(name, colour);
    return colour;
  };
}

export const eventColour = palette((place) => `hsl(${210 + GOLDEN_ANGLE_DEG * place} 45% 40%)`);
export const thingColour = palette(
  (place) => `hsl(${THING_HUES_DEG[place] ?? GOLDEN_ANGLE_DEG * place} 90% 64%)`,
);
