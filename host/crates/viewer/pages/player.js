// <ambler-player> draws the frames that the kernel recorded. Reports inline this file, so it must have no imports.

/**
 * @typedef {{parent: number | null, hinge: [number, number]} & (
 *   {shape: "box", half_width: number, half_height: number} | {shape: "circle", radius: number})} Module
 * @typedef {Record<"sky" | "ground" | "ink" | "root" | "limb" | "chaser", string>} Colours
 * @typedef {object} Replay Serialised by `replay/json.rs`.
 * @property {number} fitness
 * @property {number} steps
 * @property {"caught" | "finished" | "timeout"} end
 * @property {number} steps_per_second
 * @property {Module[]} modules
 * @property {number[]} ground
 * @property {number} spacing
 * @property {number} chase_speed
 * @property {number} view
 * @property {Colours} colours
 * @property {number[]} changes
 * @property {boolean} has_feedback
 * @property {string} [label] The name of a creature in a race.
 * @typedef {{context: CanvasRenderingContext2D, width: number, height: number}} Surface
 * @typedef {(x: number, y: number) => [number, number]} Projection From metres to pixels.
 */

const UNITS_PER_MARKER = 10;
const TERMINATION_LABELS = { caught: "was caught by the line", finished: "finished", timeout: "ran out of time" };
/** The colour of each creature in a race, from the Okabe–Ito palette. */
export const RACE_COLOURS = ["#e69f00", "#56b4e9", "#009e73", "#cc79a7"];

/** @param {Replay} replay */
export const describeEnding = ({ end, steps, steps_per_second }) =>
  `${TERMINATION_LABELS[end]} after ${(steps / steps_per_second).toFixed(1)} s`;

/**
 * Sizes `canvas` for the device pixel ratio and fills it with `colour`.
 * @param {HTMLCanvasElement} canvas @param {string} colour @returns {Surface}
 */
export function clearCanvas(canvas, colour) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [pixelWidth, pixelHeight] = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (pixelWidth > 0 && (canvas.width !== pixelWidth || canvas.height !== pixelHeight))
    Object.assign(canvas, { width: pixelWidth, height: pixelHeight });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  Object.assign(context, {
    fillStyle: colour,
    font: "12px system-ui, sans-serif",
    lineJoin: "round",
    textAlign: "left",
  });
  context.fillRect(0, 0, width, height);
  return { context, width, height };
}

/** Clamps `index`, so the ground is flat beyond both ends. @param {number[]} ground @param {number} index */
const getHeightAt = (ground, index) => ground[Math.min(Math.max(index, 0), ground.length - 1)];

/** @param {Surface} surface @param {Replay} replay @param {Projection} project @param {number} firstIndex @param {number} lastIndex */
function drawGround({ context, height }, { ground, spacing, colours }, project, firstIndex, lastIndex) {
  context.beginPath();
  context.moveTo(project(firstIndex * spacing, 0)[0], height + 2);
  for (let index = firstIndex; index <= lastIndex; index++)
    context.lineTo(...project(index * spacing, getHeightAt(ground, index)));
  context.lineTo(project(lastIndex * spacing, 0)[0], height + 2);
  Object.assign(context, { fillStyle: colours.ground, strokeStyle: colours.ink, lineWidth: 1 });
  context.fill();
  context.stroke();
}

/**
 * Draws the whole course, and labels its scale. `topHeight` metres fill the surface's height. Without that, the course is
 * at true scale unless it is too high to fit.
 * @param {Surface} surface @param {Replay} replay @param {number} [topHeight]
 * @returns {Projection}
 */
export function drawCourse(surface, replay, topHeight) {
  const [{ context, width, height }, maxHeight] = [surface, topHeight ?? Math.max(...replay.ground)];
  const xScale = width / replay.spacing / replay.ground.length;
  const yScale = Math.min((height - 16) / maxHeight, topHeight ? Infinity : xScale);
  /** @type {Projection} */
  const project = (x, y) => [x * xScale, height - 6 - y * yScale];
  drawGround(surface, replay, project, -2, replay.ground.length + 2);
  const scale = yScale === xScale ? "true scale" : `heights ×${(yScale / xScale).toFixed(1)}`;
  Object.assign(context, { fillStyle: replay.colours.ink, textAlign: "left" }).fillText(
    `up to ${maxHeight.toFixed(1)} m, ${scale}`,
    6,
    12,
  );
  return project;
}

/**
 * Decodes the delta-encoded `changes` into one frame per step: the camera's x and y, then each body's x, y and angle.
 * @param {Replay} replay
 */
export function decodeFrames({ changes, modules }) {
  const [stride, values] = [2 + 3 * modules.length, Float64Array.from(changes)];
  for (let index = stride; index < values.length; index++) values[index] += values[index - stride];
  const metres = values.map((value) => value / 1000);
  return Array.from({ length: values.length / stride }, (_, step) =>
    metres.subarray(step * stride, (step + 1) * stride),
  );
}

