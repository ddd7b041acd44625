// Keeps a served page up to date. A page from disk never comes here, and its policy forbids the connection.

import { camera } from "./camera.js";
import { listActs } from "./controls.js";
import { element, make } from "./dom.js";
import { parseClips, show } from "./show.js";
import { replaceActs, state } from "./state.js";
import { buildTimeline } from "./timeline.js";
/** @import { Moment } from "./show.js" */

/** Where the view waits while the page loads another character. */
const VIEW_KEY = "retarget view";

/** @param {string[]} errors @param {string[]} warnings */
function showStatus(errors, warnings) {
  element("errors").replaceChildren(...errors.map((error) => make("p", error)));
  element("warnings").replaceChildren(...warnings.map((warning) => make("p", warning)));
  element("stale").hidden = errors.length === 0 || show.acts.length === 0;
}

function saveView() {
  const view = { camera, state: { ...state, act: { name: state.act.name } } };
  if (show.acts.length) sessionStorage.setItem(VIEW_KEY, JSON.stringify(view));
}

function restoreView() {
  const view = JSON.parse(sessionStorage.getItem(VIEW_KEY) ?? "null");
  if (!view) return;
  Object.assign(camera, view.camera);
  Object.assign(state, view.state, { act: { ...state.act, ...view.state.act } });
}

/** @param {() => void} refresh */
export function followServer(refresh) {
  const events = new EventSource("events");
  /** @type {(name: string, handle: (data: string) => void) => void} */
  const on = (name, handle) =>
    events.addEventListener(name, ({ data }) => {
      handle(data);
      buildTimeline();
      refresh();
    });
  /** They come after their clips. Until then the old ones stay, so the layout holds still. @type {Moment[][]} */
  let worst = [];
  const attachWorst = () => show.acts.forEach((act, index) => (act.worst = worst[index] ?? []));
  const reload = () => {
    events.close();
    location.reload();
  };

  on("clips", (data) => {
    const { edition, acts } = parseClips(data);
    if (edition !== show.edition) return reload();
    if (!show.acts.length) restoreView();
    replaceActs(acts);
    attachWorst();
    listActs();
  });
  // A performer's poses come many times a second, and change nothing but the picture.
  events.addEventListener("pose", ({ data }) => {
    const { edition, acts } = parseClips(data);
    if (edition !== show.edition) return reload();
    Object.assign(state, { act: acts[0], isLive: true });
    refresh();
  });
  on("performer", (data) => {
    const { isMoving, text } = JSON.parse(data);
    Object.assign(element("performer"), { textContent: text, hidden: false, className: isMoving ? "moving" : "" });
  });
  on("worst", (data) => {
    worst = JSON.parse(data);
    attachWorst();
  });
  on("status", (data) => {
    const { errors, warnings } = JSON.parse(data);
    showStatus(errors, warnings);
  });
  events.onerror = () => {
    showStatus([`retarget ${state.isLive ? "live" : "preview --watch"} has stopped.`], []);
    element("performer").hidden = true;
  };
  addEventListener("pagehide", saveView);
}
