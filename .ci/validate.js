// Runs the Khronos validator on what `retarget` writes: node .ci/validate.js RETARGET ENGINE_CASES RIGS
//
// The samples must give no error. A rig in the folder RIGS may keep its own errors, but must gain none, in any
// kind of output that the example ENGINE_CASES writes. The FBX files in RIGS/../fbx are tried as characters too.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

/** @typedef {{ code: string, severity: number }} Message */
/** @typedef {{ issues: { messages: Message[] } }} Report */
/** @typedef {Map<string, number>} Counts How often each error code occurs. */

/** @type {{ validateBytes(bytes: Uint8Array, options: object): Promise<Report> }} */
const validator = createRequire(import.meta.url)("gltf-validator");
const ERROR = 0;

const [retarget, cases, rigs] = process.argv.slice(2);
if (!retarget || !cases || !rigs) {
  console.error("usage: node .ci/validate.js RETARGET ENGINE_CASES RIGS");
  process.exit(2);
}
const scratch = mkdtempSync(join(tmpdir(), "retarget-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

/** @param {string} file */
function validate(file) {
  return validator.validateBytes(readFileSync(file), {
    maxIssues: 0,
    externalResourceFunction: async (/** @type {string} */ uri) =>
      readFileSync(join(dirname(file), decodeURIComponent(uri))),
  });
}

/** @param {Report} report */
function errors(report) {
  /** @type {Counts} */
  const counts = new Map();
  for (const { code, severity } of report.issues.messages) {
    if (severity === ERROR) counts.set(code, (counts.get(code) ?? 0) + 1);
  }
  return counts;
}

/**
 * Prints the verdict on a file, and returns whether it passes.
 * @param {string} title
 * @param {string} output
 * @param {Counts} allowed
 */
async function check(title, output, allowed) {
  const faults = [...errors(await validate(output))]
    .filter(([code, count]) => count > (allowed.get(code) ?? 0))
    .map(([code, count]) => `${code}: ${allowed.get(code) ?? 0} -> ${count}`);
  console.log([`${faults.length ? "FAIL" : "ok  "} ${title}`, ...faults].join("\n     "));
  return faults.length === 0;
}

const passes = [];
for (const take of readdirSync("mocap").filter((name) => name.endsWith(".bvh"))) {
  for (const extension of ["glb", "gltf", "vrma"]) {
    const output = join(scratch, `${take}.${extension}`);
    execFileSync(retarget, [join("mocap", take), "rigs/hero.gltf", "-o", output, "--quiet"], { stdio: "pipe" });
    passes.push(await check(`${take} on the hero as .${extension}`, output, new Map()));
  }
}

for (const graph of readdirSync("examples/graphs")) {
  const output = join(scratch, `${graph}.glb`);
  execFileSync(retarget, ["compose", join("examples/graphs", graph), "rigs/hero.gltf", "-o", output, "--quiet"]);
  passes.push(await check(`${graph} on the hero`, output, new Map()));
}

const pair = join(scratch, "pair.toml");
const [rules] = readFileSync("examples/graphs/crowd.toml", "utf8").split("[crowd]");
const group = "[[crowd.group]]\ncount = 2\narea = [[-500, -500], [500, 500]]\nspeed = 1";
writeFileSync(pair, rules.replaceAll("../..", process.cwd()).replace(/duration = \d+/, "duration = 1") + group);

/** @type {Record<string, { humanoid: boolean }>} */
const labels = JSON.parse(readFileSync(join(rigs, "labels.json"), "utf8"));
for (const name of Object.keys(labels).filter((name) => labels[name].humanoid)) {
  const rig = join(rigs, name);
  const input = await validate(rig);
  const folder = join(scratch, "cases");
  execFileSync(cases, ["mocap/walk.bvh", rig, folder], { stdio: "pipe" });
  for (const output of readdirSync(folder).filter((file) => file.endsWith(".glb"))) {
    passes.push(await check(`${name} as ${output}`, join(folder, output), errors(input)));
  }
  // The second agent may have the rig's faults again.
  const [crowd, twice] = [join(scratch, "pair.glb"), new Map([...errors(input)].map(([code, n]) => [code, 2 * n]))];
  execFileSync(retarget, ["compose", pair, rig, "-o", crowd, "--quiet"], { stdio: "pipe" });
  passes.push(await check(`${name} as a crowd`, crowd, twice));
}

// An FBX character becomes glTF here, so it may have no error at all.
const fbx = join(rigs, "../fbx");
for (const name of readdirSync(fbx).filter((name) => name.endsWith(".fbx"))) {
  const output = join(scratch, `${name}.glb`);
  execFileSync(retarget, ["mocap/walk.bvh", join(fbx, name), "-o", output, "--quiet"], { stdio: "pipe" });
  passes.push(await check(`${name} as .glb`, output, new Map()));
}

const failed = passes.filter((passed) => !passed).length;
console.log(`validator: ${passes.length - failed} passed, ${failed} failed`);
process.exitCode = failed ? 1 : 0;
