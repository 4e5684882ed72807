// The regression view: reads a table, and fits one column of it on a run of others.

import { cached } from "../base/cache.js";
import { postForJson, withQuery } from "../base/client.js";
import { find } from "../base/dom.js";
import { Problem } from "../base/problem.js";
import { callWith, readTable, runOf } from "../base/source.js";
import { pngOf } from "../chart/png.js";
import { NumberBox, allowed } from "../widgets/number_box.js";
import { dialectButtons, openTable, startPicker } from "../widgets/picker.js";
import { copyAsCurl, download, downloadReply, onExport } from "../widgets/share.js";
import { Tab } from "../widgets/tab.js";
import { exampleSpectra } from "./example.js";
import { placePredictors } from "./plots.js";
import { Results } from "./results.js";
import { chosenRoles, guessRoles, guessRolesWithClasses, showRoles } from "./roles.js";

/** @typedef {import("../base/source.js").Source} Source */
/** @typedef {import("./results.js").Model} Model */
/** @typedef {import("./roles.js").Roles} Roles */

/**
 * An undefined penalty is left to the service, and null is an entry that is no penalty.
 * @typedef {object} Settings
 * @property {Source} source
 * @property {Roles} [roles]
 * @property {string} criterion
 * @property {number | null} [lambda1]
 * @property {number | null} [lambda2]
 */

const PENALTIES = /** @type {const} */ (["lambda1", "lambda2"]);
const UNTUNED = { lambda1: undefined, lambda2: undefined };

const criterionChoice = find("regression-criterion", HTMLSelectElement);
const tuneButton = find("regression-tune", HTMLButtonElement);
// Once one penalty is typed, the other stays exactly where it is.
const boxes = PENALTIES.map(
  (name) =>
    new NumberBox(`regression-${name}`, (value) => tab.change({ ...penalties(), [name]: value })),
);
const results = new Results({
  given: () => ({
    lambda1: tab.settings.lambda1 ?? undefined,
    lambda2: tab.settings.lambda2 ?? undefined,
  }),
  choose: (chosen) => tab.slide(chosen),
});

/**
 * What holds at all penalties. `untuned` is the service's own fit, with the scores of its grid.
 * @typedef {Omit<Model, "fit" | "grid"> & {untuned?: Model["fit"], wasTuned?: boolean}} Design
 */

const designOf = cached(
  /**
   * @param {AbortSignal} signal
   * @param {Source} source
   * @param {Roles | undefined} roles
   * @param {string} select
   * @returns {Promise<Design>}
   */
  async (signal, source, roles, select) => {
    const names = source.outline?.names ?? [];
    const { response = "", first = "", last = "" } = roles ?? {};
    const run = names.slice(names.indexOf(first), names.indexOf(last) + 1);
    if (run[0] !== first) {
      throw new Problem("Choose a run of columns as predictors, with the first before the last.");
    }
    // The codes of labels come with the fit.
    const isNumeric = source.outline?.numeric[names.indexOf(response)];
    /** @type {{y: Model["observed"]}} */
    const { y } = isNumeric
      ? await readTable(source, { y: response, fields: "y" }, signal)
      : { y: [] };
    const isBinary = y.includes(0) && y.includes(1) && y.every((value) => !value || value === 1);
    const family = roles?.family || (isBinary ? "binomial" : undefined);
    const query = { y: response, X: runOf(names, [first, last]), family, select };
    const call = callWith(source, "v1/regression", query);
    const predictors = placePredictors(run);
    return { source, call, response, observed: y, predictors };
  },
);

/**
 * @param {Settings} settings
 * @param {import("../widgets/activity.js").Job} job
 * @returns {Promise<Model>}
 */
async function compute(settings, { signal }) {
  const given = PENALTIES.map((name) =>
    allowed(settings[name], "Each penalty must be a number, 0 or more."),
  );
  const design = await designOf(signal, settings.source, settings.roles, settings.criterion);
  // Two given penalties need no search, so one that was refused or cancelled is not repeated.
  if (!design.untuned && (!design.wasTuned || given.includes(undefined))) {
    design.wasTuned = true;
    design.untuned = await postForJson(design.call, signal);
  }
  const { untuned } = design;
  const model = { ...design, grid: untuned?.grid };
  if (untuned && given.every((each) => each === undefined)) return { ...model, fit: untuned };
  const [lambda1 = untuned?.lambda1, lambda2 = untuned?.lambda2] = given;
  const call = withQuery(design.call, { lambda1, lambda2 });
  return { ...model, call, fit: await postForJson(call, signal) };
}

/**
 * @param {Settings} settings
 * @param {AbortSignal} signal
 */
async function complete(settings, signal) {
  const next = await openTable(settings, guessRoles, signal);
  const outline = next?.source.outline;
  if (!outline || settings.roles) return next;
  return { ...next, roles: await guessRolesWithClasses(next.source, outline, signal) };
}

/** Those that were given, and for the rest those of the current fit. */
function penalties() {
  const fit = tab.current?.fit;
  const { lambda1 = fit?.lambda1, lambda2 = fit?.lambda2 } = tab.settings;
  return { lambda1, lambda2 };
}

/** @param {Settings} settings */
function showSettings({ source, roles, criterion, lambda1, lambda2 }) {
  find("regression-name", HTMLElement).textContent = source.name;
  showRoles(source.outline, roles);
  if (criterionChoice.value !== criterion) criterionChoice.value = criterion;
  PENALTIES.forEach((name, i) => boxes[i].show(penalties()[name]));
  tuneButton.ariaPressed = String(lambda1 === undefined && lambda2 === undefined);
}

/** @type {Tab<Settings, Model>} */
const tab = new Tab(
  find("regression-view", HTMLElement),
  /** @type {Settings} */ ({ source: exampleSpectra(), criterion: "cv" }),
  {
    verb: ["Fitting", "fitted"],
    subject: ({ source }) => source,
    complete,
    compute,
    showSettings,
    showResult: (model) => results.show(model),
    remedies: (problem) => dialectButtons(tab, problem),
  },
);

export function startRegressionView() {
  find("regression-roles", HTMLElement).onchange = () =>
    tab.change({ roles: chosenRoles(), criterion: criterionChoice.value, ...UNTUNED });
  tuneButton.onclick = () => tab.change(UNTUNED);
  onExport(tab, "regression-csv", "CSV", ({ call, source, fit: { lambda1, lambda2 } }, signal) =>
    downloadReply(
      withQuery(call, { lambda1, lambda2, format: "csv" }),
      source.name,
      "-coefficients.csv",
      signal,
    ),
  );
  onExport(tab, "regression-png", "PNG", async ({ source }) =>
    download(await pngOf(results.figure), source.name, "-coefficients.png"),
  );
  onExport(tab, "regression-curl", "command", ({ call, source }) => copyAsCurl(call, source));
  startPicker(tab, exampleSpectra, { roles: undefined, ...UNTUNED });
}
