// The diagnosis in plain sentences.

import { showCount, showNumber, showPercent } from "../base/numbers.js";
import { wilsonInterval } from "./interval.js";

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
function describeBound({ lower, lambda }) {
  // Rounded down, since it is a guarantee, and never to certainty.
  const share = showPercent(Math.min(Math.floor(1000 * lower), 999) / 1000);
  return lower > 0
    ? `promises recovery at least ${share} of the time, with a penalty of ${showNumber(lambda, 3)}`
    : "gives no guarantee, but its bound is loose";
}

/** @param {number} share of the trials in which a pattern was recovered */
function howOften(share) {
  if (share >= 0.95) return "nearly always recovers";
  if (share >= 0.6) return "usually recovers";
  if (share >= 0.4) return "is as likely to miss as to recover";
  return share >= 0.05 ? "usually misses" : "almost never recovers";
}

/**
 * The condition speaks only of vanishing noise, so the verdict goes by the trials where it can.
 * @param {Diagnosis} diagnosis
 * @param {number | undefined} share of the trials at the data's own noise
 * @returns {Finding}
 */
function judgeFlsa({ irrepresentable, irrepresentable_norm, staircases, flsa_bound }, share) {
  if (irrepresentable) {
    return [
      share === undefined
        ? "The FLSA recovers this pattern only if the noise is small enough."
        : `At this noise, the FLSA ${howOften(share)} this pattern.`,
      "It has no staircase, so the irrepresentable condition holds, with a norm of " +
        `${showNumber(irrepresentable_norm, 6)}. The nearer that is to 1, the less noise it bears.` +
        (flsa_bound ? ` At this noise, Theorem 1 ${describeBound(flsa_bound)}.` : ""),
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
 * @param {import("./experiment.js").Experiment} experiment
 * @returns {Finding[]}
 */
export function findingsOf({ diagnosis, outcomes, trials, truth: { sigma } }) {
  const { min_jump, preconditioned_bound } = diagnosis;
  const ratio = sigma ? `, which is ${showNumber(min_jump / sigma, 2)} times the noise` : "";
  const shares = Object.fromEntries(
    outcomes.filter((each) => each.sigma === sigma).map((each) => [each.method, each.recovery]),
  );
  /** @type {Finding[]} */
  const findings = [
    judgeFlsa(diagnosis, shares.flsa),
    [
      "The preconditioned fit needs only jumps well above the noise.",
      `The smallest is ${showNumber(min_jump, 3)}${ratio}.` +
        (preconditioned_bound ? ` There, Theorem 6 ${describeBound(preconditioned_bound)}.` : ""),
    ],
  ];
  if (!sigma || shares.flsa === undefined) return findings;
  const rate = (/** @type {string} */ method) => {
    const [low, high] = wilsonInterval(shares[method], trials).map(showPercent);
    return `${showPercent(shares[method])} (${low} to ${high})`;
  };
  return findings.concat([
    [
      `In ${showCount(trials, "trial")} at σ = ${showNumber(sigma, 3)},`,
      `the automatic fit finds every jump, and no other, in ${rate("segment")}, ` +
        `the preconditioned fit in ${rate("preconditioned")} and the FLSA in ${rate("flsa")}.`,
    ],
  ]);
}
