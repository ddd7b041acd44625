// What the edits ask for, as rows of capsules: the targets of pins, and the curves of paths.

import { partColor } from "./figures.js";
import { show, unpack } from "./show.js";
import { add, clamp, mix } from "./space.js";
/** @import { Act, Packed, Vec } from "./show.js" */

const PATH_COLOR = [1, 0.84, 0.36];
/** Radii, in heights of the character. */
const GIRTHS = { line: 0.003, idle: 0.009, held: 0.016 };

/** @param {Packed} packed */
function pointsOf(packed) {
  const numbers = unpack(packed);
  return Array.from({ length: numbers.length / 3 }, (_, at) => Array.from(numbers.subarray(3 * at, 3 * at + 3)));
}

/** Points that lie closer than the line is thick are passed over. @param {Vec[]} points @param {Vec} color */
function curveRows(points, color) {
  const [radius, rows] = [GIRTHS.line * show.height, /** @type {Vec[]} */ ([])];
  let from = points[0];
  for (const to of points) {
    if (Math.hypot(...add(to, from, -1)) < radius) continue;
    rows.push([...from, radius, ...to, radius, ...color, 1]);
    from = to;
  }
  return rows;
}

/** @param {Act} act */
export const pathRows = ({ paths }) => paths.flatMap((path) => curveRows(pointsOf(path), PATH_COLOR));

/** Each pin's curve, and a ball at its target that is large while it holds. @param {Act} act @param {number} time */
export function pinRows({ pins, rate }, time) {
  return pins.flatMap(({ start, end, places }) => {
    const [points, color] = [pointsOf(places), partColor("pins")];
    const frame = clamp((time - start) * rate, 0, points.length - 1);
    const holds = Math.abs(time - clamp(time, start, end)) < 0.5 / rate;
    const target = mix(points[Math.floor(frame)], points[Math.ceil(frame)], frame % 1);
    const ball = [...target, (holds ? GIRTHS.held : GIRTHS.idle) * show.height];
    return [...curveRows(points, color), [...ball, ...ball, ...color, 1]];
  });
}
