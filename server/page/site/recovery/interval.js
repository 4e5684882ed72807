/**
 * Wilson's 95% interval for a rate. Unlike two standard errors each way, it holds near 0 and 1.
 * @param {number} share of the trials that succeeded
 * @param {number} trials
 * @returns {import("../base/numbers.js").Range}
 */
export function wilsonInterval(share, trials) {
  const pull = 1.96 ** 2 / trials;
  const reach = Math.sqrt(pull * share * (1 - share) + pull ** 2 / 4);
  const middle = share + pull / 2;
  return [Math.max((middle - reach) / (1 + pull), 0), Math.min((middle + reach) / (1 + pull), 1)];
}
