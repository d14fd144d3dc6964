import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  SMALL_RUN_FLAGS,
  TestEnvironment,
  XSS_PAYLOAD,
  assertNoHorizontalOverflow,
  captureCanvas,
  getCellCentre,
  waitForText,
} from "./environment.js";
import { downloadAndVerifyCase, getStep, openFinishedRun } from "./viewer-helpers.js";

test("a map of three dimensions shows any two, coloured by its objective", async (context) => {
  const flags = "--objective jump --map modules:16,ground_share:5,turns:9 --set dimensions.most_turns=0.5";
  const { page, elites } = await openFinishedRun(context, {}, flags);
  await waitForText(page, "#map .bar-title", "Jump height (m)");
  await page.getByLabel("Across").selectOption({ index: 2 });
  await page.getByLabel("Up", { exact: true }).selectOption({ index: 0 });
  await page.waitForFunction(() =>
    /turns,Modules/.test(
      [...document.querySelectorAll("#map :is(.x-title, .y-title)")].map((title) => title.textContent).reverse(),
    ),
  );
  const best = elites.reduce((a, b) => (b.objective > a.objective ? b : a));
  const { width, height } = await page.locator("#map .cells").boundingBox();
  const position = { x: ((best.cell[2] + 0.5) / 9) * width, y: (1 - (best.cell[0] + 0.5) / 16) * height };
  await page.hover("#map .cells", { position: { x: 1, y: 1 } });
  await page.hover("#map .cells", { position });
  await waitForText(page, "#hovered", `Cell ${best.cell}: objective ${Number(best.objective.toPrecision(4))}`);
});

test("a creature from a file plays, and an invalid one says why", async (context) => {
  const { env, page, elites } = await openFinishedRun(context);
  const path = join(env.directory, "mine.json");
  writeFileSync(path, JSON.stringify({ genome: elites[3].genome }));
  const [{ creature }] = env.runJson("decode mine.json");
  writeFileSync(path, JSON.stringify({ creature, heights: elites[3].heights }, null, 2));
  await page.setInputFiles("#creature-file", path);
  await waitForText(page, "#playing", `The creature of mine.json: fitness ${elites[3].fitness.toFixed(1)}`);
  assert.deepEqual((await downloadAndVerifyCase(env, page)).creature, creature);

  creature.modules[0].half_width = 3;
  writeFileSync(path, JSON.stringify({ creature }));
  await page.setInputFiles("#creature-file", path);
  await waitForText(page, "#playing", "modules[0].half_width: expected a number from 0.1 to 0.5");
  // Chromium logs the response's status of 400.
  env.pageErrors.length = 0;
});

test("hovering previews a cell, and clicking plays the kernel's episode", async (context) => {
  const { env, page, elites } = await openFinishedRun(context);
  const [elite, initialImage] = [elites.at(-1), await captureCanvas(page, "#preview canvas")];
  await page.hover("#map .cells", await getCellCentre(page, elite.cell));
  await waitForText(page, "#hovered", `Cell ${elite.cell}: fitness ${elite.fitness.toFixed(1)}`);
  assert.notEqual(await captureCanvas(page, "#preview canvas"), initialImage);

  await page.click("#map .cells", await getCellCentre(page, elite.cell));
  await waitForText(page, "#playing", `Pair ${elite.id}:`);
  await page.waitForFunction(() => document.querySelector("ambler-player input").value > 10);
  await page.getByRole("button", { name: "Pause" }).click();
  const pausedStep = await getStep(page);
  await page.waitForTimeout(200);
  assert.equal(await getStep(page), pausedStep);

  const [frames, images] = [env.runJson(`replay run --cell ${elite.cell}`), new Set()];
  for (const step of [0, 150, elite.steps]) {
    await page.getByLabel("Step", { exact: true }).fill(String(step));
    const displayedPosition = Number(
      (await page.getByLabel("Step", { exact: true }).getAttribute("aria-valuetext")).match(/at (\S+)/)[1],
    );
    assert.ok(Math.abs(displayedPosition - (frames[step].bodies[0].x * 30) / 14) < 0.06);
    images.add(await captureCanvas(page, ".view"));
  }
  assert.equal(images.size, 3);
  await page.getByLabel("Speed").selectOption("8");
  await page.getByRole("button", { name: "Play" }).click();
  await page.locator("ambler-player button", { hasText: "Play" }).waitFor();
  assert.equal(await getStep(page), elite.steps);
  assert.deepEqual((await downloadAndVerifyCase(env, page)).world, { gravity: 8, episode_steps: 400 });
});

