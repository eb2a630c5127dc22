/** The fields in which events and things are named, and the names that they offer. */

import { thingColour } from "review/colours.js";
import { find, make, notify, swatch } from "review/dom.js";
import { isGroup, rename } from "review/events.js";

/** @import { Review } from "review/review.js" */

/** Names the current event with what is typed, as soon as its field is left. */
export class Naming {
  #event = find("event-name", HTMLInputElement);
  #thing = find("thing-name", HTMLInputElement);
  /** @type {Partial<Tables>} */
  #offered = {};
  /** The event for which the field was entered. A click may move the player before it is left. */
  #index = 0;

  /** @param {Review} review */
  constructor(review) {
    this.review = review;
    this.#event.addEventListener("focus", () => {
      review.player.stopAt();
      this.#index = review.event;
      this.#event.select();
    });
    this.#event.addEventListener("blur", () => this.#apply(false));
    for (const field of [this.#event, this.#thing]) {
      field.addEventListener("keydown", (event) => this.#key(event, field));
    }
  }

  /** Puts the cursor in the open tab's field. */
  begin() {
    const field = this.review.table === "boxes" ? this.#thing : this.#event;
    field.focus();
    field.select();
  }

  /** Gives the typed name to every event that has the current one's label. */
  nameAlike() {
    if (document.activeElement === this.#event) {
      this.#apply(true);
      this.#event.blur();
    } else {
      this.begin();
      notify("Type a name, and Name alike gives it to all events with this label.");
    }
  }

  /** Shows the current event's name, and offers the names that are in use. */
  draw() {
    const { data, edits, event } = this.review;
    const { events, boxes } = edits.now;
    if (document.activeElement !== this.#event) this.#event.value = events[event].label;
    if (this.#offered.events !== events) {
      const names = [...new Set(events.map(({ label }) => label))].filter((name) => !isGroup(name));
      const options = names.sort().map((value) => make("option", { value }));
      find("event-names", HTMLElement).replaceChildren(...options);
    }
    if (this.#offered.boxes !== boxes) {
      const boxed = edits.allBoxes().map(({ thing }) => thing);
      const names = [...new Set([...(data.things?.names ?? []), ...boxed, "other"])];
      find("thing-names", HTMLElement).replaceChildren(...names.map((name) => this.#chip(name)));
    }
    this.#offered = edits.now;
  }

  /** @param {string} name */
  #chip(name) {
    const onclick = () => {
      this.#thing.value = name;
    };
    return make("button", { className: "chip", onclick }, swatch(thingColour(name)), name);
  }

  /** @param {boolean} alike */
  #apply(alike) {
    const { edits } = this.review;
    const name = this.#event.value.trim() || "background";
    edits.change("events", rename(edits.now.events, this.#index, name, alike));
    this.review.redraw();
  }

  /**
   * @param {KeyboardEvent} event
   * @param {HTMLInputElement} field
   */
  #key(event, field) {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    if (field === this.#event) {
      if (event.key === "Escape") field.value = this.review.edits.now.events[this.#index].label;
      else this.#apply(event.shiftKey);
    }
    field.blur();
  }
}
