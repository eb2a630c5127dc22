/** Connects commands to their keys and buttons, and lists them in the help. */

import { find, make } from "review/dom.js";

/** @import { Review } from "review/review.js" */

/** @type {Record<string, string>} */
const KEY_CAPS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };

/**
 * Makes the commands work, and keeps the buttons of those that do not apply disabled.
 * @param {Review} review
 * @param {CommandGroups} groups
 */
export function connect(review, groups) {
  /** @type {Record<string, Command>} */
  const commands = Object.assign({}, ...Object.values(groups));
  /** @param {Command} command */
  const run = (command) => {
    // Leaving a field applies the name in it, which naming all alike must do by itself.
    const field = document.activeElement;
    if (field instanceof HTMLInputElement && command !== commands.nameAlike) field.blur();
    if (command.enabled?.() ?? true) command.run();
    review.redraw();
  };

  for (const button of document.querySelectorAll("button")) {
    const command = commands[button.dataset.command ?? ""];
    if (!command) continue;
    button.title = command.does + (command.keys.length ? ` (${keyCap(command.keys[0])})` : "");
    button.addEventListener("click", () => run(command));
    review.onDraw(() => button.toggleAttribute("disabled", !(command.enabled?.() ?? true)));
  }
  // A click leaves no focus on a button, or Space would press it again instead of playing.
  addEventListener("mousedown", (event) => {
    if (event.target instanceof Element && event.target.closest("button")) event.preventDefault();
  });
  addEventListener("keydown", (event) => {
    const key = keyName(event);
    const command = Object.values(commands).find(({ keys }) => keys.includes(key));
    if (!command || isForTarget(event, key)) return;
    event.preventDefault();
    run(command);
  });
  find("keys", HTMLElement).append(...Object.entries(groups).map(helpOn));
}

/**
 * Spells a key as the commands do. On a Mac, Command stands for Ctrl.
 * @param {KeyboardEvent} event
 */
function keyName({ key = "", altKey, ctrlKey, metaKey, shiftKey }) {
  const name = key === " " ? "Space" : key.length === 1 ? key.toUpperCase() : key;
  // Which signs and digits need Shift depends on the keyboard.
  const shifted = shiftKey && /^[A-Z]/.test(name);
  const held = [(ctrlKey || metaKey) && "Ctrl", altKey && "Alt", shifted && "Shift"];
  return [...held.filter(Boolean), name].join("+");
}

/**
 * Says whether a key belongs to the field, button or dialog in which it was pressed.
 * @param {KeyboardEvent} event
 * @param {string} key
 */
function isForTarget({ target }, key) {
  if (!(target instanceof Element) || key === "Ctrl+S") return false;
  const presses = key === "Space" || key === "Enter";
  return Boolean(target.closest(presses ? "input, dialog, button, a" : "input, dialog"));
}

/** @param {string} key */
function keyCap(key) {
  return key.replace(/\w+$/, (name) => KEY_CAPS[name] ?? name);
}

/** @param {[heading: string, commands: Record<string, Command>]} group */
function helpOn([heading, commands]) {
  const listed = Object.values(commands).filter(({ does, keys }) => does && keys.length);
  const lines = listed.map(({ does, keys }) =>
    make("p", { className: "key" }, does, make("kbd", {}, keyCap(keys[0]))),
  );
  return make("div", {}, make("h3", {}, heading), ...lines);
}
