// Vectors and transforms. An affine transform is 12 numbers: its three axes, then its origin.

/** @import { Vec } from "./show.js" */

export const UP = [0, 1, 0];

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** `a` plus `factor` times `b`. @type {(a: Vec, b: Vec, factor?: number) => Vec} */
export const add = (a, b, factor = 1) => a.map((value, axis) => value + b[axis] * factor);

/** @type {(a: Vec, factor: number) => Vec} */
export const scale = (a, factor) => a.map((value) => value * factor);

/** @type {(a: Vec, b: Vec, share: number) => Vec} */
export const mix = (a, b, share) => add(scale(a, 1 - share), b, share);

/** @type {(a: Vec, b: Vec) => number} */
export const dot = (a, b) => a.reduce((sum, value, axis) => sum + value * b[axis], 0);

/** @type {(a: Vec, b: Vec) => Vec} */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/** @type {(a: Vec) => Vec} */
export const unit = (a) => scale(a, 1 / (Math.hypot(...a) || 1));

/** @type {(transform: Vec) => Vec} */
export const originOf = (transform) => transform.slice(9);

/** Along the shorter arc, and not of unit length. @param {Vec} from @param {Vec} to @param {number} share */
export function slerp(from, to, share) {
  const cosine = dot(unit(from), unit(to));
  const angle = Math.acos(clamp(Math.abs(cosine), 0, 1));
  const [left, gone] = [1 - share, share].map((weight) => (angle > 0 ? Math.sin(weight * angle) : weight));
  return add(scale(from, left), to, cosine < 0 ? -gone : gone);
}

/** From a translation, a quaternion of any length and a scale. @param {{ t: Vec, r: Vec, s: Vec }} node */
export function affine({ t, r, s }) {
  const [x, y, z, w] = unit(r);
  return [
    ...scale([1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)], s[0]),
    ...scale([2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)], s[1]),
    ...scale([2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)], s[2]),
    ...t,
  ];
}

/** @param {Vec} outer @param {ArrayLike<number>} inner */
export function compose(outer, inner) {
  return outer.map((value, at) => {
    const row = at % 3;
    const column = at - row;
    const turned = outer[row] * inner[column] + outer[row + 3] * inner[column + 1] + outer[row + 6] * inner[column + 2];
    return column === 9 ? turned + value : turned;
  });
}

/**
 * The 4×4 matrix, by rows, from the world to the clip space of a viewer.
 * @param {Vec} eye
 * @param {Vec} back The unit direction from what is seen to the eye.
 * @param {Vec[]} lens The rows of the projection.
 */
export function clipFromWorld(eye, back, lens) {
  const right = unit(cross(UP, back));
  const view = [...[right, cross(back, right), back].map((axis) => [...axis, -dot(axis, eye)]), [0, 0, 0, 1]];
  return lens.flatMap((row) => view.reduce((sum, axis, at) => add(sum, axis, row[at]), [0, 0, 0, 0]));
}
