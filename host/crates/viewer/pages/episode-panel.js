// The run page's replay panel: plays a pair's episode, lists its ancestors, and runs its creature on other terrains
// and against other creatures.

import { GaitDiagram } from "./gait.js";
import {
  addArrowNavigation,
  coalesceCalls,
  createElement,
  fetchJson,
  formatCount,
  formatInteger,
  getElement,
  setText,
} from "./page.js";
import { describeEnding, Player, RACE_COLOURS } from "./player.js";
import { drawSensors } from "./sensors.js";
import { TerrainEditor } from "./terrain-editor.js";

/**
 * @import { Gait } from "./gait.js"
 * @import { Replay } from "./player.js"
 * @typedef {object} Pair A creature and its terrain, serialised by `run_api.rs`.
 * @property {number} id
 * @property {string} genome
 * @property {number[]} heights
 * @property {number} fitness
 * @property {number | null} objective `null` if it is the fitness.
 * @property {number} modules
 * @property {number} difficulty
 * @property {number} iteration
 * @property {[number, number, number][]} line [ID, iteration, fitness] of this pair, then of each ancestor.
 * @property {number | null} missing_ancestor The ID of the parent of the last of those, which the run has not kept.
 * @property {Replay} portrait A replay of only the first frame, for the preview.
 * @typedef {{name: string, fields: object, heights: number[]}} LoadedCreature `fields` has its `genome` or `creature`.
 * @typedef {{heights: number[], name: string}} NamedTerrain
 * @typedef {{replay: Replay, gait: Gait, case: string}} Episode
 */

const MAX_CASE_BYTES = 1 << 20;

const player = getElement("ambler-player", Player);
const editor = getElement("ambler-terrain-editor", TerrainEditor);
const gaitDiagram = getElement("ambler-gait", GaitDiagram);
const [fileInput, sensorCheckbox] = ["#creature-file", "#sensors"].map((id) => getElement(id, HTMLInputElement));

/** What choosing a cell does while each mode's button is pressed. */
const MODE_HINTS = {
  "swap-terrain": "Cells now lend their terrain to this creature. Holding Shift does the same at any time.",
  draw: "Once you have drawn, every creature that you choose runs on your terrain.",
  race: `Choose up to ${RACE_COLOURS.length - 1} more cells, whose creatures then race this one on its terrain.`,
};
let mode = "";

/** What is in the player. @type {{pair: Pair | LoadedCreature, terrain?: NamedTerrain, rivals: Pair[]} | null} */
let current = null;

/** The latest request, which a click shares with the hover before it. @type {{id: number, pair: Promise<Pair | null>} | null} */
let latestRequest = null;

/** @param {number} id @returns {Promise<Pair | null>} `null` if it has been replaced since the map was drawn. */
export function fetchPair(id) {
  if (latestRequest?.id === id) return latestRequest.pair;
  const pair = fetchJson("pair", { number: id });
  latestRequest = { id, pair };
  pair.catch(() => (latestRequest = null));
  return pair;
}

/** @param {number} fitness @param {Replay} replay */
const formatDistance = (fitness, { spacing }) => `${fitness.toFixed(1)} (${(fitness * spacing).toFixed(1)} m)`;

/** @param {Pair} pair */
export const describePair = ({ objective, fitness, modules, difficulty, iteration, portrait }) =>
  (objective === null ? "" : `objective ${Number(objective.toPrecision(4))}, `) +
  `fitness ${formatDistance(fitness, portrait)}, ${formatCount(modules, "module")}, difficulty ${difficulty}, from iteration ${formatInteger(iteration)}`;

/** @param {Pair | LoadedCreature} pair */
const getName = (pair) => ("id" in pair ? `Pair ${pair.id}` : `The creature of ${pair.name}`);

