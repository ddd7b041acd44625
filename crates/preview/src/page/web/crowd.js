// The agents of a crowd, the room that they take, and the fences round their obstacles.

import { poseAt } from "./pose.js";
import { show, unpack } from "./show.js";
import { compose, originOf } from "./space.js";
/** @import { Act, Vec } from "./show.js" */

const FENCE_COLOR = [1, 0.84, 0.36];
/** The radius of a fence's bars, in heights of the character. */
const FENCE_GIRTH = 0.015;
/** The shares of its duration at which a crowd is surveyed. */
const SURVEYED = [0, 0.25, 0.5, 0.75, 1];

/** Each node in the world, for each agent. @param {Act} act @param {number} time */
export const agentPoses = ({ agents }, time) =>
  agents.map(({ place, channels }) => poseAt(channels, time).map((node) => compose(place, node)));

/** The middle of the floor that a crowd covers, and its longer side; null without a crowd. @param {Act} [act] */
export function crowdGround(act) {
  if (!act?.agents.length) return null;
  const at = (/** @type {number} */ share) => agentPoses(act, share * act.duration).map((world) => world[show.focus]);
  const places = SURVEYED.flatMap(at).map(originOf);
  const [low, high] = [Math.min, Math.max].map((pick) => places.reduce((a, b) => a.map((v, axis) => pick(v, b[axis]))));
  const middle = [(low[0] + high[0]) / 2, show.floor + show.height / 2, (low[2] + high[2]) / 2];
  return { middle, side: Math.max(high[0] - low[0], high[2] - low[2]) };
}

/** @param {Act} act @returns {Vec[]} */
export function fenceRows({ fences }) {
  const [ends, radius] = [Array.from(fences ? unpack(fences) : []), FENCE_GIRTH * show.height];
  const end = (/** @type {number} */ index) => [...ends.slice(3 * index, 3 * index + 3), radius];
  return Array.from({ length: ends.length / 6 }, (_, bar) => [...end(2 * bar), ...end(2 * bar + 1), ...FENCE_COLOR, 1]);
}
