// Where the ticks of an axis go. Dygraphs writes labels as markup, so they hold only numbers.

import { digitsFor, showNumber } from "../base/numbers.js";

/** @typedef {(low: number, high: number, pixels: number) => {v: number, label: string}[]} Ticker */

/** The width of a digit in a label, in most fonts. */
export const DIGIT_PIXELS = 8;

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
    const size = Math.max(-low, high);
    const [unit, suffix] = step >= 1e5 && size > 2e6 && size < 1e12 ? [1e6, "M"] : [1, ""];
    return values
      .map(({ v }) => (Math.abs(v) < step / 2 ? 0 : v))
      .filter((v) => low <= v && v <= high)
      .map((v) => ({ v, label: v ? showNumber(v / unit, digitsFor(v, step)) + suffix : "0" }));
  };
}

/**
 * Leaves out a last tick whose label would be cut off at the right edge.
 * @param {Ticker} ticker
 * @param {number} margin in pixels, beyond the axis
 * @returns {Ticker}
 */
export function withinMargin(ticker, margin) {
  return (low, high, pixels) =>
    ticker(low, high, pixels).filter(({ v, label }) => {
      return (label.length * DIGIT_PIXELS) / 2 <= ((high - v) / (high - low)) * pixels + margin;
    });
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
