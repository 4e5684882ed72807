// Where the ticks of an axis go. Dygraphs writes labels as markup, so they hold only numbers.

import { digitsFor, showNumber } from "../base/numbers.js";

/** @typedef {(low: number, high: number, pixels: number) => {v: number, label: string}[]} Ticker */

/**
 * Round values, at least `spacing` pixels apart.
 * @param {number} spacing
 * @returns {Ticker}
 */
export function linearTicks(spacing) {
  /** @type {Record<string, unknown>} */
  const options = { pixelsPerLabel: spacing, axisLabelFormatter: String };
  return (low, high, pixels) => {
    const values = Dygraph.numericLinearTicks(low, high, pixels, (name) => options[name]);
    const step = values[1]?.v - values[0]?.v;
    return values
      .map(({ v }) => (Math.abs(v) < step / 2 ? 0 : v))
      .filter((v) => low <= v && v <= high)
      .map((v) => ({ v, label: showTick(v, step) }));
  };
}

/**
 * @param {number} value
 * @param {number} step
 */
function showTick(value, step) {
  const size = Math.abs(value);
  const inMillions = step >= 1e5 && size >= 1e6 && size < 1e12;
  return (
    showNumber(inMillions ? value / 1e6 : value, digitsFor(value, step)) + (inMillions ? "M" : "")
  );
}

/**
 * For an axis whose coordinate is the common logarithm of what it shows.
 * @param {number} spacing
 * @returns {Ticker}
 */
export function logTicks(spacing) {
  return (low, high, pixels) => {
    // A hidden chart has no pixels, or fewer than none.
    const perDecade = Math.max(pixels, 1) / (high - low) / spacing;
    const mantissas = perDecade > 3 ? [1, 2, 5] : perDecade > 1.8 ? [1, 3] : [1];
    const ticks = [];
    for (let power = Math.floor(low); power <= high; power += Math.ceil(1 / perDecade)) {
      for (const mantissa of mantissas) {
        ticks.push({
          v: power + Math.log10(mantissa),
          label: showNumber(mantissa * 10 ** power, 1),
        });
      }
    }
    return ticks.filter(({ v }) => low <= v && v <= high);
  };
}
