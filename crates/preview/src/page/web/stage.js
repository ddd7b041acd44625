// Draws one picture: the shadow map, the floor and its prints, the ghost, the figures, then what shows through them.

import { camera, size, sourceOffset, span, viewpoint } from "./camera.js";
import { agentPoses, fenceRows } from "./crowd.js";
import { capsuleStrip, markerRows, printRows, skeletonRows, sourceRows } from "./figures.js";
import { instanced, link, newTexture, UNITS } from "./gl.js";
import { pathRows, pinRows } from "./guides.js";
import { createMeshes } from "./meshes.js";
import { poseAt } from "./pose.js";
import { CAPSULE_VERTEX, PATCH_VERTEX, SKIN_VERTEX } from "./shaders.js";
import { DEPTH_FRAGMENT, FLOOR_FRAGMENT, GHOST_FRAGMENT, PRINT_FRAGMENT, SURFACE_FRAGMENT } from "./shaders.js";
import { show } from "./show.js";
import { add, clipFromWorld, scale, unit } from "./space.js";
import { shownSource, state } from "./state.js";
/** @import { GL } from "./gl.js" */
/** @import { Vec } from "./show.js" */

const SHADOW_TEXELS = 1024;
const BACKDROP = [0.135, 0.155, 0.195];
const FLOOR_COLOR = [0.3, 0.33, 0.385];
/** Beyond two device pixels to one of the page's, sharpness costs more than it shows. */
const MAX_PIXEL_RATIO = 2;
/** The radius of the bones of a character without a mesh, in heights. */
const BARE_GIRTH = 0.016;
/** A level that nothing is below. */
const BOTTOMLESS = -1e30;

/** @param {GL} gl */
function createShadowMap(gl) {
  const texture = newTexture(gl, UNITS.shadows, gl.LINEAR);
  gl.texStorage2D(gl.TEXTURE_2D, 1, gl.DEPTH_COMPONENT24, SHADOW_TEXELS, SHADOW_TEXELS);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
  const target = gl.createFramebuffer();
  gl.bindFramebuffer(gl.FRAMEBUFFER, target);
  gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.TEXTURE_2D, texture, 0);
  return target;
}

/** A light over the viewer's shoulder, so that no side is dark, and its view of the figures. @param {Vec} middle */
function sunOver(middle) {
  const sun = unit([Math.sin(camera.yaw - 0.55), 1.25, Math.cos(camera.yaw - 0.55)]);
  const [across, deep] = [1 / (1.4 * span), 1 / (8 * span)];
  const lens = [[across, 0, 0, 0], [0, across, 0, 0], [0, 0, -deep, 0], [0, 0, 0, 1]];
  return { sun, sunFromWorld: clipFromWorld(add(middle, sourceOffset(), 0.5), sun, lens) };
}

/** @param {HTMLCanvasElement} canvas */
function fitPixels(canvas) {
  const ratio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * ratio) || 1);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  return [width, height];
}

/** What is drawn as capsules: those that stand in the scene, and those that show through it. @param {Vec[][]} worlds */
function capsulesFor(worlds) {
  const { act, time } = state;
  const source = shownSource();
  const isBare = show.meshes.length === 0;
  return {
    solid: [
      ...(source ? sourceRows(source, time * act.rate, sourceOffset()) : []),
      ...(isBare ? worlds.flatMap((world) => skeletonRows(world, BARE_GIRTH)) : []),
      ...fenceRows(act),
      ...(state.guides ? pathRows(act) : []),
    ],
    overlaid: [
      ...(state.skeleton && !isBare ? worlds.flatMap((world) => skeletonRows(world, 0.007)) : []),
      ...(state.contacts ? markerRows(act.marks, time, worlds[0]) : []),
      ...(state.guides ? pinRows(act, time) : []),
    ],
  };
}

/** Only a motion with contacts is known to belong on the floor, or on the ground that its paths outline. */
function sunkLevel() {
  const { marks, paths } = state.act;
  const lowest = paths.reduce((level, [, , , low = []]) => Math.min(level, low[1] ?? level), show.floor);
  return marks.length ? lowest - show.sinking : BOTTOMLESS;
}

