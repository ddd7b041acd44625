// The GLSL. Surfaces are lit in linear colour; the floor and the prints are given in sRGB, like the page.

/** The bones in a row of the palette texture, which has four texels for each. */
export const BONES_PER_ROW = 256;

const VERTEX_OUTPUTS = `
uniform mat4 clipFromWorld;
out vec3 place, normal;
// Without centroid, the edge of a triangle samples its neighbours in a texture atlas.
centroid out vec2 uv;
out vec4 tint;`;

export const SKIN_VERTEX = `${VERTEX_OUTPUTS}
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 restNormal;
layout(location = 2) in vec2 restUv;
layout(location = 3) in vec4 rootOfColor;
layout(location = 4) in vec4 bonesA;
layout(location = 5) in vec4 bonesB;
layout(location = 6) in vec4 weightsA;
layout(location = 7) in vec4 weightsB;
uniform highp sampler2D palette;
uniform vec4 color;

mat4x3 bone(int index) {
  ivec2 at = ivec2(index % ${BONES_PER_ROW} * 4, index / ${BONES_PER_ROW});
  return mat4x3(texelFetch(palette, at, 0).xyz, texelFetch(palette, at + ivec2(1, 0), 0).xyz,
    texelFetch(palette, at + ivec2(2, 0), 0).xyz, texelFetch(palette, at + ivec2(3, 0), 0).xyz);
}

mat4x3 blend(vec4 bones, vec4 weights) {
  mat4x3 sum = mat4x3(0.0);
  for (int i = 0; i < 4; i++) if (weights[i] > 0.0) sum += weights[i] * bone(int(bones[i]));
  return sum;
}

void main() {
  mat4x3 skin = (blend(bonesA, weightsA) + blend(bonesB, weightsB)) / dot(weightsA + weightsB, vec4(1.0));
  place = skin * vec4(position, 1.0);
  // Cofactors carry a normal through any scale. A mirror flips it, which the fragment shader undoes.
  normal = normalize(mat3(cross(skin[1], skin[2]), cross(skin[2], skin[0]), cross(skin[0], skin[1])) * restNormal);
  uv = restUv;
  tint = color * rootOfColor * rootOfColor;
  gl_Position = clipFromWorld * vec4(place, 1.0);
}`;

export const CAPSULE_VERTEX = `${VERTEX_OUTPUTS}
layout(location = 0) in vec4 corner; // A direction, and the end that it leaves from.
layout(location = 1) in vec4 head; // A place and a radius.
layout(location = 2) in vec4 tail;
layout(location = 3) in vec4 srgb;

void main() {
  vec3 along = head.xyz == tail.xyz ? vec3(0, 0, 1) : normalize(tail.xyz - head.xyz);
  vec3 across = normalize(cross(along, abs(along.y) < 0.9 ? vec3(0, 1, 0) : vec3(1, 0, 0)));
  vec4 end = mix(head, tail, corner.w);
  normal = mat3(across, cross(along, across), along) * corner.xyz;
  place = end.xyz + normal * end.w;
  uv = vec2(0.0);
  tint = vec4(pow(srgb.rgb, vec3(2.2)), 1.0);
  gl_Position = clipFromWorld * vec4(place, 1.0);
}`;

export const PATCH_VERTEX = `${VERTEX_OUTPUTS}
layout(location = 0) in vec4 corner;
layout(location = 1) in vec3 middle;
layout(location = 2) in vec4 axes; // Half its length, then half its width, both level.
layout(location = 3) in vec4 srgb;

void main() {
  vec2 offset = axes.xy * corner.x + axes.zw * corner.y;
  place = middle + vec3(offset.x, 0.0, offset.y);
  normal = vec3(0, 1, 0);
  uv = corner.xy;
  tint = srgb;
  gl_Position = clipFromWorld * vec4(place, 1.0);
}`;

const FRAGMENT_INPUTS = `
in vec3 place, normal;
centroid in vec2 uv;
in vec4 tint;
out vec4 pixel;
uniform sampler2D picture;
uniform float cutoff, size;`;

