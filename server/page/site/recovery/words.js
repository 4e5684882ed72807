// The diagnosis in plain sentences.

import { showCount, showNumber, showPercent } from "../base/numbers.js";

/**
 * @typedef {object} Diagnosis
 * @property {boolean} irrepresentable
 * @property {boolean} strong_irrepresentable
 * @property {number} irrepresentable_norm
 * @property {{start: number, end: number}[]} staircases
 * @property {number} min_jump
 * @property {{lower: number, lambda: number}} [flsa_bound]
 * @property {{lower: number, lambda: number}} [preconditioned_bound]
 */

/** @typedef {[verdict: string, reason: string]} Finding */

/** @param {{lower: number, lambda: number}} bound */
function promise({ lower, lambda }) {
  // Rounded down, since it is a guarantee, and never to certainty.
  const share = showPercent(Math.min(Math.floor(1000 * lower), 999) / 1000);
  return lower > 0
    ? `promises recovery at least ${share} of the time, with a penalty of ${showNumber(lambda, 3)}`
    : "gives no guarantee, but its bound is loose";
}

/**
 * @param {Diagnosis} diagnosis
 * @returns {Finding}
 */
function judgeFlsa({ irrepresentable, irrepresentable_norm, staircases, flsa_bound }) {
  if (irrepresentable) {
    return [
      "The FLSA can recover this pattern.",
      "It has no staircase, so the irrepresentable condition holds, with a norm of " +
        `${showNumber(irrepresentable_norm, 6)}.` +
        (flsa_bound ? ` At this noise, Theorem 1 ${promise(flsa_bound)}.` : ""),
    ];
  }
  return [
    "The FLSA cannot be trusted with this pattern.",
    `It has ${showCount(staircases.length, "staircase")}, where the level steps the same way ` +
      "twice in a row. The FLSA puts false jumps into such a block, and gets the pattern right " +
      "at most half of the time, however small the noise (Theorems 2 and 4).",
  ];
}

/**
 * @param {Diagnosis} diagnosis
 * @param {number | undefined} sigma
 * @returns {Finding[]}
 */
export function findingsOf(diagnosis, sigma) {
  const { min_jump, preconditioned_bound } = diagnosis;
  const ratio = sigma ? `, which is ${showNumber(min_jump / sigma, 2)} times the noise` : "";
  return [
    judgeFlsa(diagnosis),
    [
      "The preconditioned fit needs only jumps well above the noise.",
      `The smallest is ${showNumber(min_jump, 3)}${ratio}.` +
        (preconditioned_bound ? ` There, Theorem 6 ${promise(preconditioned_bound)}.` : ""),
    ],
  ];
}

/**
 * @param {import("./plots.js").Outcome[]} outcomes at the data's own noise
 * @returns {Finding}
 */
export function trialFinding(outcomes) {
  const share = (/** @type {string} */ name) =>
    showPercent(outcomes.find(({ method }) => method === name)?.recovery ?? NaN);
  return [
    `Simulated at σ = ${showNumber(outcomes[0].sigma, 3)}:`,
    `the automatic fit finds every jump, and no other, in ${share("segment")} of the trials, ` +
      `the preconditioned fit in ${share("preconditioned")} and the FLSA in ${share("flsa")}.`,
  ];
}
