// The page of a breeding run: polls the run's state, and sends the judge's commands.

import "./player.js";
import { renderProgress, renderSetup } from "./breed-panels.js";
import { CardGrid } from "./cards.js";
import { fetchJson, formatCount, getElement, poll, setText, showError } from "./page.js";

/**
 * @import { State } from "./breed-panels.js"
 * @typedef {{do: "tick", generation: number, id: string, name: string, is_ticked: boolean}} TickCommand
 */

/** After the page changes, its buttons ignore clicks for this long, because those were meant for the previous page. */
const BUTTON_DELAY_MS = 600;
const MESSAGE_DURATION_MS = 12_000;
const TAB_ID = String(Math.random());

const [nameInput, alwaysAskCheckbox] = [
  getElement("#name", HTMLInputElement),
  getElement("#always-ask", HTMLInputElement),
];
const [grid, favourites] = ["#page", "#favourites"].map((selector) => new CardGrid(getElement(selector, HTMLElement)));

/** The most recently rendered state. @type {State | null} */
let state = null;
/** The ticks that the server has not confirmed yet, oldest first. @type {TickCommand[]} */
const pendingTicks = [];
/** The positions that were ticked in this tab, which follow a change of name. @type {Set<number>} */
const localTicks = new Set();
let renderedFavourites = "";
let [judgeName, areButtonsReady, isSending, buttonTimer, messageTimer] = ["", false, false, 0, 0];

/** Polls and commands run serially, so that an older state never replaces a newer one. */
let queueTail = Promise.resolve();
/** @param {() => Promise<void>} task */
const enqueue = (task) => (queueTail = queueTail.catch(() => {}).then(task));

/** @param {string} text */
function showMessage(text) {
  setText("#stale", text);
  clearTimeout(messageTimer);
  messageTimer = setTimeout(() => setText("#stale", ""), MESSAGE_DURATION_MS);
}

/** The names of the judges who have ticked each card, including the ticks that are not stored yet. */
function listTickNames() {
  const { page, ticks, generation } = /** @type {State} */ (state);
  const names = page.map((_, position) => new Set(ticks.filter((tick) => tick[0] === position).map((tick) => tick[1])));
  for (const tick of pendingTicks.filter((other) => other.generation === generation))
    names[page.indexOf(tick.id)]?.[tick.is_ticked ? "add" : "delete"](tick.name);
  return names;
}

function renderControls() {
  if (!state) return;
  const names = listTickNames();
  if (state.phase === "asking") grid.showTicks(names, judgeName);
  const pickCount = names.filter((set) => set.size > 0).length;
  const pickLabel = pickCount > 0 ? `Breed from ${formatCount(pickCount, "pick")}` : "None of these";
  setText("#submit", { asking: pickLabel, working: "Breeding…", finished: "Breed 25 more" }[state.phase]);
  const enabled = {
    undo: state.can_undo && areButtonsReady,
    redo: state.can_redo && areButtonsReady,
    ask: state.phase === "working" || (state.phase === "finished" && areButtonsReady),
    submit: state.phase !== "working" && areButtonsReady,
  };
  // A button with the `disabled` attribute would lose the focus.
  for (const [id, isEnabled] of Object.entries(enabled))
    getElement(`#${id}`, HTMLElement).ariaDisabled = String(!isEnabled);
}

/** @param {State} current @param {number} generation */
function renderHeading({ phase, figures: stats }, generation) {
  const headings = {
    asking: `Generation ${generation}: pick the ${stats.kind} that you like`,
    working: `Breeding generation ${generation}…`,
    finished: `The best after ${formatCount(generation, "generation")}`,
  };
  if (getElement("#heading", HTMLElement).textContent !== headings[phase]) setText("#heading", headings[phase]);
}

/** Says who has replaced the page, unless it was this tab. @param {State} previous @param {State} next */
function announceChange(previous, { last_change: lastChange }) {
  const isKnown = previous.phase === "working" && JSON.stringify(previous.last_change) === JSON.stringify(lastChange);
  if (!lastChange || lastChange[1].tab === TAB_ID || isKnown) return;
  const descriptions = {
    submitted: "submitted that page. Your ticks are kept.",
    undone: "undid the last page. All ticks are kept.",
    redone: "redid a page that was undone. Your ticks are kept.",
    extended: "asked for more generations.",
    configured: "changed what to build.",
  };
  showMessage(`${lastChange[1].name || "Another judge"} ${descriptions[lastChange[0]]}`);
}

/** @param {State} next */
async function renderNewPage(next) {
  [areButtonsReady, grid.element.ariaBusy] = [false, "true"];
  clearTimeout(buttonTimer);
  renderControls();
  // The "working" phase keeps the previous cards, dimmed.
  if (next.phase !== "working") {
    const actions = next.phase === "asking" ? { toggleTick, requestVariations } : null;
    await grid.render(next.page, `${next.name}-${actions ? `generation-${next.generation}` : "best"}`, actions);
    renderSetup(next, (settings) => sendCommand({ do: "configure", ...settings }));
    grid.element.ariaBusy = "false";
    if (scrollY > 0) scrollTo(0, 0);
  }
  if (state) announceChange(state, next);
  localTicks.clear();
  buttonTimer = setTimeout(() => {
    areButtonsReady = true;
    renderControls();
  }, BUTTON_DELAY_MS);
}

