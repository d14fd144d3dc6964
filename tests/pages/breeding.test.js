import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Schematic } from "prismarine-schematic";
import { Vec3 } from "vec3";
import {
  fetchState,
  getCard,
  killProcess,
  postCommand,
  readPositiveLabels,
  startBreeding,
  submitSelection,
  waitForButtons,
} from "./breeding-helpers.js";
import { TestEnvironment, XSS_PAYLOAD, assertNoHorizontalOverflow, captureCanvas, waitForText } from "./environment.js";

test("selections by mouse and keyboard persist across undo, SIGKILL and resume", async (context) => {
  const env = TestEnvironment.create(context);
  const { child, page } = await startBreeding(env, "breed structures --out run --generations 3");
  assert.equal(await page.locator("#page .card-button").count(), 24);
  await page.fill("#name", XSS_PAYLOAD);
  await submitSelection(page, [3, 5, 7, 5], "Generation 1:");
  await page.locator("#favourites .card-button").nth(1).waitFor();
  assert.equal(await page.locator("#favourites .card-button").count(), 2);
  await waitForText(page, "#people", `${XSS_PAYLOAD}: 1 page`);

  const initialImage = await captureCanvas(page, "#page canvas");
  await submitSelection(page, [0], "Generation 2:");
  await page.click("#undo");
  await waitForText(page, "#heading", "Generation 1:");
  await page.waitForFunction((image) => document.querySelector("#page canvas").toDataURL() === image, initialImage);
  await waitForButtons(page);
  // No card has the focus yet, so the first arrow key gives it to the first card. Its restored tick is removed.
  for (const key of ["ArrowRight", "Space", "ArrowRight", "Space", "ArrowDown", "Enter"])
    await page.keyboard.press(key);
  await Promise.all([
    page.waitForResponse((response) => response.request().postData()?.includes('"pick"')),
    page.keyboard.press("Control+Enter"),
  ]);
  await page.close();
  await killProcess(child);

  const resumed = await startBreeding(env, "resume run");
  await waitForText(resumed.page, "#heading", "Generation 2:");
  await waitForText(resumed.page, "#submit", "None of these");
  await submitSelection(resumed.page, [], "The best after 3 generations");
  assert.deepEqual(readPositiveLabels(env), [
    [0, 3],
    [0, 7],
    [1, 1],
    [1, 7],
  ]);
  await resumed.page.click("#ask");
  await waitForText(resumed.page, "#heading", "Generation 3:");
  assert.equal(await resumed.page.locator("#judges span").count(), 3);
  env.run("verify run");
});

test("a structure keeps its rotation when enlarged, and prismarine-schematic reads its download", async (context) => {
  const env = TestEnvironment.create(context);
  const { page, url } = await startBreeding(
    env,
    "breed structures --out run --generations 1 --palette forest --size 9x8x7",
  );
  const initialImage = await captureCanvas(page, "#page canvas");
  await getCard(page, 0).hover();
  await page.mouse.down();
  await page.mouse.move(400, 160, { steps: 5 });
  await page.mouse.up();
  assert.notEqual(await captureCanvas(page, "#page canvas"), initialImage);
  assert.equal(await getCard(page, 0).getAttribute("aria-pressed"), "false");
  await page.keyboard.press("e");
  const getAngles = (selector) =>
    page
      .locator(`${selector} ambler-candidate`)
      .first()
      .evaluate((view) => view.angles);
  assert.deepEqual(await getAngles("dialog"), await getAngles("#page"));
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText(".schem for WorldEdit").click()]);
  assert.equal(download.suggestedFilename(), "run-generation-0-01.schem");

  const states = new Set();
  for (const [position, id] of (await fetchState(url)).page.entries()) {
    const { blocks, facings } = await (await fetch(`${url}files/${id}.jsonl`)).json();
    const bytes =
      position === 0 ? readFileSync(await download.path()) : await (await fetch(`${url}files/${id}.schem`)).bytes();
    const schematic = await Schematic.read(Buffer.from(bytes));
    blocks.forEach((setting, index) => {
      const block = schematic.getBlock(new Vec3(index % 9, Math.floor(index / 63), Math.floor(index / 9) % 7));
      const { facing, axis, persistent } = block.getProperties();
      assert.deepEqual(
        [block.name, facing],
        [setting.split("[")[0], setting.endsWith("_stairs") ? facings[index] : undefined],
      );
      states.add(facing ?? axis ?? persistent);
    });
  }
  assert.deepEqual(states, new Set([undefined, "north", "west", "south", "east", "y", true]));
});

test("stairs are drawn with the upper step on their facing side", async (context) => {
  const { page } = await startBreeding(TestEnvironment.create(context), "breed structures --out run");
  // Whether the upper left and upper right quadrants are filled, at zero pitch. East- and west-facing stairs are viewed
  // from the south (east is on the right), and north- and south-facing stairs from the east (north is on the right).
  const isFilled = await page.evaluate(() =>
    [
      [3, -0.6],
      [1, -0.6],
      [0, Math.PI / 2 - 0.6],
      [2, Math.PI / 2 - 0.6],
    ].map(([facing, yaw]) => {
      const view = document.body.appendChild(document.createElement("ambler-candidate"));
      view.show({ structure: { size: [1, 1, 1], names: ["oak_stairs"], blocks: [[[0, 0, 0], 0, facing]] } });
      view.rotate(yaw, -0.5);
      const { width, height } = view.firstChild;
      return [-1, 1].map(
        (sign) =>
          view.firstChild.getContext("2d").getImageData(width / 2 + sign * 0.13 * height, 0.37 * height, 1, 1).data[3] >
          0,
      );
    }),
  );
  assert.deepEqual(isFilled, [
    [false, true],
    [true, false],
    [false, true],
    [true, false],
  ]);
});

