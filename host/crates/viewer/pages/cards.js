// Grids of candidate cards, which can be ticked, rotated and enlarged by mouse or keyboard.

import { CandidateView, getBlockColour } from "./candidate-view.js";
import { createElement, fetchJson, getElement, setText, showError } from "./page.js";

/**
 * @import { Candidate } from "./candidate-view.js"
 * @typedef {Record<"toggleTick" | "requestVariations", (position: number) => void>} CardActions
 */

const ROTATION_STEP = Math.PI / 8;
/** A card counts as seen once this fraction of it has been on the screen, below the toolbar. */
const MIN_VISIBLE_FRACTION = 0.5;
const FORMAT_LABELS = { schem: " for WorldEdit", nbt: " for a structure block", jsonl: " for ambler eval" };
const dialog = getElement("dialog", HTMLDialogElement);

/** @param {KeyboardEvent} event @param {CandidateView[]} views @returns {boolean} Whether `key` is a rotation key. */
function rotateByKey({ key }, views) {
  const delta = {
    a: [ROTATION_STEP, 0],
    d: [-ROTATION_STEP, 0],
    w: [0, ROTATION_STEP / 2],
    s: [0, -ROTATION_STEP / 2],
  }[key.toLowerCase()];
  if (delta) for (const view of views) view.rotate(delta[0], delta[1]);
  return Boolean(delta);
}

/** @param {Candidate} candidate */
function describeCandidate(candidate) {
  if ("structure" in candidate)
    return `${candidate.structure.size.join(" × ")}, ${candidate.structure.blocks.length} blocks`;
  const { fitness, spacing, steps, steps_per_second: rate } = candidate.creature;
  return `Distance: ${fitness.toFixed(1)} units (${(fitness * spacing).toFixed(1)} m) in ${(steps / rate).toFixed(1)} s`;
}

/** @param {string} id @param {string} fileStem @param {CandidateView} cardView */
async function openDialog(id, fileStem, cardView) {
  /** @type {Candidate} */
  const candidate = await fetchJson(`candidate/${id}`, { whole: "true" });
  const view = Object.assign(new CandidateView(), { angles: cardView.angles });
  const links = Object.entries(FORMAT_LABELS)
    .filter(([extension]) => (extension === "jsonl") === "creature" in candidate)
    .map(([extension, label]) =>
      createElement(
        "a",
        { className: "button", href: `files/${id}.${extension}`, download: `${fileStem}.${extension}` },
        `Download .${extension}${label}`,
      ),
    );
  getElement("#enlarged-view", HTMLElement).replaceChildren(view);
  getElement("#downloads", HTMLElement).replaceChildren(...links);
  setText("#enlarged-caption", describeCandidate(candidate));
  dialog.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey) return void (event.key === "Enter" && event.preventDefault());
    rotateByKey(event, [view]);
  };
  dialog.onclose = () => {
    view.remove();
    Object.assign(cardView, { angles: view.angles }).rotate(0, 0);
  };
  dialog.showModal();
  view.show(candidate, true);
}

/** @param {string[]} blockNames */
function renderLegend(blockNames) {
  const entries = [...new Set(blockNames)]
    .filter((name) => name !== "air")
    .map((name) => {
      const entry = createElement("span", { className: "legend-entry" }, name.split("[")[0].replaceAll("_", " "));
      entry.style.setProperty("--colour", `rgb(${getBlockColour(name)})`);
      return entry;
    });
  getElement("#legend", HTMLElement).replaceChildren(...entries);
}

