// The noiseless signals that the experiment can be run on.

import { countBelow, showCount } from "../base/numbers.js";

/**
 * @typedef {object} Truth
 * @property {string} name
 * @property {number[][]} blocks each a level and a length
 * @property {number} [sigma] the noise of the data that it stands for
 * @property {string} [group] its label, or "", if it is from the user's own fit
 */

const MOST_GROUPS = 100;

/**
 * The steps of each group of the fit that has a jump. Sloping pieces are no steps. Groups are
 * fitted apart, so joining them would make jumps that no method has to find.
 * @param {import("../signal/fit.js").Fit} fit
 * @returns {Truth[]}
 */
export function truthsOf({ track: { groups, source, roles }, segments, sigma, curve }) {
  if (curve) return [];
  const starts = segments.map(({ start }) => start);
  const truths = groups.flatMap(({ label, start, end }) => {
    const own = segments.slice(countBelow(starts, start), countBelow(starts, end));
    const blocks = own.map(({ value, start, end }) => [value, end - start]);
    const part = roles.groups ? `${roles.groups} ${label}` : "The fit";
    const name = `${part} (${showCount(blocks.length - 1, "jump")}) of ${source.name}`;
    return blocks.length > 1 ? [{ name, blocks, sigma, group: label }] : [];
  });
  return truths.slice(0, MOST_GROUPS);
}
