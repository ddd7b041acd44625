// Opens preview pages, from disk and served, in headless Chromium, and uses them: node .ci/page.js RETARGET

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { launch, picture, shareChanged } from "./browser.js";
/** @import { Page } from "playwright-core" */

const HERO = "rigs/hero.gltf";
const HOSTILE = ["</script><h1>", "<!--<script>", "<img src=x onerror=console.error(1)>"];

const [retarget] = process.argv.slice(2);
if (!retarget) {
  console.error("usage: node .ci/page.js RETARGET");
  process.exit(2);
}
const scratch = mkdtempSync(join(tmpdir(), "retarget-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
const browser = await launch();
after(() => browser.close());

/**
 * Previews some files and uses the page, which must log no error and request nothing.
 * @param {string[]} inputs
 * @param {(page: Page) => Promise<void>} use
 * @param {string} prelude A script that runs before the page's own.
 */
async function withPage(inputs, use, prelude = "") {
  const file = join(scratch, "page.html");
  execFileSync(retarget, ["preview", ...inputs, "-o", file], { stdio: "pipe" });
  await visit(pathToFileURL(file).href, use, prelude);
}

/** Only a served page may ask for its events. @param {string} address @param {(page: Page) => Promise<void>} use */
async function visit(address, use, prelude = "") {
  const offline = address.startsWith("file:");
  const allowed = offline ? [address] : [address, `${address}events`];
  // With reduced motion the page starts paused, so pictures can be compared.
  const page = await browser.newPage({ viewport: { width: 860, height: 540 }, reducedMotion: "reduce", offline });
  /** @type {string[]} */
  const faults = [];
  page.on("console", (message) => {
    if (message.type() === "error" || /INVALID_/.test(message.text())) faults.push(message.text());
  });
  page.on("pageerror", (error) => faults.push(`${error}`));
  page.on("request", (request) => allowed.includes(request.url()) || faults.push(`requested ${request.url()}`));
  // Without a GPU, on a busy machine, one picture can take seconds.
  page.setDefaultTimeout(120_000);
  try {
    await page.addInitScript(prelude);
    await page.goto(address);
    await page.locator("#app:visible, #failure:visible").waitFor();
    await use(page);
  } finally {
    await page.close();
    assert.deepEqual(faults, []);
  }
}

/** That of a server's page. @param {import("node:child_process").ChildProcessWithoutNullStreams} server */
async function addressOf(server) {
  return `${await once(server.stdout, "data")}`.match(/http\S+/)?.[0] ?? "";
}

/** The share of the picture that an action changes. @param {Page} page @param {() => Promise<unknown>} action */
async function changeBy(page, action) {
  const before = await picture(page);
  await action();
  return shareChanged(before, await picture(page));
}

/** Writes a changed copy of the sample character. @param {(gltf: any) => void} change */
function heroWith(change) {
  const gltf = JSON.parse(readFileSync(HERO, "utf8"));
  change(gltf);
  const file = join(scratch, "hero.gltf");
  writeFileSync(file, JSON.stringify(gltf));
  return file;
}

test("the character is drawn, and without a mesh its bones are", async () => {
  /** @type {Buffer[]} */
  const pictures = [];
  const bare = heroWith((gltf) => {
    for (const node of gltf.nodes) delete node.mesh;
  });
  for (const character of [HERO, bare]) {
    await withPage([character], async (page) => {
      for (const id of ["#player", "#versions", "#source", "#clips"]) assert.ok(await page.isHidden(id), id);
      pictures.push(await picture(page));
    });
  }
  // The backdrop and the floor are darker than this.
  const [meshed, boned] = pictures.map((bytes) => bytes.filter((byte, at) => at % 4 === 0 && byte > 130).length);
  assert.ok(meshed > 1000 && boned > 300, `${meshed} and ${boned} bright pixels`);
  assert.ok(shareChanged(pictures[0], pictures[1]) > 0.02);
});

test("scrubbing and every control change the picture", () =>
  withPage(["mocap/walk.bvh", "mocap/jump.bvh", HERO], async (page) => {
    assert.equal(await changeBy(page, async () => {}), 0);
    assert.ok((await changeBy(page, () => page.click("#scrub", { position: { x: 300, y: 8 } }))) > 0.01);
    for (const id of ["#plain", "#solved", "#contacts", "#skeleton", "#source", "#ahead", "#back"]) {
      assert.ok((await changeBy(page, () => page.click(id))) > 0, id);
    }
    await page.keyboard.press("f");
    await page.keyboard.press("Home");
    // The counter changes when the page next draws.
    await picture(page);
    assert.equal(await page.textContent("#frame"), "frame 0");
    assert.ok((await changeBy(page, () => page.click("#follow"))) > 0, "follow");
    assert.ok((await changeBy(page, () => page.selectOption("#clips", "1"))) > 0, "clips");
    const drag = { sourcePosition: { x: 300, y: 200 }, targetPosition: { x: 400, y: 200 } };
    assert.ok((await changeBy(page, () => page.dragAndDrop("#view", "#view", drag))) > 0.01, "orbit");
    assert.ok((await changeBy(page, () => page.dispatchEvent("#view", "wheel", { deltaY: 300 }))) > 0.01, "zoom");

    const worst = page.locator("#moments button").first();
    await worst.click();
    await picture(page);
    assert.equal(await page.textContent("#frame"), await worst.locator("span").last().textContent());
    await page.keyboard.press("Home");
    await page.keyboard.press("Space");
    await page.locator("#frame", { hasText: /frame [1-9]/ }).waitFor();
    await page.keyboard.press("?");
    assert.ok(await page.isVisible("#help"));
  }));

test("a watched page keeps its camera and time, and shows a mistake over the last good result", async (context) => {
  const [recipe, character] = [join(scratch, "edits.toml"), join(scratch, "watched.gltf")];
  const trim = (/** @type {string} */ key) => writeFileSync(recipe, `[[edit]]\nop = "trim"\n${key}`);
  trim("to = 2");
  copyFileSync(HERO, character);
  const server = spawn(retarget, ["preview", "mocap/run.bvh", character, "--recipe", recipe, "--watch"]);
  context.after(() => server.kill());
  await visit(await addressOf(server), async (page) => {
    const clock = (/** @type {string} */ hasText) => page.locator("#clock", { hasText }).waitFor();
    await clock("/ 2.00 s");
    await page.locator("#moments").waitFor();
    await page.keyboard.press("Shift+ArrowRight");
    await page.dispatchEvent("#view", "wheel", { deltaY: 600 });
    const chosen = await picture(page);
    const assertKept = async (kept = chosen) => assert.equal(shareChanged(kept, await picture(page)), 0);

    // Another length is solved a hair differently, so the camera is compared once the first is back.
    trim("to = 2.5");
    await clock("0.17 / 2.50 s");
    const lastGood = await picture(page);
    trim(`to = "${HOSTILE[2]}"`);
    await page.locator("#errors", { hasText: /edits.toml: line 3.*<img/ }).waitFor();
    await page.locator("#stale", { hasText: "last good result" }).waitFor();
    await page.click("#dismiss");
    await assertKept(lastGood);
    trim("to = 2");
    await page.locator("#errors p").waitFor({ state: "detached" });
    await clock("0.17 / 2.00 s");
    await assertKept();
    await Promise.all([page.waitForEvent("load"), copyFileSync(HERO, character)]);
    await clock("0.17 / 2.00 s");
    await page.locator("#moments").waitFor();
    await assertKept();

    writeFileSync(recipe, '[[edit]]\nop = "path"\npoints = [[0, 0], [3, 1], [6, 0]]');
    await page.locator("#guides").waitFor();
    for (const id of ["#ghost", "#guides"]) assert.ok((await changeBy(page, () => page.click(id))) > 0, id);
  });
});

test("a live page waits for a performer, and follows a replay", async (context) => {
  /** @param {string[]} options */
  const start = (...options) => {
    const server = spawn(retarget, ["live", HERO, "--listen", "127.0.0.1:0", ...options]);
    context.after(() => server.kill());
    return addressOf(server);
  };
  await visit(await start("--no-record"), (page) => page.locator("#performer", { hasText: "Waiting" }).waitFor());
  await visit(await start("--replay", "mocap/walk.bvh", "--repeat"), async (page) => {
    const moving = () => page.locator("#performer.moving", { hasText: /Live · [1-9]/ }).waitFor();
    await moving();
    for (const id of ["#source", "#contacts", "#follow"]) assert.ok(await page.isVisible(id), id);
    const counted = (await page.textContent("#performer")) ?? "";
    const first = await picture(page);
    await page.locator("#performer.moving", { hasNotText: counted }).waitFor();
    assert.ok(shareChanged(first, await picture(page)) > 0.01);
  });
});

test("a live page ends by saying where the recording is", async (context) => {
  const server = spawn(retarget, ["live", HERO, "--replay", "mocap/walk.bvh", "-o", join(scratch, "take.glb")]);
  context.after(() => server.kill());
  const page = await browser.newPage();
  await page.goto(await addressOf(server));
  await Promise.all([once(server, "exit"), page.waitForEvent("requestfailed", { timeout: 120_000 })]);
  await page.locator("#news", { hasText: join(scratch, "take.glb") }).waitFor();
  assert.match(await page.innerText("#performer"), /^Finished/);
  assert.equal(await page.innerText("#errors"), "");
  await page.close();
});

test("in a small window the figures and a clip's own warnings stand clear of the character", async (context) => {
  const take = join(scratch, "odd.bvh");
  writeFileSync(take, readFileSync("mocap/run.bvh", "utf8").replace("Frames: ", "Frames: 1"));
  const server = spawn(retarget, ["preview", take, "mocap/walk.bvh", HERO, "--watch"]);
  context.after(() => server.kill());
  await visit(await addressOf(server), async (page) => {
    await page.locator("#warnings", { hasText: "odd.bvh" }).waitFor();
    for (const [width, height] of [[360, 640], [640, 420]]) {
      await page.setViewportSize({ width, height });
      await page.locator("#moments button").first().waitFor();
      const boxes = ["#view", "#messages", "#report"].map((id) => page.locator(id).boundingBox());
      const [view, ...panels] = (await Promise.all(boxes)).map((box) => box ?? assert.fail("a part is hidden"));
      assert.ok(view.height > 0.4 * height, `${view.height} pixels are left`);
      for (const { x, y } of panels) assert.ok(x >= view.x + view.width || y >= view.y + view.height);
    }
    await page.selectOption("#clips", "1");
    assert.ok(await page.isHidden("#messages"));
    await page.selectOption("#clips", "0");
    await page.click("#dismiss");
    assert.ok(await page.isHidden("#messages"));
    await page.click("#notes");
    assert.ok(await page.isVisible("#warnings"));
  });
});

test("eight tabs follow one server, also after the first has closed", async (context) => {
  const recipe = join(scratch, "tabs.toml");
  writeFileSync(recipe, "");
  const server = spawn(retarget, ["preview", "mocap/run.bvh", HERO, "--recipe", recipe, "--watch"]);
  context.after(() => server.kill());
  const address = await addressOf(server);
  const window = await browser.newContext({ viewport: { width: 480, height: 320 }, reducedMotion: "reduce" });
  context.after(() => window.close());
  window.setDefaultTimeout(120_000);
  for (let count = 0; count < 8; count++) {
    const tab = await window.newPage();
    await tab.goto(address);
    await tab.locator("#clock", { hasText: "/ 3.00 s" }).waitFor();
  }
  await window.pages()[0].close();
  writeFileSync(recipe, '[[edit]]\nop = "trim"\nto = 1');
  for (const tab of window.pages()) await tab.locator("#clock", { hasText: "/ 1.00 s" }).waitFor();
});

test("skin that sinks is red, at the frame that the version's own list gives", () =>
  withPage(["mocap/walk.bvh", HERO], async (page) => {
    const redPixels = async () => {
      const bytes = await picture(page);
      return bytes.filter((red, at) => at % 4 === 0 && red > 110 && red > 3.5 * bytes[at + 1]);
    };
    // From the side, neither foot hides the other.
    const drag = { sourcePosition: { x: 200, y: 200 }, targetPosition: { x: 420, y: 200 } };
    await page.dragAndDrop("#view", "#view", drag);
    await page.click("#plain");
    await page.locator("#moments button", { hasText: "sinking" }).click();
    const sunk = (await redPixels()).length;
    await page.click("#solved");
    const solved = (await redPixels()).length;
    assert.ok(sunk > solved + 30, `${sunk} and ${solved} red pixels`);
  }));

test("joint names add no markup", () => {
  const character = heroWith((gltf) => {
    for (const node of gltf.nodes) node.name += HOSTILE.join("");
  });
  return withPage(["mocap/walk.bvh", character], async (page) => {
    assert.ok(await page.isVisible("#moments"));
    assert.equal(await page.locator("img, h1").count(), 1);
  });
});

test("clip names stay text", () => {
  const animated = join(scratch, "animated.gltf");
  execFileSync(retarget, ["mocap/walk.bvh", HERO, "-o", animated, "--quiet"]);
  const gltf = JSON.parse(readFileSync(animated, "utf8"));
  gltf.animations = HOSTILE.map((name) => ({ ...gltf.animations[0], name }));
  writeFileSync(animated, JSON.stringify(gltf));
  return withPage([animated], async (page) => {
    assert.deepEqual(await page.locator("#clips option").allTextContents(), HOSTILE);
    assert.equal(await page.locator("img, h1").count(), 1);
  });
});

test("a texture that cannot be decoded gives a notice", () => {
  const character = heroWith((gltf) => {
    // A PNG's signature, and nothing after it.
    gltf.images = [{ name: "torn", uri: "data:image/png;base64,iVBORw0KGgo=" }];
    gltf.textures = [{ source: 0 }];
    gltf.materials[0].pbrMetallicRoughness.baseColorTexture = { index: 0 };
    for (const { attributes } of gltf.meshes[0].primitives) {
      const { bufferView, byteOffset, count } = gltf.accessors[attributes.POSITION];
      attributes.TEXCOORD_0 = gltf.accessors.length;
      gltf.accessors.push({ bufferView, byteOffset, count, componentType: 5126, type: "VEC2" });
    }
  });
  return withPage([character], async (page) => {
    assert.ok(await page.isVisible("#notice"));
    assert.match(await page.innerText("#notice"), /torn.*plain colour/);
  });
});

test("a crowd is drawn with all of its agents, and plays", async () => {
  /** @type {number[]} */
  const bright = [];
  for (const count of [1, 6]) {
    const [graph, file] = [join(scratch, "crowd.toml"), join(scratch, "crowd.html")];
    const rules = readFileSync("examples/graphs/crowd.toml", "utf8").split("[crowd]")[0];
    const group = `[[crowd.group]]\ncount = ${count}\narea = [[-2, -2], [2, 2]]\ngoals = [[0, 9]]\nspeed = 1`;
    writeFileSync(graph, rules.replaceAll("../..", process.cwd()).replace(/duration = \d+/, "duration = 8") + group);
    execFileSync(retarget, ["compose", graph, HERO, "-o", file, "--quiet"]);
    await visit(pathToFileURL(file).href, async (page) => {
      bright.push((await picture(page)).filter((byte, at) => at % 4 === 0 && byte > 130).length);
      assert.ok((await changeBy(page, () => page.keyboard.press("End"))) > 0.001);
    });
  }
  assert.ok(bright[0] > 50 && bright[1] > 2 * bright[0], `${bright} bright pixels`);
});

test("without WebGL2 the page says so", () =>
  withPage(
    [HERO],
    async (page) => assert.match(await page.innerText("#failure"), /needs WebGL2/),
    "HTMLCanvasElement.prototype.getContext = () => null",
  ));
