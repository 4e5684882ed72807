// Lays a track's samples along one axis, with its groups side by side.

import { clamp, countBelow, extent } from "../base/numbers.js";
import { band, label, textWidth } from "../chart/marks.js";
import { linearTicks, timeTicks } from "../chart/ticks.js";

/** @typedef {import("./track.js").Track} Track */

/** A group's part of the axis. @typedef {import("./track.js").Group & {left: number, right: number, shift: number}} Lane */

/** The share of the axis that is left blank between groups. */
const GAPS = 0.03;

export class Axis {
  /** @type {Lane[]} */
  lanes = [];

  /**
   * @param {Track} track
   * @param {boolean} byPosition or else by the samples' order
   */
  constructor({ y, groups, roles, positions, clock }, byPosition) {
    const own = (byPosition && positions) || y.map((_, i) => i);
    const span = groups.reduce((sum, { start, end }) => sum + own[end - 1] - own[start], 0);
    const margin = byPosition ? (GAPS * span) / groups.length / 2 || 0.5 : 0.5;
    this.x = new Float64Array(y.length);
    let left = own[0] - margin;
    for (const group of groups) {
      const shift = left + margin - own[group.start];
      for (let i = group.start; i < group.end; i++) this.x[i] = own[i] + shift;
      const right = this.x[group.end - 1] + margin;
      this.lanes.push({ ...group, left, right, shift });
      left = right;
    }
    /** @type {import("../base/numbers.js").Range} */
    this.range = groups.length > 1 ? [this.lanes[0].left, left] : extent(this.x);
    this.starts = groups.map(({ start }) => start);
    const zone = clock?.zone ? ` (${clock.zone})` : "";
    const along = byPosition ? roles.positions + zone : "Sample";
    this.ownTicks = byPosition && clock ? timeTicks(clock) : linearTicks(80);
    this.title = roles.groups ? `${along}, by ${roles.groups}` : along;
  }

  /** Whether enough of the axis has samples. Targeted panels crowd theirs into a few spots. */
  isWellFilled() {
    const cells = Math.min(200, this.x.length);
    const [low, high] = this.range;
    const before = (/** @type {number} */ k) =>
      countBelow(this.x, low + (k * (high - low)) / cells);
    const filled = Array.from({ length: cells }, (_, k) => before(k + 1) > before(k));
    return filled.filter(Boolean).length > 0.4 * cells;
  }

  /** @param {number} sample */
  laneOf(sample) {
    return this.lanes[countBelow(this.starts, sample + 1) - 1];
  }

  /**
   * A jump is drawn midway between its two samples.
   * @param {import("./fit.js").Segment} segment
   * @returns {import("../chart/samples.js").Step}
   */
  stepOf({ start, end, value }) {
    const { x } = this;
    const lane = this.laneOf(start);
    const joined = start > lane.start;
    const lone = lane.end - lane.start === 1;
    const left = joined ? (x[start - 1] + x[start]) / 2 : lone ? lane.left : x[start];
    const right = end < lane.end ? (x[end - 1] + x[end]) / 2 : lone ? lane.right : x[end - 1];
    return { left, right, value, joined };
  }

  /**
   * Each group counts in its own positions, once it is wide enough.
   * @type {import("../chart/ticks.js").Ticker}
   */
  ticks = (low, high, pixels) => {
    if (this.lanes.every(({ shift }) => shift === 0)) return this.ownTicks(low, high, pixels);
    const perUnit = pixels / (high - low);
    return this.lanes.flatMap(({ left, right, shift }) => {
      const [from, to] = [Math.max(left, low), Math.min(right - 40 / perUnit, high)];
      if ((to - from) * perUnit < 160) return [];
      const ticks = this.ownTicks(from - shift, to - shift, (to - from) * perUnit);
      return ticks.map((tick) => ({ ...tick, v: tick.v + shift }));
    });
  };

  /** @param {import("../chart/chart.js").Frame} frame */
  paintLanes(frame) {
    const { area, toX } = frame;
    let taken = -Infinity;
    this.lanes.forEach((lane, i) => {
      const [left, right] = [lane.left, lane.right].map((x) =>
        clamp(toX(x), area.x, area.x + area.w),
      );
      if (right - left < 2) return;
      if (i % 2 === 1) band(frame, { color: "muted", alpha: 0.08 }, lane.left, lane.right);
      const text = lane.label.replace(/^chr(?=[\dXYM])/, "");
      const [middle, half] = [(left + right) / 2, textWidth(frame, text) / 2];
      if (middle - half < taken + 3) return;
      label(frame, "muted", text, middle);
      taken = middle + half;
    });
  }
}
