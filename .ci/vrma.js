// Plays VRM animations with @pixiv/three-vrm-animation: node .ci/vrma.js RETARGET ENGINE_CASES AVATAR
//
// One that was made on the avatar must put each joint where the library means it to be. One that was made on the
// hero, which has another rest pose and other proportions, must point the avatar's limbs about the same way.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { VRMLoaderPlugin } from "@pixiv/three-vrm";
import { createVRMAnimationClip, VRMAnimationLoaderPlugin } from "@pixiv/three-vrm-animation";
import { AnimationMixer, LoopOnce, MathUtils, Vector3 } from "three";
import { load } from "./load.js";

/** @typedef {Record<string, [number, number, number][]>} Paths By node, and then by frame. */

const TAKE = "mocap/walk.bvh";
const FRAME_RATE = 30;
const TOLERANCE_MM = 1;
const MEAN_TOLERANCE_DEGREES = 8;
const LIMB_BONES = [
  ["UpperLeg", "LowerLeg"],
  ["LowerLeg", "Foot"],
  ["UpperArm", "LowerArm"],
  ["LowerArm", "Hand"],
];

const [retarget, cases, avatar] = process.argv.slice(2);
if (!retarget || !cases || !avatar) {
  console.error("usage: node .ci/vrma.js RETARGET ENGINE_CASES AVATAR");
  process.exit(2);
}
const scratch = mkdtempSync(join(tmpdir(), "retarget-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

execFileSync(cases, [TAKE, avatar, scratch]);
/** @type {Paths} */
const meant = JSON.parse(readFileSync(join(scratch, "default.json"), "utf8")).paths;
const loaded = await load(readFileSync(avatar), (parser) => new VRMLoaderPlugin(parser));
const { vrm } = loaded.userData;
// Tracks are bound by name, and an avatar's nodes need have none.
for (const [role, { node }] of Object.entries(vrm.humanoid.normalizedHumanBones)) node.name = `Normalized_${role}`;
const nodes = await loaded.parser.getDependencies("node");

/**
 * The avatar's joints under a VRM animation of the take that was made on `character`.
 * @param {string} character
 * @param {string[]} options
 */
async function played(character, ...options) {
  const file = join(scratch, "clip.vrma");
  execFileSync(retarget, [TAKE, character, "-o", file, "--quiet", ...options]);
  const { userData } = await load(readFileSync(file), (parser) => new VRMAnimationLoaderPlugin(parser));
  const mixer = new AnimationMixer(vrm.scene);
  const action = mixer.clipAction(createVRMAnimationClip(userData.vrmAnimations[0], vrm)).setLoop(LoopOnce, 1);
  action.clampWhenFinished = true;
  /** @type {Paths} */
  const paths = {};
  for (const frame of Object.values(meant)[0].keys()) {
    action.reset().play();
    mixer.setTime(frame / FRAME_RATE);
    vrm.humanoid.update();
    for (const node in meant) (paths[node] ??= []).push(nodes[Number(node)].getWorldPosition(new Vector3()).toArray());
  }
  mixer.stopAllAction();
  return paths;
}

/**
 * From one humanoid bone to another, in each frame.
 * @param {Paths} paths
 * @param {string[]} roles
 */
function directions(paths, roles) {
  const [from, to] = roles.map((role) => paths[nodes.indexOf(vrm.humanoid.getRawBoneNode(role))]);
  return to.map((place, frame) => new Vector3(...place).sub(new Vector3(...from[frame])));
}

/**
 * @param {string} title
 * @param {number} miss
 * @param {number} tolerance
 */
function verdict(title, miss, tolerance) {
  const passes = miss <= tolerance;
  console.log(`${passes ? "ok  " : "FAIL"} ${title}: ${miss.toFixed(2)}`);
  if (!passes) process.exitCode = 1;
}

const own = await played(avatar);
const misses = Object.entries(meant).flatMap(([node, path]) =>
  path.map((place, frame) => new Vector3(...place).distanceTo(new Vector3(...own[node][frame]))),
);
verdict("made on the avatar, worst joint in mm", 1000 * Math.max(...misses), TOLERANCE_MM);

// Contacts bend each body's legs in their own way, so plain transfers are compared.
const [foreign, plain] = [await played("rigs/hero.gltf", "--no-contacts"), await played(avatar, "--no-contacts")];
const means = ["left", "right"].flatMap((side) =>
  LIMB_BONES.map((parts) => {
    const roles = parts.map((part) => side + part);
    const [found, wanted] = [directions(foreign, roles), directions(plain, roles)];
    return found.reduce((sum, direction, frame) => sum + direction.angleTo(wanted[frame]), 0) / found.length;
  }),
);
verdict("made on the hero, worst bone in degrees", MathUtils.radToDeg(Math.max(...means)), MEAN_TOLERANCE_DEGREES);
