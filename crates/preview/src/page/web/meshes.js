// The character's meshes, textures and bone matrices on the GPU.

import { attributes, newTexture, UNITS } from "./gl.js";
import { BONES_PER_ROW } from "./shaders.js";
import { show, stored, unpack } from "./show.js";
import { compose } from "./space.js";
/** @import { GL, Program } from "./gl.js" */
/** @import { Mesh, Picture, Vec } from "./show.js" */

/** The weights a vertex that the shader takes. */
const INFLUENCES = 8;

/** Null for a picture that the browser cannot decode. @param {Picture} picture */
export function decodePicture({ type, bytes }) {
  const file = new Blob([stored(bytes)], { type });
  return createImageBitmap(file, { premultiplyAlpha: "none", colorSpaceConversion: "none" }).catch(() => null);
}

/** Plain white without a picture. @param {GL} gl @param {ImageBitmap | null} bitmap */
function uploadPicture(gl, bitmap) {
  const texture = newTexture(gl, UNITS.picture, gl.LINEAR);
  const source = bitmap ?? new ImageData(new Uint8ClampedArray(4).fill(255), 1);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.SRGB8_ALPHA8, gl.RGBA, gl.UNSIGNED_BYTE, source);
  gl.generateMipmap(gl.TEXTURE_2D);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_LINEAR);
  return texture;
}

/** @param {GL} gl @param {Mesh} mesh @param {number} firstBone Where its bones start in the palette. */
function uploadMesh(gl, mesh, firstBone) {
  const array = gl.createVertexArray();
  gl.bindVertexArray(array);
  const count = mesh.positions[2] / 3;
  const [uvs, colors] = [unpack(mesh.uvs), unpack(mesh.colors).map((byte) => byte / 255)];
  attributes(gl, 0, [3], unpack(mesh.positions));
  attributes(gl, 1, [3], unpack(mesh.normals));
  attributes(gl, 2, [2], uvs.length ? uvs : new Float32Array(2 * count));
  attributes(gl, 3, [4], colors.length ? colors : new Float32Array(4 * count).fill(1));

  const [bones, weights] = [stored(mesh.bones), stored(mesh.weights)];
  const influences = new Float32Array(2 * INFLUENCES * count);
  bones.forEach((bone, index) => {
    const at = 2 * INFLUENCES * Math.floor(index / mesh.width) + (index % mesh.width);
    influences[at] = firstBone + bone;
    influences[at + INFLUENCES] = weights[index];
  });
  attributes(gl, 4, [4, 4, 4, 4], influences);
  gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
  gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, new Uint32Array(stored(mesh.triangles)), gl.STATIC_DRAW);
  return array;
}

/** @param {GL} gl @param {(ImageBitmap | null)[]} bitmaps One for each of the show's images. */
export function createMeshes(gl, bitmaps) {
  const textures = bitmaps.map((bitmap) => uploadPicture(gl, bitmap));
  const white = uploadPicture(gl, null);

  /** @type {{ joint: number, bind: ArrayLike<number> }[]} */
  const bones = [];
  /** The first bone of each skin. Meshes that share a skin share its place in the blob. @type {Map<string, number>} */
  const skins = new Map();
  const arrays = show.meshes.map((mesh) => {
    const skin = `${mesh.joints} ${mesh.binds}`;
    const firstBone = skins.get(skin) ?? bones.length;
    if (!skins.has(skin)) {
      const binds = stored(mesh.binds);
      stored(mesh.joints).forEach((joint, at) => bones.push({ joint, bind: binds.subarray(12 * at, 12 * at + 12) }));
      skins.set(skin, firstBone);
    }
    return uploadMesh(gl, mesh, firstBone);
  });

  const rows = Math.ceil(bones.length / BONES_PER_ROW) || 1;
  const palette = new Float32Array(12 * BONES_PER_ROW * rows);
  newTexture(gl, UNITS.palette, gl.NEAREST);

  return {
    /** @param {Vec[]} world */
    pose(world) {
      bones.forEach(({ joint, bind }, index) => palette.set(compose(world[joint], bind), 12 * index));
      gl.activeTexture(gl.TEXTURE0 + UNITS.palette);
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGB32F, 4 * BONES_PER_ROW, rows, 0, gl.RGB, gl.FLOAT, palette);
    },

    /** Leaves the white texture bound, for shapes that have none. @param {Program} program */
    draw(program) {
      gl.activeTexture(gl.TEXTURE0 + UNITS.picture);
      for (const [index, { color, cutoff, image, positions, triangles }] of show.meshes.entries()) {
        program({ color, cutoff: [cutoff] });
        gl.bindTexture(gl.TEXTURE_2D, image === null ? white : textures[image]);
        gl.bindVertexArray(arrays[index]);
        if (triangles[2] > 0) gl.drawElements(gl.TRIANGLES, triangles[2], gl.UNSIGNED_INT, 0);
        else gl.drawArrays(gl.TRIANGLES, 0, positions[2] / 3);
      }
      gl.bindTexture(gl.TEXTURE_2D, white);
    },
  };
}
