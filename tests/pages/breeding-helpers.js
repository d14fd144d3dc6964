// Starting a breeding run, and acting on its page.

import { once } from "node:events";
import { waitForText } from "./environment.js";

export const getCard = (page, position) => page.locator("#page .card-button").nth(position);
export const waitForButtons = (page) => page.locator('#submit[aria-disabled="false"]').waitFor();

export async function openBreedingPage(env, url, options) {
  const page = await env.openPage(url, options);
  await waitForButtons(page);
  return page;
}

export async function startBreeding(env, commandLine, options) {
  const child = env.spawn(commandLine);
  const url = String((await once(child.stdout, "data"))[0]).trim();
  return { child, url, page: await openBreedingPage(env, url, options) };
}

export async function killProcess(child) {
  child.kill("SIGKILL");
  await once(child, "exit");
}

/** Toggles each card's tick, and waits until the server has stored it. */
export async function toggleTicks(page, positions) {
  for (const position of positions)
    await Promise.all([page.waitForResponse(/api\/order/), getCard(page, position).click()]);
}

export async function submitSelection(page, positions, expectedHeading) {
  await toggleTicks(page, positions);
  await page.click("#submit");
  await waitForText(page, "#heading", expectedHeading);
}

export const listTicks = (page) =>
  page
    .locator("#page .card-button")
    .evaluateAll((cards) => cards.flatMap((card, position) => (card.ariaPressed === "true" ? [position] : [])));

export const readPositiveLabels = (env) =>
  env
    .runJson("export run --what labels")
    .filter((row) => row.liked)
    .map((row) => [row.generation, row.position])
    .sort();

export const fetchState = async (url) => (await fetch(`${url}api/state`)).json();

/** Posts `command` as a tab that displays `state` would. */
export const postCommand = (url, { run, page_key }, command) =>
  fetch(`${url}api/order`, { method: "POST", body: JSON.stringify({ run, page_key, name: "", tab: "", ...command }) });