test("a creature can be run on another cell's terrain, and on a drawn terrain", async (context) => {
  const { env, page, elites } = await openFinishedRun(context);
  const otherElite = elites.at(-1);
  await page.click("#map .cells", await getCellCentre(page, elites[1].cell));
  await waitForText(page, "#playing", `Pair ${elites[1].id}:`);
  await page.click("#swap-terrain");
  await page.click("#map .cells", await getCellCentre(page, otherElite.cell));
  await waitForText(page, "#playing", `on the terrain of pair ${otherElite.id}`);
  const swappedCase = await downloadAndVerifyCase(env, page);
  assert.deepEqual([swappedCase.genome, swappedCase.heights], [elites[1].genome, otherElite.heights]);

  await page.click("#draw");
  await page.getByRole("button", { name: "Flatten" }).click();
  await page.getByLabel("Up to").selectOption("8");
  const { x, y, width, height } = await page.locator("ambler-terrain-editor canvas").boundingBox();
  await page.mouse.move(x + (120 / 220) * width, y + height - 2);
  await page.mouse.down();
  await page.mouse.move(x + width + 20, y - 20, { steps: 7 });
  await Promise.all([
    page.waitForResponse((response) => response.request().postData()?.includes(",8]")),
    page.mouse.up(),
  ]);
  await page.waitForFunction(() => decodeURIComponent(document.querySelector("#download").href).includes(",8.0]"));
  const { heights } = await downloadAndVerifyCase(env, page);
  assert.ok(heights.slice(0, 98).every((metres) => metres === 0) && heights[150] > 3 && heights[150] < 6);
  assert.ok(heights.every((metres, index) => index === 0 || metres >= heights[index - 1]));
});

test("the slider shows the map at earlier iterations, and an elite's ancestors are listed", async (context) => {
  // Disable lineages: their intermediate generations are not stored, so their creatures' only ancestor is the founder.
  const { env, page, elites } = await openFinishedRun(
    context,
    undefined,
    "--set lineages.count=0 --set retrials.count=0",
  );
  const [history, finalImage] = [env.runJson("export run --what history"), await captureCanvas(page, "#map canvas")];
  await page.getByLabel("Iteration", { exact: false }).first().fill("2");
  await waitForText(page, "#iteration-label", `2: ${history[1].num_elites} elites`);
  assert.notEqual(await captureCanvas(page, "#map canvas"), finalImage);
  await page.locator("#iteration").fill("15");
  await waitForText(page, "#iteration-label", `15: ${elites.length} elites`);
  assert.equal(await captureCanvas(page, "#map canvas"), finalImage);

  const byId = new Map(env.runJson("export run --what insertions").map((row) => [row.id, row]));
  const lineage = [];
  for (let pair = elites[0]; pair; pair = byId.get(pair.parent)) lineage.push(pair);
  assert.ok(lineage.length > 2);
  assert.equal(await page.locator("#ancestors button").count(), lineage.length);
  await page.locator("#ancestors button").last().click();
  await waitForText(page, "#playing", `Pair ${lineage.at(-1).id}: fitness ${lineage.at(-1).fitness.toFixed(1)}`);
});

test("the map supports keyboard navigation", async (context) => {
  const { page, elites } = await openFinishedRun(context);
  const [[column, row], target] = [elites[0].cell, elites.at(-1)];
  await page.focus("#zoom-in");
  await page.keyboard.press("Tab");
  const moves = [
    [target.cell[0] - column, "ArrowRight", "ArrowLeft"],
    [target.cell[1] - row, "ArrowUp", "ArrowDown"],
  ];
  for (const [distance, positiveKey, negativeKey] of moves) {
    for (let count = 0; count < Math.abs(distance); count++)
      await page.keyboard.press(distance > 0 ? positiveKey : negativeKey);
  }
  await waitForText(page, "#hovered", `Cell ${target.cell}:`);
  await page.keyboard.press("Enter");
  await waitForText(page, "#playing", `Pair ${target.id}:`);
});

test("a mobile viewport has no horizontal overflow, and a tap plays a cell", async (context) => {
  const { page, elites } = await openFinishedRun(context, { viewport: { width: 360, height: 700 }, hasTouch: true });
  await page.tap("#map .cells", await getCellCentre(page, elites[2].cell));
  await waitForText(page, "#playing", `Pair ${elites[2].id}:`);
  await page.tap("#draw");
  await assertNoHorizontalOverflow(page);
});

