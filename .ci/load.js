// Loads and plays glTF files with three.js, under Node.

import { AnimationMixer, BufferAttribute, BufferGeometry, LoopOnce, Texture } from "three";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import { DRACOLoader } from "three/addons/loaders/DRACOLoader.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

/** @typedef {import("three/addons/loaders/GLTFLoader.js").GLTF} Gltf */

/** In millimetres. Errors are scaled to a character of this height. */
export const STANDARD_HEIGHT = 1750;

/** The Draco decoder needs a browser's workers, and no joint depends on a vertex. So such a mesh is loaded empty. */
const blankDraco = Object.assign(new DRACOLoader(), {
  preload() {},
  decodeDracoFile: (/** @type {unknown} */ _, /** @type {(geometry: BufferGeometry) => void} */ done) =>
    done(new BufferGeometry().setAttribute("skinWeight", new BufferAttribute(new Float32Array(), 4))),
});

/**
 * @param {Uint8Array} glb
 * @param {Parameters<GLTFLoader["register"]>[0]} [plugin]
 */
export function load(glb, plugin) {
  // Node cannot decode images, and no joint depends on them.
  const loader = new GLTFLoader().register(() => ({ name: "blank", loadTexture: async () => new Texture() }));
  loader.setDRACOLoader(blankDraco).setMeshoptDecoder(MeshoptDecoder);
  if (plugin) loader.register(plugin);
  return loader.parseAsync(new Uint8Array(glb).buffer, "");
}

/**
 * Poses `character` in each frame of the last animation of `clips`, whose extras give the frames.
 * @param {Gltf} character
 * @param {Gltf} clips
 * @param {(frame: number) => void} look
 */
export function play(character, clips, look) {
  const clip = clips.animations[clips.animations.length - 1];
  const { frames, frameRate } = clips.parser.json.animations.at(-1).extras;
  const mixer = new AnimationMixer(character.scene);
  const action = mixer.clipAction(clip).setLoop(LoopOnce, 1);
  action.clampWhenFinished = true;
  for (let frame = 0; frame < frames; frame++) {
    action.reset().play();
    mixer.setTime(frame / frameRate);
    character.scene.updateMatrixWorld();
    look(frame);
  }
  mixer.stopAllAction();
}
