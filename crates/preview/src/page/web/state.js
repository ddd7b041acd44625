// What the viewer has chosen. Everything on the screen follows from this and the camera.

import { show } from "./show.js";
import { clamp } from "./space.js";
/** @import { Act } from "./show.js" */

/** @type {Act} */
const REST = {
  name: "Rest pose",
  duration: 0,
  rate: 30,
  solved: [],
  plain: null,
  ghost: null,
  pins: [],
  paths: [],
  source: null,
  belt: [0, 0, 0],
  marks: [],
  worst: { solved: [], plain: [] },
  agents: [],
  fences: null,
};

export const state = {
  act: show.acts[0] ?? REST,
  time: 0,
  /** Whether the act is a performer's latest pose. */
  isLive: false,
  playing: !matchMedia("(prefers-reduced-motion: reduce)").matches,
  speed: 1,
  solved: true,
  source: true,
  contacts: true,
  ghost: true,
  guides: true,
  skeleton: false,
  follow: true,
};

/** @type {(time: number) => number} */
export const frameAt = (time) => Math.round(time * state.act.rate);

/** Pauses on a frame. @param {number} frame */
export function seek(frame) {
  state.playing = false;
  state.time = clamp(frame / state.act.rate, 0, state.act.duration);
}

/** @param {number} seconds */
export function advance(seconds) {
  const { playing, time, speed, act } = state;
  if (playing && act.duration > 0) state.time = (time + seconds * speed) % act.duration;
}

/** @param {number} index */
export function chooseAct(index) {
  state.act = show.acts.at(index % show.acts.length) ?? REST;
  state.time = 0;
}

/** Stays on the clip of the same name, and at the same time as far as it lasts. @param {Act[]} acts */
export function replaceActs(acts) {
  const namesakes = acts.filter(({ name }) => name === state.act.name);
  const inItsPlace = acts[show.acts.indexOf(state.act)];
  show.acts = acts;
  state.act = (namesakes.length === 1 ? namesakes[0] : inItsPlace) ?? acts[0] ?? REST;
  state.time = Math.min(state.time, state.act.duration);
}

/** Whether the result is drawn, and not the plain transfer. */
export const showsSolved = () => state.solved && state.act.plain !== null;

/** The faults of the version that is drawn. */
export const shownFaults = () => state.act.worst[showsSolved() ? "solved" : "plain"];

/** The source, if it is drawn. */
export const shownSource = () => (state.source ? state.act.source : null);
