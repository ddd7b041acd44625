// Plays keys as glTF specifies.

import { show, stored } from "./show.js";
import { add, affine, compose, scale, mix, slerp } from "./space.js";
/** @import { Channel, Vec } from "./show.js" */

/** Each node in the world. @param {Channel[]} channels @param {number} time */
export function poseAt(channels, time) {
  const rest = Array.from(stored(show.nodes.rest));
  const nodes = show.nodes.parents.map((_, joint) => {
    const numbers = rest.slice(10 * joint, 10 * joint + 10);
    return { t: numbers.slice(0, 3), r: numbers.slice(3, 7), s: numbers.slice(7) };
  });
  for (const channel of channels) nodes[channel[0]][channel[1]] = valueAt(channel, time);

  /** @type {Vec[]} */
  const world = [];
  for (const [joint, parent] of show.nodes.parents.entries()) {
    const local = affine(nodes[joint]);
    world.push(parent === null ? local : compose(world[parent], local));
  }
  return world;
}

/** The first and last keys hold beyond the ends. @param {Channel} channel @param {number} time */
function valueAt([, property, rule, packedTimes, packedValues], time) {
  const [times, values] = [stored(packedTimes), stored(packedValues)];
  const width = property === "r" ? 4 : 3;
  const entry = (/** @type {number} */ index) => Array.from(values.subarray(index * width, (index + 1) * width));

  // Key times are in single precision, and a frame that falls on a step must show it.
  const next = keysUpTo(times, Math.fround(time));
  const [from, to] = [Math.max(next - 1, 0), Math.min(next, times.length - 1)];
  const span = times[to] - times[from];
  const share = span > 0 ? (time - times[from]) / span : 0;
  if (rule === "step") return entry(from);
  if (rule === "linear") return (property === "r" ? slerp : mix)(entry(from), entry(to), share);
  const level = mix(entry(3 * from + 1), entry(3 * to + 1), share * share * (3 - 2 * share));
  const slopes = add(scale(entry(3 * from + 2), 1 - share), entry(3 * to), -share);
  return add(level, slopes, span * share * (1 - share));
}

/** @param {ArrayLike<number>} times @param {number} time */
function keysUpTo(times, time) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

export const restPose = poseAt([], 0);
