// The curves of recovery against noise, and the truth with its staircases.

import { clamp, extent, nearest, showNumber, showPercent } from "../base/numbers.js";
import { band, dots, draw, line, rule } from "../chart/marks.js";
import { staircase } from "../chart/samples.js";
import { METHODS } from "../signal/fit.js";

/** @typedef {import("../chart/chart.js").Scene} Scene */
/** @typedef {{method: string, sigma: number, recovery: number, std_error: number}} Outcome */

/** Each has its own dashes, for readers who cannot tell the colours apart. */
const CURVES = [
  { method: "segment", color: "fit", glyph: "━━", dash: [] },
  { method: "preconditioned", color: "path", glyph: "╍╍", dash: [7, 4] },
  { method: "flsa", color: "outlier", glyph: "┅┅", dash: [2, 3] },
];

/** @type {[string, string, string][]} */
export const CURVE_LEGEND = CURVES.map(({ method, color, glyph }) => {
  return [glyph, color, METHODS[method].title];
});

/**
 * With a ribbon of two standard errors on either side.
 * @param {import("../chart/chart.js").Frame} frame
 * @param {import("../chart/marks.js").Pen} pen
 * @param {Outcome[]} outcomes
 */
function paintCurve(frame, pen, outcomes) {
  const edge = (/** @type {number} */ errors) =>
    outcomes.map((each) => [each.sigma, clamp(each.recovery + errors * each.std_error, 0, 1)]);
  draw(frame, "fill", { ...pen, alpha: 0.15 }, (path) => {
    for (const [x, y] of [...edge(2), ...edge(-2).reverse()])
      path.lineTo(frame.toX(x), frame.toY(y));
  });
  line(frame, pen, edge(0));
  dots(frame, "fill", { ...pen, radius: 3 }, edge(0));
}

/**
 * @param {number[]} sigmas
 * @param {Outcome[]} outcomes grows while the experiment runs
 * @param {number | undefined} noise of the data
 * @returns {Scene}
 */
export function curveScene(sigmas, outcomes, noise) {
  return {
    x: extent(sigmas, [0]),
    y: [0, 1.06],
    xTitle: "Noise σ",
    yTitle: "Trials with every jump right",
    yTicks: () => [0, 0.25, 0.5, 0.75, 1].map((v) => ({ v, label: showPercent(v) })),
    paint(frame) {
      if (noise)
        rule(frame, { color: "muted", width: 1, dash: [3, 3] }, noise, "Noise of the data");
      for (const curve of CURVES) {
        paintCurve(
          frame,
          curve,
          outcomes.filter(({ method }) => method === curve.method),
        );
      }
    },
    describe(x) {
      const sigma = sigmas[nearest(sigmas, x)];
      const lines = outcomes
        .filter((outcome) => outcome.sigma === sigma)
        .map(({ method, recovery }) => `${METHODS[method].title} ${showPercent(recovery)}`);
      return [`σ = ${showNumber(sigma)}`, ...lines].join("\n");
    },
  };
}

/**
 * @param {ArrayLike<number>} levels
 * @param {{start: number, end: number}[]} staircases
 * @returns {Scene}
 */
export function truthScene(levels, staircases) {
  /** @type {import("../chart/samples.js").Step[]} */
  const steps = [];
  for (let i = 0; i < levels.length; i++) {
    if (levels[i] === levels[i - 1]) steps[steps.length - 1].right++;
    else steps.push({ left: i, right: i + 1, value: levels[i], joined: i > 0 });
  }
  return {
    x: [0, levels.length],
    y: extent(levels),
    xTitle: "Sample",
    yTitle: "True level",
    backdrop(frame) {
      for (const { start, end } of staircases) band(frame, { color: "stair" }, start, end);
      staircase(frame, { color: "text", width: 1.8 }, steps);
    },
  };
}
