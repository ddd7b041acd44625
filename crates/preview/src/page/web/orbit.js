// Moves the camera by mouse, wheel and touch.

import { camera, cameraRight, resetCamera } from "./camera.js";
import { add, clamp, UP } from "./space.js";

const RADIANS_PER_PIXEL = 0.007;

/** @param {number} factor */
function zoom(factor) {
  camera.distance = clamp(camera.distance * factor, 0.3, 30);
}

/** @param {HTMLElement} canvas @param {() => void} redraw */
export function bindOrbit(canvas, redraw) {
  /** @type {Map<number, PointerEvent>} */
  const pointers = new Map();
  /** @type {(a: PointerEvent, b: PointerEvent) => number} */
  const gap = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.onpointermove = (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    pointers.set(event.pointerId, event);
    const other = [...pointers.values()].find((pointer) => pointer !== event);
    const [x, y] = [event.clientX - last.clientX, event.clientY - last.clientY];
    if (other) zoom(gap(last, other) / gap(event, other));
    if (other || event.shiftKey || event.buttons > 1) {
      const pace = camera.distance / (2 * canvas.clientHeight * pointers.size);
      camera.pan = add(add(camera.pan, cameraRight(), -x * pace), UP, y * pace);
    } else {
      camera.yaw -= x * RADIANS_PER_PIXEL;
      camera.pitch = clamp(camera.pitch + y * RADIANS_PER_PIXEL, -0.3, 1.5);
    }
    redraw();
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    zoom(Math.exp(event.deltaY * (event.deltaMode === event.DOM_DELTA_PIXEL ? 0.001 : 0.03)));
    redraw();
  };
  canvas.ondblclick = () => {
    resetCamera();
    redraw();
  };
  canvas.oncontextmenu = (event) => event.preventDefault();
}
