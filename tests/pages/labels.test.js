// No tick is lost, and no candidate gets a label from a judge who has not seen it.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  fetchState,
  getCard,
  killProcess,
  listTicks,
  openBreedingPage,
  postCommand,
  readPositiveLabels,
  startBreeding,
  submitSelection,
  toggleTicks,
  waitForButtons,
} from "./breeding-helpers.js";
import { TestEnvironment, assertNoHorizontalOverflow, waitForText } from "./environment.js";

const COMMAND = "breed structures --out run";

test("ticks and names survive a reload, and a kill with a resume", async (context) => {
  const env = TestEnvironment.create(context);
  const { child, page } = await startBreeding(env, COMMAND);
  await toggleTicks(page, [2, 9]);
  await Promise.all([page.waitForResponse(/api\/order/), page.fill("#name", "first")]);
  await toggleTicks(page, [11]);
  const [popup] = await Promise.all([page.waitForEvent("popup"), page.evaluate(() => void open(".", "", "noopener"))]);
  await popup.fill("#name", "second");
  await page.bringToFront();
  await page.reload();
  await waitForButtons(page);
  assert.deepEqual([await listTicks(page), await page.inputValue("#name")], [[2, 9, 11], "first"]);
  await Promise.all([page.close(), popup.close()]);
  await killProcess(child);
  const resumed = (await startBreeding(env, "resume run")).page;
  assert.deepEqual([await listTicks(resumed), await resumed.inputValue("#name")], [[2, 9, 11], "first"]);
});

test("another judge's submission, undo and redo keep every tick, and are announced", async (context) => {
  const env = TestEnvironment.create(context);
  const { url, page: first } = await startBreeding(env, COMMAND);
  const [second, state] = [await openBreedingPage(env, url), await fetchState(url)];
  await first.fill("#name", "first");
  await second.fill("#name", "second");
  await toggleTicks(first, [1, 2]);
  await waitForText(second, "#submit", "Breed from 2 picks");
  await submitSelection(second, [3], "Generation 1:");
  await waitForText(first, "#stale", "second submitted that page");
  const [expected, digest] = [[1, 2, 3].map((position) => [0, position]), env.runJson("status run --json")[0].digest];
  assert.deepEqual(readPositiveLabels(env), expected);

  await toggleTicks(first, [6]);
  await second.click("#undo");
  await waitForText(first, "#stale", "second undid the last page");
  await waitForButtons(second);
  assert.deepEqual([await listTicks(first), await listTicks(second)], [[1, 2], [3]]);
  assert.equal(await second.getAttribute("#undo", "aria-disabled"), "true");
  await second.click("#redo");
  await waitForText(first, "#heading", "Generation 1:");
  assert.deepEqual([await listTicks(first), env.runJson("status run --json")[0].digest], [[6], digest]);

  // A tick that was on its way while the page was submitted.
  await postCommand(url, state, { do: "tick", generation: 0, id: state.page[20], is_ticked: true });
  assert.deepEqual([env.runJson("export run --what favourites").length, readPositiveLabels(env)], [4, expected]);
});

test("repeated clicks and Ctrl+Enter in the dialog submit no unseen page, and no button moves", async (context) => {
  const env = TestEnvironment.create(context);
  const { page, url } = await startBreeding(env, COMMAND);
  // Records each layout of the buttons, and clicks twice at the moment when the next page appears.
  await page.evaluate(() => {
    const buttons = [...document.querySelectorAll(".toolbar button")];
    globalThis.layouts = new Set();
    new MutationObserver(() => {
      globalThis.layouts.add(String(buttons.map((button) => [button.offsetLeft, button.offsetWidth])));
      if (globalThis.hasClicked || !document.querySelector("#heading").textContent.includes("1:")) return;
      globalThis.hasClicked = true;
      for (const id of ["submit", "undo"]) document.getElementById(id).click();
    }).observe(document.body, { subtree: true, childList: true });
  });
  await toggleTicks(page, [0]);
  await page.dblclick("#submit", { position: { x: 3, y: 9 } });
  await waitForText(page, "#heading", "Generation 1:");
  await waitForButtons(page);
  assert.equal(await page.evaluate(() => document.activeElement.id), "submit");
  await page.keyboard.press("e");
  await page.locator("dialog[open]").waitFor();
  await page.keyboard.press("Control+Enter");
  await page.keyboard.press("Escape");
  await toggleTicks(page, [0]);
  assert.deepEqual([(await fetchState(url)).generation, await page.evaluate(() => globalThis.layouts.size)], [1, 1]);
});

