// Plays FBX outputs in Autodesk's SDK and in three.js: node .ci/fbx.js RETARGET TAKE CHARACTER...
//
// Each must show the joints and the skin within a millimetre of the GLB that the same command writes. The SDK is that
// of FBX2glTF, which samples it at 60 Hz, and so between the frames of a clip too.

import { execFileSync } from "node:child_process";
import { chmodSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir, type } from "node:os";
import { basename, join } from "node:path";
import { AnimationMixer, Bone, LoadingManager, LoopOnce, Mesh, Texture, TextureLoader, Vector3 } from "three";
import { FBXLoader } from "three/addons/loaders/FBXLoader.js";
import { load } from "./load.js";

/** @typedef {import("three").Object3D} Object3D */
/** @typedef {{ scene: Object3D, clip: import("three").AnimationClip }} Player */

/** In metres. */
const TOLERANCE = 0.001;
const RATE = 60;
/** The skin is compared at so many moments, by so many vertices of each file. */
const [SKIN_MOMENTS, SKIN_VERTICES] = [5, 300];
/** Each is compared with the GLB of the same `--root-motion`. */
const CASES = [[], ["--root-motion", "root"], ["--animation-only", "--root-motion", "root"]];

const [retarget, take, ...characters] = process.argv.slice(2);
if (characters.length === 0) {
  console.error("usage: node .ci/fbx.js RETARGET TAKE CHARACTER...");
  process.exit(2);
}
const scratch = mkdtempSync(join(tmpdir(), "retarget-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
const sdk = join(import.meta.dirname, "node_modules/fbx2gltf/bin", type(), "FBX2glTF");
chmodSync(sdk, 0o755);
const clipName = basename(take).replace(/\.[^.]*$/, "");

/**
 * @param {Object3D} scene
 * @param {import("three").AnimationClip[]} clips
 * @returns {Player}
 */
function player(scene, clips) {
  const clip = clips.find((clip) => clip.name === clipName);
  if (!clip) throw new Error(`the clip ${clipName} was not read`);
  return { scene, clip };
}

/** @param {string} file */
async function fromGlb(file) {
  const { scene, animations } = await load(readFileSync(file));
  return player(scene, animations);
}

/** @param {string} file */
function fromSdk(file) {
  execFileSync(sdk, ["--binary", "--anim-framerate", `bake${RATE}`, "--input", file, "--output", join(scratch, "sdk")]);
  return fromGlb(join(scratch, "sdk.glb"));
}

/** @param {string} file */
function fromThree(file) {
  // Node cannot decode images, and no vertex depends on them.
  Object.assign(globalThis, { window: { URL: { createObjectURL: () => "" } } });
  const blank = Object.assign(new TextureLoader(), { load: () => new Texture() });
  const warn = console.warn;
  console.warn = () => {};
  const scene = new FBXLoader(new LoadingManager().addHandler(/./, blank)).parse(
    new Uint8Array(readFileSync(file)).buffer,
    "",
  );
  console.warn = warn;
  scene.scale.multiplyScalar(scene.userData.unitScaleFactor / 100);
  return player(scene, scene.animations);
}

/**
 * Returns a function that poses the scene at a time.
 * @param {Player} player
 */
function poser({ scene, clip }) {
  const mixer = new AnimationMixer(scene);
  const action = Object.assign(mixer.clipAction(clip).setLoop(LoopOnce, 1), { clampWhenFinished: true });
  return (/** @type {number} */ time) => {
    action.reset().play();
    mixer.setTime(time);
    scene.updateMatrixWorld(true);
  };
}

/**
 * The vertices that a face uses, in the world.
 * @param {Object3D} scene
 */
function vertices(scene) {
  /** @type {Vector3[]} */
  const all = [];
  scene.traverse((mesh) => {
    if (!(mesh instanceof Mesh) || !mesh.geometry.attributes.position) return;
    const used = mesh.geometry.index?.array ?? Array(mesh.geometry.attributes.position.count).keys();
    for (const index of new Set(used))
      all.push(mesh.getVertexPosition(index, new Vector3()).applyMatrix4(mesh.matrixWorld));
  });
  return all;
}

/**
 * The farthest that any of some evenly chosen points is from all the others.
 * @param {Vector3[]} points
 * @param {Vector3[]} others
 */
function farthest(points, others) {
  const chosen = points.filter((_, index) => index % Math.ceil(points.length / SKIN_VERTICES) === 0);
  const gap = (/** @type {Vector3} */ point) =>
    others.reduce((least, other) => Math.min(least, point.distanceToSquared(other)), Infinity);
  return Math.sqrt(Math.max(0, ...chosen.map(gap)));
}

/**
 * How far the joints and the skin of one player are from those of the right one.
 * @param {Player} right
 * @param {Player} found
 * @param {boolean} hasSkin
 */
function misses(right, found, hasSkin) {
  /** @type {[Object3D, Object3D | undefined][]} */
  const pairs = [];
  right.scene.traverse((bone) => bone instanceof Bone && pairs.push([bone, found.scene.getObjectByName(bone.name)]));
  const place = (/** @type {Object3D} */ node) => node.getWorldPosition(new Vector3());
  const [posers, moments] = [[right, found].map(poser), Math.round(right.clip.duration * RATE)];
  let [joints, skin] = [
    pairs.length > 0 && Math.abs(right.clip.duration - found.clip.duration) < 1e-4 ? 0 : Infinity,
    0,
  ];
  for (let moment = 0; moment <= moments; moment++) {
    posers.forEach((pose) => pose(moment / RATE));
    for (const [bone, twin] of pairs) joints = Math.max(joints, twin ? place(bone).distanceTo(place(twin)) : Infinity);
    if (hasSkin && moment % Math.ceil(moments / SKIN_MOMENTS) === 1) {
      const [ours, theirs] = [vertices(right.scene), vertices(found.scene)];
      skin = Math.max(skin, farthest(ours, theirs), farthest(theirs, ours));
    }
  }
  return hasSkin ? { joints, skin } : { joints };
}

for (const character of characters) {
  for (const options of CASES) {
    const [glb, fbx] = [join(scratch, "right.glb"), join(scratch, "clip.fbx")];
    const whole = options.filter((option) => option !== "--animation-only");
    const convert = (/** @type {string[]} */ rest) =>
      execFileSync(retarget, [take, character, "--replace", "--quiet", ...rest], { stdio: "pipe" });
    convert(["-o", glb, ...whole]);
    convert(["-o", fbx, ...options]);
    for (const [reader, read] of Object.entries({ "the SDK": fromSdk, "three.js": fromThree })) {
      const right = await fromGlb(glb);
      const found = Object.entries(
        misses(right, await read(fbx), whole.length === options.length && vertices(right.scene).length > 0),
      );
      const passes = found.every(([, miss]) => miss <= TOLERANCE);
      const figures = found.map(([part, miss]) => `${part} ${(miss * 1000).toFixed(2)} mm`).join(", ");
      console.log(
        `${passes ? "ok  " : "FAIL"} ${[basename(character), ...options].join(" ")} in ${reader}: ${figures}`,
      );
      if (!passes) process.exitCode = 1;
    }
  }
}
