// The few WebGL chores that everything else shares.

/** @typedef {WebGL2RenderingContext} GL */
/** @typedef {Record<string, number[]>} Uniforms */
/** @typedef {(uniforms: Uniforms) => void} Program Makes a program current, and sets those uniforms that it has. */

/** The texture unit of each sampler. */
export const UNITS = { shadows: 0, palette: 1, picture: 2 };

/** @param {GL} gl @param {string} vertex @param {string} fragment @returns {Program} */
export function link(gl, vertex, fragment) {
  const program = gl.createProgram();
  for (const [index, source] of [vertex, fragment].entries()) {
    const shader = /** @type {WebGLShader} */ (gl.createShader(index ? gl.FRAGMENT_SHADER : gl.VERTEX_SHADER));
    gl.shaderSource(shader, `#version 300 es\nprecision highp float;\n${source}`);
    gl.compileShader(shader);
    if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw new Error(`${gl.getShaderInfoLog(shader)}`);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(`${gl.getProgramInfoLog(program)}`);
  gl.useProgram(program);
  for (const [name, index] of Object.entries(UNITS)) gl.uniform1i(gl.getUniformLocation(program, name), index);

  /** @type {Record<string, WebGLUniformLocation | null>} */
  const locations = {};
  return (uniforms) => {
    gl.useProgram(program);
    for (const [name, value] of Object.entries(uniforms)) {
      if (!(name in locations)) locations[name] = gl.getUniformLocation(program, name);
      if (value.length === 16) gl.uniformMatrix4fv(locations[name], true, value);
      else if (value.length === 4) gl.uniform4fv(locations[name], value);
      else if (value.length === 3) gl.uniform3fv(locations[name], value);
      else gl.uniform1fv(locations[name], value);
    }
  };
}

/** Makes a texture, and leaves it bound. @param {GL} gl @param {number} unit @param {number} filter */
export function newTexture(gl, unit, filter) {
  const texture = gl.createTexture();
  gl.activeTexture(gl.TEXTURE0 + unit);
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, filter);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, filter);
  return texture;
}

/**
 * Gives the bound vertex array a buffer of interleaved attributes.
 * @param {GL} gl
 * @param {number} location That of the first attribute.
 * @param {number[]} widths
 * @param {Float32Array} values
 * @param {number} divisor
 */
export function attributes(gl, location, widths, values, divisor = 0) {
  const buffer = gl.createBuffer();
  gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
  gl.bufferData(gl.ARRAY_BUFFER, values, gl.STATIC_DRAW);
  const stride = widths.reduce((sum, width) => sum + width);
  let offset = 0;
  for (const [index, width] of widths.entries()) {
    gl.enableVertexAttribArray(location + index);
    gl.vertexAttribPointer(location + index, width, gl.FLOAT, false, 4 * stride, 4 * offset);
    gl.vertexAttribDivisor(location + index, divisor);
    offset += width;
  }
  return buffer;
}

/**
 * Returns a function that draws a triangle strip once for each row of twelve numbers.
 * @param {GL} gl
 * @param {number[][]} strip Four numbers a vertex.
 */
export function instanced(gl, strip) {
  const array = gl.createVertexArray();
  gl.bindVertexArray(array);
  attributes(gl, 0, [4], new Float32Array(strip.flat()));
  const buffer = attributes(gl, 1, [4, 4, 4], new Float32Array(), 1);
  return (/** @type {number[][]} */ rows) => {
    if (!rows.length) return;
    gl.bindVertexArray(array);
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(rows.flat()), gl.DYNAMIC_DRAW);
    gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, strip.length, rows.length);
  };
}