export class CardGrid {
  /** @type {{button: HTMLButtonElement, view: CandidateView, names: HTMLElement, enlarge: () => void, isSeen: boolean}[]} */
  #cards = [];
  /** @type {CardActions | null} */ #actions = null;
  /** @type {IntersectionObserver | null} */ #observer = null;

  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
  }

  /**
   * Shows a card for each of `ids`. Without `actions`, a click enlarges a card instead of ticking it.
   * @param {string[]} ids @param {string} filePrefix @param {CardActions | null} actions
   */
  async render(ids, filePrefix, actions) {
    /** @type {Candidate[]} */
    const candidates = await Promise.all(ids.map((id) => fetchJson(`candidate/${id}`)));
    const hadFocus = this.element.contains(document.activeElement);
    [this.#actions, this.#cards] = [actions, []];
    this.element.replaceChildren(...ids.map((id, position) => this.#createCard(id, position, filePrefix)));
    this.#cards.forEach(({ view }, position) => view.show(candidates[position]));
    if (candidates[0] && "structure" in candidates[0]) renderLegend(candidates[0].structure.names);
    if (hadFocus) this.#cards[0]?.button.focus({ preventScroll: true });

    this.#observer?.disconnect();
    /** @param {IntersectionObserverEntry[]} entries */
    const markSeen = (entries) => {
      for (const card of this.#cards)
        card.isSeen ||= entries.some(
          (entry) => entry.target === card.button && entry.intersectionRatio >= MIN_VISIBLE_FRACTION,
        );
    };
    const rootMargin = `-${getElement(".toolbar", HTMLElement).offsetHeight}px 0px 0px`;
    this.#observer = new IntersectionObserver(markSeen, { threshold: MIN_VISIBLE_FRACTION, rootMargin });
    for (const { button } of this.#cards) this.#observer.observe(button);
  }

  /** @param {string} id @param {number} position @param {string} filePrefix */
  #createCard(id, position, filePrefix) {
    const [view, number, actions] = [new CandidateView(), position + 1, this.#actions];
    const names = createElement("span", { className: "tick-names" });
    const properties = {
      className: "card-button",
      tabIndex: position === 0 ? 0 : -1,
      ariaLabel: `Candidate ${number}`,
    };
    const button = createElement("button", properties, view, names);
    const enlarge = () =>
      void openDialog(id, `${filePrefix}-${String(number).padStart(2, "0")}`, view).catch(showError);
    button.onclick = ({ detail }) => {
      if (this.element.ariaBusy === "true" || (detail > 0 && view.wasDragged)) return;
      if (actions) actions.toggleTick(position);
      else enlarge();
    };
    button.onfocus = () => this.#cards.forEach((card) => (card.button.tabIndex = card.button === button ? 0 : -1));
    this.#cards.push({ button, view, names, enlarge, isSeen: false });
    const footer = createElement("div", { className: "card-footer" });
    const onclick = () => actions?.requestVariations(position);
    if (actions) footer.append(createElement("button", { className: "vary", tabIndex: -1, onclick }, "More like this"));
    footer.append(
      createElement(
        "button",
        { className: "zoom", tabIndex: -1, ariaLabel: `Enlarge ${number}`, onclick: enlarge },
        "⤢",
      ),
    );
    return createElement("div", { className: "card" }, button, footer);
  }

  /** @param {Set<string>[]} names The judges who have ticked each card. @param {string} ownName */
  showTicks(names, ownName) {
    this.#cards.forEach((card, position) => {
      card.button.ariaPressed = String(names[position]?.has(ownName) ?? false);
      const others = [...(names[position] ?? [])].filter((name) => name !== ownName);
      card.names.textContent = others.map((name) => `✓ ${name || "unnamed"}`).join(" ");
    });
  }

  listUnseenPositions() {
    return this.#cards.flatMap((card, position) => (card.isSeen ? [] : [position]));
  }

  /** Applies a key to the card with the focus, or else to the card that had it last. @param {KeyboardEvent} event */
  handleKey(event) {
    const position = this.#cards.findIndex(({ button }) => button.tabIndex === 0);
    if (event.ctrlKey || event.metaKey || event.altKey || position < 0) return;
    const [card, key] = [this.#cards[position], event.key.toLowerCase()];
    const hasFocus = card.button === document.activeElement;
    const columnCount = getComputedStyle(this.element).gridTemplateColumns.split(" ").length;
    const offset = { arrowleft: -1, arrowright: 1, arrowup: -columnCount, arrowdown: columnCount }[key];
    const views = this.#cards.map(({ view }) => view);
    if (offset) this.#focusCard(hasFocus ? position + offset : position);
    else if (key === " " && event.target === document.body) this.#focusCard(position)?.click();
    else if (key === "e") card.enlarge();
    else if (key === "m" && hasFocus && !event.repeat) this.#actions?.requestVariations(position);
    else if (!rotateByKey(event, views)) return;
    event.preventDefault();
  }

  /** @param {number} position */
  #focusCard(position) {
    const button = this.#cards[position]?.button;
    button?.focus({ preventScroll: true });
    button?.scrollIntoView({ block: "nearest" });
    return button;
  }
}