test("a tab sends nothing to another run on its port, and stores its ticks once its own run is back", async (context) => {
  const env = TestEnvironment.create(context);
  const { child, page, url } = await startBreeding(env, COMMAND);
  const [port, state] = [`--port ${new URL(url).port}`, await fetchState(url)];
  await killProcess(child);
  await waitForText(page, "#error", "ambler resume run");
  await getCard(page, 5).click();
  const other = await startBreeding(env, `breed structures --out other ${port}`);
  await waitForText(page, "#error", "Another run");
  await page.click("#submit");
  assert.equal((await postCommand(url, state, { do: "pick", selection: {} })).status, 400);
  const { ticks, generation } = await fetchState(url);
  assert.deepEqual([ticks, generation], [[], 0]);
  await other.page.close();
  await killProcess(other.child);

  const resumed = await startBreeding(env, `resume run ${port}`);
  await waitForText(resumed.page, "#submit", "Breed from 1 pick");
  await page.locator("#error").waitFor({ state: "hidden" });
  env.pageErrors = env.pageErrors.filter((message) => !message.includes("net::ERR_"));
});

test("on a phone only the cards that were on the screen get labels, and the next page opens at its top", async (context) => {
  const env = TestEnvironment.create(context);
  const { page } = await startBreeding(env, COMMAND, { viewport: { width: 390, height: 720 } });
  await assertNoHorizontalOverflow(page);
  const zoom = await page.locator(".zoom").first().boundingBox();
  assert.ok(zoom.width >= 44 && zoom.height >= 44 && (await page.locator("#name").boundingBox()).y < zoom.y);
  await getCard(page, 23).evaluate((card) => card.scrollIntoView({ block: "center" }));
  await submitSelection(page, [23], "Generation 1:");
  const positions = env.runJson("export run --what labels").map((row) => row.position);
  assert.deepEqual(
    [0, 10, 22].map((position) => positions.includes(position)),
    [true, false, true],
  );
  assert.equal(await page.evaluate(() => scrollY), 0);
  env.run("verify run");

  await getCard(page, 22).focus();
  for (let count = 0; count < 6; count++) await page.keyboard.press("ArrowUp");
  const toolbar = await page.locator(".toolbar").boundingBox();
  assert.ok((await getCard(page, 10).boundingBox()).y >= toolbar.y + toolbar.height);
});

test("asking about every generation survives a reload, and all favourites are counted", async (context) => {
  const env = TestEnvironment.create(context);
  const { page, url } = await startBreeding(env, COMMAND);
  await Promise.all([page.waitForResponse(/api\/order/), page.check("#always-ask")]);
  await page.reload();
  await waitForButtons(page);
  assert.ok(await page.isChecked("#always-ask"));
  for (let generation = 1; generation <= 7; generation++) {
    const state = await fetchState(url);
    const candidates = await Promise.all(state.page.map(async (id) => (await fetch(`${url}files/${id}.jsonl`)).json()));
    const picks = candidates.flatMap(({ blocks }, position) => (blocks.includes("quartz_block") ? [position] : []));
    await postCommand(url, state, { do: "pick", selection: { picks } });
    await waitForText(page, "#heading", `Generation ${generation}:`);
  }
  await waitForText(page, "#summary", "the estimator judges between pages");
  await waitForText(page, "#favourites-hint", "The latest 48 are shown");
  await waitForText(
    page,
    "#download-favourites",
    `Download ${env.runJson("export run --what favourites").length} favourites`,
  );
});
