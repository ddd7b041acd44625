// The ruler, a lane for each part's contacts, and the worst frames.

import { element, field, make } from "./dom.js";
import { partColor } from "./figures.js";
import { clamp } from "./space.js";
import { frameAt, seek, shownFaults, showsSolved, state } from "./state.js";
/** @import { Mark, Moment } from "./show.js" */

/** The most labels on the ruler: they still fit a phone. */
const MAX_TICKS = 8;

/** @type {(time: number) => string} */
const percentAt = (time) => `${100 * clamp(time / state.act.duration || 0, 0, 1)}%`;

/** @param {HTMLElement} child @param {number} time */
function placeAt(child, time) {
  child.style.left = percentAt(time);
  return child;
}

/** @param {number} duration */
function ticks(duration) {
  if (!(duration > 0)) return [];
  const power = 10 ** Math.floor(Math.log10(duration / MAX_TICKS));
  const spacing = power * ([1, 2, 5].find((factor) => factor * power * MAX_TICKS >= duration) ?? 10);
  const times = Array.from({ length: Math.ceil(duration / spacing - 0.3) }, (_, index) => index * spacing);
  return times.map((time) => placeAt(make("span", `${Number(time.toPrecision(6))} s`), time));
}

/** @param {string} part @param {Pick<Mark, "part" | "start" | "end" | "stuck">[]} marks */
function lane(part, marks) {
  const row = make("div");
  row.style.color = `color(srgb ${partColor(part).join(" ")})`;
  for (const { start, end, stuck } of marks.filter((mark) => mark.part === part)) {
    const bar = row.appendChild(placeAt(make("span"), start));
    bar.style.width = percentAt(Math.min(end, state.act.duration) - start);
    bar.classList.toggle("sliding", !stuck);
  }
  return row;
}

/** @param {Moment} moment */
function figureOf({ value, unit, isMean }) {
  return `${isMean ? "mean " : ""}${value.toFixed(value < 100 ? 1 : 0)} ${unit}`;
}

/** A button that goes to the moment. @param {Moment} moment @param {string[]} cells */
function momentButton(moment, cells = []) {
  const button = make("button", ...cells.map((cell) => make("span", cell)));
  button.title = `${moment.fault} ${figureOf(moment)}, worst for ${moment.bone} at frame ${moment.frame}`;
  button.onclick = () => seek(moment.frame);
  return button;
}

/** Lays out the present clip. */
export function buildTimeline() {
  const { duration, rate, pins } = state.act;
  const worst = shownFaults();
  const marks = [...state.act.marks, ...pins.map((pin) => ({ ...pin, part: "pins", stuck: true }))];
  const parts = [...new Set(state.act.marks.map(({ part }) => part))].sort().concat(pins.length ? ["pins"] : []);
  const labels = [...(worst.length ? ["worst frames"] : []), ...parts];
  element("labels").replaceChildren(...labels.map((label) => make("div", label)));
  element("lanes").replaceChildren(...labels.map((label) => lane(label, marks)));
  element("ruler").replaceChildren(...ticks(duration));
  element("pins").replaceChildren(...worst.map((moment) => placeAt(momentButton(moment), moment.frame / rate)));
  const rows = worst.map((moment) =>
    momentButton(moment, [moment.fault, figureOf(moment), moment.bone, `frame ${moment.frame}`]),
  );
  element("moments").replaceChildren(...rows);
  element("version").textContent = showsSolved() ? "solved" : "plain";
  field("scrub").max = `${frameAt(duration)}`;
}

export function showTime() {
  const { time, act } = state;
  placeAt(element("playhead"), time);
  field("scrub").value = `${frameAt(time)}`;
  element("clock").textContent = `${time.toFixed(2)} / ${act.duration.toFixed(2)} s`;
  element("frame").textContent = `frame ${frameAt(time)}`;
}
