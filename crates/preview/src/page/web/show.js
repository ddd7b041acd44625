// The data that the page carries, as `describe.rs` and `blob.rs` write it.

/** @typedef {number[]} Vec */
/** @typedef {[keyof typeof ARRAY_TYPES, number, number, Vec?, Vec?]} Packed Type, offset, length, lows and steps. */
/** @typedef {[number, "t" | "r" | "s", "linear" | "step" | "cubic", Packed, Packed]} Channel */
/**
 * @typedef {{ positions: Packed, normals: Packed, uvs: Packed, colors: Packed, triangles: Packed, joints: Packed,
 *   binds: Packed, width: number, bones: Packed, weights: Packed, color: Vec, image: number | null, cutoff: number
 * }} Mesh
 * @typedef {{ part: string, start: number, end: number, stuck: boolean, joint: number, place: Vec, halfLength: Vec,
 *   halfWidth: number }} Mark
 * @typedef {{ fault: string, unit: string, value: number, isMean: boolean, frame: number, bone: string }} Moment
 * @typedef {{ solved: Moment[], plain: Moment[] }} Faults
 * @typedef {{ errors: string[], warnings: string[], warnedClips?: (number | null)[], staleClips?: number[] }} Notes
 * @typedef {{ sticks: number[][], frames: number, points: Packed }} Source
 * @typedef {{ start: number, end: number, places: Packed }} Pin
 * @typedef {{ name: string, duration: number, rate: number, solved: Channel[], plain: Channel[] | null,
 *   ghost: Channel[] | null, pins: Pin[], paths: Packed[], source: Source | null, belt: Vec, marks: Mark[],
 *   worst: Faults, agents: { place: Vec, channels: Channel[] }[], fences: Packed | null }} Act
 * @typedef {{ name: string, type: string, bytes: Packed }} Picture
 * @typedef {{ title: string, floor: number, height: number, forward: Vec, focus: number, images: Picture[],
 *   nodes: { parents: (number | null)[], bones: number[], rest: Packed }, meshes: Mesh[], acts: Act[],
 *   sinking: number, notes: Notes, edition: string | null }} Show Only a served page has an edition.
 */

const ARRAY_TYPES = {
  u8: Uint8Array,
  i8: Int8Array,
  u16: Uint16Array,
  i16: Int16Array,
  u32: Uint32Array,
  f32: Float32Array,
};

/** @type {Show} */
export const show = JSON.parse(document.getElementById("show")?.textContent ?? "");

const blob = decodeBase64(document.getElementById("blob")?.textContent ?? "");

/** @param {string} text */
function decodeBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = characters.charCodeAt(index);
  return bytes.buffer;
}

/** The blobs of the arrays that came after the page. @type {WeakMap<object, ArrayBuffer>} */
const laterBlobs = new WeakMap();

/** Clips from a server, with a blob of their own. @param {string} text @returns {{ edition: string, acts: Act[] }} */
export function parseClips(text) {
  const clips = JSON.parse(text);
  const bytes = decodeBase64(clips.blob);
  /** @param {unknown} value */
  const adopt = (value) => {
    if (Array.isArray(value) && typeof value[0] === "string") laterBlobs.set(value, bytes);
    else if (value instanceof Object) Object.values(value).forEach(adopt);
  };
  adopt(clips.acts);
  return clips;
}

/** An array as it is stored, without a copy. @param {Packed} packed */
export function stored(packed) {
  const [type, offset, length] = packed;
  return new ARRAY_TYPES[type](laterBlobs.get(packed) ?? blob, offset, length);
}

/** A copy as floats, with quantised points back in their box. @param {Packed} packed */
export function unpack(packed) {
  const [, , , low = [0], step = [1]] = packed;
  return new Float32Array(stored(packed)).map((value, at) => low[at % low.length] + value * step[at % step.length]);
}
