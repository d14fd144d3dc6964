// The atlas, gaits, races and obstacle courses of a run's page.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertNoHorizontalOverflow, captureCanvas, getCellCentre, waitForText } from "./environment.js";
import { downloadAndVerifyCase, getStep, openFinishedRun } from "./viewer-helpers.js";

test("the atlas draws each elite, colours by any value, and zooms about the current cell", async (context) => {
  const { page, elites } = await openFinishedRun(context);
  const countDrawings = async () =>
    decodeURIComponent(await page.getAttribute("#map img", "src")).match(/<rect/g).length;
  await waitForText(page, "#map .note", "heights are ×");
  assert.equal(await countDrawings(), elites.length);
  await page.selectOption("#drawing", "true-scale");
  await waitForText(page, "#map .note", "at true scale");
  await page.selectOption("#drawing", "bodies");
  await waitForText(page, "#map .note", "initial pose");
  assert.equal(await countDrawings(), elites.length);

  const elite = elites.at(-1);
  await page.hover("#map .cells", await getCellCentre(page, elite.cell));
  await page.selectOption("#colouring", "motor-work");
  await waitForText(page, "#hovered", `Motor work: ${Math.round(100 * elite.motor_work) / 100} J`);
  await page.selectOption("#colouring", "founder");
  await waitForText(page, "#hovered", `Founder: pair ${elite.founder}`);
  assert.ok((await page.locator("#map .legend-entry").count()) > 1);

  await page.hover("#map .cells", await getCellCentre(page, elite.cell));
  const ticks = await page.locator("#map .x-ticks").textContent();
  await page.locator("#map .cells").press("+");
  await page.locator("#map .cells").press("+");
  assert.notEqual(await page.locator("#map .x-ticks").textContent(), ticks);
  const marker = await page.locator("#map .hovered").boundingBox();
  assert.ok(Math.abs(marker.width - ((await page.locator("#map .cells").boundingBox()).width * 4) / 25) < 1);
  await page.mouse.click(marker.x + marker.width / 2, marker.y + marker.height / 2);
  await waitForText(page, "#playing", `Pair ${elite.id}:`);
  assert.equal(await page.locator("#lineage-charts img").count(), 4);
});

test("the gait shows the kernel's contacts and scrubs the replay, and sensors can be hidden", async (context) => {
  const { env, page } = await openFinishedRun(context);
  const frames = env.runJson("replay run");
  const moduleCount = frames[0].bodies.length;
  // For each module, the fraction of the columns whose top pixel has the colour of a contact.
  const shadedFractions = await page.locator("ambler-gait canvas").evaluate((canvas, rowCount) => {
    const [context, width] = [canvas.getContext("2d"), canvas.width - 30];
    return Array.from({ length: rowCount }, (_, row) => {
      const { data } = context.getImageData(30, Math.ceil((row * (canvas.height - 16)) / rowCount + 1), width, 1);
      return data.filter((value, index) => index % 4 === 1 && value < 215 && value > 140).length / width;
    });
  }, moduleCount);
  for (const [module, fraction] of shadedFractions.entries())
    assert.ok(
      Math.abs(fraction - frames.filter(({ bodies }) => bodies[module].contact).length / 400) < 0.12,
      `module ${module}`,
    );

  const { width } = await page.locator("ambler-gait canvas").boundingBox();
  await page.click("ambler-gait canvas", { position: { x: 30 + (width - 30) / 2, y: 20 } });
  assert.ok(Math.abs((await getStep(page)) - 200) <= 1);
  assert.match(await page.getAttribute("ambler-player input", "aria-valuetext"), /units \(.* m\)/);
  assert.match(await page.textContent("#playing"), /fitness \S+ \(\S+ m\).* after 8.0 s/);
  const image = await captureCanvas(page, ".view");
  await page.uncheck("#sensors");
  assert.notEqual(await captureCanvas(page, ".view"), image);
});

test("four creatures race on one terrain", async (context) => {
  const { env, page, elites } = await openFinishedRun(context);
  await page.click("#race");
  for (const elite of elites.slice(1, 5)) {
    await page.click("#map .cells", await getCellCentre(page, elite.cell));
    await waitForText(page, "#playing", `Pair ${elite.id} reached`);
  }
  const results = [...(await page.textContent("#playing")).matchAll(/Pair (\d+) reached (\S+)/g)];
  const racers = [0, 2, 3, 4].map((index) => ({ ...elites[index], heights: elites[0].heights }));
  const expected = env
    .evaluateCases(racers)
    .map(({ fitness }, index) => [String(racers[index].id), fitness.toFixed(1)]);
  assert.deepEqual(
    results.map((match) => match.slice(1)),
    expected,
  );
});

test("an entry of the obstacle courses plays by keyboard, and is in view on a phone", async (context) => {
  const { env, page } = await openFinishedRun(context, { viewport: { width: 390, height: 720 } });
  await page.locator("#run-courses").press("Enter");
  await page.locator("#courses button").first().focus();
  for (const key of ["ArrowDown", ...Array(11).fill("ArrowRight")]) await page.keyboard.press(key);
  const entry = await page.evaluate(() => document.activeElement.textContent);
  await page.keyboard.press("Enter");
  await waitForText(page, "#playing", "on stairs-2");
  const [caption, view] = await Promise.all(
    ["#playing", ".view"].map((selector) => page.locator(selector).boundingBox()),
  );
  assert.ok(caption.y >= -1 && view.y + view.height <= 720);
  assert.equal((await downloadAndVerifyCase(env, page)).fitness.toFixed(0), entry);
  assert.equal(await page.locator('#courses button[tabindex="0"]').count(), 1);
  await assertNoHorizontalOverflow(page);
});
