// What the pages show stays true as the run, the server and the user's choices change.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { SMALL_RUN_FLAGS, TestEnvironment, getCellCentre, waitForText } from "./environment.js";
import { downloadAndVerifyCase, getStep, openFinishedRun } from "./viewer-helpers.js";

test("a terrain is drawn by keyboard, stays for other creatures, and its case loads", async (context) => {
  const { env, page, elites } = await openFinishedRun(context);
  await page.locator("#draw").press("Enter");
  assert.equal(await page.evaluate(() => document.activeElement.tagName), "CANVAS");
  await page.getByText("Flatten").press("Enter");
  await page.getByLabel("Up to").selectOption("3");
  await page.focus("ambler-terrain-editor canvas");
  for (const key of ["ArrowRight", "ArrowUp", "ArrowUp", "Shift+ArrowRight", "Shift+ArrowRight"])
    await page.keyboard.press(key);
  await page.click("#map .cells", await getCellCentre(page, elites[3].cell));
  await waitForText(page, "#playing", `Pair ${elites[3].id} on your terrain`);
  const { genome, heights, fitness } = await downloadAndVerifyCase(env, page);
  assert.deepEqual(
    [genome, heights.map((height) => height.toFixed(1)).join("")],
    [elites[3].genome, "0.0".repeat(12) + "0.2".repeat(5) + "0.0".repeat(183)],
  );
  await page.setInputFiles("#creature-file", join(env.directory, "case.jsonl"));
  await waitForText(page, "#playing", `The creature of case.jsonl: fitness ${fitness.toFixed(1)}`);
});

test("the preview follows the slider, gives units, and a failed request's banner clears", async (context) => {
  const { env, page, elites } = await openFinishedRun(context);
  const [elite, width] = [
    elites.find(({ iteration }) => iteration > 1),
    (await page.locator("#iteration").boundingBox()).width,
  ];
  await page.hover("#map .cells", await getCellCentre(page, [0, 24]));
  await page.locator("#hovered", { hasText: /height: below 0.96 m\..* or more/ }).waitFor();
  await page.hover("#map .cells", await getCellCentre(page, elite.cell));
  await waitForText(page, "#hovered", `from iteration ${elite.iteration}.`);
  await page.locator("#iteration").fill("1");
  await page.locator("#hovered", { hasText: /from iteration 1\.|is empty/ }).waitFor();
  assert.equal((await page.locator("#iteration").boundingBox()).width, width);
  assert.equal(await page.locator('#ancestors button[tabindex="0"]').count(), 1);

  await page.route(/api\/map/, (route) => route.abort(), { times: 1 });
  await page.locator("#iteration").fill("3");
  await page.locator("#error").waitFor();
  await page.locator("#iteration").fill("4");
  await page.locator("#error").waitFor({ state: "hidden" });
  env.pageErrors = env.pageErrors.filter((message) => !message.includes("net::ERR_FAILED"));
});

test("an ancestor that a baseline has not kept is named", async (context) => {
  const { env, page, elites } = await openFinishedRun(context, {}, "--method nslc");
  const keptIds = new Set(
    ["insertions", "reference"].flatMap((table) => env.runJson(`export run --what ${table}`).map((row) => row.id)),
  );
  const orphan = elites.find(({ parent }) => parent && !keptIds.has(parent));
  await page.click("#map .cells", await getCellCentre(page, orphan.cell));
  await waitForText(page, "#lineage", `Its parent, pair ${orphan.parent}, was not kept`);
});

test("a page reloads when another run answers at its address", async (context) => {
  const env = TestEnvironment.create(context);
  for (const seed of [1, 2]) env.run(`run --out run-${seed} --seed ${seed} --iterations 2 ${SMALL_RUN_FLAGS}`);
  const child = env.spawn("view run-1");
  const url = String((await once(child.stdout, "data"))[0]).trim();
  const page = await env.openPage(url);
  await waitForText(page, "#playing", "Pair");
  child.kill("SIGKILL");
  await once(child, "exit");
  env.spawn(`view run-2 --port ${new URL(url).port}`);
  await waitForText(page, "h1", "run-2");
  const best = env.runJson("export run-2").reduce((a, b) => (b.fitness > a.fitness ? b : a));
  await waitForText(page, "#playing", `Pair ${best.id}: fitness ${best.fitness.toFixed(1)}`);
  env.pageErrors = env.pageErrors.filter((message) => !message.includes("net::ERR_"));
});

test("a study's replay plays on while runs finish, and each damaged run has its reason", async (context) => {
  const env = TestEnvironment.create(context);
  writeFileSync(join(env.directory, "study.toml"), "[variants.plain]");
  env.run(`study --out study --config study.toml --runs 4 --iterations 3 ${SMALL_RUN_FLAGS} --shard 1/4`);
  const page = await env.openViewer("study");
  await page.getByLabel("Speed").first().selectOption("0.25");
  await page.getByRole("button", { name: "Play" }).first().click();
  const player = await page.locator("ambler-player").first().elementHandle();
  env.run("resume study");
  await waitForText(page, "#references svg >> nth=1", "of 4 runs");
  assert.ok(await player.evaluate((element) => element.isConnected && element.isPlaying));
  assert.ok((await getStep(page.locator("ambler-player").first())) > 0);

  const [first, second] = env
    .runJson("export study --what runs")
    .map((row) => join(env.directory, "study", row.folder, "run.sqlite"));
  truncateSync(first, 5000);
  writeFileSync(second, readFileSync(second).fill(7, 40_000));
  await waitForText(page, "#summary", "2 finished, 2 failed");
  await page.locator("#failures", { hasText: /seed-1.*damaged.*\n.*seed-2.*damaged/ }).waitFor();
});

test("a report tells nine variants apart, and says what it leaves out", async (context) => {
  const env = TestEnvironment.create(context);
  const names = [
    "地球",
    "火星",
    ...[3, 4, 5, 6, 7, 8, 9].map((index) => `a very long name with the digit ${index} in its middle, and an end`),
  ];
  const variants = names.map((name, index) => `[variants."${name}"]\nworld.gravity = ${index + 2}\n`);
  writeFileSync(join(env.directory, "study.toml"), variants.join(""));
  env.run(
    "study --out study --config study.toml --runs 1 --iterations 1 --batch-size 8 --set archive.threshold=1 --set world.episode_steps=50",
  );
  env.run(
    "run --out long --iterations 1 --batch-size 4 --set world.chase_speed=0 --set world.episode_steps=10100 --set archive.threshold=1",
  );
  const openReport = (directory) => env.openPage(`file://${join(env.directory, env.run("report", directory).trim())}`);
  const page = await openReport("study");
  const chart = page.locator('[data-name="curve-qd_score"]');
  const legend = (await chart.locator("text").allTextContents())
    .map((text) => text.trim())
    .filter((text) => /^\d\. /.test(text));
  const colours = await chart
    .locator("rect")
    .evaluateAll((swatches) => swatches.slice(1).map((swatch) => swatch.getAttribute("fill")));
  assert.deepEqual([new Set(legend).size, new Set(colours).size], [9, 9]);
  assert.deepEqual(
    await page.locator("#variants li").allTextContents(),
    names.map((name, index) => `${index + 1}. ${name}`),
  );
  assert.doesNotMatch(await page.textContent("#comparison p"), /Difficult is above/);
  await waitForText(await openReport("long"), "#gallery figcaption >> nth=0", "only its first 200 s are shown");
});
