// Draws what a feedback controller's sensors read. The kernel's `Controller` defines them.

/** @import { Projection, Replay, Surface } from "./player.js" */

/** The distances ahead of the centre of mass at which the ground is sensed, in metres. */
const PROBE_DISTANCES = [1.5, 3];
/** The clearance at which a module's sensor saturates, in metres. */
const MAX_CLEARANCE = 2;
const COLOUR = "#00795a";

/** The height of the ground at `x`, in metres. @param {Replay} replay @param {number} x */
function interpolateHeight({ ground, spacing }, x) {
  const position = Math.min(Math.max(x / spacing, 0), ground.length - 1);
  const index = Math.min(Math.floor(position), ground.length - 2);
  return ground[index] + (position - index) * (ground[index + 1] - ground[index]);
}

/** The x of the centre of mass. All modules have the same density. @param {Replay} replay @param {Float64Array} frame */
function computeCentre({ modules }, frame) {
  const areas = modules.map((module) =>
    module.shape === "box" ? 4 * module.half_width * module.half_height : Math.PI * module.radius ** 2,
  );
  return areas.reduce((sum, area, index) => sum + area * frame[2 + 3 * index], 0) / areas.reduce((a, b) => a + b);
}

/** @param {Surface} surface @param {Replay} replay @param {Float64Array[]} frames The previous frame and this one. @param {Projection} project */
export function drawSensors({ context, height }, replay, [previous, frame], project) {
  // The panels of a race are too small for it.
  if (!replay.has_feedback || replay.label) return;
  context.save();
  Object.assign(context, { strokeStyle: COLOUR, fillStyle: COLOUR, lineWidth: 1, textAlign: "center" });
  /** @param {[number, number][]} points In metres. */
  const drawLine = (points) => {
    context.beginPath();
    for (const point of points) context.lineTo(...project(...point));
    context.stroke();
  };
  context.setLineDash([2, 3]);
  for (const index of replay.modules.keys()) {
    const [x, y] = frame.subarray(2 + 3 * index);
    drawLine([
      [x, y],
      [x, Math.max(interpolateHeight(replay, x), y - MAX_CLEARANCE)],
    ]);
  }
  const centre = computeCentre(replay, frame);
  const base = interpolateHeight(replay, centre);
  drawLine([
    [centre, base],
    [centre + Math.max(...PROBE_DISTANCES), base],
  ]);
  context.setLineDash([]);
  context.lineWidth = 3;
  for (const x of PROBE_DISTANCES.map((distance) => centre + distance)) {
    const top = interpolateHeight(replay, x);
    drawLine([
      [x, base],
      [x, top],
    ]);
    const [left, y] = project(x, top);
    context.fillRect(left - 3, y - 3, 6, 6);
    // Below the labels of the distance markers, where the creature cannot hide it.
    context.fillText(`${(top - base).toFixed(1)} m`, left, y + 36);
  }
  const speed = (centre - computeCentre(replay, previous)) * replay.steps_per_second;
  const turn = frame[4] - previous[4];
  const spin = Math.atan2(Math.sin(turn), Math.cos(turn)) * replay.steps_per_second;
  context.textAlign = "left";
  context.fillText(`${speed.toFixed(1)} m/s · ${spin.toFixed(1)} rad/s`, 8, height - 8);
  context.restore();
}
