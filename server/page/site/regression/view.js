// The regression view: reads a table, and fits one column of it on a run of others.

import { postForJson, withQuery } from "../base/client.js";
import { find } from "../base/dom.js";
import { round } from "../base/numbers.js";
import { callWith, numericNames, readTable } from "../base/source.js";
import { pngOf } from "../chart/png.js";
import { Activity } from "../widgets/activity.js";
import { offerColumns, startPicker } from "../widgets/picker.js";
import { copyAsCurl, download } from "../widgets/share.js";
import { exampleSpectra } from "./example.js";
import { placePredictors } from "./plots.js";
import { Results } from "./results.js";

/** @typedef {import("../base/source.js").Source} Source */
/** @typedef {import("./results.js").Model} Model */

const [response, first, last, criterion] = ["response", "first", "last", "criterion"].map((name) =>
  find(`regression-${name}`, HTMLSelectElement),
);
const boxes = ["lambda1", "lambda2"].map((name) => find(`regression-${name}`, HTMLInputElement));
const activity = new Activity(find("regression-view", HTMLElement));
const results = new Results(fitAt);

/** @type {{source: Source, names: string[]} | undefined} */
let table;

/**
 * Guesses that the predictors are the longest run of like-named columns, and the response another.
 * @param {import("../base/source.js").Outline} outline
 */
function offerRoles(outline) {
  // A column without a name goes by its number. Before named ones, it numbers the rows.
  const hasIndex = outline.names[0] === "1" && outline.names[1] !== "2";
  const names = numericNames(outline).filter(
    (name) => !(hasIndex && name === "1") && !/^(id|index|sample)$/i.test(name),
  );
  const stem = (/** @type {string} */ name) => name.replace(/[\d.]+/g, "");
  const common = stem(names[names.length >> 1] ?? "");
  const y = names.find((name) => stem(name) !== common) ?? names[0];
  const alike = names.filter((name) => name !== y && stem(name) === common);
  const predictors = alike.length > 1 ? alike : names.filter((name) => name !== y);
  offerColumns(response, outline.names, y);
  offerColumns(first, outline.names, predictors[0]);
  offerColumns(last, outline.names, predictors.at(-1));
}

/** @param {Model} model */
function show(model) {
  results.show(model);
  boxes[0].valueAsNumber = round(model.fit.lambda1, 4);
  boxes[1].valueAsNumber = round(model.fit.lambda2, 4);
}

/** @param {import("../widgets/activity.js").Job} job */
async function tune({ signal }) {
  if (!table) return;
  const { source, names } = table;
  if (first.selectedIndex < 0 || first.selectedIndex > last.selectedIndex) {
    results.clear();
    throw new Error("Choose a run of columns as predictors, with the first before the last.");
  }
  const query = { y: response.value, X: `${first.value}:${last.value}`, select: criterion.value };
  const call = callWith(source, "v1/regression", query);
  const predictors = placePredictors(names.slice(first.selectedIndex, last.selectedIndex + 1));
  results.clear();
  const fit = await postForJson(call, signal);
  const { y } = await readTable(source, { y: query.y, fields: "y" }, signal);
  show({ source, call, response: query.y, observed: y, predictors, grid: fit.grid, fit });
}

/**
 * @param {number} lambda1
 * @param {number} lambda2
 */
function fitAt(lambda1, lambda2) {
  const { model } = results;
  if (!model) return;
  const call = withQuery(model.call, { lambda1, lambda2 });
  activity.run("Fitting", async ({ signal }) => {
    show({ ...model, call, fit: await postForJson(call, signal) });
  });
}

/**
 * A spreadsheet would run a name that starts like a formula, unless an apostrophe comes first.
 * @param {Model} model
 */
function coefficientsCsv({ predictors, fit }) {
  const rows = predictors.names.map((name, j) => {
    const text = name.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""');
    return `"${text}",${fit.coefficients[j]},${fit.scaled_coefficients[j]}\n`;
  });
  const head = `predictor,coefficient,scaled_coefficient\n(intercept),${fit.intercept},\n`;
  return new Blob([head, ...rows], { type: "text/csv" });
}

/**
 * @param {string} id of a button
 * @param {(model: Model) => unknown} action
 */
function onShare(id, action) {
  find(id, HTMLElement).onclick = () => results.model && action(results.model);
}

export function startRegressionView() {
  const retune = () => activity.run("Choosing the penalties", tune);
  find("regression-roles", HTMLElement).onchange = retune;
  find("regression-tune", HTMLElement).onclick = retune;
  for (const box of boxes) {
    box.onchange = () => {
      if (boxes.every((each) => each.reportValidity())) {
        fitAt(boxes[0].valueAsNumber, boxes[1].valueAsNumber);
      }
    };
  }
  onShare("regression-csv", (model) => {
    download(coefficientsCsv(model), model.source.name, "-coefficients.csv");
  });
  onShare("regression-png", async ({ source }) => {
    download(await pngOf(results.figure), source.name, "-coefficients.png");
  });
  onShare("regression-curl", ({ call, source }) => copyAsCurl(call, source));
  startPicker(activity, exampleSpectra, (source, outline, job) => {
    table = { source, names: outline.names };
    find("regression-name", HTMLElement).textContent = source.name;
    offerRoles(outline);
    return tune(job);
  });
}
