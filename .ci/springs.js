// Compares baked VRM springs with those that @pixiv/three-vrm simulates: node .ci/springs.js RETARGET
//
// The hero gets chains of several kinds. Each is baked, and is also swung by three-vrm on the plain clip.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { VRMSpringBoneLoaderPlugin } from "@pixiv/three-vrm";
import { AnimationMixer, MathUtils, Vector3 } from "three";
import { load } from "./load.js";

const PLAYER_RATE = 60;
/** A player starts from rest and a bake starts settled, so this many seconds are left out. */
const SETTLING = 1;
/** The share by which the widest and the mean swing may differ. */
const TOLERANCE = 0.2;
const CHAINS = [
  { bones: 4, length: 0.08, stiffness: 1, dragForce: 0.4, gravityPower: 0 },
  { bones: 6, length: 0.03, stiffness: 4, dragForce: 0.8, gravityPower: 0 },
  { bones: 3, length: 0.12, stiffness: 0.5, dragForce: 0.1, gravityPower: 0.3 },
  { bones: 1, length: 0.1, stiffness: 0.75, dragForce: 0.05, gravityPower: 0 },
];

const [retarget] = process.argv.slice(2);
if (!retarget) {
  console.error("usage: node .ci/springs.js RETARGET");
  process.exit(2);
}
const scratch = mkdtempSync(join(tmpdir(), "retarget-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

// The chains hang well beside the body, which only a bake would collide with.
const hero = JSON.parse(readFileSync("rigs/hero.gltf", "utf8"));
const head = hero.nodes.findIndex((/** @type {{ name: string }} */ node) => node.name === "head");
const springs = CHAINS.map(({ bones, length, ...settings }, chain) => {
  const joints = Array.from({ length: bones + 1 }, (_, bone) => {
    const translation = bone ? [0, -length, 0] : [0.7, 0.3, 0];
    const node = hero.nodes.push({ name: `chain${chain}-${bone}`, translation }) - 1;
    (hero.nodes[bone ? node - 1 : head].children ??= []).push(node);
    return { node, ...settings };
  });
  return { joints };
});
hero.extensionsUsed = ["VRMC_springBone"];
hero.extensions = { VRMC_springBone: { specVersion: "1.0", springs } };
const avatar = join(scratch, "avatar.gltf");
const recipe = join(scratch, "springs.toml");
writeFileSync(avatar, JSON.stringify(hero));
writeFileSync(recipe, '[[edit]]\nop = "springs"');

/**
 * For each chain, in each of a player's frames, the degrees by which the line to its tip has swung on the head.
 * @param {string} take
 * @param {number} rate
 * @param {boolean} isBaked
 */
async function swings(take, rate, isBaked) {
  const file = join(scratch, "clip.glb");
  const options = isBaked ? ["--recipe", recipe] : [];
  execFileSync(retarget, [`mocap/${take}.bvh`, avatar, "-o", file, "--quiet", "--fps", `${rate}`, ...options]);
  const gltf = await load(readFileSync(file), isBaked ? undefined : (parser) => new VRMSpringBoneLoaderPlugin(parser));
  const nodes = await gltf.parser.getDependencies("node");
  const [clip] = gltf.animations;
  const mixer = new AnimationMixer(gltf.scene);
  mixer.clipAction(clip).play();
  /** @type {number[][]} */
  const angles = springs.map(() => []);
  for (let frame = 0; frame < clip.duration * PLAYER_RATE; frame++) {
    mixer.setTime(frame / PLAYER_RATE);
    gltf.scene.updateMatrixWorld();
    gltf.userData.vrmSpringBoneManager?.update(1 / PLAYER_RATE);
    for (const [chain, { joints }] of springs.entries()) {
      const ends = [joints[0], joints[joints.length - 1]].map(({ node }) => nodes[node]);
      const [root, tip] = ends.map((end) => nodes[head].worldToLocal(end.getWorldPosition(new Vector3())));
      angles[chain].push(MathUtils.radToDeg(tip.sub(root).angleTo(new Vector3(0, -1, 0))));
    }
  }
  return angles.map((all) => all.slice(SETTLING * PLAYER_RATE));
}

/** @param {number[]} angles */
const widestAndMean = (angles) => [Math.max(...angles), angles.reduce((sum, angle) => sum + angle) / angles.length];

for (const [take, rate] of Object.entries({ walk: 30, run: 120, jump: 24 })) {
  const baked = await swings(take, rate, true);
  const played = await swings(take, rate, false);
  for (const chain of CHAINS.keys()) {
    const [ours, theirs] = [baked[chain], played[chain]].map(widestAndMean);
    const passes = ours.every((angle, index) => Math.abs(angle / theirs[index] - 1) <= TOLERANCE);
    const [widest, mean] = ours.map((angle, index) => `${angle.toFixed(1)}° for ${theirs[index].toFixed(1)}°`);
    console.log(`${passes ? "ok  " : "FAIL"} chain ${chain} in the ${take} at ${rate}: widest ${widest}, mean ${mean}`);
    if (!passes) process.exitCode = 1;
  }
}
