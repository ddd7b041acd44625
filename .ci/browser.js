// Starts the Chromium on PATH, and reads what a preview page has drawn.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium } from "playwright-core";

/** No traffic of the browser's own, and WebGL without a GPU. */
const FLAGS = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-gpu",
  "--disable-quic",
  "--disable-sync",
  "--enable-unsafe-swiftshader",
  "--no-first-run",
];

export function launch() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const executablePath = folders.map((folder) => join(folder, "chromium")).find(existsSync);
  if (!executablePath) throw new Error("there is no chromium on PATH");
  return chromium.launch({ executablePath, args: FLAGS });
}

/** The canvas alone, without the controls over it, as RGBA. @param {import("playwright-core").Page} page */
export async function picture(page) {
  const text = await page.evaluate(async () => {
    const view = /** @type {HTMLCanvasElement} */ (document.getElementById("view"));
    // A canvas can only be read in the frame that draws it, and any input makes the page draw.
    dispatchEvent(new Event("input"));
    await new Promise(requestAnimationFrame);
    const copy = /** @type {OffscreenCanvasRenderingContext2D} */ (
      new OffscreenCanvas(view.width, view.height).getContext("2d")
    );
    copy.drawImage(view, 0, 0);
    const { data } = copy.getImageData(0, 0, view.width, view.height);
    return btoa(Array.from(data, (byte) => String.fromCharCode(byte)).join(""));
  });
  return Buffer.from(text, "base64");
}

/** The share of pixels that differ. @param {Buffer} a @param {Buffer} b */
export function shareChanged(a, b) {
  let changed = 0;
  for (let at = 0; at < Math.min(a.length, b.length); at += 4) {
    if (a.readUInt32LE(at) !== b.readUInt32LE(at)) changed++;
  }
  return (4 * changed) / a.length;
}
