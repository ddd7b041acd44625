// Blends a walk and a run in three.js, as a game's blend space does: node .ci/blend.js RETARGET [WALK RUN CHARACTER]
//
// Both cycles play at one phase, and the character moves by their blended root motion. While a foot is planted in both,
// the part of its sole that is on the floor must stay in place.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AnimationMixer, SkinnedMesh, Vector3 } from "three";
import { load } from "./load.js";

/** @typedef {{ part: string, start: number, end: number, stuck: boolean }} Contact */
/** @typedef {{ contacts: Contact[], rootNode: number }} Extras */

/** The most that a planted foot may slide on average, in cm/s. */
const LIMIT = 3;
/** The moments in a cycle that are looked at. */
const STEPS = 60;
/** Skin this near to the lowest may be what touches the floor, and a sole is this high at rest, in metres. */
const TOUCHING = 0.02;
const SOLE = 0.06;

const [retarget, walk = "mocap/walk.bvh", run = "mocap/run.bvh", character = "rigs/hero.gltf"] = process.argv.slice(2);
if (!retarget) {
  console.error("usage: node .ci/blend.js RETARGET [WALK RUN CHARACTER]");
  process.exit(2);
}

const folder = mkdtempSync(join(tmpdir(), "blend-"));
const [recipe, output] = [join(folder, "set.toml"), join(folder, "set.glb")];
writeFileSync(recipe, 'root-motion = "root"\nedit = [{ op = "loop", foot = "left" }]\n');
execFileSync(retarget, [walk, run, character, "--recipe", recipe, "--drop-animations", "-o", output, "-q"]);
const gltf = await load(readFileSync(output));
rmSync(folder, { recursive: true });

const mixer = new AnimationMixer(gltf.scene);
const actions = gltf.animations.map((clip) => mixer.clipAction(clip).play());
/** @type {Extras[]} */
const extras = gltf.parser.json.animations.map((/** @type {{ extras: Extras }} */ animation) => animation.extras);
const root = await gltf.parser.getDependency("node", extras[0].rootNode);

/**
 * Each vertex of the soles, by its foot. The character faces +Z.
 * @type {Record<"left foot" | "right foot", [SkinnedMesh, number][]>}
 */
const soles = { "left foot": [], "right foot": [] };
gltf.scene.updateMatrixWorld();
gltf.scene.traverse((mesh) => {
  if (!(mesh instanceof SkinnedMesh)) return;
  for (let index = 0; index < mesh.geometry.attributes.position.count; index++) {
    const { x, y } = place([mesh, index]);
    if (y < SOLE) soles[x > 0 ? "left foot" : "right foot"].push([mesh, index]);
  }
});

/** @param {[SkinnedMesh, number]} vertex */
function place([mesh, index]) {
  return mesh.localToWorld(mesh.getVertexPosition(index, new Vector3()));
}

/**
 * Poses the character at a phase from 0 to 1, with a weight for each clip.
 * @param {number} phase
 * @param {number[]} weights
 */
function pose(phase, weights) {
  actions.forEach((action, clip) => {
    action.time = phase * action.getClip().duration * (1 - 1e-6);
    action.weight = weights[clip];
  });
  mixer.update(0);
  gltf.scene.updateMatrixWorld();
}

/**
 * The mean sliding speed of the planted feet, in cm/s, and the share of the cycle in which one is planted.
 * @param {number[]} weights
 */
function sliding(weights) {
  const durations = actions.map((action) => action.getClip().duration);
  const step = durations.reduce((sum, duration, clip) => sum + duration * weights[clip], 0) / STEPS;
  const speeds = [];
  for (const [part, sole] of Object.entries(soles)) {
    for (let moment = 0; moment < STEPS; moment++) {
      const phases = [moment / STEPS, (moment + 1) / STEPS];
      const isPlanted = extras.every(({ contacts }, clip) => {
        const [from, to] = phases.map((phase) => phase * durations[clip]);
        // A contact ends in the frame after its last.
        const frame = 1 / gltf.parser.json.animations[clip].extras.frameRate;
        const holds = (/** @type {Contact} */ own) =>
          own.part === part && own.stuck && own.start <= from + 1e-4 && to <= own.end - frame + 1e-4;
        return weights[clip] === 0 || contacts.some(holds);
      });
      if (!isPlanted) continue;
      const [before, after] = phases.map((phase) => (pose(phase, weights), sole.map(place)));
      const lowest = Math.min(...before.map(({ y }) => y));
      const slips = before.flatMap((from, index) =>
        from.y < lowest + TOUCHING ? [Math.hypot(after[index].x - from.x, after[index].z - from.z)] : [],
      );
      speeds.push((100 * Math.min(...slips)) / step);
    }
  }
  return [speeds.reduce((sum, speed) => sum + speed, 0) / speeds.length, speeds.length / STEPS];
}

for (const share of [0, 0.25, 0.5, 0.75, 1]) {
  const weights = [1 - share, share];
  const [start, end] = [0, 1].map((phase) => (pose(phase, weights), root.getWorldPosition(new Vector3())));
  const [speed, planted] = sliding(weights);
  const passes = speed < LIMIT && planted > 0.3 && end.z - start.z > 0.5;
  const stride = (end.z - start.z).toFixed(2);
  const figures = `${speed.toFixed(1)} cm/s in ${(100 * planted).toFixed(0)}% of a stride of ${stride} m`;
  console.log(`${passes ? "ok  " : "FAIL"} ${100 * share}% run: ${figures}`);
  if (!passes) process.exitCode = 1;
}
