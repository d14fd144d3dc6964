// Test fixture: runs the `ambler` binary in a temporary directory, and opens its pages in headless Chromium.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { chromium } from "playwright-core";

const AMBLER_PATH = resolve(process.env.AMBLER ?? new URL("../../target/release/ambler", import.meta.url).pathname);
const findExecutable = (name) =>
  process.env.PATH.split(delimiter)
    .map((directory) => join(directory, name))
    .find(existsSync);

/** Flags for a short run that quickly fills the map and the lists of found and solved terrains. */
export const SMALL_RUN_FLAGS =
  "--batch-size 60 --set ground=whole --set archive.threshold=5 --set world.episode_steps=400 --set cppn.perturb_deviation=0.5 --set records.solved_fitness=12";

export class TestEnvironment {
  directory = mkdtempSync(join(tmpdir(), "ambler-"));
  /** Console errors, uncaught exceptions, and requests outside a page's own URL. */
  pageErrors = [];
  #children = [];
  #browser = null;

  /** Creates an environment that is disposed of after the test, and fails the test if `pageErrors` is not empty. */
  static create(context) {
    const env = new TestEnvironment();
    context.after(async () => {
      await env.dispose();
      assert.deepEqual(env.pageErrors, []);
    });
    return env;
  }

  async dispose() {
    await this.#browser?.close();
    const running = this.#children.filter((child) => child.exitCode === null && child.signalCode === null);
    await Promise.all(running.map((child) => child.kill("SIGKILL") && once(child, "exit")));
    rmSync(this.directory, { recursive: true });
  }

  /** Runs `ambler` and returns its stdout. `commandLine` is split at spaces, and `extraArgs` are passed unchanged. */
  run(commandLine, ...extraArgs) {
    return execFileSync(AMBLER_PATH, [...commandLine.split(" "), ...extraArgs], {
      cwd: this.directory,
      stdio: "pipe",
      maxBuffer: 1e9,
    }).toString();
  }

  /** Like `run`, but parses stdout as JSON Lines. */
  runJson(commandLine, ...extraArgs) {
    return this.run(commandLine, ...extraArgs)
      .trim()
      .split("\n")
      .map(JSON.parse);
  }

  /** The outcomes that `ambler eval` gives for `cases`. */
  evaluateCases(cases) {
    writeFileSync(join(this.directory, "cases.jsonl"), cases.map((entry) => JSON.stringify(entry)).join("\n"));
    return this.runJson("eval cases.jsonl");
  }

  spawn(commandLine, ...extraArgs) {
    const child = spawn(AMBLER_PATH, [...commandLine.split(" "), ...extraArgs], {
      cwd: this.directory,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.#children.push(child);
    return child;
  }

  async openViewer(directory, options) {
    const hasFile = (name) => existsSync(resolve(this.directory, directory, name));
    while (!hasFile("run.sqlite") && !hasFile("ambler-study.toml"))
      await new Promise((callback) => setTimeout(callback, 20));
    const [url] = await once(this.spawn("view", directory).stdout, "data");
    return this.openPage(String(url).trim(), options);
  }

  async openPage(url, options) {
    this.#browser ??= await chromium.launch({
      executablePath: process.env.CHROMIUM ?? findExecutable("chromium"),
      args: ["--disable-gpu"],
    });
    const page = await this.#browser.newPage({ viewport: { width: 1366, height: 768 }, ...options });
    page.on("console", (message) => message.type() === "error" && this.pageErrors.push(message.text()));
    page.on("pageerror", (error) => this.pageErrors.push(error.message));
    page.on(
      "request",
      (request) => request.url().startsWith(url) || this.pageErrors.push(`unexpected request to ${request.url()}`),
    );
    await page.goto(url);
    return page;
  }
}

/** Returns the `click` or `hover` options that target the centre of a cell of the elite map. */
export async function getCellCentre(page, [column, row], binCount = 25) {
  const { width, height } = await page.locator("#map .cells").boundingBox();
  return { position: { x: ((column + 0.5) / binCount) * width, y: (1 - (row + 0.5) / binCount) * height } };
}

export const XSS_PAYLOAD = `<img src=x onerror="console.error(1)"> & 'é'`;

export const waitForText = (page, selector, text) => page.locator(selector, { hasText: text }).waitFor();
export const captureCanvas = (page, selector) =>
  page
    .locator(selector)
    .first()
    .evaluate((canvas) => canvas.toDataURL());
export const assertNoHorizontalOverflow = async (page) =>
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth), 0);
