// Buttons, lists and keys. Each changes the state, and `showControls` then makes the page agree with it.

import { resetCamera } from "./camera.js";
import { element, field, make } from "./dom.js";
import { showNotes, toggleNotes } from "./notes.js";
import { show } from "./show.js";
import { chooseAct, frameAt, seek, shownFaults, state } from "./state.js";
import { buildTimeline } from "./timeline.js";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2];
const SWITCHES = /** @type {const} */ (["source", "contacts", "ghost", "guides", "skeleton", "follow"]);

/** @type {(name: typeof SWITCHES[number] | "playing") => () => void} */
const toggle = (name) => () => (state[name] = !state[name]);

/** @type {(frames: number) => void} */
const stepFrames = (frames) => seek(frameAt(state.time) + frames);

/** @param {number} notches */
function stepSpeed(notches) {
  state.speed = SPEEDS[SPEEDS.indexOf(state.speed) + notches] ?? state.speed;
}

function nextWorst() {
  const frames = shownFaults().map(({ frame }) => frame).sort((a, b) => a - b);
  if (frames.length) seek(frames.find((frame) => frame > frameAt(state.time)) ?? frames[0]);
}

/** @param {boolean} solved */
function chooseVersion(solved) {
  state.solved = solved;
  buildTimeline();
}

function toggleHelp() {
  const help = /** @type {HTMLDialogElement} */ (element("help"));
  if (help.open) help.close();
  else help.showModal();
}

/** @param {number} index */
function openAct(index) {
  chooseAct(index);
  buildTimeline();
}

/** @type {(clips: number) => void} */
const stepActs = (clips) => openAct(show.acts.indexOf(state.act) + clips);

/**
 * The help's two columns, and what each key does.
 * @type {[string, string, Record<string, (pace: number) => void>][]}
 */
const SHORTCUTS = [
  ["Space", "Play or pause", { " ": toggle("playing") }],
  ["← →", "Step a frame; ten with Shift", { arrowleft: (pace) => stepFrames(-pace), arrowright: stepFrames }],
  ["Home End", "First or last frame", { home: () => seek(0), end: () => seek(Infinity) }],
  ["− +", "Slower or faster", { "-": () => stepSpeed(-1), "+": () => stepSpeed(1), "=": () => stepSpeed(1) }],
  ["↑ ↓", "Previous or next clip", { arrowup: () => stepActs(-1), arrowdown: () => stepActs(1) }],
  ["S", "Plain transfer or solved", { s: () => chooseVersion(!state.solved) }],
  ["W", "Next worst frame", { w: nextWorst }],
  ["O", "Source skeleton", { o: toggle("source") }],
  ["C", "Footprints and contact markers", { c: toggle("contacts") }],
  ["G", "The unedited motion, as a ghost", { g: toggle("ghost") }],
  ["P", "Pins and paths", { p: toggle("guides") }],
  ["B", "The character's bones", { b: toggle("skeleton") }],
  ["F", "Follow the character", { f: toggle("follow") }],
  ["M", "Errors and warnings", { m: toggleNotes }],
  ["R", "Reset the view", { r: resetCamera }],
  ["Drag", "Orbit; pan with Shift or two fingers", {}],
  ["Wheel, pinch", "Zoom", {}],
  ["?", "This help", { "?": toggleHelp }],
];

/** @param {KeyboardEvent} event */
function pressKey(event) {
  const key = event.key.toLowerCase();
  // A list keeps the keys that move in it, and a button that was reached by Tab keeps Space.
  const isInList = event.target instanceof HTMLSelectElement && ["arrowup", "arrowdown"].includes(key);
  const isTaken = isInList || (event.target instanceof HTMLButtonElement && key === " ");
  const action = SHORTCUTS.map(([, , actions]) => actions[key]).find(Boolean);
  if (!action || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action(event.shiftKey ? 10 : 1);
}

export function listActs() {
  const options = show.acts.map(({ name }, index) => new Option(name || `Clip ${index + 1}`, `${index}`));
  element("clips").replaceChildren(...options);
}

/** @param {() => void} redraw */
export function bindControls(redraw) {
  document.title = `${show.title} · retarget`;
  element("title").textContent = show.title;
  listActs();
  element("speed").append(...SPEEDS.map((speed) => new Option(`${speed}×`, `${speed}`)));
  element("shortcuts").append(...SHORTCUTS.flatMap(([keys, meaning]) => [make("dt", keys), make("dd", meaning)]));
  buildTimeline();

  for (const name of SWITCHES) element(name).onclick = toggle(name);
  element("plain").onclick = () => chooseVersion(false);
  element("solved").onclick = () => chooseVersion(true);
  element("play").onclick = toggle("playing");
  element("back").onclick = () => stepFrames(-1);
  element("ahead").onclick = () => stepFrames(1);
  element("notes").onclick = toggleNotes;
  element("dismiss").onclick = toggleNotes;
  element("ask").onclick = toggleHelp;
  element("clips").oninput = () => openAct(Number(field("clips").value));
  element("speed").oninput = () => (state.speed = Number(field("speed").value));
  element("scrub").oninput = () => seek(Number(field("scrub").value));
  element("scrub").onpointerdown = () => void (state.playing = false);

  addEventListener("keydown", pressKey);
  // After a click, Space should play and not press the same button again.
  addEventListener("click", ({ detail, target }) => {
    if (detail > 0 && target instanceof Element) target.closest("button")?.blur();
  });
  for (const type of ["keydown", "click", "input"]) addEventListener(type, redraw);
}

export function showControls() {
  const { act, playing, solved, source, contacts, ghost, guides, skeleton, follow } = state;
  const applies = {
    clips: show.acts.length > 1,
    clip: show.acts.length <= 1 && act.name !== show.title,
    versions: act.plain,
    source: act.source,
    contacts: act.marks.length || state.isLive,
    ghost: act.ghost,
    guides: act.pins.length + act.paths.length,
    skeleton: show.meshes.length,
    follow: (act.duration && !act.agents.length) || state.isLive,
    player: act.duration,
    report: shownFaults().length,
  };
  for (const [id, value] of Object.entries(applies)) element(id).hidden = !value;
  const pressed = { source, contacts, ghost, guides, skeleton, follow, solved, plain: !solved, play: playing };
  for (const [id, value] of Object.entries(pressed)) element(id).setAttribute("aria-pressed", `${value}`);
  element("clip").textContent = act.name;
  field("clips").value = `${show.acts.indexOf(act)}`;
  field("speed").value = `${state.speed}`;
  showNotes();
}
