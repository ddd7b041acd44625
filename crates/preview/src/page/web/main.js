// Starts the player. It draws only while a clip plays or something changes.

import { bindControls, showControls } from "./controls.js";
import { element } from "./dom.js";
import { followServer } from "./live.js";
import { decodePicture } from "./meshes.js";
import { notes } from "./notes.js";
import { bindOrbit } from "./orbit.js";
import { show } from "./show.js";
import { createStage } from "./stage.js";
import { advance, state } from "./state.js";
import { showTime } from "./timeline.js";

/** The most seconds that one picture moves on, so that a tab resumes where it was hidden. */
const LONGEST_STEP = 0.25;

/** @param {string} message */
function fail(message) {
  element("app").hidden = true;
  Object.assign(element("failure"), { textContent: message, hidden: false });
}

/** The textures, with a notice of those that cannot be shown. @param {number} largest In texels. */
async function loadPictures(largest) {
  const decoded = await Promise.all(show.images.map(decodePicture));
  const bitmaps = decoded.map((bitmap) => (bitmap && Math.max(bitmap.width, bitmap.height) <= largest ? bitmap : null));
  const names = show.images.filter((_, index) => !bitmaps[index]).map(({ name }) => name);
  if (names.length) notes.notice = `This browser cannot show ${names.join(", ")}, so a plain colour is used.`;
  return bitmaps;
}

async function start() {
  const canvas = /** @type {HTMLCanvasElement} */ (element("view"));
  const gl = canvas.getContext("webgl2", { alpha: false });
  if (!gl) {
    return fail(
      "This preview needs WebGL2, which this browser lacks or has turned off. Turn on hardware acceleration, " +
        "try another browser, or have retarget preview write a .gif or .png instead.",
    );
  }
  const bitmaps = await loadPictures(gl.getParameter(gl.MAX_TEXTURE_SIZE));
  let draw = createStage(gl, bitmaps);
  let isDue = false;

  /** @param {number} [last] When the picture before was drawn, if the clip was playing. */
  function schedule(last) {
    isDue = true;
    requestAnimationFrame((now) => {
      isDue = false;
      advance(Math.min((now - (last ?? now)) / 1000, LONGEST_STEP));
      showTime();
      draw();
      if (state.playing && state.act.duration > 0) schedule(now);
    });
  }
  function redraw() {
    if (!isDue) schedule();
  }
  function refresh() {
    showControls();
    redraw();
  }

  canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
  canvas.addEventListener("webglcontextrestored", () => {
    draw = createStage(gl, bitmaps);
    redraw();
  });
  bindControls(refresh);
  bindOrbit(canvas, redraw);
  new ResizeObserver(redraw).observe(canvas);
  element("app").hidden = false;
  refresh();
  if (show.edition) followServer(refresh);
}

start().catch((error) => {
  fail(`The preview could not start. ${error}`);
  throw error;
});