/** @param {object} command @param {State} displayed @returns {Promise<boolean>} Whether the server applied it. */
const postCommand = (command, { run, page_key }) =>
  fetchJson("order", {}, { run, page_key, name: judgeName, tab: TAB_ID, ...command });

async function refresh() {
  /** @type {State | {generation: number}} */
  const next = await fetchJson("state", state ? { serial: state.serial } : {});
  if (state && "run" in next && next.run !== state.run)
    throw new Error("Another run now answers at this address, so nothing here is sent to it. Reload to judge it.");
  if (state && pendingTicks.length > 0) {
    const ticks = [...pendingTicks];
    for (const tick of ticks)
      if (!(await postCommand(tick, state))) showMessage("A tick was not stored, because its page is gone.");
    await renderState(await fetchJson("state"), ticks.length);
  } else if ("run" in next) await renderState(next, 0);
  else if (state) renderHeading(state, next.generation);
}

/** @param {State} next @param {number} storedCount The number of pending ticks that `next` includes. */
async function renderState(next, storedCount) {
  if (!state) {
    // Each tab keeps its own name. The run's last name is not offered at a shared link, whose path is its token.
    const lastName = localStorage.getItem("name") ?? (location.pathname === "/" ? next.last_name : null);
    nameInput.value ||= sessionStorage.getItem("name") ?? lastName ?? "";
    sessionStorage.setItem("name", (judgeName = nameInput.value.trim()));
  }
  Object.assign(document.body.dataset, { kind: next.figures.kind, command: `ambler resume ${next.directory}` });
  if (next.page_key !== state?.page_key) await renderNewPage(next);
  state = next;
  pendingTicks.splice(0, storedCount);
  alwaysAskCheckbox.checked = next.always_asks;
  renderControls();
  renderHeading(next, next.generation);
  renderProgress(next);
  // While the next page is being bred, drawing would take a core from that.
  if (next.phase === "working" || String(next.favourites) === renderedFavourites) return;
  await favourites.render(next.favourites, `${next.name}-favourite`, null);
  renderedFavourites = String(next.favourites);
}

/** Sends `command` after the pending ticks, for the page that is displayed now. @param {object} command */
function sendCommand(command) {
  const displayed = /** @type {State} */ (state);
  const send = async () => {
    await refresh();
    if (await postCommand(command, displayed)) showMessage("");
    else if (!getElement("#stale", HTMLElement).textContent)
      showMessage("That page had changed already. Your ticks are kept.");
    showError(null);
    await refresh();
  };
  isSending = true;
  enqueue(send)
    .catch(showError)
    .finally(() => (isSending = false));
}

/** @param {number} position @param {string} name @param {boolean} isTicked */
function queueTick(position, name, isTicked) {
  const { page, generation } = /** @type {State} */ (state);
  pendingTicks.push({ do: "tick", generation, id: page[position], name, is_ticked: isTicked });
  enqueue(refresh).catch(showError);
}

/** @param {number} position */
function toggleTick(position) {
  const isTicked = !listTickNames()[position].has(judgeName);
  localTicks[isTicked ? "add" : "delete"](position);
  queueTick(position, judgeName, isTicked);
  renderControls();
}

/** Asking for variations says nothing about the other cards, so none is labelled as disliked. @param {number} focus */
function requestVariations(focus) {
  if (areButtonsReady && !isSending && state)
    sendCommand({ do: "pick", selection: { focus, unseen: [...state.page.keys()] } });
}

/** @param {string} id @param {() => object} createCommand */
function bindButton(id, createCommand) {
  const button = getElement(`#${id}`, HTMLElement);
  button.onclick = () => button.ariaDisabled === "false" && !isSending && sendCommand(createCommand());
}

for (const action of ["undo", "redo", "ask"]) bindButton(action, () => ({ do: action }));
bindButton("submit", () =>
  state?.phase === "finished" ? { do: "more" } : { do: "pick", selection: { unseen: grid.listUnseenPositions() } },
);
alwaysAskCheckbox.onchange = () => sendCommand({ do: "always-ask", is_enabled: alwaysAskCheckbox.checked });
nameInput.oninput = () => {
  const previousName = judgeName;
  judgeName = nameInput.value.replace(/\p{Cc}/gu, " ").trim();
  for (const storage of [sessionStorage, localStorage]) storage.setItem("name", judgeName);
  for (const position of judgeName === previousName ? [] : localTicks) {
    queueTick(position, judgeName, true);
    queueTick(position, previousName, false);
  }
  renderControls();
};
addEventListener("keydown", (event) => {
  if (document.querySelector("dialog[open]") || event.defaultPrevented) return;
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    if (state?.phase === "asking" && !event.repeat) getElement("#submit", HTMLElement).click();
  } else if (!(event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement)) {
    (favourites.element.contains(document.activeElement) ? favourites : grid).handleKey(event);
  }
});
poll(() => enqueue(refresh), 0.1);
