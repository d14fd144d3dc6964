// The page of a run: polls the run's state, and connects the heat maps to the episode panel.

import { formatLabel } from "./axes.js";
import { HeatMap } from "./heatmap.js";
import {
  buildApiUrl,
  coalesceCalls,
  createElement,
  fetchJson,
  formatCount,
  formatInteger,
  getElement,
  poll,
  runName,
  setText,
} from "./page.js";
import { clearCanvas, decodeFrames, drawCourse, drawCreature } from "./player.js";
import "./course-table.js";
import { describePair, fetchPair, selectPair } from "./episode-panel.js";

/**
 * @import { Axis } from "./axes.js"
 * @import { CellTarget, MapData } from "./heatmap.js"
 * @import { Replay } from "./player.js"
 * @typedef {Record<"iterations" | "num_elites" | "coverage" | "qd_score" | "found" | "solved", number>} SearchStats
 * @typedef {{axes: Axis[], colourings: [string, string][], best: number | null, has_fixed_terrains: boolean, stamp: string, name: string, seed: string, planned: number, figures: SearchStats,
 *   other_physics: boolean, series: [string, string][]}} RunInfo
 */

const [archiveMap, referenceMap] = ["#map", "#reference"].map((selector) => getElement(selector, HeatMap));
const slider = getElement("#iteration", HTMLInputElement);
const seriesSelect = getElement("#series", HTMLSelectElement);
const [drawingSelect, colouringSelect] = ["#drawing", "#colouring"].map((id) => getElement(id, HTMLSelectElement));
const axisSelects = ["#x-axis", "#y-axis"].map((selector) => getElement(selector, HTMLSelectElement));

/** @type {RunInfo | null} */
let runInfo = null;
/** The map whose cell the preview describes. */
let previewedMap = archiveMap;

/** @param {Replay} replay */
function drawPreview(replay) {
  const [terrain, creature] = [...getElement("#preview", HTMLElement).querySelectorAll("canvas")].map((canvas) =>
    clearCanvas(canvas, replay.colours.sky),
  );
  drawCourse(terrain, replay);

  const [frame] = decodeFrames(replay);
  // 0.71 m is the maximum bounding radius of a module.
  const boundingRadius = Math.max(
    ...replay.modules.map((_, index) => Math.hypot(frame[2 + 3 * index] - frame[0], frame[3 + 3 * index] - frame[1])),
  );
  const scale = creature.height / 2 / (boundingRadius + 0.71);
  drawCreature(creature, replay, frame, (x, y) => [
    creature.width / 2 + (x - frame[0]) * scale,
    creature.height / 2 - (y - frame[1]) * scale,
  ]);
}

const previewCell = coalesceCalls(
  async (/** @type {CellTarget & {name: string}} */ { name, cell, pairId, description }) => {
    const pair = pairId === undefined ? null : await fetchPair(pairId);
    setText("#hovered", `${name} ${cell}${pair ? `: ${describePair(pair)}` : " is empty"}. ${description}`);
    if (pair) drawPreview(pair.portrait);
    else
      for (const canvas of document.querySelectorAll("#preview canvas"))
        clearCanvas(/** @type {HTMLCanvasElement} */ (canvas), "#eef1f4");
  },
);

const updateMap = coalesceCalls(async () => {
  const [iteration, [x, y]] = [slider.valueAsNumber, axisSelects.map((select) => select.selectedIndex)];
  /** @type {MapData} */
  const mapData = await fetchJson("map", {
    iteration,
    x,
    y,
    colouring: colouringSelect.value,
    drawing: drawingSelect.value,
  });
  await archiveMap.show(mapData, colouringSelect.selectedIndex > 0 ? colouringSelect.selectedOptions[0].text : "");
  if (previewedMap === archiveMap) archiveMap.notifyHover();
  slider.ariaValueText = `${formatInteger(iteration)}: ${formatCount(mapData.elite_count, "elite")}`;
  setText("#iteration-label", slider.ariaValueText);
});

