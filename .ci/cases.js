// Runs the example `engine_cases` on many characters: node .ci/cases.js ENGINE_CASES FOLDER [RIGS]
//
// FOLDER gets a folder for the hero, one for the hero with names that three.js cannot tell apart, and one for each
// humanoid in the folder RIGS.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

const HERO = "rigs/hero.gltf";

const [cases, folder, rigs] = process.argv.slice(2);
if (!cases || !folder) {
  console.error("usage: node .ci/cases.js ENGINE_CASES FOLDER [RIGS]");
  process.exit(2);
}

/** The hero with each way in which a bone can lose its name in three.js. */
function misnamed() {
  const hero = JSON.parse(readFileSync(HERO, "utf8"));
  /** @type {{ name?: string, mesh?: number, camera?: number, extensions?: object }[]} */
  const nodes = hero.nodes;
  /** @param {string} name */
  const node = (name) => nodes[nodes.findIndex((node) => node.name === name)];
  /** @param {(typeof nodes)[number]} first */
  const putFirst = (first) => hero.scenes[0].nodes.unshift(nodes.push(first) - 1);

  delete node("pelvis").name;
  node("shin.R").name = "shinL";
  node("forearm.R").name = "neck_1";
  hero.scenes[0].name = "neck";
  hero.cameras = [{ name: "chest", type: "perspective", perspective: { yfov: 1, znear: 0.1 } }];
  putFirst({ camera: 0 });
  hero.extensionsUsed = ["KHR_lights_punctual"];
  hero.extensions = { KHR_lights_punctual: { lights: [{ name: "spine", type: "point" }] } };
  putFirst({ extensions: { KHR_lights_punctual: { light: 0 } } });

  // The skin is loaded before the bones, and its second primitive gets a number.
  const skin = nodes.findIndex((node) => node.mesh === 0);
  hero.scenes[0].nodes = [...new Set([skin, ...hero.scenes[0].nodes])];
  nodes[skin].name = "head";
  hero.meshes[0].name = "skin";
  hero.meshes[0].primitives.push(hero.meshes[0].primitives[0]);
  node("thigh.L").name = "skin_1";
  return JSON.stringify(hero);
}

mkdirSync(folder, { recursive: true });
const fixture = join(folder, "misnamed-hero.gltf");
writeFileSync(fixture, misnamed());
const characters = [HERO, fixture];
if (rigs) {
  /** @type {Record<string, { humanoid: boolean }>} */
  const labels = JSON.parse(readFileSync(join(rigs, "labels.json"), "utf8"));
  const humanoids = Object.keys(labels).filter((name) => labels[name].humanoid);
  characters.push(...humanoids.map((name) => join(rigs, name)));
}
for (const character of characters) {
  execFileSync(cases, ["mocap/walk.bvh", character, join(folder, basename(character).replace(".", "-"))]);
}
rmSync(fixture);
