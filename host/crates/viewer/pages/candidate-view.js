// <ambler-candidate> shows a candidate: a rotatable block structure, or a looping replay of a creature.
// Reports inline this file, so it must have no imports. It creates the player by its tag name instead.

/**
 * @import { Player, Replay } from "./player.js"
 * @typedef {[number, number, number]} Triple x points east, y up and z south, as in Minecraft.
 * @typedef {{size: Triple, names: string[], blocks: [Triple, number, number | null][]}} Structure
 * @typedef {{structure: Structure} | {creature: Replay}} Candidate Serialised by `report/breeding.rs`.
 * @typedef {{yaw: number, pitch: number}} Angles In radians. At a yaw of 0 the camera faces north.
 */

/** (substring, RGB) entries. The first substring found in a block's name sets its colour. @type {[string, Triple][]} */
const BLOCK_COLOURS = [
  ["moss", [104, 132, 72]],
  ["leaves", [62, 128, 48]],
  ["dark_oak", [76, 52, 28]],
  ["spruce", [110, 80, 48]],
  ["birch", [206, 186, 130]],
  ["blackstone", [56, 50, 60]],
  ["basalt", [98, 98, 104]],
  ["red_nether", [128, 24, 28]],
  ["red_sandstone", [190, 104, 36]],
  ["cut_sandstone", [232, 222, 178]],
  ["orange_terracotta", [162, 84, 38]],
  ["cyan_terracotta", [86, 96, 98]],
  ["mud", [142, 108, 80]],
  ["dark_prismarine", [52, 96, 80]],
  ["prismarine", [100, 172, 158]],
  ["sea_lantern", [206, 230, 222]],
  ["copper", [196, 112, 82]],
  ["cobblestone_stairs", [104, 100, 96]],
  ["cobblestone", [128, 124, 118]],
  ["stone_brick", [132, 146, 160]],
  ["sandstone", [219, 205, 156]],
  ["glowstone", [240, 200, 110]],
  ["redstone", [190, 40, 25]],
  ["stone", [186, 186, 186]],
  ["quartz", [246, 242, 234]],
  ["glass", [196, 228, 240]],
  ["obsidian", [48, 36, 70]],
  ["nether", [84, 44, 52]],
  ["brick", [160, 92, 74]],
  ["oak", [176, 140, 84]],
  ["planks", [150, 112, 70]],
  ["gold", [244, 208, 62]],
  ["iron", [218, 218, 218]],
  ["diamond", [110, 226, 222]],
  ["emerald", [60, 196, 104]],
  ["lapis", [40, 76, 160]],
  ["coal", [44, 44, 44]],
  ["dirt", [134, 96, 67]],
];

/** The minimum and maximum corners of a stair's upper step, by facing: north, west, south, east. @type {[Triple, Triple][]} */
const STAIR_TOP_BOXES = [
  [
    [0, 0.5, 0],
    [1, 1, 0.5],
  ],
  [
    [0, 0.5, 0],
    [0.5, 1, 1],
  ],
  [
    [0, 0.5, 0.5],
    [1, 1, 1],
  ],
  [
    [0.5, 0.5, 0],
    [1, 1, 1],
  ],
];
/** The brightness factor of a face whose normal is the x, y or z axis. */
const FACE_BRIGHTNESS = [0.72, 1, 0.86];
const INITIAL_ANGLES = { yaw: 0.6, pitch: 0.5 };

/** @param {string} name @returns {Triple} */
export function getBlockColour(name) {
  const hash = [...name].reduce((sum, character) => (sum * 31 + character.charCodeAt(0)) % 9973, 7);
  return (
    BLOCK_COLOURS.find(([part]) => name.includes(part))?.[1] ?? [
      110 + (hash % 97),
      110 + (hash % 89),
      110 + (hash % 83),
    ]
  );
}

/** Returns one box for a cube, and two for stairs. @param {Structure["blocks"][0]} block @returns {[Triple, Triple][]} */
export function getBlockBoxes([, , facing]) {
  return facing === null
    ? [
        [
          [0, 0, 0],
          [1, 1, 1],
        ],
      ]
    : [
        [
          [0, 0, 0],
          [1, 0.5, 1],
        ],
        STAIR_TOP_BOXES[facing],
      ];
}

/**
 * Draws blocks back to front (painter's algorithm), which is exact for a grid in an orthographic projection.
 * @param {HTMLCanvasElement} canvas @param {Structure} structure @param {Angles} angles
 */