/** @param {Surface} surface @param {Replay} replay @param {Float64Array} frame @param {Projection} project */
export function drawCreature({ context }, { modules, colours }, frame, project) {
  const scale = project(1, 0)[0] - project(0, 0)[0];
  // The root is drawn last, so that it is never hidden.
  for (const [index, module] of [...modules.entries()].reverse()) {
    const [x, y, angle] = frame.subarray(2 + 3 * index);
    context.save();
    context.translate(...project(x, y));
    context.scale(scale, -scale);
    context.rotate(angle);
    context.beginPath();
    if (module.shape === "circle") context.arc(0, 0, module.radius, 0, 2 * Math.PI);
    else context.rect(-module.half_width, -module.half_height, 2 * module.half_width, 2 * module.half_height);
    context.moveTo(0, 0);
    context.lineTo(...module.hinge);
    const fillStyle = module.parent === null ? colours.root : colours.limb;
    Object.assign(context, { fillStyle, strokeStyle: colours.ink, lineWidth: 1 / scale, globalAlpha: 0.85 });
    context.fill();
    context.stroke();
    context.restore();
  }
}

/** @param {Surface} surface @param {Replay} replay @param {number} step @param {Projection} project */
function drawChaser({ context, height }, replay, step, project) {
  context.fillStyle = replay.colours.chaser;
  context.fillRect(project(step * replay.chase_speed, 0)[0] - 1, 0, 2, height);
}

/** Draws the tracking camera's view. @param {Surface} surface @param {Replay} replay @param {number} step @param {Float64Array} frame */
function drawView(surface, replay, step, frame) {
  const [{ context, width, height }, { spacing, ground }] = [surface, replay];
  const scale = height / replay.view;
  /** @type {Projection} */
  const project = (x, y) => [width / 2 + (x - frame[0]) * scale, height / 2 - (y - frame[1]) * scale];
  const [firstIndex, lastIndex] = [-1, 1].map(
    (sign) => Math.round((frame[0] + (sign * width) / 2 / scale) / spacing) + 3 * sign,
  );
  drawGround(surface, replay, project, firstIndex, lastIndex);
  Object.assign(context, { fillStyle: replay.colours.ink, textAlign: "center" });
  for (let unit = 0; unit <= ground.length; unit += UNITS_PER_MARKER) {
    const [x, y] = project(unit * spacing, getHeightAt(ground, unit));
    context.fillRect(x - 0.5, y, 1, 7);
    context.fillText(String(unit), x, y + 20);
  }
  drawChaser(surface, replay, step, project);
  drawCreature(surface, replay, frame, project);
  return project;
}

/** Marks the root's position on the whole course. @param {Surface} surface @param {Replay} replay @param {Float64Array} frame @param {Projection} project */
function drawMarker({ context }, replay, frame, project) {
  const [x, y] = project(frame[2], getHeightAt(replay.ground, Math.round(frame[2] / replay.spacing)));
  context.beginPath();
  context.arc(x, y - 4, 4, 0, 2 * Math.PI);
  context.fillStyle = replay.colours.root;
  context.fill();
  context.stroke();
}

/** Calls `draw` with one of `count` panels of a surface. @param {Surface} surface @param {number} index @param {number} count @param {(panel: Surface) => void} draw */
function drawPanel({ context, width, height }, index, count, draw) {
  const [columnCount, rowCount, gap] = [count > 2 ? 2 : 1, count > 1 ? 2 : 1, count > 1 ? 2 : 0];
  const panel = { context, width: width / columnCount - gap, height: height / rowCount - gap };
  context.save();
  context.translate(
    (index % columnCount) * (panel.width + 2 * gap),
    Math.floor(index / columnCount) * (panel.height + 2 * gap),
  );
  context.beginPath();
  context.rect(0, 0, panel.width, panel.height);
  context.clip();
  draw(panel);
  context.restore();
}

export class Player extends HTMLElement {
  /** @type {(step: number) => void} */ onseek = () => {};
  /** Draws over a creature's view, given the previous frame and this one. @type {(surface: Surface, replay: Replay, frames: Float64Array[], project: Projection) => void} */
  drawOverlay = () => {};

  /** One episode, or those of a race. @type {{replay: Replay, frames: Float64Array[]}[]} */ #episodes = [];
  #lastStep = 0;
  /** The playback position in steps, which may be fractional. */ #step = 0;
  /** The pending `requestAnimationFrame` ID, or 0 while paused. */ #animationFrameId = 0;

