/** Small helpers for the document. Text only ever enters it as text, never as markup. */

const NOTICE_MS = 5000;
let noticeTimer = 0;

/**
 * Finds an element of page.html.
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function find(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`The page has no ${id}.`);
  return found;
}

/**
 * Makes an element.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * Makes a small square of colour.
 * @param {string} colour
 */
export function swatch(colour) {
  const square = make("span", { className: "swatch" });
  square.style.background = colour;
  return square;
}

/**
 * Sets an element's text, if it is not that already.
 * @param {string} id
 * @param {string} text
 */
export function write(id, text) {
  const place = find(id, HTMLElement);
  if (place.textContent !== text) place.textContent = text;
}

/**
 * Shows a sentence over the video for a few seconds.
 * @param {string} sentence
 */
export function notify(sentence) {
  write("notice", sentence);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => write("notice", ""), NOTICE_MS);
}

/**
 * Gives a canvas's pen, with the canvas cleared, sharp, and measured in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function freshPen(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  const [across, down] = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) {
    Object.assign(canvas, { width: across, height: down });
  }
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return pen;
}
