// The samples with the fit over them, and the residuals.

import { clamp, countBelow, extent, nearest, showNumber } from "../base/numbers.js";
import { band, dots, draw, line } from "../chart/marks.js";
import { markOffScale, scatter, staircase, traceSamples } from "../chart/samples.js";
import { fittedValues } from "./fit.js";
import { showPosition } from "./track.js";

/** @typedef {import("./axis.js").Axis} Axis */
/** @typedef {import("./fit.js").Fit} Fit */
/** @typedef {import("../chart/chart.js").Frame} Frame */
/** @typedef {import("../chart/chart.js").Scene} Scene */

/**
 * The range of the samples, except that a lone wild one may not squash the rest: it reaches only a
 * little beyond the range of their running median of three.
 * @param {Float64Array} y
 * @returns {import("../base/numbers.js").Range}
 */
function heightOf(y) {
  let [low, high, first, second] = [Infinity, -Infinity, NaN, NaN];
  for (let i = 0; i < y.length; i++) {
    if (Number.isNaN(y[i])) continue;
    const median = clamp(y[i], Math.min(first, second), Math.max(first, second));
    if (median < low) low = median;
    if (median > high) high = median;
    first = second;
    second = y[i];
  }
  if (!(low < high)) return extent(y);
  const [floor, ceiling] = [low - 0.75 * (high - low), high + 0.75 * (high - low)];
  for (let i = 0; i < y.length; i++) {
    if (y[i] < low && y[i] >= floor) low = y[i];
    if (y[i] > high && y[i] <= ceiling) high = y[i];
  }
  return [low, high];
}

/**
 * A tick on the axis for each jump, since a small one does not show in the fit.
 * @param {Frame} frame
 * @param {import("../chart/samples.js").Step[]} steps
 */
function markJumps(frame, steps) {
  const { area, toX } = frame;
  const pixels = new Set(
    steps.flatMap(({ left, joined }) => (joined ? Math.round(toX(left)) : [])),
  );
  draw(frame, "fill", { color: "fit" }, (path) => {
    for (const pixel of pixels) path.rect(pixel - 0.75, area.y + area.h - 7, 1.5, 7);
  });
}

/**
 * @param {Frame} frame
 * @param {number[][]} points
 */
function markOutliers(frame, points) {
  const inView = points.filter(([x]) => frame.xRange[0] <= x && x <= frame.xRange[1]);
  dots(
    frame,
    "stroke",
    { color: "outlier", width: 1.5, radius: inView.length > 500 ? 1 : 4.5 },
    inView,
  );
  markOffScale(frame, inView, "outlier");
}

/**
 * The steps and the baseline as one line, which still rises upright at each jump.
 * @param {Frame} frame
 * @param {Axis} axis
 * @param {Fit} fit
 * @param {Float64Array} values of the fit
 */
function paintFit(frame, axis, { segments }, values) {
  const { toX, toY, xRange } = frame;
  const outline = new Path2D();
  let travel = 0;
  for (const segment of segments) {
    const { start, end } = segment;
    const { left, right, joined } = axis.stepOf(segment);
    if (right < xRange[0] || left > xRange[1]) continue;
    const part = values.subarray(start, end);
    const first = part.find(Number.isFinite) ?? NaN;
    outline[joined ? "lineTo" : "moveTo"](toX(left), toY(first));
    travel += traceSamples(frame, outline, axis.x.subarray(start, end), part);
    outline.lineTo(toX(right), toY(values[end - 1]));
  }
  // A line that fills the plot would hide the samples.
  const pen = travel > 12 * frame.area.w ? { width: 1, alpha: 0.35 } : { width: 1.8 };
  draw(frame, "stroke", { color: "fit", ...pen }, (context) => context.stroke(outline));
}

/**
 * @param {Axis} axis
 * @param {Fit} fit
 * @param {number} i
 */
function describeSample(axis, { track, segments, baseline }, i) {
  const { roles, positions, timestamps, y } = track;
  const starts = segments.map(({ start }) => start);
  const segment = segments[countBelow(starts, i + 1) - 1];
  const lines = [
    roles.groups && `${roles.groups} ${axis.laneOf(i).label}`,
    positions
      ? `${roles.positions} ${showPosition(track, (timestamps ?? positions)[i])}`
      : `Sample ${showNumber(i)}`,
    `Value ${Number.isNaN(y[i]) ? "missing" : showNumber(y[i], 7)}`,
    segment?.end > i && `Level ${showNumber(segment.value, 7)}`,
    baseline && !Number.isNaN(baseline[i]) && `Baseline ${showNumber(baseline[i])}`,
  ];
  return lines.filter(Boolean).join("\n");
}

/**
 * @param {Axis} axis
 * @param {() => {fit: Fit, values?: Float64Array, chosen?: import("./fit.js").Segment}} current
 *   with the fitted values if there is a baseline
 * @returns {Scene}
 */
export function signalScene(axis, current) {
  const { y, roles, columnCount } = current().fit.track;
  const [low, high] = heightOf(y);
  return {
    x: axis.range,
    y: [low - 0.03 * (high - low), high + (roles.groups ? 0.07 * (high - low) : 0)],
    xTitle: axis.title,
    yTitle: columnCount === 1 && roles.y === "1" ? "Value" : roles.y,
    xTicks: axis.ticks,
    backdrop(frame) {
      axis.paintLanes(frame);
      scatter(frame, axis.x, y);
    },
    paint(frame) {
      const { fit, values, chosen } = current();
      const steps = fit.segments.map((segment) => axis.stepOf(segment));
      if (chosen) {
        const { left, right } = axis.stepOf(chosen);
        band(frame, { color: "fit", alpha: 0.1 }, left, right);
      }
      markOutliers(
        frame,
        fit.outliers.map((i) => [axis.x[i], y[i]]),
      );
      if (values) paintFit(frame, axis, fit, values);
      staircase(
        frame,
        values ? { color: "path", width: 1.5 } : { color: "fit", width: 2.2 },
        steps,
      );
      markJumps(frame, steps);
    },
    describe: (x) => describeSample(axis, current().fit, nearest(axis.x, x)),
  };
}

/**
 * @param {Axis} axis
 * @param {Fit} fit
 * @returns {Scene}
 */
export function residualScene(axis, fit) {
  const { y } = fit.track;
  const residuals = fittedValues(fit);
  for (let i = 0; i < y.length; i++) residuals[i] = y[i] - residuals[i];
  const reach = Math.max(...heightOf(residuals).map(Math.abs));
  return {
    x: axis.range,
    y: [-reach, reach],
    xTitle: axis.title,
    yTitle: "Sample minus fit",
    xTicks: axis.ticks,
    backdrop(frame) {
      axis.paintLanes(frame);
      scatter(frame, axis.x, residuals);
      line(
        frame,
        { color: "fit", width: 1.2 },
        axis.range.map((x) => [x, 0]),
      );
    },
  };
}
