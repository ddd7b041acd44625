// Keeps a served page up to date. A page from disk never comes here, and its policy forbids the connection.

import { camera } from "./camera.js";
import { listActs } from "./controls.js";
import { element } from "./dom.js";
import { listen } from "./events.js";
import { notes } from "./notes.js";
import { parseClips, show } from "./show.js";
import { replaceActs, state } from "./state.js";
import { buildTimeline } from "./timeline.js";
/** @import { Faults } from "./show.js" */

/** Where the view waits while the page loads another character. */
const VIEW_KEY = "retarget view";

let isReloading = false;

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

/** Null if they are for another character, whose page is then loaded. @param {string} data */
function actsOf(data) {
  const { edition, acts } = parseClips(data);
  if (edition === show.edition) return acts;
  if (!isReloading) location.reload();
  isReloading = true;
  return null;
}

/** @param {() => void} refresh */
export function followServer(refresh) {
  /** They come after their clips. Until then the old ones stay, so the layout holds still. @type {Faults[]} */
  let worst = [];
  const attachWorst = () => show.acts.forEach((act, index) => (act.worst = worst[index] ?? act.worst));

  /** @type {Record<string, (data: string) => void>} */
  const handlers = {
    clips(data) {
      const acts = actsOf(data);
      if (!acts) return;
      if (!show.acts.length) restoreView();
      replaceActs(acts);
      attachWorst();
      listActs();
    },
    pose: (data) => Object.assign(state, { act: actsOf(data)?.[0] ?? state.act, isLive: true }),
    performer(data) {
      const { isMoving, text } = JSON.parse(data);
      Object.assign(element("performer"), { textContent: text, hidden: false, className: isMoving ? "moving" : "" });
    },
    worst(data) {
      worst = JSON.parse(data);
      attachWorst();
    },
    status: (data) => (notes.status = JSON.parse(data)),
    end(data) {
      notes.news = JSON.parse(data);
      element("performer").className = "finished";
    },
    found: () => (notes.news = []),
    lost() {
      if (notes.news.length || isReloading) return;
      // A watch is meant to end without a word, but a performance is not.
      if (state.isLive) notes.status = { ...notes.status, errors: ["retarget live has stopped before it finished."] };
      else notes.news = ["retarget preview --watch has stopped, so this page no longer follows the files."];
      element("performer").hidden = true;
    },
  };
  listen((name, data) => {
    handlers[name]?.(data);
    // A performer's poses come many times a second, and change nothing but the picture.
    if (name !== "pose") buildTimeline();
    refresh();
  });
  addEventListener("pagehide", saveView);
}
