// The curves of recovery against noise, and the truth with its staircases.

import { extent, nearest, showNumber, showPercent } from "../base/numbers.js";
import { band, dots, draw, line, rule } from "../chart/marks.js";
import { staircase } from "../chart/samples.js";
import { METHODS } from "../signal/fit.js";
import { wilsonInterval } from "./interval.js";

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
 * With a ribbon for its 95% intervals.
 * @param {import("../chart/chart.js").Frame} frame
 * @param {import("../chart/marks.js").Pen} pen
 * @param {Outcome[]} outcomes
 * @param {number} trials
 */
function paintCurve(frame, pen, outcomes, trials) {
  const points = outcomes.map(({ sigma, recovery }) => [sigma, recovery]);
  const [lower, upper] = [0, 1].map((end) =>
    points.map(([sigma, share]) => [sigma, wilsonInterval(share, trials)[end]]),
  );
  draw(frame, "fill", { ...pen, alpha: 0.15 }, (path) => {
    for (const [x, y] of [...upper, ...lower.reverse()]) path.lineTo(frame.toX(x), frame.toY(y));
  });
  line(frame, pen, points);
  dots(frame, "fill", { ...pen, radius: 3 }, points);
}

/**
 * @param {import("./experiment.js").Experiment} experiment
 * @returns {Scene}
 */
export function curveScene({ sigmas, outcomes, trials, truth: { sigma: noise } }) {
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
          trials,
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
 * @param {import("./truths.js").Truth} truth
 * @param {{start: number, end: number}[]} staircases
 * @returns {Scene}
 */
export function truthScene({ blocks }, staircases) {
  let end = 0;
  const steps = blocks.map(([value, length], i) => {
    return { left: end, right: (end += length), value, joined: i > 0 };
  });
  return {
    x: [0, end],
    y: extent(blocks.map(([value]) => value)),
    xTitle: "Sample",
    yTitle: "True level",
    backdrop(frame) {
      for (const { start, end } of staircases) band(frame, { color: "stair" }, start, end);
      staircase(frame, { color: "text", width: 1.8 }, steps);
    },
  };
}
