// Opening a finished run's page, and checking what it plays.

import assert from "node:assert/strict";
import { join } from "node:path";
import { SMALL_RUN_FLAGS, TestEnvironment, waitForText } from "./environment.js";

export const getStep = async (page) => Number(await page.getByLabel("Step", { exact: true }).inputValue());

export async function openFinishedRun(context, options, flags = "") {
  const env = TestEnvironment.create(context);
  env.run(`run --out run --iterations 15 ${SMALL_RUN_FLAGS} --set world.gravity=8 ${flags}`.trim());
  const page = await env.openViewer("run", options);
  await waitForText(page, "#playing", "Pair");
  const elites = env.runJson("export run").sort((a, b) => b.fitness - a.fitness);
  return { env, page, elites };
}

/** Downloads and returns the current case. Asserts that its fitness matches both `ambler eval` and the page. */
export async function downloadAndVerifyCase(env, page) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
  await download.saveAs(join(env.directory, "case.jsonl"));
  const downloadedCase = JSON.parse(Buffer.concat(await (await download.createReadStream()).toArray()));
  assert.equal(env.runJson("eval case.jsonl")[0].fitness, downloadedCase.fitness);
  await waitForText(page, "#playing", `fitness ${downloadedCase.fitness.toFixed(1)}`);
  return downloadedCase;
}
