// The recovery view: diagnoses a pattern of jumps, and reruns the paper's experiment on it.

import { jsonBody, postForJson, withQuery } from "../base/client.js";
import { element, find } from "../base/dom.js";
import { clamp, round } from "../base/numbers.js";
import { Chart } from "../chart/chart.js";
import { pngOf } from "../chart/png.js";
import { Activity } from "../widgets/activity.js";
import { copyAsCurl, download } from "../widgets/share.js";
import { CURVE_LEGEND, curveScene, truthScene } from "./plots.js";
import { listTruths } from "./truths.js";
import { findingsOf, trialFinding } from "./words.js";

/** @typedef {import("./plots.js").Outcome} Outcome */

const view = find("recovery-view", HTMLElement);
const truthChoice = find("recovery-truth", HTMLSelectElement);
const trialsBox = find("recovery-trials", HTMLInputElement);
const findings = find("findings", HTMLElement);
const activity = new Activity(view);
const curves = new Chart(find("curve-plot", HTMLElement));
const pattern = new Chart(find("truth-plot", HTMLElement));

/** @type {import("./truths.js").Truth[]} */
let truths = [];
/** The fit that they were taken from. @type {import("../signal/fit.js").Fit | undefined} */
let truthsFit;
/** @type {{call: import("../base/client.js").Call, outcomes: Outcome[]} | undefined} */
let experiment;

/**
 * Round steps of noise up to about 0.4 of the smallest jump, where exact recovery fades, and the
 * data's own noise.
 * @param {number} minJump
 * @param {number | undefined} noise
 */
function sigmasFor(minJump, noise) {
  const step = round(Math.max(minJump / 40, (noise ?? 0) / 14), 1);
  const steps = Array.from({ length: 16 }, (_, k) => round((k + 1) * step, 3));
  if (!noise) return steps;
  const apart = steps.filter((sigma) => Math.abs(sigma - noise) > step / 3);
  return [...apart, noise].sort((a, b) => a - b);
}

/** @param {import("./words.js").Finding} finding */
function showFinding([verdict, reason]) {
  findings.append(element("p", {}, element("strong", {}, verdict), " ", reason));
}

/**
 * One request for each level of noise, so that the curves grow as the results come.
 * @param {import("../widgets/activity.js").Job} job
 */
async function simulate({ signal, report }) {
  const { levels, sigma: noise } = truths[truthChoice.selectedIndex];
  const body = jsonBody({ truth: Array.from(levels) });
  const query = { sigma: noise || undefined };
  const diagnosis = await postForJson({ path: "v1/diagnose", query, body }, signal);
  const sigmas = sigmasFor(diagnosis.min_jump, noise);
  const trials = trialsBox.valueAsNumber;
  const call = { path: "v1/simulate", query: { sigma: sigmas.join(), trials }, body };
  /** @type {Outcome[]} */
  const outcomes = [];
  experiment = { call, outcomes };

  find("recovery-results", HTMLElement).hidden = false;
  findings.replaceChildren();
  findingsOf(diagnosis, noise).forEach(showFinding);
  pattern.show(truthScene(levels, diagnosis.staircases));
  pattern.showLegend(diagnosis.irrepresentable ? [] : [["■", "stair", "Staircase"]]);
  curves.show(curveScene(sigmas, outcomes, noise));
  for (const [done, sigma] of sigmas.entries()) {
    report(done / sigmas.length);
    const { results } = await postForJson(withQuery(call, { sigma }), signal);
    outcomes.push(...results);
    curves.redraw();
    if (sigma === noise) showFinding(trialFinding(results));
  }
}

function run() {
  activity.run("Simulating", simulate);
}

/** A long signal gets fewer trials, so that the first run takes seconds. */
function takeTruth() {
  const { length } = truths[truthChoice.selectedIndex].levels;
  trialsBox.valueAsNumber = clamp(round(250_000 / length, 1), 10, 500);
  run();
}

/** @param {Outcome[]} outcomes */
function outcomesCsv(outcomes) {
  const rows = [Object.keys(outcomes[0] ?? {}), ...outcomes.map(Object.values)];
  return new Blob([`${rows.join("\n")}\n`], { type: "text/csv" });
}

/**
 * Called each time that the view is shown, as the fit may have changed.
 * @param {import("../signal/fit.js").Fit | undefined} fit
 */
export function offerTruths(fit) {
  if (truths.length > 0 && fit === truthsFit) return;
  truthsFit = fit;
  const keepsPaper = truthChoice.selectedIndex === 0 && experiment;
  truths = listTruths(fit);
  truthChoice.replaceChildren(...truths.map(({ name }) => new Option(name)));
  if (!keepsPaper) takeTruth();
}

export function startRecoveryView() {
  curves.showLegend(CURVE_LEGEND);
  truthChoice.onchange = takeTruth;
  find("recovery-form", HTMLFormElement).onsubmit = (event) => {
    event.preventDefault();
    run();
  };
  find("recovery-csv", HTMLElement).onclick = () =>
    experiment && download(outcomesCsv(experiment.outcomes), "recovery", ".csv");
  find("recovery-png", HTMLElement).onclick = async () =>
    download(await pngOf(curves.figure), "recovery", ".png");
  find("recovery-curl", HTMLElement).onclick = () => experiment && copyAsCurl(experiment.call);
}
