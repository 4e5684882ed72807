// The solution path: each line is a level, and lines merge as the penalty grows.

import { countBelow, extent, showCount, showNumber } from "../base/numbers.js";
import { line, rule } from "../chart/marks.js";
import { logTicks } from "../chart/ticks.js";
import { MOST_JUMPS } from "./path.js";

/** @typedef {import("./path.js").Path} Path */

const STEPS = 120;

/**
 * A line for each block, which ends where the block merges into the next.
 * @param {Path} path
 * @param {import("../base/numbers.js").Range} x
 */
function traceLevels({ blocks, levelsAt }, [low, high]) {
  const places = Array.from({ length: STEPS + 1 }, (_, k) => low + (k * (high - low)) / STEPS);
  const levels = places.map((place) => levelsAt(10 ** place));
  return blocks.map(({ fuse }, i) => {
    const end = fuse > 0 ? Math.log10(fuse) : Infinity;
    const points = places.filter((place) => place < end).map((place, k) => [place, levels[k][i]]);
    return low < end && end < high ? [...points, [end, levelsAt(fuse)[i]]] : points;
  });
}

/**
 * @param {Path} path
 * @param {import("../base/numbers.js").Range} penalties
 * @param {() => import("./fit.js").Fit} currentFit
 * @param {(penalty: number) => void} choose
 * @returns {import("../chart/chart.js").Scene}
 */
export function pathScene(path, [least, most], currentFit, choose) {
  /** @type {import("../base/numbers.js").Range} */
  const x = [Math.log10(Math.max(least, path.floor)), Math.log10(most)];
  const lines = traceLevels(path, x);
  const pen = { color: "path", width: lines.length > 200 ? 0.8 : 1.2, alpha: 0.7 };
  const [low, high] = extent(lines.flat().map(([, level]) => level));
  return {
    x,
    y: [low, high + 0.08 * (high - low)],
    xTitle: currentFit().tuning.method.symbol,
    yTitle: path.floor > least ? `Level, for the last ${showCount(MOST_JUMPS, "jump")}` : "Level",
    xTicks: logTicks(50),
    backdrop: (frame) => lines.forEach((points) => line(frame, pen, points)),
    paint(frame) {
      const { penalty = 0, segments } = currentFit();
      const text = showCount(segments.length, "segment");
      rule(frame, { color: "fit", width: 1.5 }, Math.log10(penalty), text);
    },
    describe(place) {
      const jumps = path.knots.length - countBelow(path.knots, 10 ** place);
      return `${showCount(jumps, "jump")} at ${showNumber(10 ** place, 3)}`;
    },
    pick: (place) => choose(10 ** place),
  };
}