/** Returns the function that draws the present state. @param {GL} gl @param {(ImageBitmap | null)[]} bitmaps */
export function createStage(gl, bitmaps) {
  const [depth, surface, veil] = [DEPTH_FRAGMENT, SURFACE_FRAGMENT, GHOST_FRAGMENT].map((fragment) => ({
    skin: link(gl, SKIN_VERTEX, fragment),
    capsule: link(gl, CAPSULE_VERTEX, fragment),
  }));
  const [floor, print] = [FLOOR_FRAGMENT, PRINT_FRAGMENT].map((fragment) => link(gl, PATCH_VERTEX, fragment));
  const meshes = createMeshes(gl, bitmaps);
  const drawCapsules = instanced(gl, capsuleStrip());
  const drawPatches = instanced(gl, [[-1, -1, 0, 0], [1, -1, 0, 0], [-1, 1, 0, 0], [1, 1, 0, 0]]);
  const shadowMap = createShadowMap(gl);
  gl.clearColor(BACKDROP[0], BACKDROP[1], BACKDROP[2], 1);
  gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);

  /** Only its nearest surface shows, and it hides nothing. @param {Vec[]} world @param {Record<string, Vec>} scene */
  function drawGhost(world, scene) {
    meshes.pose(world);
    gl.enable(gl.DEPTH_TEST);
    for (const paints of [false, true]) {
      gl.colorMask(paints, paints, paints, paints);
      gl.depthFunc(paints ? gl.LEQUAL : gl.LESS);
      veil.skin(scene);
      meshes.draw(veil.skin);
      veil.capsule(scene);
      drawCapsules(show.meshes.length ? [] : skeletonRows(world, BARE_GIRTH));
    }
    gl.depthFunc(gl.LESS);
    gl.clear(gl.DEPTH_BUFFER_BIT);
  }

  return () => {
    const { act, time } = state;
    const [width, height] = fitPixels(/** @type {HTMLCanvasElement} */ (gl.canvas));
    const { eye, target, middle, distance, matrix } = viewpoint(width / height);
    const light = sunOver(middle);
    const scene = { ...light, clipFromWorld: matrix, eye, size: [span], shadowDepth: [1] };
    const channels = (state.solved ? null : act.plain) ?? act.solved;
    const worlds = act.agents.length ? agentPoses(act, time) : [poseAt(channels, time)];
    const { solid, overlaid } = capsulesFor(worlds);

    /** @type {(programs: typeof depth, uniforms: Record<string, Vec>) => void} */
    const drawFigures = ({ skin, capsule }, uniforms) => {
      gl.enable(gl.DEPTH_TEST);
      gl.disable(gl.BLEND);
      skin({ ...uniforms, sunkBelow: [sunkLevel()] });
      for (const world of worlds) {
        meshes.pose(world);
        meshes.draw(skin);
      }
      capsule({ ...uniforms, sunkBelow: [BOTTOMLESS] });
      drawCapsules(solid);
    };

    gl.bindFramebuffer(gl.FRAMEBUFFER, shadowMap);
    gl.viewport(0, 0, SHADOW_TEXELS, SHADOW_TEXELS);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    drawFigures(depth, { clipFromWorld: light.sunFromWorld });

    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    // The floor is only a backdrop, so a foot that sinks through it is still seen.
    gl.disable(gl.DEPTH_TEST);
    gl.enable(gl.BLEND);
    const reach = 2 * span + distance;
    const travel = scale(act.belt, time);
    floor({ ...scene, travel, cell: [2 * 10 ** Math.round(Math.log10(size / 15))] });
    drawPatches([[target[0], show.floor, target[2], 0, reach, 0, 0, reach, ...FLOOR_COLOR, 1]]);
    print(scene);
    drawPatches(state.contacts ? printRows(act.marks, time, travel) : []);
    if (state.ghost && act.ghost) drawGhost(poseAt(act.ghost, time), scene);
    drawFigures(surface, scene);

    gl.clear(gl.DEPTH_BUFFER_BIT);
    surface.capsule({ shadowDepth: [0] });
    drawCapsules(overlaid);
  };
}