/** Offers a choice of axes if the map has more than two. @param {RunInfo} info */
function initializeSelects({ axes, series, has_fixed_terrains }) {
  getElement("#axes", HTMLElement).hidden = axes.length === 2;
  for (const [index, select] of axisSelects.entries()) {
    select.append(...axes.map((axis) => new Option(formatLabel(axis))));
    select.selectedIndex = index;
    select.onchange = () => {
      const other = axisSelects[1 - index];
      if (other.selectedIndex === select.selectedIndex) other.selectedIndex = select.selectedIndex === 0 ? 1 : 0;
      updateMap(null);
    };
  }
  seriesSelect.append(...series.map(([value, title]) => new Option(title, value)));
  if (has_fixed_terrains) drawingSelect.value = "bodies";
}

async function renderLineage() {
  /** @type {[string, string, string][]} */
  const charts = await fetchJson("lineage");
  getElement("#lineage-charts", HTMLElement).replaceChildren(
    ...charts.map(([, alt, svg]) =>
      createElement("img", { alt, src: `data:image/svg+xml,${encodeURIComponent(svg)}` }),
    ),
  );
}

function renderCurve() {
  const url = buildApiUrl("curve", { series: seriesSelect.value, seen: runInfo?.stamp ?? "" });
  Object.assign(getElement("#curve", HTMLImageElement), {
    src: url,
    alt: `${seriesSelect.selectedOptions[0].text} by iteration`,
  });
}

/** @param {RunInfo} info */
function renderSummary({ name, seed, planned, figures: stats, other_physics, has_fixed_terrains }) {
  document.title = `${name} · Ambler`;
  setText("h1", name);
  const parts = [
    `iteration ${formatInteger(stats.iterations)} of ${formatInteger(planned)}`,
    `${formatCount(stats.num_elites, "elite")} (${(100 * stats.coverage).toFixed(1)}%)`,
    `QD score ${formatInteger(stats.qd_score)}`,
    has_fixed_terrains
      ? "fixed terrains"
      : `${formatCount(stats.found, "terrain")} found, ${formatInteger(stats.solved)} solved`,
    `seed ${seed}`,
  ];
  setText("#summary", parts.join(" · ") + (other_physics ? " · made with other physics, so replays may differ" : ""));
}

async function refresh() {
  /** @type {{state: string, contents: [RunInfo, MapData] | null}} */
  const { state, contents } = await fetchJson("run", { seen: runInfo?.stamp ?? "" });
  Object.assign(getElement("#state", HTMLElement), { textContent: state, className: `state ${state}` });
  if (!contents) return;
  const [hadElites, wasAtLatest] = [Boolean(runInfo?.figures.num_elites), slider.value === slider.max];
  if (!runInfo) initializeSelects(contents[0]);
  [runInfo] = contents;
  renderSummary(runInfo);
  if (colouringSelect.length !== runInfo.colourings.length) {
    const key = colouringSelect.value;
    colouringSelect.replaceChildren(
      ...runInfo.colourings.map(([value, title]) => new Option(title, value, false, value === key)),
    );
  }
  getElement("#reference-section", HTMLElement).hidden = runInfo.has_fixed_terrains;
  await referenceMap.show(contents[1], "");
  if (previewedMap === referenceMap) referenceMap.notifyHover();
  renderCurve();

  // The slider advances only if it was at the latest iteration.
  slider.max = String(Math.max(runInfo.figures.iterations, 1));
  if (wasAtLatest) {
    slider.value = slider.max;
    await updateMap(null);
  }
  if (!hadElites && runInfo.best !== null) {
    await selectPair(runInfo.best, { paused: true });
    archiveMap.notifyHover();
  }
  await renderLineage();
}

for (const [heatMap, name] of /** @type {const} */ ([
  [archiveMap, "Cell"],
  [referenceMap, "Reference cell"],
])) {
  heatMap.oncellhover = (target) => {
    previewedMap = heatMap;
    previewCell({ name, ...target });
  };
  heatMap.oncellselect = (pairId, terrainOnly) => selectPair(pairId, { terrainOnly });
}
slider.oninput = drawingSelect.onchange = colouringSelect.onchange = () => updateMap(null);
getElement("#zoom-in", HTMLElement).onclick = () => archiveMap.zoomBy(2);
getElement("#zoom-out", HTMLElement).onclick = () => archiveMap.zoomBy(0.5);
seriesSelect.onchange = renderCurve;
getElement("#back", HTMLElement).hidden = runName === null;
poll(refresh, 1);
