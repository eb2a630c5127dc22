/** Changes to a list of events. Each gives a new list, or the same one if it does not apply. */

import { clamp, lastAtOrBefore } from "review/numbers.js";

/**
 * Finds the event to which a frame belongs.
 * @param {LabelledEvent[]} events
 * @param {number} frame
 */
export function eventAt(events, frame) {
  return lastAtOrBefore(events.length, (index) => events[index].start, frame);
}

/**
 * Gives the frame after an event's last.
 * @param {LabelledEvent[]} events
 * @param {number} index
 * @param {number} frameCount
 */
export function endOf(events, index, frameCount) {
  return events[index + 1]?.start ?? frameCount;
}

/**
 * Says whether a label is only the number of a group, which no one has named yet.
 * @param {string} label
 */
export function isGroup(label) {
  return /^(0|[1-9]\d?)$/.test(label);
}

/**
 * Starts a new event at a frame, with the label of the one that it is cut from.
 * @param {LabelledEvent[]} events
 * @param {number} frame
 */
export function split(events, frame) {
  const index = eventAt(events, frame);
  if (events[index].start === frame) return events;
  return events.toSpliced(index + 1, 0, { start: frame, label: events[index].label });
}

/**
 * Joins an event to the one before, whose label it takes unless only its own is a name.
 * @param {LabelledEvent[]} events
 * @param {number} index
 */
export function merge(events, index) {
  if (index < 1 || index >= events.length) return events;
  const [earlier, later] = [events[index - 1], events[index]];
  const { label } = isGroup(earlier.label) && !isGroup(later.label) ? later : earlier;
  return events.toSpliced(index - 1, 2, { start: earlier.start, label });
}

/**
 * Moves the boundary at which an event starts, as far as leaves both neighbours a frame.
 * @param {LabelledEvent[]} events
 * @param {number} index
 * @param {number} frame
 * @param {number} frameCount
 */
export function moveStart(events, index, frame, frameCount) {
  if (index < 1 || index >= events.length) return events;
  const start = clamp(frame, events[index - 1].start + 1, endOf(events, index, frameCount) - 1);
  return start === events[index].start ? events : events.with(index, { ...events[index], start });
}

/**
 * Names an event and, if `alike` is set, all others that have its label.
 * @param {LabelledEvent[]} events
 * @param {number} index
 * @param {string} label
 * @param {boolean} alike
 */
export function rename(events, index, label, alike) {
  const old = events[index].label;
  if (label === old) return events;
  return events.map((event, at) =>
    at === index || (alike && event.label === old) ? { start: event.start, label } : event,
  );
}
