// The page of a study: each run's progress, and the report's figures for the finished runs.

import "./charts.js";
import { createElement, fetchJson, formatInteger, getElement, poll, setText } from "./page.js";
import { Player } from "./player.js";

/**
 * @typedef {{variant: number, seed: string, folder: string, done: number | null, planned: number, state: string}} Run
 * @typedef {{name: string, variants: string[], runs: Run[]}} Progress
 */

let figuresEtag = "";
/** The reason for each run that cannot be read, by its directory. Only reading a whole run finds most damage. @type {Map<string, string>} */
let failures = new Map();
/** A newer gallery, which waits until no replay is playing. @type {Element | null} */
let pendingGallery = null;

/** @param {Run} run */
function createBadge({ seed, folder: directory, done: completedIterations, planned: plannedIterations, state }) {
  const title = `Seed ${seed}: ${state}${completedIterations === null ? "" : `, iteration ${formatInteger(completedIterations)} of ${formatInteger(plannedIterations)}`}`;
  const properties = { title, ariaLabel: title, className: state, id: `run-${directory}` };
  const href = `?${new URLSearchParams({ run: directory })}`;
  const element =
    state === "waiting" ? createElement("span", properties, seed) : createElement("a", { ...properties, href }, seed);
  element.style.setProperty("--done", `${(100 * (completedIterations ?? 0)) / plannedIterations}%`);
  return element;
}

async function refreshRuns() {
  /** @type {Progress} */
  const { name, variants, runs } = await fetchJson("study");
  for (const run of runs.filter((other) => failures.has(other.folder))) run.state = "failed";
  Object.assign(getElement("#failures", HTMLElement), {
    hidden: failures.size === 0,
    textContent: [...failures.values()].join("\n"),
  });
  document.title = `${name} · Ambler`;
  setText("h1", name);
  const counts = ["finished", "running", "stopped", "waiting", "failed"].map((state) => [
    runs.filter((run) => run.state === state).length,
    state,
  ]);
  setText(
    "#summary",
    `${formatInteger(runs.length)} runs: ${counts
      .filter(([count]) => count)
      .map((count) => count.join(" "))
      .join(", ")}`,
  );

  const rows = variants.flatMap((variant, variantIndex) => [
    createElement("h3", {}, variant),
    createElement("div", { className: "row" }, ...runs.filter((run) => run.variant === variantIndex).map(createBadge)),
  ]);
  const [list, focusedId] = [getElement("#runs", HTMLElement), document.activeElement?.id ?? ""];
  if (rows.every((row, index) => row.isEqualNode(list.children[index]))) return;
  list.replaceChildren(...rows);
  document.getElementById(focusedId)?.focus({ preventScroll: true });
}

const isReplayPlaying = () =>
  [...document.querySelectorAll("ambler-player")].some((player) => player instanceof Player && player.isPlaying);

async function refreshFigures() {
  /** @type {{stamp: string, html: string, failures: [string, string][]} | null} */
  const figures = await fetchJson("figures", { seen: figuresEtag });
  if (figures) {
    [figuresEtag, failures] = [figures.stamp, new Map(figures.failures)];
    // Safe for innerHTML: the server HTML-escapes all user-supplied names.
    const template = createElement("template", {
      innerHTML: figures.html || "<section><p>Figures appear when a run is finished.</p></section>",
    });
    pendingGallery = template.content.querySelector("#gallery");
    pendingGallery?.remove();
    getElement("#figures", HTMLElement).replaceChildren(template.content);
    await refreshRuns();
  }
  if (!pendingGallery || isReplayPlaying()) return;
  document.getElementById("gallery")?.remove();
  getElement("main", HTMLElement).append(pendingGallery);
  pendingGallery = null;
}

poll(refreshRuns, 2);
poll(refreshFigures, 4);
