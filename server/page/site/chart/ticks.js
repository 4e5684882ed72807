// Where the ticks of an axis go. Dygraphs writes labels as markup, so they hold only numbers and times.

import { digitsFor, showNumber } from "../base/numbers.js";
import { splitTime } from "../base/time.js";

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

const DAY = 86400;
const MONTH = 30.44 * DAY;
const TIME_STEPS = [
  ...[1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1].flatMap((unit) => [unit, 2 * unit, 5 * unit]),
  ...[1, 60].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit)),
  ...[1, 2, 3, 6, 12, 24, 48, 168, 336].map((hours) => 3600 * hours),
  ...[1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000, 24000].map((months) => months * MONTH),
];

/**
 * The multiples of a step in seconds, or from a month on the starts of calendar months.
 * @param {number} from
 * @param {number} to
 * @param {number} step
 */
function roundTimes(from, to, step) {
  const months = Math.round(step / MONTH);
  const timeOf = (/** @type {number} */ k) =>
    step < MONTH ? k * step : Date.UTC(1000, k * months - 12000) / 1000;
  const first = Math.floor((step < MONTH ? from : from + 1970 * 12 * MONTH) / step) - 1;
  const count = Math.ceil((to - from) / step) + 4;
  return Array.from({ length: count }, (_, k) => timeOf(first + k)).filter(
    (time) => from <= time && time <= to,
  );
}

/**
 * Round times. The date stands at the first, and wherever it changes.
 * @param {import("../base/time.js").Clock} clock
 * @returns {Ticker}
 */
export function timeTicks({ perSecond, offset, hasDate }) {
  return (low, high, pixels) => {
    const [from, to] = [low, high].map((position) => position / perSecond + offset);
    const labelPixels = (/** @type {number} */ step) =>
      DIGIT_PIXELS * (step >= DAY ? 12 : (hasDate ? 14 : 8) + (step < 1 ? 8 : step < 60 ? 3 : 0));
    const step = TIME_STEPS.find((step) => (step / (to - from)) * pixels >= labelPixels(step));
    if (!step) return [];
    const decimals = Math.max(0, Math.ceil(-Math.log10(step) - 0.01));
    let lastDate = "";
    return roundTimes(from, to, step).map((seconds) => {
      const [date, time] = splitTime(seconds, decimals, hasDate);
      const shown = step < 60 ? time : time.slice(0, -3);
      // So long a label would be cut off at the very left.
      const hasRoom = ((seconds - from) / (to - from)) * pixels > labelPixels(step) / 3;
      const dated = hasDate && hasRoom && date !== lastDate ? `${date} ${shown}` : shown;
      if (hasRoom) lastDate = date;
      const day = date.slice(0, step >= 12 * MONTH ? 4 : step >= MONTH ? 7 : 10);
      return { v: (seconds - offset) * perSecond, label: hasDate && step >= DAY ? day : dated };
    });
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
