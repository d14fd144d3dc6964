// DOM, formatting and HTTP helpers shared by the pages that the server hosts.

/** The directory name of the run to show when a study is served, or `null`. */
export const runName = new URLSearchParams(location.search).get("run");

/** The ID of the `ambler view` process that answered first. @type {string | undefined} */
let instanceId;

/**
 * Returns the first match of `selector` under `root`. Throws unless it is an instance of `type`.
 * @template {Element} T
 * @param {string} selector @param {new () => T} type @param {ParentNode} [root]
 * @returns {T}
 */
export function getElement(selector, type, root = document) {
  const element = root.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`no ${type.name} matches the selector ${selector}`);
  return element;
}

/**
 * String `children` become text nodes and are never parsed as HTML.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties @param {(Node | string)[]} children
 */
export function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} selector @param {string} text */
export function setText(selector, text) {
  getElement(selector, HTMLElement).textContent = text;
}

/** @param {number} value */
export const formatInteger = (value) => Math.round(value).toLocaleString("en");

/** @param {number} count @param {string} noun */
export const formatCount = (count, noun) => `${formatInteger(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} path @param {Record<string, string | number>} [query] */
export function buildApiUrl(path, query = {}) {
  const entries = Object.entries(runName === null ? query : { run: runName, ...query });
  return `api/${path}?${new URLSearchParams(entries.map(([key, value]) => [key, String(value)]))}`;
}

/**
 * @param {string} path @param {Record<string, string | number>} [query]
 * @param {object} [body] If given, it is sent as JSON in a POST.
 * @returns {Promise<any>}
 */
export async function fetchJson(path, query, body) {
  const response = await fetch(buildApiUrl(path, query), body && { method: "POST", body: JSON.stringify(body) }).catch(
    () => {
      throw new Error(`Ambler does not answer. Start it again with: ${document.body.dataset.command ?? "ambler view"}`);
    },
  );
  const responseId = response.headers.get("ambler-instance");
  if (responseId && (instanceId ??= responseId) !== responseId) {
    // Another process answers now, and perhaps for another run. Nothing of its response may reach this page.
    location.reload();
    return new Promise(() => {});
  }
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @param {unknown} error `null` hides the error banner. */
export function showError(error) {
  const textContent = error instanceof Error ? error.message : String(error);
  Object.assign(getElement("#error", HTMLElement), { hidden: error === null, textContent });
}

/**
 * Wraps `task` so that calls never overlap. Of the values passed while it is running, only the latest is processed.
 * @template T @param {(value: T) => Promise<void>} task
 * @returns {(value: T) => Promise<void>}
 */
export function coalesceCalls(task) {
  /** @type {T[]} */
  let pending = [];
  let isRunning = false;
  return async (value) => {
    pending = [value];
    if (isRunning) return;
    isRunning = true;
    while (pending.length > 0) await task(pending.splice(0)[0]).then(() => showError(null), showError);
    isRunning = false;
  };
}

/**
 * Runs `task` repeatedly, except while the tab is hidden.
 * @param {() => Promise<void>} task @param {number} intervalSeconds
 */
export async function poll(task, intervalSeconds) {
  for (let hasFailed = false; ;) {
    try {
      if (!document.hidden) await task();
      if (hasFailed) showError(null);
      hasFailed = false;
    } catch (error) {
      showError(error);
      hasFailed = true;
    }
    await new Promise((resolve) => setTimeout(resolve, intervalSeconds * 1000));
  }
}

/**
 * Makes the buttons in `container` one Tab stop, and moves among them with the arrow keys.
 * @param {HTMLElement} container @param {number} [columnCount] The number of buttons in a row, if there are several rows.
 */
export function addArrowNavigation(container, columnCount = 1) {
  const buttons = [...container.querySelectorAll("button")];
  let current = 0;
  buttons.forEach((button, index) => (button.tabIndex = index === current ? 0 : -1));
  container.onkeydown = (event) => {
    const offset = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columnCount, ArrowDown: columnCount }[event.key];
    if (!offset) return;
    event.preventDefault();
    buttons[current].tabIndex = -1;
    const focused = buttons.indexOf(/** @type {HTMLButtonElement} */ (event.target));
    current = buttons[focused + offset] ? focused + offset : focused;
    Object.assign(buttons[current], { tabIndex: 0 }).focus();
  };
}