  connectedCallback() {
    this.innerHTML = `
      <canvas class="view" role="img" aria-label="The creature, as a following camera sees it"></canvas>
      <canvas class="overview" role="img" aria-label="The whole course, with the creature and the chasing line"></canvas>
      <div class="row">
        <button>Play</button>
        <input type="range" aria-label="Step" min="0" max="0" value="0">
        <select aria-label="Speed">${[0.25, 0.5, 1, 2, 4, 8].map((speed) => `<option value="${speed}">${speed}×`).join("")}</select>
      </div>`;
    this.#getChild("select").value = "1";
    this.#getChild("button").onclick = this.#getChild("canvas").onclick = () =>
      this.#animationFrameId ? this.pause() : this.play();
    this.#getChild("input").oninput = () => this.scrubTo(this.#getChild("input").valueAsNumber);
    new ResizeObserver(() => this.render()).observe(this);
    if (this.hasAttribute("looping") && !matchMedia("(prefers-reduced-motion)").matches) {
      new IntersectionObserver((entries) => (entries.at(-1)?.isIntersecting ? this.play() : this.pause())).observe(
        this,
      );
    }
    if (this.dataset.replay) this.load(JSON.parse(this.dataset.replay));
  }

  disconnectedCallback() {
    this.pause();
  }

  /** @template {keyof HTMLElementTagNameMap} Tag @param {Tag} tag */
  #getChild(tag) {
    return /** @type {HTMLElementTagNameMap[Tag]} */ (this.querySelector(tag));
  }

  get isPlaying() {
    return this.#animationFrameId !== 0;
  }

  /** Loads one replay, or several on one terrain as a race. @param {Replay[]} replays */
  load(...replays) {
    this.#episodes = replays.map((replay, index) => {
      const colours =
        replays.length > 1
          ? { ...replay.colours, root: RACE_COLOURS[index], limb: RACE_COLOURS[index] }
          : replay.colours;
      return { replay: { ...replay, colours }, frames: decodeFrames(replay) };
    });
    this.#lastStep = Math.max(...this.#episodes.map(({ frames }) => frames.length - 1));
    this.#getChild("input").max = String(this.#lastStep);
    this.#seek(0);
  }

  /** @param {number} step */
  scrubTo(step) {
    this.pause();
    this.#seek(Math.min(step, this.#lastStep));
  }

  play() {
    this.pause();
    const [replay, lastStep] = [this.#episodes[0]?.replay, this.#lastStep];
    if (!replay) return;
    if (this.#step >= lastStep) this.#seek(0);
    let previousTime = performance.now();
    /** @param {number} now */
    const onFrame = (now) => {
      // Cap the elapsed time, so that playback does not jump ahead after the tab was hidden.
      const elapsedSeconds = Math.min(Math.max(now - previousTime, 0) / 1000, 0.25);
      previousTime = now;
      const speed = Number(this.#getChild("select").value);
      this.#seek(Math.min(this.#step + elapsedSeconds * replay.steps_per_second * speed, lastStep));
      if (this.#step < lastStep) this.#animationFrameId = requestAnimationFrame(onFrame);
      else if (this.hasAttribute("looping")) this.play();
      else this.pause();
    };
    this.#animationFrameId = requestAnimationFrame(onFrame);
    this.#getChild("button").textContent = "Pause";
  }

  pause() {
    cancelAnimationFrame(this.#animationFrameId);
    this.#animationFrameId = 0;
    this.#getChild("button").textContent = "Play";
  }

  /** @param {number} time In steps. It is rounded down for drawing, as frames are not interpolated. */
  #seek(time) {
    this.#step = time;
    this.render();
  }

  render() {
    const [episodes, step] = [this.#episodes, Math.floor(this.#step)];
    if (episodes.length === 0) return;
    const [{ replay: first }, [viewCanvas, overviewCanvas]] = [episodes[0], this.querySelectorAll("canvas")];
    const [view, overview] = [clearCanvas(viewCanvas, "#fff"), clearCanvas(overviewCanvas, first.colours.sky)];
    const projectCourse = drawCourse(overview, first);
    drawChaser(overview, first, step, projectCourse);
    const statusTexts = episodes.map(({ replay, frames }, index) => {
      const ownStep = Math.min(step, frames.length - 1);
      const frame = frames[ownStep];
      const position = `at ${(frame[2] / replay.spacing).toFixed(1)} units (${frame[2].toFixed(1)} m)`;
      const statusText = `${(ownStep / replay.steps_per_second).toFixed(1)} s · ${position}`;
      drawMarker(overview, replay, frame, projectCourse);
      drawPanel(view, index, episodes.length, (panel) => {
        const { context, width, height } = panel;
        Object.assign(context, { fillStyle: replay.colours.sky }).fillRect(0, 0, width, height);
        this.drawOverlay(
          panel,
          replay,
          [frames[Math.max(ownStep - 1, 0)], frame],
          drawView(panel, replay, ownStep, frame),
        );
        const ending = ownStep === replay.steps && `It ${describeEnding(replay)}`;
        const lines = (replay.label ? [replay.label, ending || position] : [statusText, ending]).filter(Boolean);
        Object.assign(context, { fillStyle: replay.colours.ink, textAlign: "right" });
        if (!this.hasAttribute("looping"))
          lines.forEach((line, row) => context.fillText(String(line), width - 6, 15 + 15 * row));
      });
      return statusText;
    });
    Object.assign(this.#getChild("input"), { value: step, ariaValueText: statusTexts[0] });
    this.onseek(Math.min(step, first.steps));
  }
}

customElements.define("ambler-player", Player);
