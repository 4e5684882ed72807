// The samples with the fit over them, and the residuals.

import { clamp, countBelow, extent, nearest, showNumber } from "../base/numbers.js";
import { band, dots, draw, line } from "../chart/marks.js";
import { markOffScale, scatter, staircase } from "../chart/samples.js";
import { estimateOf } from "./fit.js";

/** @typedef {import("./axis.js").Axis} Axis */
/** @typedef {import("./fit.js").Fit} Fit */
/** @typedef {import("../chart/chart.js").Frame} Frame */
/** @typedef {import("../chart/chart.js").Scene} Scene */

/**
 * The range of the samples, except that a lone wild one may not squash the rest.
 * @param {Float64Array} y
 * @returns {import("../base/numbers.js").Range}
 */
function heightOf(y) {
  const seen = y.filter((value) => !Number.isNaN(value));
  const medians = seen.subarray(2).map((value, i) => {
    return clamp(value, Math.min(seen[i], seen[i + 1]), Math.max(seen[i], seen[i + 1]));
  });
  const [low, high] = extent(medians);
  if (!(low < high)) return extent(seen);
  return extent(seen.filter((value) => Math.abs(value - (low + high) / 2) <= 1.25 * (high - low)));
}

/**
 * Each jump has an arrowhead on the axis that points its way.
 * @param {Frame} frame
 * @param {import("../chart/samples.js").Step[]} steps
 */
function markJumps(frame, steps) {
  const { area, toX, xRange } = frame;
  const inView = (/** @type {number} */ x) => xRange[0] <= x && x <= xRange[1];
  const jumps = steps.flatMap(({ left, value, joined }, i) =>
    joined && inView(left) ? [[left, Math.sign(value - steps[i - 1].value)]] : [],
  );
  if (jumps.length > area.w / 4) return;
  const middle = area.y + area.h - 5;
  draw(frame, "fill", { color: "fit" }, (path) => {
    for (const [x, sign] of jumps) {
      path.moveTo(toX(x), middle - 3 * sign);
      path.lineTo(toX(x) - 3.5, middle + 3 * sign);
      path.lineTo(toX(x) + 3.5, middle + 3 * sign);
    }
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
 * @param {Axis} axis
 * @param {Fit} fit
 * @param {number} i
 */
function describeSample(axis, { track, segments }, i) {
  const { roles, positions, y } = track;
  const starts = segments.map(({ start }) => start);
  const segment = segments[countBelow(starts, i + 1) - 1];
  const lines = [
    roles.groups && `${roles.groups} ${axis.laneOf(i).label}`,
    positions ? `${roles.positions} ${showNumber(positions[i], 10)}` : `Sample ${showNumber(i)}`,
    `Value ${Number.isNaN(y[i]) ? "missing" : showNumber(y[i], 7)}`,
    segment?.end > i && `Level ${showNumber(segment.value, 7)}`,
  ];
  return lines.filter(Boolean).join("\n");
}

/**
 * @param {Axis} axis
 * @param {() => {fit: Fit, chosen?: import("./fit.js").Segment}} current
 * @returns {Scene}
 */
export function signalScene(axis, current) {
  const { y, roles, columnCount } = current().fit.track;
  const [low, high] = heightOf(y);
  return {
    x: axis.range,
    y: [low - 0.03 * (high - low), high + (roles.groups ? 0.05 * (high - low) : 0)],
    xTitle: axis.title,
    yTitle: columnCount === 1 && roles.y === "1" ? "Value" : roles.y,
    xTicks: axis.ticks,
    backdrop(frame) {
      axis.paintLanes(frame);
      scatter(frame, axis.x, y);
    },
    paint(frame) {
      const { fit, chosen } = current();
      const steps = fit.segments.map((segment) => axis.stepOf(segment));
      if (chosen) {
        const { left, right } = axis.stepOf(chosen);
        band(frame, { color: "fit", alpha: 0.1 }, left, right);
      }
      markOutliers(
        frame,
        fit.outliers.map((i) => [axis.x[i], y[i]]),
      );
      staircase(frame, { color: "fit", width: 2.2 }, steps);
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
  const residuals = estimateOf(fit).map((level, i) => fit.track.y[i] - level);
  const reach = Math.max(...heightOf(residuals).map(Math.abs));
  return {
    x: axis.range,
    y: [-reach, reach],
    xTitle: axis.title,
    yTitle: "Sample minus level",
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
