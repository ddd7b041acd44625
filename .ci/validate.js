// Runs the Khronos validator on what `retarget` writes: node .ci/validate.js RETARGET RIGS
//
// The samples must give no error. A rig in the folder RIGS may keep its own errors, but must gain none.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

/** @typedef {{ code: string, severity: number }} Message */
/** @typedef {{ issues: { messages: Message[] }, info?: { extensionsUsed?: string[] } }} Report */
/** @typedef {Map<string, number>} Counts How often each error code occurs. */

/** @type {{ validateBytes(bytes: Uint8Array, options: object): Promise<Report> }} */
const validator = createRequire(import.meta.url)("gltf-validator");
const ERROR = 0;
const COMPRESSED = /_(draco_mesh|meshopt)_compression$/;

const [retarget, rigs] = process.argv.slice(2);
if (!retarget || !rigs) {
  console.error("usage: node .ci/validate.js RETARGET RIGS");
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
 * Converts a take, prints the verdict and returns whether the result passes.
 * @param {string} take
 * @param {string} rig
 * @param {string} extension
 * @param {Counts} allowed
 */
async function check(take, rig, extension, allowed) {
  const output = join(scratch, `result.${extension}`);
  let faults;
  try {
    execFileSync(retarget, [take, rig, "-o", output, "--quiet"], { stdio: "pipe" });
    faults = [...errors(await validate(output))]
      .filter(([code, count]) => count > (allowed.get(code) ?? 0))
      .map(([code, count]) => `${code}: ${allowed.get(code) ?? 0} -> ${count}`);
  } catch (error) {
    faults = [String(error)];
  }
  console.log([`${faults.length ? "FAIL" : "ok  "} ${take} on ${rig} as .${extension}`, ...faults].join("\n     "));
  return faults.length === 0;
}

const passes = [];
for (const take of readdirSync("mocap").filter((name) => name.endsWith(".bvh"))) {
  for (const extension of ["glb", "gltf"]) {
    passes.push(await check(join("mocap", take), "rigs/hero.gltf", extension, new Map()));
  }
}

/** @type {Record<string, { humanoid: boolean }>} */
const labels = JSON.parse(readFileSync(join(rigs, "labels.json"), "utf8"));
for (const name of Object.keys(labels).filter((name) => labels[name].humanoid)) {
  const rig = join(rigs, name);
  const input = await validate(rig);
  if (input.info?.extensionsUsed?.some((extension) => COMPRESSED.test(extension))) continue;
  passes.push(await check("mocap/walk.bvh", rig, "glb", errors(input)));
}

const failed = passes.filter((passed) => !passed).length;
console.log(`validator: ${passes.length - failed} passed, ${failed} failed`);
process.exitCode = failed ? 1 : 0;
