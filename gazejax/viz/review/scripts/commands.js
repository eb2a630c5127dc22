/** Everything that a person can do. Keys, buttons and the help all come from these lists. */

import { find } from "review/dom.js";
import { endOf, merge, moveStart, split } from "review/events.js";
import { nearest } from "review/numbers.js";
import { save } from "review/saving.js";

/**
 * @import { List } from "review/list.js"
 * @import { Marking } from "review/marking.js"
 * @import { Naming } from "review/naming.js"
 * @import { Review } from "review/review.js"
 * @import { Timeline } from "review/timeline.js"
 */

/** How far a key moves the aim, as a share of the frame's width, without and with Shift. */
const [AIM_STEP, FINE_AIM_STEP] = [1 / 40, 1 / 400];

/**
 * @param {string} does
 * @param {string} keys Separated by spaces. A command with none has only its button.
 * @param {() => void} run
 * @param {() => boolean} [enabled]
 * @returns {Command}
 */
function command(does, keys, run, enabled) {
  return { does, keys: keys.split(" ").filter(Boolean), run, enabled };
}

/**
 * The commands that move through the video.
 * @param {Review} review
 * @param {Timeline} timeline
 */
export function moving(review, timeline) {
  const { edits, footage, player } = review;
  /** @param {number} frames */
  const step = (frames) => () => player.stopAt(player.frame + frames);
  /** @param {number} seconds */
  const skip = (seconds) => () => {
    const frame = footage.frameNear(review.timeS + seconds);
    player.goTo(frame === player.frame ? frame + Math.sign(seconds) : frame);
  };
  const previousEvent = () => {
    const { events } = edits.now;
    const atStart = events[review.event].start === player.frame || !player.video.paused;
    player.goTo(events[Math.max(review.event - Number(atStart), 0)].start);
  };
  const end = () => endOf(edits.now.events, review.event, footage.count);
  const replay = () => player.play(edits.now.events[review.event].start, end() - 1);
  return {
    play: command("Play or pause", "Space", () => player.toggle()),
    previousFrame: command("Previous frame", "ArrowLeft", step(-1)),
    nextFrame: command("Next frame", "ArrowRight", step(1)),
    back: command("Back a second", "Shift+ArrowLeft", skip(-1)),
    forward: command("On a second", "Shift+ArrowRight", skip(1)),
    previousEvent: command("Previous event", "ArrowUp", previousEvent),
    nextEvent: command("Next event", "ArrowDown", () => player.goTo(end())),
    first: command("First frame", "Home", () => player.stopAt(0)),
    last: command("Last frame", "End", () => player.stopAt(footage.count - 1)),
    replay: command("Play just this event", "R", replay),
    speed: command("Change the speed", "F", () => player.changeSpeed()),
    sound: command("Sound on or off", "V", () => {
      player.video.muted = !player.video.muted;
    }),
    overlay: command("Show or hide the overlay", "O", () => {
      review.showsOverlay = !review.showsOverlay;
    }),
    zoomIn: command("Zoom the timeline in", "+ =", () => timeline.zoom(1 / 2)),
    zoomOut: command("Zoom the timeline out", "-", () => timeline.zoom(2)),
  };
}

/**
 * The commands that change events.
 * @param {Review} review
 * @param {Naming} naming
 */
