// Numbers as people read them, and their ranges.

/** @typedef {[low: number, high: number]} Range */

/**
 * To `digits` significant digits, but never rounding away a digit before the point.
 * @param {number} value
 */
export function showNumber(value, digits = 4) {
  const size = Math.abs(value);
  const whole = Math.floor(Math.log10(size)) + 1;
  const text =
    size !== 0 && (size < 1e-4 || size >= 1e12)
      ? value.toExponential(digits - 1).replace(/\.?0*e\+?/, "e")
      : value.toLocaleString("en-US", { maximumSignificantDigits: Math.max(digits, whole) });
  return value === 0 ? "0" : text.replace(/^-/, "−");
}

/**
 * The significant digits that tell `value` from a neighbour `step` away.
 * @param {number} value
 * @param {number} step
 */
export function digitsFor(value, step) {
  const digits = Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(step)) + 1;
  return clamp(digits || 1, 1, 15);
}

/**
 * The lower median of the gaps between unequal values, or 0 if there is none.
 * @param {number[]} values
 */
function typicalGap(values) {
  const sorted = Float64Array.from(new Set(values)).sort();
  const gaps = sorted.subarray(1).map((value, i) => value - sorted[i]);
  return gaps.sort()[(gaps.length - 1) >> 1] ?? 0;
}

/**
 * Shows the values with their points in line, to about a thousandth of their spread. A far one may
 * not blur the rest, so it is also to a tenth of their noise, or else of their gaps.
 * @param {number[]} values
 * @returns {(value: number) => string}
 */
export function columnFormat(values, noise = 0) {
  const [low, high] = extent(values);
  const spread = high - low || Math.abs(high) || 1;
  const step = Math.min(spread / 1000, (noise || typicalGap(values) || spread) / 10);
  const decimals = -Math.floor(Math.log10(step));
  const digits = clamp(decimals, 0, 8);
  const format = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return (value) => {
    if (decimals <= -6 || decimals >= 8 || Math.abs(value) >= 1e12) {
      return showNumber(value, Math.max(digitsFor(value, step), 2));
    }
    const text = value.toLocaleString("en-US", format).replace("-", "−");
    // Only what is 0, or lost in the noise, reads as 0.
    if (/[1-9]/.test(text)) return text;
    return value === 0 || noise ? text.replace("−", "") : showNumber(value, 2);
  };
}

/**
 * "1 segment" or "1,200 segments".
 * @param {number} count
 * @param {string} noun
 */
export function showCount(count, noun) {
  return `${showNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} share */
export function showPercent(share) {
  return `${Math.round(1000 * share) / 10}%`;
}

/**
 * @param {number} value
 * @param {number} digits
 */
export function round(value, digits) {
  return Number(value.toPrecision(digits));
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/**
 * The least and greatest of all the values that are not NaN.
 * @param {ArrayLike<number>[]} lists
 * @returns {Range}
 */
export function extent(...lists) {
  let low = Infinity;
  let high = -Infinity;
  for (const values of lists) {
    for (let i = 0; i < values.length; i++) {
      if (values[i] < low) low = values[i];
      if (values[i] > high) high = values[i];
    }
  }
  return [low, high];
}

/**
 * How many of the ascending values lie below the target.
 * @param {ArrayLike<number>} values
 * @param {number} target
 */
export function countBelow(values, target) {
  let low = 0;
  let high = values.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] < target) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * The index of the ascending value that is closest to the target.
 * @param {ArrayLike<number>} values
 * @param {number} target
 */
export function nearest(values, target) {
  const above = Math.min(countBelow(values, target), values.length - 1);
  return above > 0 && target - values[above - 1] < values[above] - target ? above - 1 : above;
}
