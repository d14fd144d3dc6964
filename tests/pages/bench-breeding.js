// Times how long each page of a breeding run takes to appear after a pick: npm run bench-breeding -- [FLAGS]

import { once } from "node:events";
import { TestEnvironment } from "./environment.js";

const [env, latencies] = [new TestEnvironment(), []];
const url = String(
  (await once(env.spawn("breed structures --out run", ...process.argv.slice(2)).stdout, "data"))[0],
).trim();
const page = await env.openPage(url);
await page.locator("#page .card-button").first().waitFor();
for (let heading; (heading = await page.textContent("#heading")).startsWith("Generation");) {
  // Scripted judge: select the structures of which a fifth of the blocks are quartz.
  for (const [index, id] of (await (await fetch(`${url}api/state`)).json()).page.entries()) {
    const blocks = (await (await fetch(`${url}files/${id}.json`)).json()).blocks.filter((block) => block !== "air");
    if (blocks.filter((block) => block === "quartz_block").length > blocks.length / 5)
      await page.locator("#page .card-button").nth(index).click();
  }
  await page.locator('#submit[aria-disabled="false"]').waitFor();
  const start = performance.now();
  await page.click("#submit");
  await page.waitForFunction(
    (previousHeading) =>
      ![previousHeading, "…"].some((suffix) => document.querySelector("#heading").textContent.endsWith(suffix)),
    heading,
  );
  latencies.push((performance.now() - start) / 1000);
}
console.log(`${latencies.length} pages, in seconds: ${latencies.map((latency) => latency.toFixed(2)).join(" ")}`);
await env.dispose();