/** @param {Pair | LoadedCreature} pair @param {NamedTerrain | undefined} terrain @param {Replay} replay */
function describeEpisode(pair, terrain, replay) {
  const subject = `${getName(pair)}${terrain ? ` on ${terrain.name}` : ""}`;
  const comparison = "id" in pair ? `, against ${pair.fitness.toFixed(1)} on its own` : "";
  const result =
    "id" in pair && !terrain ? describePair(pair) : `fitness ${formatDistance(replay.fitness, replay)}${comparison}`;
  return `${subject}: ${result}. It ${describeEnding(replay)}.`;
}

/**
 * Plays a pair's creature or a loaded one, on its own terrain or on `terrain` if given.
 * @param {Pair | LoadedCreature} pair @param {{terrain?: NamedTerrain, rivals?: Pair[], paused?: boolean}} options
 */
async function playEpisode(pair, { terrain, rivals = [], paused }) {
  const [heights, racers] = [terrain?.heights ?? pair.heights, [pair, ...rivals]];
  // Drawing the previous episode would delay this one.
  player.pause();
  /** @type {Episode[]} */
  const episodes = await Promise.all(
    racers.map((racer) =>
      fetchJson("episode", {}, { ...("id" in racer ? { genome: racer.genome } : racer.fields), heights }),
    ),
  );
  const [[episode], id] = [episodes, "id" in pair ? pair.id : null];
  current = { pair, terrain, rivals };
  getElement("#actions", HTMLElement).hidden = false;
  getElement("#sensor-option", HTMLElement).hidden = rivals.length > 0 || !episode.replay.has_feedback;
  gaitDiagram.load(episode);
  player.load(
    ...episodes.map(({ replay }, index) => ({ ...replay, label: rivals.length > 0 ? getName(racers[index]) : "" })),
  );
  if (paused) player.pause();
  else player.play();
  editor.offer(episode.replay, heights.length);

  const results = episodes.map(
    ({ replay }, index) =>
      `${getName(racers[index])} reached ${formatDistance(replay.fitness, replay)}, and ${describeEnding(replay)}.`,
  );
  setText("#playing", rivals.length > 0 ? results.join(" ") : describeEpisode(pair, terrain, episode.replay));
  // Together, the caption and the player fit a phone's screen.
  if (!paused && !editor.contains(document.activeElement))
    for (const element of [player, getElement("#playing", HTMLElement)]) element.scrollIntoView({ block: "nearest" });
  const href = `data:application/jsonl,${encodeURIComponent(episode.case)}`;
  Object.assign(getElement("#download", HTMLAnchorElement), {
    href,
    download: `${id === null ? "creature" : `pair-${id}`}${terrain ? "-tried" : ""}.jsonl`,
  });
  for (const button of getElement("#ancestors", HTMLElement).children)
    button.ariaCurrent = String(button.id === `pair-${id}`);
  for (const map of document.querySelectorAll("ambler-map"))
    /** @type {import("./heatmap.js").HeatMap} */ (map).markSelected(id);
}

/** Serialises episode requests, so that a slow response never replaces a newer one. */
const enqueue = coalesceCalls((/** @type {() => Promise<void>} */ task) => task());

/** @param {Pair} pair */
function renderAncestors({ line: lineage, missing_ancestor: missingAncestor }) {
  const buttons = lineage.map(([id, iteration, fitness]) => {
    const onclick = () => selectPair(id, { isAncestor: true });
    const ariaLabel = `Pair ${id}, from iteration ${iteration}, fitness ${fitness.toFixed(1)}`;
    return createElement(
      "button",
      { id: `pair-${id}`, onclick, ariaLabel },
      createElement("small", {}, formatInteger(iteration)),
      createElement("b", {}, fitness.toFixed(0)),
    );
  });
  const count =
    lineage.length > 1 ? `${formatCount(lineage.length - 1, "ancestor")}, newest first, by iteration and fitness.` : "";
  const missing = `${count ? " The oldest one's" : "Its"} parent, pair ${missingAncestor}, was not kept, as it never entered the map.`;
  setText("#lineage", count + (missingAncestor === null ? "" : missing) || "It has no ancestors.");
  const list = Object.assign(getElement("#ancestors", HTMLElement), { hidden: lineage.length === 1, scrollLeft: 0 });
  list.replaceChildren(...buttons);
  addArrowNavigation(list);
}

