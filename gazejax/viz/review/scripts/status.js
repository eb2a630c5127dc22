/** The words on the page that say where the player is, what is shown and what is unsaved. */

import { find, notify, write } from "review/dom.js";
import { TABLES } from "review/edits.js";
import { clockText } from "review/numbers.js";

/** @import { Review } from "review/review.js" */

/**
 * Says where the gaze and the events come from, and whether edits were brought back.
 * @param {Review} review
 */
export function introduce({ data, edits, footage }) {
  write("gaze-source", footage.predicted ? "predicted gaze" : "recorded gaze");
  write("events-source", data.corrected ? "labelled events" : "predicted events");
  const radius = "True gaze lies within the dashed circle two times in three.";
  write("legend", data.frames.radiusPx ? radius : "");
  if (TABLES.some((table) => edits.isUnsaved(table))) notify("Your unsaved edits are back.");
  else if (edits.now !== edits.given) notify("This page shows the edits that you last saved.");
}

/**
 * Brings the transport, the tabs and the advice on saving up to date.
 * @param {Review} review
 */
export function drawStatus(review) {
  const { data, edits, footage, player, table } = review;
  const time = `${clockText(review.timeS, 3)} / ${clockText(footage.durationS, 0)}`;
  write("position", `${time} · frame ${player.frame}`);
  write("play", player.video.paused ? "Play" : "Pause");
  write("speed", `${player.video.playbackRate}×`);
  find("sound", HTMLElement).ariaPressed = String(!player.video.muted);
  find("show", HTMLElement).ariaPressed = String(review.showsOverlay);
  write("event-title", `Name of event ${review.event + 1} of ${edits.now.events.length}`);
  for (const each of TABLES) {
    const tab = find(`${each}-tab`, HTMLElement);
    tab.ariaSelected = String(each === table);
    tab.classList.toggle("unsaved", edits.isUnsaved(each));
    find(`${each}-panel`, HTMLElement).hidden = each !== table;
  }
  write("save", `Save ${table}`);
  find("save", HTMLElement).classList.toggle("unsaved", edits.isUnsaved(table));
  write("save-folder", data.places[table].folder);
  write("save-name", data.places[table].name);
}