export function editing(review, naming) {
  const { edits, footage, player } = review;
  /**
   * Makes a command that is enabled only where it would change something.
   * @param {string} does
   * @param {string} keys
   * @param {(events: LabelledEvent[], index: number) => LabelledEvent[]} changed
   */
  const edit = (does, keys, changed) => {
    const result = () => changed(edits.now.events, review.event);
    const run = () => edits.change("events", result());
    return command(does, keys, run, () => result() !== edits.now.events);
  };
  /** @param {number} frames */
  const nudge = (frames) => () => {
    const { events } = edits.now;
    const index = 1 + nearest(events.length - 1, (at) => events[at + 1].start, player.frame);
    edits.change("events", moveStart(events, index, events[index].start + frames, footage.count));
    player.stopAt(edits.now.events[index].start);
  };
  const several = () => edits.now.events.length > 1;
  return {
    name: command("Name this event, or the next box", "N", () => naming.begin()),
    nameAlike: command("Give the typed name to all alike", "Shift+Enter", () => naming.nameAlike()),
    split: edit("Split it at this frame", "S", (events) => split(events, player.frame)),
    merge: edit("Merge it with the one before", "M", merge),
    mergeNext: edit("Merge it with the one after", "Shift+M", (events, at) =>
      merge(events, at + 1),
    ),
    beginHere: edit("Begin it with this frame", "B", (events, at) =>
      moveStart(events, at, player.frame, footage.count),
    ),
    endHere: edit("End it with this frame", "E", (events, at) =>
      moveStart(events, at + 1, player.frame + 1, footage.count),
    ),
    earlier: command("Nudge the nearest boundary back", ",", nudge(-1), several),
    later: command("Nudge the nearest boundary on", ".", nudge(1), several),
  };
}

/**
 * The commands that draw boxes and mark looks.
 * @param {Review} review
 * @param {Marking} marking
 * @param {List} list
 */
export function marks(review, marking, list) {
  const { player } = review;
  const open = () => review.table !== "events";
  /** @type {Record<string, Command>} */
  const aiming = {};
  const ways = { I: [0, -1], J: [-1, 0], K: [0, 1], L: [1, 0] };
  for (const [key, [x, y]] of Object.entries(ways)) {
    const way = x ? (x < 0 ? "left" : "right") : y < 0 ? "up" : "down";
    /** @param {number} step */
    const move = (step) => () => marking.moveAim([x * step, y * step]);
    aiming[way] = command(`Aim ${way} (finely with Shift)`, key, move(AIM_STEP), open);
    aiming[`${way}Finely`] = command("", `Shift+${key}`, move(FINE_AIM_STEP), open);
  }
  const press = () => {
    marking.byKeys = true;
    marking.press();
  };
  const before = () => player.stopAt(list.rows.findLast((row) => row.frame < player.frame)?.frame);
  const after = () => player.stopAt(list.rows.find((row) => row.frame > player.frame)?.frame);
  return {
    ...aiming,
    press: command("Mark a look, or set a corner", "Enter", press, open),
    cancel: command("Drop the unfinished box", "Escape", () => {
      marking.cornerPx = null;
    }),
    remove: command("Remove it from this frame", "Delete Backspace", () => marking.removeHere()),
    previousMark: command("Previous marked frame", "Shift+ArrowUp", before),
    nextMark: command("Next marked frame", "Shift+ArrowDown", after),
  };
}

/**
 * The commands that choose, undo and save tables.
 * @param {Review} review
 * @param {Marking} marking
 */
export function general(review, marking) {
  const { edits, footage } = review;
  /** @param {TableName} table */
  const open = (table) => () => {
    review.table = table;
    marking.cornerPx = null;
  };
  const discard = () => edits.change(review.table, edits.given[review.table]);
  const edited = () => edits.now[review.table] !== edits.given[review.table];
  const hasRows = () => edits.now[review.table].length > 0 || edits.isUnsaved(review.table);
  const [canUndo, canRedo] = [() => edits.past.length > 0, () => edits.future.length > 0];
  return {
    events: command("Edit events", "1", open("events")),
    boxes: command("Draw boxes round things", "2", open("boxes")),
    // Saved looks would take the place of the gaze that a tracker recorded.
    looks: command(
      "Mark looks, where gaze is predicted",
      "3",
      open("looks"),
      () => footage.predicted,
    ),
    undo: command("Undo", "Ctrl+Z", () => edits.undo(), canUndo),
    redo: command("Redo", "Ctrl+Shift+Z Ctrl+Y", () => edits.redo(), canRedo),
    save: command("Save the open tab's table", "Ctrl+S", () => save(review), hasRows),
    discard: command("Go back to the table that the page was given", "", discard, edited),
    help: command("Show this help", "?", () => find("help", HTMLDialogElement).showModal()),
  };
}
