// The table of elites by obstacle courses, in which any entry plays.

import { selectPair } from "./episode-panel.js";
import {
  addArrowNavigation,
  coalesceCalls,
  createElement,
  fetchJson,
  formatCount,
  getElement,
  setText,
} from "./page.js";

/**
 * @typedef {object} CourseTable Serialised by `run_api.rs`.
 * @property {{name: string, heights: number[]}[]} courses
 * @property {{cell: number[], id: number, entries: [number, string[]][]}[]} rows An entry is a fitness, with its two colours.
 * @property {number} creature_count
 */

const table = getElement("#courses", HTMLTableElement);

const renderTable = coalesceCalls(async () => {
  setText("#courses-caption", "Running…");
  /** @type {CourseTable} */
  const { courses, rows, creature_count: creatureCount } = await fetchJson("courses");
  const kinds = [...Map.groupBy(courses, ({ name }) => name.split("-")[0])];
  const headers = [
    [
      createElement("th", { rowSpan: 2 }, "Cell"),
      ...kinds.map(([kind, { length }]) => createElement("th", { colSpan: length }, kind)),
    ],
    courses.map(({ name }) => createElement("th", {}, name.split("-")[1])),
  ];
  const bodyRows = rows.map(({ cell, id, entries }) => {
    const cells = entries.map(([fitness, [background, color]], index) => {
      const [terrain, text] = [courses[index], fitness.toFixed(0)];
      const title = `Cell ${cell} on ${terrain.name}: ${text}`;
      const button = createElement(
        "button",
        { title, ariaLabel: title, onclick: () => selectPair(id, { terrain }) },
        text,
      );
      Object.assign(button.style, { background, color });
      return createElement("td", {}, button);
    });
    return createElement("tr", {}, createElement("th", { scope: "row" }, String(cell)), ...cells);
  });
  const head = createElement("thead", {}, ...headers.map((cells) => createElement("tr", {}, ...cells)));
  table.replaceChildren(head, createElement("tbody", {}, ...bodyRows));
  addArrowNavigation(table, courses.length);
  const sample = rows.length < creatureCount ? `an evenly spaced ${rows.length} of the ` : "the ";
  setText(
    "#courses-caption",
    `The fitness of ${sample}${formatCount(creatureCount, "distinct creature")} in the map, best first. A course ends at 220 (102.7 m). Choose an entry to play it.`,
  );
});

getElement("#run-courses", HTMLElement).onclick = () => renderTable(null);
