// Plays what the example `engine_cases` wrote in three.js: node .ci/three.js FOLDER...
//
// In every frame, each joint must be where the library means it to be. A file without a mesh must also move the
// character of another file, to which three.js binds it by name.

import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Vector3 } from "three";
import { load, play, STANDARD_HEIGHT } from "./load.js";

/** @typedef {import("./load.js").Gltf} Gltf */
/** @typedef {{ duration: number, height: number, paths: Record<string, [number, number, number][]> }} Intended */

/** The default tolerance of the keys, in millimetres on a character of the standard height. */
const TOLERANCE = 1;

const folders = process.argv.slice(2);
if (folders.length === 0) {
  console.error("usage: node .ci/three.js FOLDER...");
  process.exit(2);
}

/**
 * The greatest distance of a joint of `character` from its path, under the last animation of `clips`.
 * @param {Gltf} character
 * @param {Gltf} clips
 * @param {Intended} intended
 */
async function worstMiss(character, clips, { duration, paths }) {
  if (Math.abs(clips.animations[clips.animations.length - 1].duration - duration) > 1e-4) return Infinity;
  const nodes = await character.parser.getDependencies("node");
  /** @type {number[]} */
  const misses = [];
  play(character, clips, (frame) => {
    for (const [node, path] of Object.entries(paths)) {
      misses.push(nodes[Number(node)].getWorldPosition(new Vector3()).distanceTo(new Vector3(...path[frame])));
    }
  });
  return misses.reduce((worst, miss) => Math.max(worst, miss));
}

for (const folder of folders) {
  /** @param {string} name */
  const open = (name) => load(readFileSync(join(folder, `${name}.glb`)));
  const names = readdirSync(folder).filter((name) => name.endsWith(".json"));
  const pairs = names.map((name) => basename(name, ".json")).map((name) => [name, name]);
  pairs.push(["animation-only", "default"], ["animation-only-root", "root"]);
  for (const [clips, character] of pairs) {
    const intended = JSON.parse(readFileSync(join(folder, `${clips}.json`), "utf8"));
    const millimetres = STANDARD_HEIGHT / intended.height;
    const miss = (await worstMiss(await open(character), await open(clips), intended)) * millimetres;
    const passes = miss <= TOLERANCE;
    const title = clips === character ? clips : `${clips} on ${character}`;
    console.log(`${passes ? "ok  " : "FAIL"} ${basename(folder)}, ${title}: ${miss.toFixed(2)} mm`);
    if (!passes) process.exitCode = 1;
  }
}
