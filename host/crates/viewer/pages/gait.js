// <ambler-gait>: each module's contacts and each joint's angle, in a window of time that follows a player.

import { getElement } from "./page.js";
import { clearCanvas } from "./player.js";

/**
 * @import { Replay } from "./player.js"
 * @typedef {{contacts: number[], joint_angles: number[][]}} Gait Serialised by `replay/json.rs`.
 */

const WINDOW_SECONDS = 8;
/** In pixels. */
const LABEL_WIDTH = 30;
const AXIS_HEIGHT = 16;
const MIN_ROW_HEIGHT = 13;
const MIN_HEIGHT = 130;

export class GaitDiagram extends HTMLElement {
  /** @type {(step: number) => void} */ onscrub = () => {};

  /** @type {{replay: Replay, gait: Gait} | null} */ #episode = null;
  #step = 0;

  connectedCallback() {
    this.innerHTML = `
      <canvas role="img" aria-label="The gait: contacts and joint angles over time"></canvas>
      <p class="muted">A module's row is shaded while it touches the ground. The line is its joint's angle, within ±90°.</p>`;
    const canvas = getElement("canvas", HTMLCanvasElement, this);
    canvas.onpointerdown = canvas.onpointermove = (event) => {
      const [firstStep, stepCount] = this.#getWindow();
      const fraction = (event.offsetX - LABEL_WIDTH) / (canvas.clientWidth - LABEL_WIDTH);
      if (event.buttons === 1) this.onscrub(firstStep + Math.min(Math.max(fraction, 0), 0.999) * stepCount);
    };
  }

  /** @param {{replay: Replay, gait: Gait}} episode */
  load(episode) {
    this.#episode = episode;
    const height = Math.max(episode.gait.joint_angles.length * MIN_ROW_HEIGHT, MIN_HEIGHT) + AXIS_HEIGHT;
    getElement("canvas", HTMLCanvasElement, this).style.height = `${height}px`;
  }

  /** The first step and the number of steps of the window that holds the current step. */
  #getWindow() {
    const stepCount = WINDOW_SECONDS * (this.#episode?.replay.steps_per_second ?? 1);
    return [Math.floor(Math.max(this.#step - 1, 0) / stepCount) * stepCount, stepCount];
  }

  /** @param {number} step */
  render(step) {
    if (!this.#episode) return;
    this.#step = step;
    const [{ replay, gait }, [firstStep, stepCount]] = [this.#episode, this.#getWindow()];
    const { context, width, height } = clearCanvas(getElement("canvas", HTMLCanvasElement, this), "#fff");
    const [stepWidth, rowHeight] = [
      (width - LABEL_WIDTH) / stepCount,
      (height - AXIS_HEIGHT) / gait.joint_angles.length,
    ];
    /** @param {number} index */
    const toX = (index) => LABEL_WIDTH + (index - firstStep) * stepWidth;
    const lastStep = Math.min(firstStep + stepCount, replay.steps);
    for (const [module, angles] of gait.joint_angles.entries()) {
      const top = module * rowHeight;
      context.fillStyle = replay.colours.sky;
      context.fillRect(LABEL_WIDTH, top + 1, toX(lastStep) - LABEL_WIDTH, rowHeight - 1);
      const [contacts, curve] = [new Path2D(), new Path2D()];
      for (let index = firstStep; index <= lastStep; index++) {
        if (index > firstStep && (gait.contacts[index] >> module) & 1)
          contacts.rect(toX(index - 1), top + 1, stepWidth, rowHeight - 1);
        curve.lineTo(toX(index), top + rowHeight * (0.5 - (0.9 * angles[index]) / 100 / Math.PI));
      }
      Object.assign(context, { fillStyle: module === 0 ? replay.colours.root : replay.colours.limb }).fill(contacts);
      Object.assign(context, { fillStyle: replay.colours.ink, strokeStyle: replay.colours.ink, textAlign: "right" });
      if (module > 0) context.stroke(curve);
      context.fillText(module === 0 ? "root" : String(module), LABEL_WIDTH - 4, top + rowHeight / 2 + 4);
    }
    context.textAlign = "center";
    for (let index = firstStep; index < firstStep + stepCount; index += replay.steps_per_second)
      context.fillText(`${index / replay.steps_per_second} s`, toX(index), height - 3);
    Object.assign(context, { fillStyle: replay.colours.chaser }).fillRect(toX(step) - 1, 0, 2, height - AXIS_HEIGHT);
  }
}

customElements.define("ambler-gait", GaitDiagram);