function drawStructure(canvas, { size, names, blocks }, { yaw, pitch }) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const [sinYaw, cosYaw, sinPitch, cosPitch] = [Math.sin(yaw), Math.cos(yaw), Math.sin(pitch), Math.cos(pitch)];
  const [right, up, towardCamera] = [
    [cosYaw, 0, -sinYaw],
    [-sinYaw * sinPitch, cosPitch, -cosYaw * sinPitch],
    [sinYaw * cosPitch, sinPitch, cosYaw * cosPitch],
  ];
  /** @param {number[]} point @param {number[]} direction */
  const distanceAlong = (point, direction) =>
    point.reduce((sum, value, axis) => sum + (value - size[axis] / 2) * direction[axis], 0);
  const scale = (0.94 * Math.min(width, height)) / Math.hypot(...size);
  /** @param {number[]} point @returns {[number, number]} */
  const project = (point) => [
    width / 2 + scale * distanceAlong(point, right),
    height / 2 - scale * distanceAlong(point, up),
  ];
  /** @param {number[][]} corners @param {string} fill */
  const drawPolygon = (corners, fill) => {
    context.beginPath();
    for (const corner of corners) context.lineTo(...project(corner));
    context.closePath();
    context.fillStyle = fill;
    context.fill();
    context.stroke();
  };
  context.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(context, {
    strokeStyle: "#0003",
    lineWidth: 0.6,
    lineJoin: "round",
    font: "11px system-ui",
    textAlign: "center",
  });
  if (sinPitch > 0)
    drawPolygon(
      [
        [0, 0, 0],
        [size[0], 0, 0],
        [size[0], 0, size[2]],
        [0, 0, size[2]],
      ],
      "#dfe9d6",
    );
  context.fillStyle = "#5d6871";
  context.fillText("S", ...project([size[0] / 2, -0.4, size[2] + 0.8]));

  /** @param {number[]} position */
  const toKey = ([x, y, z]) => (x * 64 + y) * 64 + z;
  const cubeKeys = new Set(blocks.filter((block) => block[2] === null).map(([position]) => toKey(position)));
  const keySteps = [64 * 64, 64, 1].map((step, axis) => (towardCamera[axis] > 0 ? step : -step));
  const exposed = blocks.filter(
    (block) => block[2] !== null || keySteps.some((step) => !cubeKeys.has(toKey(block[0]) + step)),
  );
  for (const block of exposed.sort(([a], [b]) => distanceAlong(a, towardCamera) - distanceAlong(b, towardCamera))) {
    const [position, colour] = [block[0], getBlockColour(names[block[1]])];
    for (const box of sinPitch > 0 ? getBlockBoxes(block) : getBlockBoxes(block).reverse()) {
      for (const axis of [0, 1, 2]) {
        const [side, uAxis, vAxis] = [Number(towardCamera[axis] > 0), (axis + 1) % 3, (axis + 2) % 3];
        if (box[side][axis] === side && cubeKeys.has(toKey(position) + keySteps[axis])) continue;
        const corners = [
          [0, 0],
          [0, 1],
          [1, 1],
          [1, 0],
        ].map(([u, v]) => position.map((value, i) => value + box[i === uAxis ? u : i === vAxis ? v : side][i]));
        drawPolygon(corners, `rgb(${colour.map((channel) => Math.round(channel * FACE_BRIGHTNESS[axis]))})`);
      }
    }
  }
}

export class CandidateView extends HTMLElement {
  /** Whether the last pointer press was a drag, whose click must not select the card. */ wasDragged = false;
  /** @type {Structure | null} */ #structure = null;
  /** @type {Angles} */ angles = { ...INITIAL_ANGLES };

  connectedCallback() {
    if (this.dataset.candidate) this.show(JSON.parse(this.dataset.candidate));
  }

  /** @param {Candidate} candidate @param {boolean} [withControls] Shows a creature's playback controls. */
  show(candidate, withControls = false) {
    if ("creature" in candidate) {
      const player = /** @type {Player} */ (document.createElement("ambler-player"));
      player.toggleAttribute("looping", !withControls);
      this.replaceChildren(player);
      player.load(candidate.creature);
      if (withControls) player.play();
      return;
    }
    const canvas = Object.assign(document.createElement("canvas"), {
      role: "img",
      ariaLabel: "A structure. Drag to turn it.",
    });
    this.#structure = candidate.structure;
    this.replaceChildren(canvas);
    new ResizeObserver(() => this.rotate(0, 0)).observe(canvas);
    let dragDistance = 0;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      [dragDistance, this.wasDragged] = [0, false];
    };
    canvas.onpointermove = ({ pointerId, movementX, movementY }) => {
      if (!canvas.hasPointerCapture(pointerId)) return;
      dragDistance += Math.hypot(movementX, movementY);
      this.wasDragged = dragDistance > 5;
      if (this.wasDragged) this.rotate(-movementX / 60, movementY / 90);
    };
  }

  /** @param {number} yawDelta @param {number} pitchDelta */
  rotate(yawDelta, pitchDelta) {
    this.angles = {
      yaw: this.angles.yaw + yawDelta,
      pitch: Math.min(Math.max(this.angles.pitch + pitchDelta, -1.5), 1.5),
    };
    if (this.#structure)
      drawStructure(/** @type {HTMLCanvasElement} */ (this.firstChild), this.#structure, this.angles);
  }
}

customElements.define("ambler-candidate", CandidateView);
