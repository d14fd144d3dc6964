// <ambler-terrain-editor>: a canvas for drawing a terrain by mouse, touch or keyboard.

import { getElement } from "./page.js";
import { clearCanvas, drawCourse } from "./player.js";

/** @import { Replay } from "./player.js" */

/** The choices for the height at the top of the canvas, in metres. The last is the maximum terrain height. */
const MAX_HEIGHT_OPTIONS = [3, 8, 24];

/** An arrow key moves the cursor by this many points, or by this fraction of the canvas's height. */
const KEY_STEP = { points: 2, height: 1 / 30 };

export class TerrainEditor extends HTMLElement {
  /** @type {() => void} */ ondraw = () => {};

  /** A copy of the loaded replay, whose `ground` is edited. @type {Replay | null} */ #replay = null;
  /** The number of flat, read-only points before the terrain. */ #paddingCount = 0;
  /** The current stroke's last [index, height]. @type {[number, number] | null} */ #lastPoint = null;
  /** The keyboard's [index, height]. @type {[number, number]} */ #cursor = [30, 0];
  /** The replay that is playing, whose terrain a button copies. @type {Replay | null} */ #offered = null;
  #hasDrawing = false;

  connectedCallback() {
    this.innerHTML = `
      <canvas role="application" tabindex="0" aria-label="The ground to draw"></canvas>
      <div class="row">
        <label>Up to <select>${MAX_HEIGHT_OPTIONS.map((metres) => `<option value="${metres}">${metres} m`).join("")}</select></label>
        <button>Flatten</button>
        <button>Copy the playing terrain</button>
      </div>
      <p class="muted">Drag to draw. By keyboard, ← and → move, ↑ and ↓ set a height, and Shift with ← or → extends it.</p>`;
    const canvas = getElement("canvas", HTMLCanvasElement, this);
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#strokeTo(this.#getPointAt(event));
    };
    canvas.onpointermove = (event) => this.#lastPoint && this.#strokeTo(this.#getPointAt(event));
    canvas.onlostpointercapture = () => this.#finishStroke();
    canvas.onkeydown = (event) => this.#moveCursor(event);
    canvas.onkeyup = () => this.#lastPoint && this.#finishStroke();
    canvas.onfocus = canvas.onblur = () => this.#render();
    const [flattenButton, copyButton] = this.querySelectorAll("button");
    flattenButton.onclick = () => {
      this.#replay?.ground.fill(0);
      this.#finishStroke();
    };
    copyButton.onclick = () => {
      this.#copyOffered();
      this.#finishStroke();
    };
    this.#maxHeightSelect.onchange = () => this.#render();
    new ResizeObserver(() => this.#render()).observe(this);
  }

  /** Shows `replay.ground`, whose last `pointCount` points are editable, unless that would replace a drawing. @param {Replay} replay @param {number} pointCount */
  offer(replay, pointCount) {
    [this.#offered, this.#paddingCount] = [replay, replay.ground.length - pointCount];
    if (!this.#hasDrawing) this.#copyOffered();
  }

  /** The drawn heights, or `undefined` if nothing has been drawn. */
  getDrawing() {
    return this.#hasDrawing ? this.#replay?.ground.slice(this.#paddingCount) : undefined;
  }

  focus() {
    getElement("canvas", HTMLCanvasElement, this).focus();
  }

  #copyOffered() {
    if (!this.#offered) return;
    const ground = [...this.#offered.ground];
    this.#replay = { ...this.#offered, ground };
    this.#cursor[1] = ground[this.#cursor[0]];
    this.#maxHeightSelect.value = String(MAX_HEIGHT_OPTIONS.find((metres) => metres >= Math.max(...ground)));
    this.#render();
  }

  get #maxHeightSelect() {
    return getElement("select", HTMLSelectElement, this);
  }

  #render() {
    if (!this.#replay) return null;
    const canvas = getElement("canvas", HTMLCanvasElement, this);
    const surface = clearCanvas(canvas, this.#replay.colours.sky);
    const project = drawCourse(surface, this.#replay, Number(this.#maxHeightSelect.value));
    const [x, y] = project(this.#cursor[0] * this.#replay.spacing, this.#cursor[1]);
    if (canvas.matches(":focus-visible"))
      Object.assign(surface.context, { fillStyle: this.#replay.colours.chaser }).fillRect(x - 3, y - 3, 6, 6);
    return project;
  }

  /** @param {PointerEvent} event @returns {[number, number]} */
  #getPointAt({ offsetX, offsetY }) {
    const project = this.#render();
    if (!this.#replay || !project) return [0, 0];
    const [[, zeroY], [pointWidth, oneMetreY]] = [project(0, 0), project(this.#replay.spacing, 1)];
    return [Math.round(offsetX / pointWidth), (offsetY - zeroY) / (oneMetreY - zeroY)];
  }

  /** @param {KeyboardEvent} event */
  #moveCursor(event) {
    const direction = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] }[event.key];
    if (!direction || !this.#replay) return;
    event.preventDefault();
    const { ground } = this.#replay;
    const index = Math.min(
      Math.max(this.#cursor[0] + direction[0] * KEY_STEP.points, this.#paddingCount),
      ground.length - 1,
    );
    if (direction[1] === 0 && !event.shiftKey) {
      this.#cursor = [index, ground[index]];
      return void this.#render();
    }
    this.#lastPoint = this.#cursor;
    this.#cursor = this.#strokeTo([
      index,
      this.#cursor[1] + direction[1] * KEY_STEP.height * Number(this.#maxHeightSelect.value),
    ]);
    this.#render();
  }

  /** Draws from the stroke's last point, and returns the point after clamping. @param {[number, number]} point @returns {[number, number]} */
  #strokeTo([index, unclampedHeight]) {
    const ground = this.#replay?.ground ?? [];
    const height = Math.min(Math.max(unclampedHeight, 0), Number(this.#maxHeightSelect.value));
    const [fromIndex, fromHeight] = this.#lastPoint ?? [index, height];
    for (
      let pointIndex = Math.max(Math.min(fromIndex, index), this.#paddingCount);
      pointIndex <= Math.min(Math.max(fromIndex, index), ground.length - 1);
      pointIndex++
    ) {
      const fraction = index === fromIndex ? 1 : (pointIndex - fromIndex) / (index - fromIndex);
      ground[pointIndex] = Math.round(1000 * (fromHeight + fraction * (height - fromHeight))) / 1000;
    }
    [this.#lastPoint, this.#hasDrawing] = [[index, height], true];
    this.#render();
    return [index, height];
  }

  #finishStroke() {
    [this.#lastPoint, this.#hasDrawing] = [null, true];
    this.#render();
    this.ondraw();
  }
}

customElements.define("ambler-terrain-editor", TerrainEditor);
