/** Plays the video and steps through it, by the frame numbers that gazejax uses. */

import { find } from "review/dom.js";
import { clamp } from "review/numbers.js";

/** @import { Footage } from "review/footage.js" */

/** A seek aims this far into a frame, so that no rounding can land it in the one before. */
const INTO_FRAME_S = 0.004;
const SPEEDS = [1, 2, 4, 0.25, 0.5];

/** Tells its listeners of each `change` of frame or of state. */
export class Player extends EventTarget {
  frame = 0;
  video = find("video", HTMLVideoElement);
  #lastFrame = Infinity;
  #seekWaits = false;

  /** @param {Footage} footage */
  constructor(footage) {
    super();
    this.footage = footage;
    for (const type of ["play", "pause", "ratechange", "volumechange"]) {
      this.video.addEventListener(type, () => this.dispatchEvent(new Event("change")));
    }
    this.video.addEventListener("seeked", () => this.#seekWaits && this.#seek());
    // By the time that this is heard, a step back may have left the end again.
    this.video.addEventListener("ended", () => this.video.ended && this.#show(footage.count - 1));
    this.#followPlayback();
    this.#offerAnotherFile();
  }

  /**
   * Goes to a frame, and carries on playing if it was.
   * @param {number} frame
   */
  goTo(frame) {
    this.#lastFrame = Infinity;
    this.#show(clamp(frame, 0, this.footage.count - 1));
    this.#seek();
  }

  /** Pauses, by default on the frame that is showing. */
  stopAt(frame = this.frame) {
    if (this.video.paused && frame === this.frame) return;
    this.video.pause();
    this.goTo(frame);
  }

  /** Plays from one frame to another, by default from here to the end. */
  play(first = this.frame === this.footage.count - 1 ? 0 : this.frame, last = Infinity) {
    if (first !== this.frame) this.goTo(first);
    this.#lastFrame = last;
    this.video.play().catch(() => {}); // A pause came first, or the page already says what is wrong.
  }

  /** Plays if it is paused, and pauses if it plays. */
  toggle() {
    if (this.video.paused) this.play();
    else this.stopAt();
  }

  /** Goes on to the next speed of playback. */
  changeSpeed() {
    this.video.playbackRate = SPEEDS[(SPEEDS.indexOf(this.video.playbackRate) + 1) % SPEEDS.length];
  }

  /** @param {number} frame */
  #show(frame) {
    this.frame = frame;
    this.dispatchEvent(new Event("change"));
  }

  /** A new seek would cancel the one under way, and a drag would then never show a picture. */
  #seek() {
    this.#seekWaits = this.video.seeking;
    if (this.#seekWaits) return;
    const [startS, endS] = [this.frame, this.frame + 1].map(this.footage.timeOf);
    this.video.currentTime = Math.min(startS + INTO_FRAME_S, (startS + endS) / 2);
  }

  #followPlayback() {
    this.video.requestVideoFrameCallback((_, { mediaTime }) => {
      this.#followPlayback();
      if (this.video.paused || this.video.seeking) return;
      const frame = this.footage.frameNear(mediaTime);
      if (frame >= this.#lastFrame) this.stopAt(this.#lastFrame);
      else this.#show(frame);
    });
  }

  #offerAnotherFile() {
    const [offer, picker] = [find("no-video", HTMLElement), find("video-file", HTMLInputElement)];

    offer.hidden = !this.video.error;
    this.video.addEventListener("error", () => {
      offer.hidden = false;
    });
    picker.addEventListener("change", () => {
      if (!picker.files?.length) return;
      offer.hidden = true;
      this.video.src = URL.createObjectURL(picker.files[0]);
      this.#seek();
    });
  }
}
