/** Starts the page: reads its data, makes its parts and connects them. */

import { eventColour, thingColour } from "review/colours.js";
import { editing, general, marks, moving } from "review/commands.js";
import { connect } from "review/controls.js";
import { find } from "review/dom.js";
import { resume } from "review/drafts.js";
import { loadFootage } from "review/footage.js";
import { drawLanes } from "review/lanes.js";
import { List } from "review/list.js";
import { Marking } from "review/marking.js";
import { Naming } from "review/naming.js";
import { drawOverlay } from "review/overlay.js";
import { Review } from "review/review.js";
import { drawStatus, introduce } from "review/status.js";
import { Timeline } from "review/timeline.js";

/** @type {PageData} */
const data = JSON.parse(find("data", HTMLScriptElement).text);
// Colours are handed out as names are first met, which must not depend on where the player is.
for (const { label } of data.events) eventColour(label);
for (const name of data.things?.names ?? []) thingColour(name);

const review = new Review(data, await loadFootage(data));
const timeline = new Timeline(review);
const marking = new Marking(review);
const naming = new Naming(review);
const list = new List(review);

connect(review, {
  Watching: moving(review, timeline),
  Tables: general(review, marking),
  Events: editing(review, naming),
  "Boxes and looks": marks(review, marking, list),
});
review.onDraw(() => {
  drawStatus(review);
  naming.draw();
  list.draw();
  drawOverlay(review, marking);
  drawLanes(review, timeline);
});
introduce(review);
resume(data.identity, review.player);
review.redraw();
