// <ambler-map>: a map of colours or drawings, which can be zoomed, and whose cells can be hovered and selected by mouse,
// touch or keyboard.

import { computeScaleTicks, computeTicks, describeBin, formatLabel } from "./axes.js";
import { createElement, getElement } from "./page.js";

/**
 * @import { Axis } from "./axes.js"
 * @typedef {[number[], number[], number, number, string | null]} Elite Its position, cell, pair ID, shade and coloured value.
 * @typedef {object} MapData Serialised by `run_api.rs`.
 * @property {number[]} bins
 * @property {Axis[]} axes
 * @property {{scale?: Axis, legend?: string[]}} key
 * @property {string[]} palette
 * @property {Elite[]} elites
 * @property {number} elite_count
 * @property {{svg: string, note: string} | null} layer
 * @typedef {{cell: number[], pairId: number | undefined, description: string}} CellTarget `pairId` is undefined for an empty cell.
 */

/** @type {Record<string, [number, number]>} */
const ARROW_KEY_OFFSETS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };
/** Zooming stops before fewer bins than this are visible along an axis. */
const MIN_VISIBLE_BINS = 2;
const MAX_ZOOM = 16;
/** A press that moves by more pixels than this pans the map, and selects nothing. */
const MAX_CLICK_DISTANCE = 5;

export class HeatMap extends HTMLElement {
  /** @type {(target: CellTarget) => void} */ oncellhover = () => {};
  /** @type {(pairId: number, shiftKey: boolean) => void} */ oncellselect = () => {};

  /** @type {MapData | null} */ #map = null;
  /** The name of the coloured value, if the description of a cell should have it. */ #valueTitle = "";
  /** By `String(position)`. @type {Map<string, Elite>} */ #elites = new Map();
  /** @type {number[] | null} */ #hoveredPosition = null;
  /** @type {number | null} */ #selectedPairId = null;
  #zoom = 1;
  /** The lower left corner of the visible part, in fractions of the map. */ #origin = [0, 0];

