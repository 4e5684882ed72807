// The model that the service chose, in plain words.

import { showCount, showNumber } from "../base/numbers.js";
import { showDuration } from "../base/time.js";

/** @typedef {{noise: string, baseline: string, states: string | number}} Parts */

/**
 * @typedef {object} Findings
 * @property {string[]} [changes] what may start a segment
 * @property {number} [correlation] of neighbouring samples of the noise
 * @property {number} [period] in the unit of the positions, or else in samples
 * @property {number} [rise_time] in samples
 * @property {number} [repeats] of each reading
 * @property {Parts & {margin: number}} [runner_up] with how far it is behind, in nats
 */

/** @typedef {Parts & Findings} Model */

/** @type {Record<keyof Parts, Record<string, string | undefined>>} */
const WORDS = {
  states: { free: "levels that need not recur", 1: "a single level" },
  baseline: { flat: "a flat baseline", drift: "a drifting baseline", cycle: "a repeating cycle" },
  noise: {
    independent: "independent noise",
    correlated: "noise that carries over between samples",
    uneven: "noise that varies in size",
    counts: "counting noise, which grows with the level",
  },
};

/** In nats. Under this, the service's description of `margin` calls it a near tie. */
const CLEAR_MARGIN = 10;

/**
 * @param {Parts} parts
 * @param {keyof Parts} part
 */
function wordsFor(parts, part) {
  const value = parts[part];
  return WORDS[part][value] ?? `${value} ${part === "states" ? "recurring levels" : part}`;
}

/**
 * @param {Model} model
 * @param {{hasJumps: boolean, positions: string, clock?: import("../base/time.js").Clock}} fit
 *   with the name of its positions, if any
 */
export function describeModel(model, { hasJumps, positions, clock }) {
  const { states, period, correlation, rise_time, repeats, changes = ["level"] } = model;
  const subject = changes.join() === "level" ? "steps" : `changes of ${changes.join(" or ")}`;
  const between = states === "free" ? "" : ` between ${wordsFor(model, "states")}`;
  const unit = positions ? `units of ${positions}` : "samples";
  return [
    hasJumps ? `${subject[0].toUpperCase()}${subject.slice(1)}${between}` : `No ${subject}`,
    ` on ${wordsFor(model, "baseline")}`,
    period &&
      ` (every ${clock ? showDuration(period / clock.perSecond) : `${showNumber(period)} ${unit}`})`,
    `, in ${wordsFor(model, "noise")}`,
    correlation &&
      ` (correlation ${showNumber(correlation, Math.abs(correlation) > 0.99 ? 4 : 2)})`,
    ".",
    rise_time && ` A step takes about ${showCount(Number(rise_time.toPrecision(2)), "sample")}.`,
    repeats && repeats > 1 && ` Each reading was logged ${showNumber(repeats, 2)} times.`,
  ]
    .filter(Boolean)
    .join("");
}

/**
 * Names the commonest baseline and noise, as each channel has its own.
 * @param {Model[]} models
 * @param {boolean} hasJumps
 */
export function describeChannels(models, hasJumps) {
  /** @type {[keyof Parts, string][]} */
  const parts = [
    ["baseline", "on"],
    ["noise", "in"],
  ];
  const commonest = parts.map(([part, preposition]) => {
    const counts = models.map((model) => models.filter((m) => m[part] === model[part]).length);
    const most = Math.max(...counts);
    const words = wordsFor(models[counts.indexOf(most)], part);
    return `${most === models.length ? "all" : most} ${preposition} ${words}`;
  });
  const steps = hasJumps ? "Steps shared by" : "No steps in";
  return `${steps} ${models.length} channels: ${commonest.join(", and ")}.`;
}

/**
 * Names the next best model by where it differs.
 * @param {Model} model
 */
export function describeRunnerUp({ runner_up: rival, ...model }) {
  const parts = /** @type {(keyof Parts)[]} */ (Object.keys(WORDS));
  const changes = parts.flatMap((part) =>
    rival && rival[part] !== model[part] ? wordsFor(rival, part) : [],
  );
  if (!rival || changes.length === 0) return "";
  const verdict = rival.margin < CLEAR_MARGIN ? "nearly as well" : "clearly worse";
  return `The next best model, with ${changes.join(" and ")}, fits ${verdict}.`;
}
