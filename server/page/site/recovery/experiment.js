// Diagnoses a truth, and tries each method on it at a range of noises.

import { jsonBody, postForJson, withQuery } from "../base/client.js";
import { round } from "../base/numbers.js";
import { levelsOf } from "../signal/example.js";

/**
 * @typedef {object} Experiment
 * @property {import("./truths.js").Truth} truth
 * @property {number} trials
 * @property {import("./words.js").Diagnosis} diagnosis
 * @property {number[]} sigmas ascending
 * @property {import("./plots.js").Outcome[]} outcomes so far, by ascending noise
 * @property {import("../base/client.js").Call} call that gives them all
 */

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

/**
 * One request for each level of noise, so that the curves grow as the results come.
 * @param {{truth: Experiment["truth"], trials: number, seed: number}} settings
 * @param {import("../widgets/activity.js").Job} job
 * @param {(part: Experiment) => void} preview
 */
export async function runExperiment({ truth, trials, seed }, { signal, report }, preview) {
  const body = jsonBody({ truth: levelsOf(truth.blocks) });
  const query = { sigma: truth.sigma || undefined };
  const diagnosis = await postForJson({ path: "v1/diagnose", query, body }, signal);
  const sigmas = sigmasFor(diagnosis.min_jump, truth.sigma);
  const call = { path: "v1/simulate", query: { sigma: sigmas.join(), trials, seed }, body };
  /** @type {Experiment} */
  let experiment = { truth, trials, diagnosis, sigmas, outcomes: [], call };
  for (const [done, sigma] of sigmas.entries()) {
    report(done / sigmas.length);
    preview(experiment);
    const { results } = await postForJson(withQuery(call, { sigma }), signal);
    experiment = { ...experiment, outcomes: [...experiment.outcomes, ...results] };
  }
  return experiment;
}
