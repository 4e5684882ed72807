// Samples and step functions of any length, at a cost per frame that a million of them can bear.

import { element } from "../base/dom.js";
import { clamp, countBelow } from "../base/numbers.js";
import { dots, draw } from "./marks.js";

/** @typedef {import("./chart.js").Frame} Frame */

/** With more samples in view, dots give way to their density. */
const MOST_DOTS = 8000;

/**
 * @param {Frame} frame
 * @param {ArrayLike<number>} x ascending
 * @param {ArrayLike<number>} y NaN where missing
 */
export function scatter(frame, x, y) {
  const [first, end] = frame.xRange.map((edge) => countBelow(x, edge));
  if (end - first > MOST_DOTS) return density(frame, x, y, first, end);
  const points = [];
  for (let i = first; i < end; i++) points.push([x[i], y[i]]);
  const radius = clamp(3 - Math.log10(points.length / frame.area.w + 0.3) * 1.5, 1.2, 3) - 0.4;
  dots(frame, "fill", { color: "sample", alpha: 0.55, radius }, points);
  markOffScale(frame, points);
}

/**
 * Every sample counts towards the shade of its cell, so a lone wild one is still seen.
 * @param {Frame} frame
 * @param {ArrayLike<number>} x
 * @param {ArrayLike<number>} y
 * @param {number} first
 * @param {number} end
 */
function density(frame, x, y, first, end) {
  const { context, area, toX, toY } = frame;
  const cell = end - first > 100 * area.w ? 1 : 1.5;
  const [width, height] = [Math.ceil(area.w / cell), Math.ceil(area.h / cell)];
  const counts = new Uint32Array(width * height);
  const offScale = new Map();
  let most = 1;
  for (let i = first; i < end; i++) {
    const column = Math.floor((toX(x[i]) - area.x) / cell);
    const row = Math.floor((toY(y[i]) - area.y) / cell);
    if (row >= 0 && row < height) most = Math.max(most, ++counts[row * width + column]);
    else if (!Number.isNaN(row)) offScale.set(row < 0 ? ~column : column, i);
  }

  const image = new ImageData(width, height);
  const gain = 0.65 / Math.log(most + 1);
  counts.forEach((count, place) => {
    if (count > 0) image.data[4 * place + 3] = 255 * (0.35 + gain * Math.log(count));
  });
  const shades = element("canvas", { width, height });
  const pen = shades.getContext("2d");
  if (!pen) return;
  pen.putImageData(image, 0, 0);
  pen.globalCompositeOperation = "source-in";
  pen.fillStyle = frame.color("sample");
  pen.fillRect(0, 0, width, height);
  context.drawImage(shades, area.x, area.y, width * cell, height * cell);
  markOffScale(
    frame,
    Array.from(offScale.values(), (i) => [x[i], y[i]]),
  );
}

/**
 * An arrowhead at the edge for each point that lies above or below the view.
 * @param {Frame} frame
 * @param {number[][]} points
 */
export function markOffScale(frame, points, color = "sample") {
  const { area, toX, toY } = frame;
  draw(frame, "fill", { color }, (path) => {
    for (const [x, y] of points) {
      const edge = clamp(toY(y), area.y, area.y + area.h);
      const base = edge + 7 * Math.sign(edge - toY(y));
      if (base === edge) continue;
      path.moveTo(toX(x), edge);
      path.lineTo(toX(x) - 4, base);
      path.lineTo(toX(x) + 4, base);
    }
  });
}

/**
 * @typedef {object} Step
 * @property {number} left
 * @property {number} right
 * @property {number} value
 * @property {boolean} joined whether a jump leads to it from the step before
 */

/**
 * Steps within one column of pixels are cut down to their least and greatest value, which looks the
 * same and keeps the path short.
 * @param {Frame} frame
 * @param {import("./marks.js").Pen} pen
 * @param {Step[]} steps from left to right
 */
export function staircase(frame, pen, steps) {
  const { toX, toY, xRange } = frame;
  const visible = steps.filter(({ left, right }) => right >= xRange[0] && left <= xRange[1]);
  const width = visible.length > frame.area.w / 4 ? 1 : pen.width;
  draw(frame, "stroke", { ...pen, width }, (path) => {
    for (let i = 0; i < visible.length; i++) {
      const left = toX(visible[i].left);
      let low = visible[i].value;
      let high = low;
      path[visible[i].joined ? "lineTo" : "moveTo"](left, toY(low));
      while (i + 1 < visible.length && toX(visible[i + 1].left) < left + 1) {
        low = Math.min(low, visible[++i].value);
        high = Math.max(high, visible[i].value);
      }
      if (low < high) {
        for (const value of [low, high, visible[i].value]) path.lineTo(left, toY(value));
      }
      path.lineTo(toX(visible[i].right), toY(visible[i].value));
    }
  });
}
