// Lines, dots and labels. Colours are named by the style sheet's variables.

import { clamp } from "../base/numbers.js";

/** @typedef {import("./chart.js").Frame} Frame */
/** @typedef {{color: string, width?: number, dash?: number[], alpha?: number}} Pen */

/**
 * Strokes or fills what `trace` adds to the path, and leaves the context as it was.
 * @param {Frame} frame
 * @param {"stroke" | "fill"} how
 * @param {Pen} pen
 * @param {(context: CanvasRenderingContext2D) => void} trace
 */
export function draw({ context, color }, how, pen, trace) {
  context.save();
  context.strokeStyle = context.fillStyle = color(pen.color);
  context.lineWidth = pen.width ?? 2;
  context.lineJoin = "round";
  context.globalAlpha = pen.alpha ?? 1;
  context.setLineDash(pen.dash ?? []);
  context.beginPath();
  trace(context);
  context[how]();
  context.restore();
}

/**
 * @param {Frame} frame
 * @param {Pen} pen
 * @param {number[][]} points
 */
export function line(frame, pen, points) {
  draw(frame, "stroke", pen, (path) => {
    for (const [x, y] of points) path.lineTo(frame.toX(x), frame.toY(y));
  });
}

/**
 * @param {Frame} frame
 * @param {"stroke" | "fill"} how
 * @param {Pen & {radius: number}} pen
 * @param {Iterable<number[]>} points
 */
export function dots(frame, how, pen, points) {
  const { toX, toY, context } = frame;
  // One path for each, so that translucent dots darken where they overlap.
  draw(frame, how, pen, () => {
    for (const [x, y] of points) {
      context.arc(toX(x), toY(y), pen.radius, 0, 2 * Math.PI);
      context[how]();
      context.beginPath();
    }
  });
}

/**
 * Shades the whole height between two values of x.
 * @param {Frame} frame
 * @param {Pen} pen
 * @param {number} from
 * @param {number} to
 */
export function band(frame, pen, from, to) {
  const { toX, area } = frame;
  draw(frame, "fill", pen, (path) => path.rect(toX(from), area.y, toX(to) - toX(from), area.h));
}

/**
 * A vertical line with a label at its top, on the side that has more room.
 * @param {Frame} frame
 * @param {Pen} pen
 * @param {number} x
 * @param {string} text
 */
export function rule(frame, pen, x, text) {
  const { area } = frame;
  const pixel = frame.toX(x);
  draw(frame, "stroke", pen, (path) => {
    path.moveTo(pixel, area.y);
    path.lineTo(pixel, area.y + area.h);
  });
  const side = pixel < area.x + area.w / 2 ? 1 : -1;
  label(frame, pen.color, text, pixel + side * (5 + textWidth(frame, text) / 2));
}

/**
 * @param {Frame} frame
 * @param {string} text
 */
export function textWidth({ context }, text) {
  context.font = `11px ${getComputedStyle(document.body).fontFamily}`;
  return context.measureText(text).width;
}

/**
 * Text at the top of the plot, centred on a pixel as far as the edges allow.
 * @param {Frame} frame
 * @param {string} color
 * @param {string} text
 * @param {number} pixel
 */
export function label(frame, color, text, pixel) {
  const { x, w } = frame.area;
  const width = textWidth(frame, text);
  const left = clamp(pixel - width / 2, x + 2, x + w - width);
  frame.context.fillStyle = frame.color(color);
  frame.context.fillText(text, left, frame.area.y + 12);
}
