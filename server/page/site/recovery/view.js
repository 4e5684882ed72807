// The recovery view: diagnoses a pattern of jumps, and reruns the paper's experiment on it.

import { element, find } from "../base/dom.js";
import { clamp, round } from "../base/numbers.js";
import { keep, recall } from "../base/session.js";
import { Chart } from "../chart/chart.js";
import { pngOf } from "../chart/png.js";
import { PAPER } from "../signal/example.js";
import { NumberBox, allowed } from "../widgets/number_box.js";
import { offer } from "../widgets/picker.js";
import { copyAsCurl, download, onExport } from "../widgets/share.js";
import { Tab } from "../widgets/tab.js";
import { runExperiment } from "./experiment.js";
import { CURVE_LEGEND, curveScene, truthScene } from "./plots.js";
import { truthsOf } from "./truths.js";
import { findingsOf } from "./words.js";

/** @typedef {import("./experiment.js").Experiment} Experiment */
/** @typedef {import("./truths.js").Truth} Truth */

/**
 * @typedef {object} Settings
 * @property {Truth} truth
 * @property {number | null} [trials] undefined suits them to the truth; null is a bad entry
 * @property {number} seed
 */

const truthChoice = find("recovery-truth", HTMLSelectElement);
const trialsBox = new NumberBox("recovery-trials", (trials) => tab.change({ trials }));
const findings = find("findings", HTMLElement);
const curves = new Chart(find("curve-plot", HTMLElement));
const pattern = new Chart(find("truth-plot", HTMLElement));

/** The signal view's fit, and its truths. @type {{fit?: unknown, truths: Truth[]}} */
let offered = { truths: [] };

/**
 * A long signal gets fewer trials, so that the first run takes seconds.
 * @param {Settings} settings
 */
function trialsOf({ truth, trials }) {
  if (trials !== undefined) return trials;
  const samples = truth.blocks.reduce((sum, [, length]) => sum + length, 0);
  return clamp(round(500_000 / samples, 1), 10, 1000);
}

/**
 * By name. The user's truth stays on the list when the fit that it came from is gone.
 * @param {Truth} truth
 * @returns {Map<string, Truth>}
 */
function choicesWith(truth) {
  const choices = new Map([PAPER, ...offered.truths].map((each) => [each.name, each]));
  if ([...choices.values()].includes(truth)) return choices;
  return choices.set(`${truth.name}, as fitted earlier`, truth);
}

/** @param {Settings} settings */
function showSettings(settings) {
  const choices = [...choicesWith(settings.truth)];
  const [chosen = ""] = choices.find(([, truth]) => truth === settings.truth) ?? [];
  offer(
    truthChoice,
    choices.map(([name]) => name),
    chosen,
  );
  trialsBox.show(trialsOf(settings));
}

/** @param {Experiment} experiment */
function showResult(experiment) {
  const { truth, diagnosis } = experiment;
  const paragraphs = findingsOf(experiment).map(([verdict, reason]) =>
    element("p", {}, element("strong", {}, verdict), " ", reason),
  );
  // A screen reader says it all again at each change.
  if (findings.textContent !== paragraphs.map(({ textContent }) => textContent).join("")) {
    findings.replaceChildren(...paragraphs);
  }
  pattern.show(truthScene(truth, diagnosis.staircases));
  pattern.showLegend(diagnosis.irrepresentable ? [] : [["■", "stair", "Staircase"]]);
  curves.show(curveScene(experiment));
}

/** @type {Tab<Settings, Experiment>} */
const tab = new Tab(
  find("recovery-view", HTMLElement),
  /** @type {Settings} */ ({ truth: PAPER, seed: 0 }),
  {
    verb: ["Simulating", "simulated to the end"],
    subject: ({ truth }) => truth,
    compute(settings, job, preview) {
      const trials = allowed(trialsOf(settings), "Trials must be a whole number, 1 or more.");
      return runExperiment({ ...settings, trials }, job, preview);
    },
    showSettings,
    showResult,
  },
);

/** @param {Experiment} experiment */
function outcomesCsv({ outcomes }) {
  const rows = [Object.keys(outcomes[0]), ...outcomes.map(Object.values)];
  return new Blob([`${rows.join("\n")}\n`], { type: "text/csv" });
}

/**
 * An experiment on the user's own signal follows its fit, and stays with the same group.
 * @param {import("../signal/fit.js").Fit | undefined} fit
 */
export function offerFit(fit) {
  if (fit === offered.fit) return;
  offered = { fit, truths: fit ? truthsOf(fit) : [] };
  const { group } = tab.settings.truth;
  const truth = offered.truths.find((each) => each.group === group);
  if (truth) tab.change({ truth });
  else showSettings(tab.settings);
}

export function startRecoveryView() {
  curves.showLegend(CURVE_LEGEND);
  truthChoice.onchange = () =>
    tab.change({ truth: choicesWith(tab.settings.truth).get(truthChoice.value) });
  find("recovery-form", HTMLFormElement).onsubmit = (event) => {
    event.preventDefault();
    tab.change({ seed: tab.settings.seed + 1 });
  };
  onExport(tab, "recovery-csv", "CSV", (done) => download(outcomesCsv(done), "recovery", ".csv"));
  onExport(tab, "recovery-png", "PNG", async () =>
    download(await pngOf(curves.figure), "recovery", ".png"),
  );
  onExport(tab, "recovery-curl", "command", ({ call }) => copyAsCurl(call));

  const kept = recall(tab.view.id);
  tab.change({ ...kept, truth: kept?.truth.group === undefined ? PAPER : kept.truth });
  keep(tab.view.id, () => [tab.settings]);
}
