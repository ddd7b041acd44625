// Where the viewer stands, and how that follows the character.

import { crowdGround } from "./crowd.js";
import { poseAt, restPose } from "./pose.js";
import { show } from "./show.js";
import { add, clamp, clipFromWorld, mix, originOf, scale, unit } from "./space.js";
import { shownSource, state } from "./state.js";
/** @import { Act, Vec } from "./show.js" */

/** The focal length, in half heights of the picture: a field of 30°, which flatters a figure. */
const FOCAL = 3.7;
/** Seconds between the knots of the followed path: long enough to smooth a step's sway away. */
const KNOT_SPACING = 0.25;
/** Seconds by which the camera trails a performer. */
const TRAIL = 0.15;
const crowd = crowdGround(show.acts[0]);
/** From this high, in radians, agents do not hide each other. */
const pitch = crowd ? 0.6 : 0.24;
/** A three-quarter view from a little above, in radians and in sizes of the character. */
const HOME = { yaw: Math.atan2(show.forward[0], show.forward[2]) + 0.6, pitch, distance: 2.9, pan: [0, 0, 0] };

const restFocus = originOf(restPose[show.focus]);

/** The character's height, or about its length if it stands on all fours. */
export const size = show.nodes.bones.reduce((most, joint) => {
  const [x, , z] = add(originOf(restPose[joint]), restFocus, -1);
  return Math.max(most, 1.6 * Math.hypot(x, z));
}, show.height) || 1;

/** The size of all that is in view. */
export const span = size + (crowd ? 0.55 * crowd.side : 0);

export const camera = { ...HOME };

export function resetCamera() {
  Object.assign(camera, HOME);
}

/** The level direction to the viewer's right. */
export const cameraRight = () => [Math.cos(camera.yaw), 0, -Math.sin(camera.yaw)];

/** From the character to the source, which stays beside it from every side. */
export const sourceOffset = () => scale(cameraRight(), shownSource() ? -0.8 * size : 0);

/** @type {{ act?: Act, knots: Vec[], followed?: Vec }} */
const path = { knots: [] };

/** The middle of the character, on a B-spline: smooth, and the same however a time is reached. */
function smoothMiddle() {
  const { act, time } = state;
  // A camera that stands still stays there when its clip is solved again.
  if (path.act?.name !== act.name) path.followed = undefined;
  if (path.act !== act) Object.assign(path, { act, knots: [] });
  const first = Math.floor(time / KNOT_SPACING);
  const t = time / KNOT_SPACING - first;
  const weights = [(1 - t) ** 3, 3 * t ** 3 - 6 * t * t + 4, -3 * t ** 3 + 3 * t * t + 3 * t + 1, t ** 3];
  const knot = (/** @type {number} */ index) =>
    (path.knots[index] ??= originOf(poseAt(act.solved, (index - 1) * KNOT_SPACING)[show.focus]));
  const [x, y, z] = weights.map((weight, index) => scale(knot(first + index), weight / 6)).reduce((a, b) => add(a, b));
  // A jump should be seen to rise, but a climb must stay in view.
  const rise = y - restFocus[1];
  return [x, show.floor + 0.48 * show.height + rise - clamp(rise, -size / 2, size / 2) / 2, z];
}

const trail = { middle: restFocus, drawn: -Infinity };

/** A performer's future is unknown, so the camera trails behind. @param {Vec} middle */
function trailing(middle) {
  const now = performance.now();
  trail.middle = mix(middle, trail.middle, Math.exp((trail.drawn - now) / 1000 / TRAIL));
  trail.drawn = now;
  return trail.middle;
}

/** The view for a picture `aspect` times as wide as high. @param {number} aspect */
export function viewpoint(aspect) {
  const middle = crowd?.middle ?? (state.isLive ? trailing(smoothMiddle()) : smoothMiddle());
  if (state.follow || !path.followed) path.followed = middle;
  const target = add(add(path.followed, sourceOffset(), 0.5), camera.pan, span);
  const back = unit([Math.sin(camera.yaw), Math.tan(camera.pitch), Math.cos(camera.yaw)]);
  const distance = camera.distance * span * Math.max(1, (shownSource() ? 1.15 : 0.8) / aspect);
  const eye = add(target, back, distance);
  const [near, far] = [distance / 20, distance + 40 * span];
  const lens = [
    [FOCAL / aspect, 0, 0, 0],
    [0, FOCAL, 0, 0],
    [0, 0, (far + near) / (near - far), (2 * far * near) / (near - far)],
    [0, 0, -1, 0],
  ];
  return { eye, target, middle, distance, matrix: clipFromWorld(eye, back, lens) };
}
