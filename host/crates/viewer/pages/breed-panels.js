// The parts of a breeding run's page around its cards: the settings form, the progress and the downloads.

import { createElement, formatCount, getElement, setText } from "./page.js";

/**
 * @typedef {{size: number[], symmetry: string, palette: string}} Setup
 * @typedef {"submitted" | "undone" | "redone" | "extended" | "configured"} Change
 * @typedef {object} State The response of `api/state`, which `web/labeling/view.rs` serialises.
 * @property {number} serial
 * @property {string} run
 * @property {string} page_key
 * @property {string} name
 * @property {string} directory Quoted for a shell.
 * @property {string | null} last_name
 * @property {"asking" | "working" | "finished"} phase
 * @property {number} generation
 * @property {{kind: string, planned_generations: number, judged_generations: number, estimator_active: boolean, resets: number[]}} figures
 * @property {string | null} notice
 * @property {boolean} can_undo
 * @property {boolean} can_redo
 * @property {boolean} always_asks
 * @property {[Change, {name: string, tab: string}] | null} last_change
 * @property {(Setup & {symmetries: string[], palettes: string[]}) | null} setup
 * @property {string[]} page
 * @property {[number, string][]} ticks Each tick's position on the page, and its judge's name.
 * @property {string[]} favourites
 * @property {number} favourite_count
 * @property {["person" | "program" | "estimator" | "criterion", string | null][]} judges
 * @property {string[]} charts
 */

/** @param {State} state @param {(setup: Setup) => void} onSubmit */
export function renderSetup({ setup }, onSubmit) {
  const form = getElement("#setup", HTMLFormElement);
  form.hidden = !setup;
  if (!setup) return;
  const sides = [...form.querySelectorAll("input")];
  const [symmetry, palette] = form.querySelectorAll("select");
  /** @param {HTMLSelectElement} select @param {string[]} names @param {string} current */
  const fillSelect = (select, names, current) => {
    const values = [...new Set([...names, current])];
    select.replaceChildren(...values.map((value) => new Option(value.replace("-", " ") || "custom", value)));
    select.value = current;
  };
  sides.forEach((input, axis) => (input.valueAsNumber = setup.size[axis]));
  fillSelect(symmetry, setup.symmetries, setup.symmetry);
  fillSelect(palette, setup.palettes, setup.palette);
  form.onsubmit = (event) => {
    event.preventDefault();
    onSubmit({ size: sides.map((input) => input.valueAsNumber), symmetry: symmetry.value, palette: palette.value });
  };
}

/** @param {State} state */
function renderDownloads({ name, directory, phase, favourites, favourite_count: count }) {
  getElement("#ending", HTMLElement).hidden = phase !== "finished";
  getElement("#picking-hint", HTMLElement).hidden = phase === "finished";
  getElement("#ending a", HTMLAnchorElement).download = `${name}-best.zip`;
  setText("#ending code", `ambler report ${directory}`);
  Object.assign(getElement("#download-favourites", HTMLAnchorElement), {
    hidden: count === 0,
    download: `${name}-favourites.zip`,
    textContent: `Download ${formatCount(count, "favourite")}`,
  });
  const limitHint = count > favourites.length ? `The latest ${favourites.length} are shown.` : "";
  setText("#favourites-hint", count === 0 ? "What you pick is kept here, to enlarge and to download." : limitHint);
}

/** @param {State} state */
export function renderProgress(state) {
  const { name, figures: stats, judges, charts, notice } = state;
  document.title = `${name} · Ambler`;
  setText("h1", name);
  const learning =
    stats.resets.length > 0 ? `has been learning again since generation ${stats.resets.at(-1)}` : "is still learning";
  const progress = `${judges.length} of ${formatCount(stats.planned_generations, "generation")}`;
  const estimatorStatus = stats.estimator_active ? "judges between pages" : learning;
  setText(
    "#summary",
    `${progress} · ${formatCount(stats.judged_generations, "page")} · the estimator ${estimatorStatus}`,
  );
  Object.assign(getElement("#notice", HTMLElement), { hidden: !notice, textContent: `Note: ${notice}.` });
  renderDownloads(state);

  const markers = judges.map(([judge, judgeName], generation) =>
    createElement("span", { className: judge, title: `Generation ${generation}: ${judgeName || `the ${judge}`}` }),
  );
  getElement("#judges", HTMLElement).replaceChildren(...markers);
  const pages = judges.filter(([judge]) => judge === "person" || judge === "program");
  const pagesByName = [...Map.groupBy(pages, ([, judgeName]) => judgeName || "unnamed")];
  setText("#people", pagesByName.map(([label, rows]) => `${label}: ${formatCount(rows.length, "page")}`).join(", "));
  const altTexts = ["The estimator's accuracy", "The estimator's loss"];
  getElement("#charts", HTMLElement).replaceChildren(
    ...charts.map((svg, index) =>
      createElement("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}`, alt: altTexts[index] }),
    ),
  );
}