const SUNLIGHT = `
uniform highp sampler2DShadow shadows;
uniform mat4 sunFromWorld;

float sunlight(vec3 point) {
  vec3 at = (sunFromWorld * vec4(point, 1.0)).xyz * 0.5 + 0.5;
  if (any(greaterThan(abs(at.xy - 0.5), vec2(0.49)))) return 1.0;
  vec2 texel = 1.0 / vec2(textureSize(shadows, 0));
  float sum = 0.0;
  for (int i = 0; i < 9; i++) {
    sum += textureLod(shadows, vec3(at.xy + vec2(i % 3 - 1, i / 3 - 1) * texel, at.z), 0.0);
  }
  return sum / 9.0;
}`;

export const DEPTH_FRAGMENT = `${FRAGMENT_INPUTS}
void main() {
  if (cutoff > 0.0 && tint.a * texture(picture, uv).a < cutoff) discard;
  pixel = vec4(1.0);
}`;

export const SURFACE_FRAGMENT = `${FRAGMENT_INPUTS}${SUNLIGHT}
uniform vec3 eye, sun;
uniform float shadowDepth, sunkBelow;

void main() {
  vec4 base = tint * texture(picture, uv);
  // Both sides are lit, whichever way a triangle winds.
  vec3 facet = normalize(cross(dFdx(place / size), dFdy(place / size)));
  vec3 n = dot(normal, normal) > 0.0 ? normalize(dot(normal, facet) < 0.0 ? -normal : normal) : facet;
  if (base.a < cutoff) discard;
  if (place.y < sunkBelow) base.rgb = mix(base.rgb, vec3(1.0, 0.011, 0.015), 0.9);
  vec3 toEye = normalize(eye - place);
  float lit = mix(1.0, sunlight(place + (n + sun) * 0.008 * size), shadowDepth);
  float key = max(dot(n, sun), 0.0) * lit;
  float facing = clamp(dot(n, toEye), 0.0, 1.0);
  vec3 sky = mix(vec3(0.16, 0.15, 0.15), vec3(0.30, 0.33, 0.39), n.y * 0.5 + 0.5);
  vec3 color = base.rgb * (sky + vec3(0.78, 0.73, 0.65) * key + 0.16 * facing);
  color += 0.07 * key * pow(max(dot(n, normalize(sun + toEye)), 0.0), 40.0);
  color += vec3(0.05, 0.065, 0.09) * pow(1.0 - facing, 4.0);
  // A soft shoulder keeps the shape of a white surface.
  color = min(color, 0.5) + 0.5 * (1.0 - exp(-2.0 * max(color - 0.5, 0.0)));
  pixel = vec4(mix(12.92 * color, 1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, color)), 1.0);
}`;

export const GHOST_FRAGMENT = `${FRAGMENT_INPUTS}
uniform vec3 eye;

void main() {
  vec3 facet = normalize(cross(dFdx(place / size), dFdy(place / size)));
  if (cutoff > 0.0 && tint.a * texture(picture, uv).a < cutoff) discard;
  float facing = abs(dot(dot(normal, normal) > 0.0 ? normalize(normal) : facet, normalize(eye - place)));
  pixel = vec4(0.78, 0.88, 1.0, mix(0.6, 0.16, facing));
}`;

export const FLOOR_FRAGMENT = `${FRAGMENT_INPUTS}${SUNLIGHT}
uniform float cell;
uniform vec3 travel;

float lines(vec2 at) {
  vec2 perPixel = fwidth(at);
  vec2 cover = 1.0 - min(abs(fract(at - 0.5) - 0.5) / perPixel, 1.0);
  // Lines fade before they crowd into a pattern.
  cover *= 1.0 - smoothstep(0.05, 0.4, perPixel);
  return max(cover.x, cover.y);
}

void main() {
  vec2 cells = (place - travel).xz / cell;
  vec3 color = tint.rgb + 0.045 * lines(cells) + 0.06 * lines(cells / 5.0);
  pixel = vec4(color * mix(0.58, 1.0, sunlight(place)), 1.0 - smoothstep(0.1, 1.0, length(uv)));
}`;

export const PRINT_FRAGMENT = `${FRAGMENT_INPUTS}
void main() {
  float radius = pow(dot(abs(uv * uv * uv), vec2(1.0)), 1.0 / 3.0);
  float blur = fwidth(radius);
  float rim = smoothstep(0.85 - 2.0 * blur, 0.85 - blur, radius);
  pixel = vec4(tint.rgb, tint.a * mix(0.5, 1.0, rim) * (1.0 - smoothstep(1.0 - blur, 1.0, radius)));
}`;
