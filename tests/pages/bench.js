// Times the viewer and the report on a finished run: npm run bench -- DIR

import { once } from "node:events";
import { cpSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { TestEnvironment, getCellCentre } from "./environment.js";

const ITERATIONS_ADDED = 300;
const REPETITIONS = 3;

const [env, runDirectory] = [new TestEnvironment(), resolve(process.env.INIT_CWD ?? ".", process.argv[2])];
const computeMedian = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function measureSeconds(task) {
  const start = performance.now();
  await task();
  return (performance.now() - start) / 1000;
}

const reportSeconds = await measureSeconds(() => env.run("report --to report.html", runDirectory));
console.log(
  `report: ${reportSeconds.toFixed(2)} s, ${(statSync(join(env.directory, "report.html")).size / 1e6).toFixed(1)} MB`,
);

const [page, latencies] = [await env.openViewer(runDirectory), []];
await page.locator("#playing", { hasText: "Pair" }).waitFor();
await page.evaluate(() => {
  addEventListener("click", (event) => (window.clickTime = event.timeStamp), true);
  const onMutation = () => requestAnimationFrame(() => window.resolveLatency(performance.now() - window.clickTime));
  new MutationObserver(onMutation).observe(document.querySelector("#playing"), { childList: true });
});
for (const { cell } of env.runJson("export", runDirectory).filter((_, index) => index % 10 === 0)) {
  await page.evaluate(() => void (window.latency = new Promise((resolve) => (window.resolveLatency = resolve))));
  await page.click("#map .cells", await getCellCentre(page, cell));
  latencies.push(await page.evaluate(() => window.latency));
}
console.log(
  `click to first frame: median ${computeMedian(latencies).toFixed(0)} ms, worst of ${latencies.length} ${Math.max(...latencies).toFixed(0)} ms`,
);
for (const drawing of ["bodies", "true-scale", "terrains"]) {
  const milliseconds = await page.evaluate(async (value) => {
    const [select, start] = [document.querySelector("#drawing"), performance.now()];
    Object.assign(select, { value }).onchange();
    await new Promise((resolve) =>
      new MutationObserver(resolve).observe(document.querySelector("#map .layers"), { childList: true }),
    );
    // The second frame begins after the first has been painted.
    for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
    return performance.now() - start;
  }, drawing);
  console.log(`atlas of ${drawing}: ${milliseconds.toFixed(0)} ms`);
}
await page.close();

// Worst case for the viewer's overhead: extend the finished run, while the browser competes for the same cores.
const [{ iterations }] = env.runJson("status --json", runDirectory);
const times = { alone: [], viewed: [] };
for (let repetition = 0; repetition < REPETITIONS; repetition++) {
  for (const mode of ["alone", "viewed"]) {
    const copyDirectory = `${mode}-${repetition}`;
    cpSync(runDirectory, join(env.directory, copyDirectory), { recursive: true });
    const page = mode === "viewed" ? await env.openViewer(copyDirectory) : null;
    await page?.locator("#playing", { hasText: "Pair" }).waitFor();
    times[mode].push(
      await measureSeconds(() =>
        once(env.spawn(`resume ${copyDirectory} --iterations ${iterations + ITERATIONS_ADDED}`), "exit"),
      ),
    );
    await page?.close();
  }
}
const [aloneSeconds, viewedSeconds] = [computeMedian(times.alone), computeMedian(times.viewed)];
console.log(
  `${ITERATIONS_ADDED} more iterations: ${aloneSeconds.toFixed(1)} s alone, ${(viewedSeconds / aloneSeconds).toFixed(3)} times that with a page open`,
);
await env.dispose();
