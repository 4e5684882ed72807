/**
 * Wilson's 95% interval for a rate. Unlike two standard errors each way, it holds near 0 and 1.
 * @param {number} share of the trials that succeeded
 * @param {number} trials
 * @returns {import("../base/numbers.js").Range}
 */
export function wilsonInterval(share, trials) {
  const k = 1.96 ** 2 / trials;
  const centre = (share + k / 2) / (1 + k);
  const halfWidth = Math.sqrt(k * share * (1 - share) + k ** 2 / 4) / (1 + k);
  return [Math.max(centre - halfWidth, 0), Math.min(centre + halfWidth, 1)];
}
