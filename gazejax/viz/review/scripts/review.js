/** The state of one page, which every part of it shares. */

import { Edits } from "review/edits.js";
import { eventAt } from "review/events.js";
import { Player } from "review/player.js";

/** @import { Footage } from "review/footage.js" */

/** Holds the footage, the edits and the player, and has the page drawn when any of them changes. */
export class Review {
  /**
   * The table whose tab is open.
   * @type {TableName}
   */
  table = "events";
  showsOverlay = true;
  /** @type {(() => void)[]} */
  #painters = [];
  #drawWaits = false;

  /**
   * @param {PageData} data
   * @param {Footage} footage
   */
  constructor(data, footage) {
    this.data = data;
    this.footage = footage;
    this.edits = new Edits(data);
    this.player = new Player(footage);
    this.edits.addEventListener("change", () => this.redraw());
    this.player.addEventListener("change", () => this.redraw());
    new ResizeObserver(() => this.redraw()).observe(this.player.video);
  }

  /** The index of the event that is showing. */
  get event() {
    return eventAt(this.edits.now.events, this.player.frame);
  }

  /** The time of the frame that is showing. */
  get timeS() {
    return this.footage.timeOf(this.player.frame);
  }

  /**
   * Adds a function that draws one part of the page.
   * @param {() => void} painter
   */
  onDraw(painter) {
    this.#painters.push(painter);
  }

  /** Draws the page once, however many changes the current key, click or frame makes. */
  redraw() {
    if (this.#drawWaits) return;
    this.#drawWaits = true;
    queueMicrotask(() => {
      this.#drawWaits = false;
      for (const painter of this.#painters) painter();
    });
  }
}