test("a shared URL requires its token, and duplicate or stale submissions are ignored", async (context) => {
  const env = TestEnvironment.create(context);
  const { url, page } = await startBreeding(env, "breed structures --out run --share 127.0.0.1");
  const urlWithoutToken = url.replace(/[0-9a-f]{32}\/$/, "");
  for (const path of ["", "api/state", `${"0".repeat(32)}/`])
    assert.equal((await fetch(urlWithoutToken + path)).status, 403);
  const state = await fetchState(url);
  assert.equal((await postCommand(url, state, { do: "pick", selection: { picks: [24] } })).status, 400);

  const command = { do: "pick", name: "second", selection: { picks: [2] } };
  const responses = await Promise.all(
    [command, command, command].map(async (body) => (await postCommand(url, state, body)).json()),
  );
  assert.deepEqual(responses.sort(), [false, false, true]);
  await waitForText(page, "#heading", "Generation 1:");
  await page.fill("#name", "first");
  await submitSelection(page, [4], "Generation 2:");
  assert.equal(await (await postCommand(url, state, command)).json(), false);
  await waitForText(page, "#people", "second: 1 page, first: 1 page");
  assert.deepEqual(readPositiveLabels(env), [
    [0, 2],
    [1, 4],
  ]);
});

test("creature replays animate in a mobile viewport, and the report shows the breeding run", async (context) => {
  const [env, viewport] = [TestEnvironment.create(context), { width: 360, height: 700 }];
  const { page } = await startBreeding(env, "breed creatures --out run --set creature.least_distance=14", { viewport });
  const initialImage = await captureCanvas(page, "#page .view");
  await page.waitForFunction((image) => document.querySelector("#page .view").toDataURL() !== image, initialImage);
  await assertNoHorizontalOverflow(page);
  await page.getByLabel("Enlarge 1", { exact: true }).click();
  const [, seconds] = (await page.locator("dialog[open] p").textContent()).match(/Distance: .* m\) in (.*) s/);
  assert.ok(Math.abs((await page.getAttribute("dialog input", "max")) / 50 - seconds) < 0.1);
  await page.keyboard.press("Escape");
  await getCard(page, 0).click();
  await page.click("#submit");
  await page.locator("#favourites .card-button").waitFor();

  const report = await env.openPage(`file://${join(env.directory, env.run("report run").trim())}`, {
    offline: true,
    viewport,
  });
  const ids = await report.locator("section[id]").evaluateAll((sections) => sections.map((section) => section.id));
  assert.deepEqual(ids, ["learning", "first", "last", "favourites"]);
  assert.deepEqual(
    [await report.locator("#learning svg").count(), await report.locator("#favourites .view").count()],
    [3, 1],
  );
  await assertNoHorizontalOverflow(report);
});

test("the form sets the size, the symmetry and the palette until a structure is picked", async (context) => {
  const env = TestEnvironment.create(context);
  const { page } = await startBreeding(env, "breed structures --out run --generations 2");
  await page.getByLabel("Width").fill("5");
  await page.getByLabel("Symmetry").selectOption("quarter-turn");
  await page.getByLabel("Palette").selectOption("ocean");
  await page.getByText("Apply").click();
  await waitForText(page, "#error", "needs an equal width and depth");
  env.pageErrors.pop();
  await page.getByLabel("Depth").fill("5");
  await page.getByText("Apply").click();
  await waitForText(page, "#legend", "sea lantern");
  await submitSelection(page, [1], "Generation 1:");
  assert.deepEqual([await page.isHidden("#setup"), await page.isHidden("#error")], [true, true]);
  assert.deepEqual(env.runJson("export run --what favourites")[0].size, [5, 9, 5]);
  env.run("verify run");
});

test("More like this shows variations, and the last page downloads them all", async (context) => {
  const env = TestEnvironment.create(context);
  const { page } = await startBreeding(env, "breed structures --out run --generations 1");
  await page.getByText("More like this").nth(4).click();
  await waitForText(page, "#heading", "Generation 1:");
  await submitSelection(page, [0], "The best after 2 generations");
  const [focus, ...variations] = env.runJson("export run --what labels");
  assert.deepEqual([focus.generation, focus.position, focus.liked, variations.length], [0, 4, true, 24]);
  const isAir = (row) => row.blocks.map((block) => block === "air");
  const countDifferences = (row) => isAir(row).filter((value, cell) => value !== isAir(focus)[cell]).length;
  assert.ok(variations.every((row) => countDifferences(row) < 729 / 4));
  env.run("verify run");

  await waitForText(page, "#ending", "ambler report run");
  assert.ok(await page.isHidden("#picking-hint"));
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download all").click()]);
  const listing = execFileSync("python3", ["-m", "zipfile", "-l", await download.path()]).toString();
  assert.deepEqual([listing.match(/worldedit.best-\d\d.schem/g).length, listing.match(/\.nbt/g).length], [24, 24]);
});
