// Prints the seconds until a page is ready: node bench-load.js FILE.html | DIR COMMAND...

import { once } from "node:events";
import { pathToFileURL } from "node:url";
import { TestEnvironment } from "./environment.js";

// Matches a run's first replay, a study's comparison, a breeding run's cards, or a report's chart.
const READY_SELECTOR = "#playing:has-text('Pair'), #comparison svg, #page .card-button, section[id] svg";

const [env, [target, ...commandArgs]] = [new TestEnvironment(), process.argv.slice(2)];
await env.openPage("about:blank");
const start = performance.now();
const server = commandArgs.length > 0 && env.spawn(commandArgs.join(" "), target);
const url = server ? String((await once(server.stdout, "data"))[0]).trim() : pathToFileURL(target).href;
await (await env.openPage(url)).locator(READY_SELECTOR).first().waitFor({ timeout: 300_000 });
console.log((performance.now() - start) / 1000);
await env.dispose();