  connectedCallback() {
    this.innerHTML = `
      <div class="y-title"></div><div class="y-ticks"></div>
      <div class="cells" tabindex="0" role="application"><div class="layers">
        <canvas></canvas><img alt="" hidden><div class="marker selected" hidden></div><div class="marker hovered" hidden></div>
      </div></div>
      <div class="bar"></div><div class="bar-ticks"></div><div class="bar-title"></div>
      <div class="x-ticks"></div><div class="x-title"></div><div class="legend row"></div><div class="note muted"></div>`;
    const cells = this.#getChild(".cells");
    cells.ariaLabel = `${this.dataset.name}. The arrow keys move, Enter plays, and + and − zoom.`;
    let dragDistance = 0;
    cells.onpointerdown = () => (dragDistance = 0);
    cells.onpointermove = (event) => {
      if (event.buttons !== 1 || this.#zoom === 1) return void this.#hoverPosition(this.#getPositionAt(event));
      dragDistance += Math.hypot(event.movementX, event.movementY);
      const [x, y] = [-event.movementX, event.movementY].map((pixels) => pixels / cells.clientWidth / this.#zoom);
      this.#setView(this.#zoom, [this.#origin[0] + x, this.#origin[1] + y]);
    };
    cells.onclick = (event) =>
      dragDistance <= MAX_CLICK_DISTANCE && this.#selectPosition(this.#getPositionAt(event), event.shiftKey);
    cells.onwheel = (event) => {
      // A touchpad's pinch also arrives as a wheel event with Ctrl.
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoomBy(event.deltaY < 0 ? 1.2 : 1 / 1.2);
    };
    cells.onpointerleave = cells.onblur = () => this.#moveMarker(".hovered", null);
    cells.onfocus = () => cells.matches(":focus-visible") && this.#hoverPosition(this.#getCurrentPosition(), true);
    cells.onkeydown = (event) => {
      const [position, offset] = [this.#getCurrentPosition(), ARROW_KEY_OFFSETS[event.key]];
      const factor = { "+": 2, "=": 2, "-": 0.5 }[event.key];
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (offset) this.#hoverPosition(position.map((bin, axis) => bin + offset[axis]));
      else if (event.key === "Enter" || event.key === " ") this.#selectPosition(position, event.shiftKey);
      else if (!factor) return;
      if (offset || factor) this.zoomBy(factor ?? 1);
      event.preventDefault();
    };
  }

  /** @param {MapData} map @param {string} valueTitle */
  async show(map, valueTitle) {
    const { bins, axes, key, palette, elites, layer } = map;
    const image = createElement("img", { alt: "", hidden: !layer, draggable: false });
    if (layer) {
      const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1">${layer.svg}</svg>`;
      await Object.assign(image, { src: `data:image/svg+xml,${encodeURIComponent(svg)}` }).decode();
    }
    this.#getChild("img").replaceWith(image);
    if (JSON.stringify(axes.map(formatLabel)) !== JSON.stringify(this.#map?.axes.map(formatLabel)))
      this.#hoveredPosition = null;
    [this.#map, this.#valueTitle] = [map, valueTitle];
    this.#elites = new Map(elites.map((elite) => [String(elite[0]), elite]));
    const canvas = Object.assign(getElement("canvas", HTMLCanvasElement, this), {
      width: bins[0],
      height: bins[1],
      hidden: Boolean(layer),
    });
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    for (const [[column, row], , , shade] of elites)
      Object.assign(context, { fillStyle: palette[shade] }).fillRect(column, bins[1] - 1 - row, 1, 1);

    // A scale's palette ends with the colour of a missing value.
    this.#getChild(".bar").style.background = key.scale ? `linear-gradient(to top, ${palette.slice(0, -1)})` : "";
    this.#renderTicks(".bar-ticks", "bottom", key.scale ? computeScaleTicks(key.scale) : []);
    const hasMissing = key.scale && elites.some((elite) => elite[4] === null);
    const entries = (key.legend ?? (hasMissing ? ["no value"] : [])).map((name, index) => {
      const entry = createElement("span", { className: "legend-entry" }, name);
      entry.style.setProperty("--colour", palette[key.legend ? index : palette.length - 1]);
      return entry;
    });
    this.#getChild(".legend").replaceChildren(...entries);
    const texts = {
      ".x-title": formatLabel(axes[0]),
      ".y-title": formatLabel(axes[1]),
      ".bar-title": key.scale && formatLabel(key.scale),
      ".note": layer?.note,
    };
    for (const [selector, text] of Object.entries(texts)) this.#getChild(selector).textContent = text ?? "";
    this.#setView(this.#zoom, this.#origin);
    this.markSelected(this.#selectedPairId);
  }

  /** Outlines the cell that contains `pairId`, if any. @param {number | null} pairId */
  markSelected(pairId) {
    this.#selectedPairId = pairId;
    this.#moveMarker(".selected", this.#findSelected()?.[0] ?? null);
  }

  /** Calls `oncellhover` with the present occupant of the cell that was hovered last, or else of the selected one. */
  notifyHover() {
    if (!this.#map || this.#elites.size === 0) return;
    const [{ axes, bins }, position] = [this.#map, this.#getCurrentPosition()];
    const [, cell = position, pairId, , value] = this.#elites.get(String(position)) ?? [];
    const sentences = axes.map((axis, index) => describeBin(axis, position[index], bins[index]));
    if (this.#valueTitle && value) sentences.push(`${this.#valueTitle}: ${value}.`);
    this.oncellhover({ cell, pairId, description: sentences.join(" ") });
  }

  /** Zooms about the current cell, and keeps it in view. @param {number} factor */
  zoomBy(factor) {
    const bins = this.#map?.bins ?? [1, 1];
    const zoom = Math.max(Math.min(this.#zoom * factor, Math.min(...bins) / MIN_VISIBLE_BINS, MAX_ZOOM), 1);
    const origin = this.#getCurrentPosition().map((bin, axis) => {
      const centre = (bin + 0.5) / bins[axis];
      const scaled = centre - ((centre - this.#origin[axis]) * this.#zoom) / zoom;
      return Math.min(Math.max(scaled, (bin + 1) / bins[axis] - 1 / zoom), bin / bins[axis]);
    });
    this.#setView(zoom, origin);
  }

  /** @param {number} zoom @param {number[]} origin */
  #setView(zoom, origin) {
    [this.#zoom, this.#origin] = [zoom, origin.map((fraction) => Math.min(Math.max(fraction, 0), 1 - 1 / zoom))];
    const [left, bottom] = this.#origin.map((fraction) => `${-100 * fraction * zoom}%`);
    Object.assign(this.#getChild(".layers").style, { left, bottom, width: `${100 * zoom}%`, height: `${100 * zoom}%` });
    this.#getChild(".cells").style.touchAction = zoom > 1 ? "none" : "";
    if (!this.#map) return;
    this.#renderTicks(".x-ticks", "left", computeTicks(this.#map.axes[0], this.#origin[0], zoom));
    this.#renderTicks(".y-ticks", "bottom", computeTicks(this.#map.axes[1], this.#origin[1], zoom));
  }

  #findSelected() {
    return this.#elites.values().find(([, , pairId]) => pairId === this.#selectedPairId);
  }

  /** @param {string} selector */
  #getChild(selector) {
    return getElement(selector, HTMLElement, this);
  }

  /** @param {string} selector @param {"left" | "bottom"} edge @param {[number, string][]} ticks */
  #renderTicks(selector, edge, ticks) {
    const spans = ticks.map(([position, label]) => {
      const span = createElement("span", {}, label);
      span.style[edge] = `${100 * position}%`;
      return span;
    });
    this.#getChild(selector).replaceChildren(...spans);
  }

  /** @param {string} selector @param {number[] | null} position */
  #moveMarker(selector, position) {
    const [marker, sizes] = [this.#getChild(selector), (this.#map?.bins ?? []).map((count) => 100 / count)];
    marker.hidden = position === null;
    const [left, bottom] = (position ?? []).map((bin, axis) => `${(bin + 0.5) * sizes[axis]}%`);
    Object.assign(marker.style, { left, bottom, width: `${sizes[0]}%`, height: `${sizes[1]}%` });
  }

  #getCurrentPosition() {
    return this.#hoveredPosition ?? (this.#findSelected() ?? this.#elites.values().next().value)?.[0] ?? [0, 0];
  }

  /** @param {MouseEvent} event */
  #getPositionAt({ clientX, clientY }) {
    const { left, bottom, width, height } = this.#getChild(".layers").getBoundingClientRect();
    const fractions = [(clientX - left) / width, (bottom - clientY) / height];
    return fractions.map((fraction, axis) => Math.floor(fraction * (this.#map?.bins[axis] ?? 1)));
  }

  /** @param {number[]} position @param {boolean} [forceNotify] Calls `oncellhover` even if `position` is already hovered. */
  #hoverPosition(position, forceNotify = false) {
    const clamped = position.map((bin, axis) => Math.min(Math.max(bin, 0), (this.#map?.bins[axis] ?? 1) - 1));
    const hasChanged = String(this.#hoveredPosition) !== String(clamped);
    this.#moveMarker(".hovered", (this.#hoveredPosition = clamped));
    if (hasChanged || forceNotify) this.notifyHover();
    return this.#elites.get(String(clamped))?.[2];
  }

  /** @param {number[]} position @param {boolean} shiftKey */
  #selectPosition(position, shiftKey) {
    const pairId = this.#hoverPosition(position, true);
    if (pairId !== undefined) this.oncellselect(pairId, shiftKey);
  }
}

customElements.define("ambler-map", HeatMap);
