// Skeletons, contact markers and prints, as the rows that the capsule and patch shaders draw.

import { restPose } from "./pose.js";
import { show, stored } from "./show.js";
import { add, clamp, cross, mix, originOf, scale, unit, UP } from "./space.js";
/** @import { Mark, Source, Vec } from "./show.js" */

const SOURCE_COLOR = [0.74, 0.68, 0.98];
const BONE_COLOR = [0.96, 0.92, 0.78];
/** Blue and orange stay apart for colour-blind eyes. */
const SIDE_COLORS = { left: [0.3, 0.72, 1], right: [1, 0.56, 0.32], middle: [0.5, 0.86, 0.6] };
const PIN_COLOR = [1, 0.38, 0.72];
/** Seconds for which a print stays, so that a long take does not cover the floor. */
const PRINT_LIFE = 8;

/** In sRGB, from 0 to 1. @param {string} part */
export function partColor(part) {
  if (part === "pins") return PIN_COLOR;
  return SIDE_COLORS[part.includes("left") ? "left" : part.includes("right") ? "right" : "middle"];
}

/** A sphere cut at its equator, as a strip: a direction, and the end that it belongs to. */
export function capsuleStrip() {
  const [sides, rings] = [12, [-3, -2, -1, 0, 0, 1, 2, 3]];
  /** @type {(ring: number, side: number) => Vec} */
  const corner = (ring, side) => {
    const [up, around] = [(rings[ring] * Math.PI) / 6, (2 * Math.PI * side) / sides];
    return [Math.cos(up) * Math.cos(around), Math.cos(up) * Math.sin(around), Math.sin(up), ring < 4 ? 0 : 1];
  };
  const band = (/** @type {number} */ ring) =>
    Array.from({ length: sides + 1 }, (_, side) => [corner(ring, side), corner(ring + 1, side)]).flat();
  return rings.slice(1).flatMap((_, ring) => band(ring));
}

/**
 * A tapered bone and its joint. Short ones are thin, or fingers would merge.
 * @param {Vec} a @param {Vec} b @param {Vec} color @param {number} girth The largest radius, in heights.
 */
function boneRows(a, b, color, girth) {
  const radius = Math.min(girth * show.height, 0.16 * Math.hypot(...add(a, b, -1)));
  return [
    [...a, radius, ...b, 0.55 * radius, ...color, 1],
    [...a, 1.35 * radius, ...a, 1.35 * radius, ...color, 1],
  ];
}

/** @param {number} joint @returns {number[]} */
function ancestors(joint) {
  const parent = show.nodes.parents[joint];
  return parent === null ? [] : [parent, ...ancestors(parent)];
}

/** A root stays behind as the body travels, so a bone from it would be a long leash. */
const roots = new Set(ancestors(show.focus));
// No hips are this near the floor: the focus is itself a root, from which a rig's controls branch.
if (originOf(restPose[show.focus])[1] - show.floor < 0.02 * show.height) roots.add(show.focus);

/** The character's bones, or all its nodes if no skin lists any. @param {Vec[]} world @param {number} girth */
export function skeletonRows(world, girth) {
  const { parents, bones } = show.nodes;
  const joints = new Set(bones.length ? bones : parents.keys());
  return [...joints].flatMap((joint) => {
    const parent = parents[joint];
    if (parent === null || !joints.has(parent) || roots.has(parent)) return [];
    return boneRows(originOf(world[parent]), originOf(world[joint]), BONE_COLOR, girth);
  });
}

/** @param {Source} source @param {number} frame With its fraction. @param {Vec} offset */
export function sourceRows({ sticks, frames, points }, frame, offset) {
  const [steps, [, , , low = [], step = []]] = [stored(points), points];
  const [before, after] = [Math.floor(frame), Math.ceil(frame)].map((whole) => clamp(whole, 0, frames - 1));
  /** @type {(frame: number, point: number) => Vec} */
  const at = (frame, point) =>
    low.map((value, axis) => value + step[axis] * steps[(frame * steps.length) / frames + 3 * point + axis]);
  const place = (/** @type {number} */ point) => add(mix(at(before, point), at(after, point), frame % 1), offset);
  return sticks.flatMap(([from, to]) => boneRows(place(from), place(to), SOURCE_COLOR, 0.013));
}

/** A dot on each joint that touches. @param {Mark[]} marks @param {number} time @param {Vec[]} world */
export function markerRows(marks, time, world) {
  const touching = marks.filter(({ start, end }) => start <= time && time <= end);
  return touching.map(({ joint, part }) => {
    const ball = [...originOf(world[joint]), 0.012 * show.height];
    return [...ball, ...ball, ...partColor(part), 1];
  });
}

/**
 * The prints so far: bright while the part rests, then fading.
 * @param {Mark[]} marks @param {number} time @param {Vec} travel How far a belt has carried the floor.
 */
export function printRows(marks, time, travel) {
  const made = marks.filter(({ start, end }) => start <= time && time < end + PRINT_LIFE);
  return made.map(({ part, end, place, halfLength, halfWidth }) => {
    // A margin keeps the print in sight around the part that stands on it.
    const margin = 0.01 * show.height;
    const ahead = Math.hypot(...halfLength) > 0 ? unit(halfLength) : show.forward;
    const [length, width] = [add(halfLength, ahead, margin), scale(cross(UP, ahead), halfWidth + margin)];
    const alpha = time <= end ? 1 : 0.55 * (1 - (time - end) / PRINT_LIFE);
    return [...add(place, travel), 0, length[0], length[2], width[0], width[2], ...partColor(part), alpha];
  });
}