function getDrawnTerrain() {
  const heights = editor.getDrawing();
  return mode === "draw" && heights ? { heights, name: "your terrain" } : undefined;
}

/**
 * Plays pair `id`, or its creature on `terrain`. The mode may give it another role. With `terrainOnly`, plays the current
 * creature on its terrain.
 * @param {number} id @param {{terrain?: NamedTerrain, terrainOnly?: boolean, isAncestor?: boolean, paused?: boolean}} options
 */
export function selectPair(id, { terrain, terrainOnly, isAncestor, paused }) {
  return enqueue(async () => {
    const pair = await fetchPair(id);
    if (!pair) return;
    if (current && !terrain && (terrainOnly || (mode === "swap-terrain" && !isAncestor))) {
      await playEpisode(current.pair, {
        ...current,
        terrain: { heights: pair.heights, name: `the terrain of pair ${pair.id}` },
      });
    } else if (current && mode === "race") {
      const rivals = [...current.rivals.filter((rival) => rival.id !== id), pair].slice(1 - RACE_COLOURS.length);
      await playEpisode(current.pair, { terrain: terrain ?? current.terrain, rivals });
    } else {
      if (!isAncestor) renderAncestors(pair);
      await playEpisode(pair, { terrain: terrain ?? getDrawnTerrain(), paused });
    }
  });
}

/** Plays the first case of `file`, on its own heights or else on the current creature's terrain. @param {File} file */
async function loadCreature(file) {
  const text = (await file.slice(0, MAX_CASE_BYTES).text()).trim();
  // In JSON lines, each further case begins a line after one that ends with a brace.
  const [firstCase] = text.split(/(?<=\})\s*\n(?=\{)/, 1);
  try {
    const { genome, creature, heights } = JSON.parse(firstCase);
    await playEpisode({ name: file.name, fields: { genome, creature }, heights: heights ?? current?.pair.heights }, {});
    setText("#lineage", "");
    getElement("#ancestors", HTMLElement).hidden = true;
  } catch (error) {
    setText("#playing", `${file.name} cannot be played: ${error instanceof Error ? error.message : error}`);
  }
}

/** Toggles a mode, and leaves any other. @param {string} id @param {string} hint */
function toggleMode(id, hint) {
  mode = mode === id ? "" : id;
  for (const other of Object.keys(MODE_HINTS))
    getElement(`#${other}`, HTMLElement).ariaPressed = String(other === mode);
  Object.assign(getElement("#mode-hint", HTMLElement), { hidden: !mode, textContent: hint });
  editor.hidden = mode !== "draw";
  if (mode === "draw") editor.focus();
}

for (const [id, hint] of Object.entries(MODE_HINTS))
  getElement(`#${id}`, HTMLElement).onclick = () => toggleMode(id, hint);
player.onseek = (step) => gaitDiagram.render(step);
player.drawOverlay = (...parameters) => sensorCheckbox.checked && drawSensors(...parameters);
gaitDiagram.onscrub = (step) => player.scrubTo(step);
sensorCheckbox.onchange = () => player.render();
getElement("#load-creature", HTMLButtonElement).onclick = () => fileInput.click();
fileInput.onchange = () => {
  const [file] = fileInput.files ?? [];
  // Clearing the input lets the same file be loaded again after an edit.
  fileInput.value = "";
  if (file) enqueue(() => loadCreature(file));
};
editor.ondraw = () =>
  enqueue(async () => void (current && (await playEpisode(current.pair, { ...current, terrain: getDrawnTerrain() }))));