test("the page updates during a run and after it stops", async (context) => {
  const env = TestEnvironment.create(context);
  const child = env.spawn(
    `run --iterations 1000000 --threads 1 ${SMALL_RUN_FLAGS} --map dynamic --set autoencoder.epochs=50 --out`,
    XSS_PAYLOAD,
  );
  const page = await env.openViewer(XSS_PAYLOAD);
  await waitForText(page, "#state", "running");
  await waitForText(page, "#playing", "Pair");
  const initialIteration = await page.locator("#iteration").inputValue();
  const initialImage = await captureCanvas(page, "#map canvas");
  await page.waitForFunction(
    (initial) => document.querySelector("#iteration").valueAsNumber > initial,
    Number(initialIteration),
  );
  assert.notEqual(await captureCanvas(page, "#map canvas"), initialImage);

  child.kill("SIGINT");
  await waitForText(page, "#state", "stopped");
  const [{ iterations, num_elites }] = env.runJson("status --json", XSS_PAYLOAD);
  await waitForText(page, "#iteration-label", `${iterations.toLocaleString("en")}: ${num_elites} elites`);
  assert.deepEqual(
    [await page.textContent("h1"), await page.textContent("#map .x-title")],
    [XSS_PAYLOAD, "CPPN nodes"],
  );
});

test("a baseline's map with custom measures shows their axis titles and ranges", async (context) => {
  const env = TestEnvironment.create(context);
  env.run(`run --out run --iterations 6 ${SMALL_RUN_FLAGS} --method nslc --map turns,modules`);
  const page = await env.openViewer("run");
  await waitForText(page, "#playing", "Pair");
  assert.equal(await page.textContent("#map .x-title"), "Counter-clockwise turns");
  assert.deepEqual(await page.locator("#map .x-ticks > *").allTextContents(), ["-25", "-12.5", "0", "12.5", "25"]);
  assert.deepEqual(await page.locator("#map .y-ticks > *").allTextContents(), ["1", "7", "13", "19", "25"]);
});

test("a study's page updates as runs finish, escapes HTML in names, and links to each run", async (context) => {
  const env = TestEnvironment.create(context);
  writeFileSync(
    join(env.directory, "study.toml"),
    `[variants.plain]\n[variants.${JSON.stringify(XSS_PAYLOAD)}]\nworld.gravity = 3`,
  );
  env.run(`study --out study --config study.toml --runs 2 --iterations 3 ${SMALL_RUN_FLAGS} --shard 1/4`);
  const page = await env.openViewer("study");
  await waitForText(page, "#summary", "4 runs: 1 finished, 3 waiting");
  env.run("resume study");
  await waitForText(page, "#summary", "4 runs: 4 finished");
  await waitForText(page, "#comparison svg >> nth=0", "p = ");
  assert.deepEqual(await page.locator("#runs h3").allTextContents(), ["plain", XSS_PAYLOAD]);
  assert.equal(await page.locator("img").count(), 0);

  await page.locator("#runs a").last().click();
  const { qd_score } = env.runJson("export study --what runs").at(-1);
  await waitForText(page, "#summary", `QD score ${Math.round(qd_score).toLocaleString("en")}`);
  assert.equal(await page.textContent("h1"), `${XSS_PAYLOAD}, seed 2`);
  await waitForText(page, "#playing", "Pair");
  await page.click("#back");
  await waitForText(page, "#summary", "4 runs");
});

test("a report works offline: it plays its replays and saves its charts", async (context) => {
  const env = TestEnvironment.create(context);
  writeFileSync(
    join(env.directory, "study.toml"),
    `[variants.plain]\n[variants.${JSON.stringify(`</script>${XSS_PAYLOAD}`)}]\nworld.gravity = 3`,
  );
  env.run(`study --out study --config study.toml --runs 2 --iterations 6 ${SMALL_RUN_FLAGS}`);
  env.run("run --out single --iterations 1");
  for (const [directory, sections] of [
    ["study", ["variants", "atlas", "maps", "references", "comparison"]],
    ["single", ["atlas", "maps"]],
  ]) {
    const file = join(env.directory, env.run("report", directory).trim());
    const page = await env.openPage(`file://${file}`, { offline: true, viewport: { width: 360, height: 700 } });
    const ids = await page.locator("section[id]").evaluateAll((elements) => elements.map((section) => section.id));
    assert.deepEqual(ids, [...sections, "curves", "lineage", "difficulty", "gait", "courses", "gallery"]);
    assert.equal(await page.locator("img").count(), 0);
    await assertNoHorizontalOverflow(page);

    await page.getByRole("button", { name: "Play" }).first().click();
    await page.waitForFunction(() => document.querySelector("ambler-player input").value > 10);
    for (const [format, signature] of [
      ["SVG", "<svg"],
      ["PNG", "\x89PNG"],
    ]) {
      const [download] = await Promise.all([
        page.waitForEvent("download"),
        page.getByLabel(`Save as ${format}`).first().click(),
      ]);
      assert.equal(
        Buffer.concat(await (await download.createReadStream()).toArray()).toString("latin1", 0, 4),
        signature,
      );
    }
  }
});
