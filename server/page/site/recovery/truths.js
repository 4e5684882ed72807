// The noiseless signals that the experiment can be run on.

import { showCount } from "../base/numbers.js";
import { PAPER } from "../signal/example.js";
import { estimateOf } from "../signal/fit.js";

/**
 * @typedef {object} Truth
 * @property {string} name
 * @property {ArrayLike<number>} levels one for each sample
 * @property {number} [sigma] the noise of the data that it stands for
 */

const MOST_GROUPS = 100;

/**
 * The paper's signal, then each group of the fit that has a jump. Groups are fitted apart, so
 * joining them would make jumps that no method has to find.
 * @param {import("../signal/fit.js").Fit | undefined} fit
 * @returns {Truth[]}
 */
export function listTruths(fit) {
  if (!fit) return [PAPER];
  const estimate = estimateOf(fit);
  const { groups, source, roles } = fit.track;
  const truths = groups.flatMap(({ label, start, end }) => {
    const levels = estimate.subarray(start, end);
    const jumps = levels.reduce(
      (sum, level, i) => sum + Number(Math.abs(level - levels[i - 1]) > 0),
      0,
    );
    const part = roles.groups ? `${roles.groups} ${label}` : "The fit";
    const name = `${part} (${showCount(jumps, "jump")}) of ${source.name}`;
    return jumps > 0 ? [{ name, levels, sigma: fit.sigma }] : [];
  });
  return [PAPER, ...truths.slice(0, MOST_GROUPS)];
}
