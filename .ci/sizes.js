// Compares the size of reduced keys with glTF-Transform's: node .ci/sizes.js RETARGET CHARACTER TAKE...
//
// An error is the farthest that three.js shows a vertex from where it is with a key on every frame. For each take,
// `resample` gets the same unreduced file, and the tolerance that gives its smallest file with no more error than ours.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { Logger, NodeIO, PropertyType } from "@gltf-transform/core";
import { dedup, prune, resample } from "@gltf-transform/functions";
import { Box3, Mesh, Vector3 } from "three";
import { load, play, STANDARD_HEIGHT } from "./load.js";

/** About this many vertices are followed, evenly spread over the meshes' lists. */
const VERTICES = 300;
/** The powers of ten between which the tolerance of `resample` is looked for, and the number of halvings. */
const [LEAST_POWER, MOST_POWER, HALVINGS] = [-7, -1, 8];

const [retarget, rig, ...takes] = process.argv.slice(2);
if (takes.length === 0) {
  console.error("usage: node .ci/sizes.js RETARGET CHARACTER TAKE...");
  process.exit(2);
}
const scratch = mkdtempSync(join(tmpdir(), "retarget-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

/**
 * @param {string} take
 * @param {string[]} flags
 */
function convert(take, ...flags) {
  const output = join(scratch, "result.glb");
  execFileSync(retarget, [take, rig, "-o", output, "--quiet", ...flags], { stdio: "pipe" });
  return readFileSync(output);
}

const character = await load(convert(takes[0]));
character.scene.updateMatrixWorld();
const millimetres = STANDARD_HEIGHT / new Box3().setFromObject(character.scene, true).getSize(new Vector3()).y;
const meshes = character.scene.getObjectsByProperty("isMesh", true).filter((mesh) => mesh instanceof Mesh);
const stride = Math.ceil(meshes.reduce((sum, mesh) => sum + mesh.geometry.attributes.position.count, 0) / VERTICES);

/** @param {Uint8Array} glb */
async function vertices(glb) {
  /** @type {Vector3[]} */
  const places = [];
  play(character, await load(glb), () => {
    for (const mesh of meshes) {
      for (let index = 0; index < mesh.geometry.attributes.position.count; index += stride) {
        places.push(mesh.getVertexPosition(index, new Vector3()).applyMatrix4(mesh.matrixWorld));
      }
    }
  });
  return places;
}

/**
 * @param {Uint8Array} glb
 * @param {number} tolerance
 */
async function resampled(glb, tolerance) {
  const io = new NodeIO().setLogger(new Logger(Logger.Verbosity.ERROR));
  const [document, propertyTypes] = [await io.readBinary(glb), [PropertyType.ACCESSOR]];
  await document.transform(resample({ tolerance }), dedup({ propertyTypes }), prune({ propertyTypes }));
  return io.writeBinary(document);
}

console.log("| Take | Every frame, kB | Linear, kB | Error, mm | `resample`, kB | Error, mm | Cubic, kB | Error, mm |");
for (const take of takes) {
  const dense = convert(take, "--animation-only", "--tolerance", "0");
  const truth = await vertices(dense);
  /** @param {Uint8Array} glb */
  const measure = async (glb) => {
    const gaps = (await vertices(glb)).map((place, index) => place.distanceTo(truth[index]));
    return { bytes: glb.length, error: gaps.reduce((worst, gap) => Math.max(worst, gap)) * millimetres };
  };
  const linear = await measure(convert(take, "--animation-only"));
  const cubic = await measure(convert(take, "--animation-only", "--interpolation", "cubic"));
  let [low, high, theirs] = [LEAST_POWER, MOST_POWER, await measure(await resampled(dense, 0))];
  for (let step = 0; step < HALVINGS; step++) {
    const power = (low + high) / 2;
    const found = await measure(await resampled(dense, 10 ** power));
    if (found.error <= linear.error && found.bytes < theirs.bytes) theirs = found;
    [low, high] = found.error <= linear.error ? [power, high] : [low, power];
  }
  const cells = [linear, theirs, cubic].flatMap(({ bytes, error }) => [(bytes / 1000).toFixed(1), error.toFixed(2)]);
  console.log(`| ${[basename(take, ".bvh"), (dense.length / 1000).toFixed(1), ...cells].join(" | ")} |`);
}
