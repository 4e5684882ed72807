// A figure. Dygraphs supplies the axes, the grid, and zooming by mouse and touch. The marks are
// painted from typed arrays by a scene, since dygraphs would keep an object for every sample.

import { element } from "../base/dom.js";
import { clamp } from "../base/numbers.js";
import { DIGIT_PIXELS, linearTicks, withinMargin } from "./ticks.js";

/** @typedef {import("../base/numbers.js").Range} Range */

/**
 * What a painter draws on, in CSS pixels.
 * @typedef {object} Frame
 * @property {CanvasRenderingContext2D} context
 * @property {{x: number, y: number, w: number, h: number}} area
 * @property {Range} xRange
 * @property {Range} yRange
 * @property {(x: number) => number} toX
 * @property {(y: number) => number} toY
 * @property {(name: string) => string} color of the style sheet's variable of that name
 */

/**
 * @typedef {object} Scene
 * @property {Range} x
 * @property {Range} y
 * @property {string} xTitle
 * @property {string} yTitle
 * @property {import("./ticks.js").Ticker} [xTicks]
 * @property {import("./ticks.js").Ticker} [yTicks]
 * @property {(frame: Frame) => void} [backdrop] costly, so it is kept until the view moves
 * @property {(frame: Frame) => void} [paint]
 * @property {(x: number, y: number) => string} [describe] what lies under the pointer
 * @property {(x: number, y: number) => void} [pick] answers a click
 * @property {(right: number, up: number) => void} [step] answers an arrow key
 */

// The legend sets a style attribute, which the content security policy forbids.
Dygraph.PLUGINS.splice(Dygraph.PLUGINS.indexOf(Dygraph.Plugins.Legend), 1);

/**
 * Dygraphs takes every touch, and the page could not be scrolled across a plot. It gets only pinches.
 * @param {"touchstart" | "touchmove"} type
 */
function pinchOnly(type) {
  return (/** @type {TouchEvent} */ event, /** @type {unknown[]} */ ...rest) =>
    event.touches.length > 1 && Dygraph.defaultInteractionModel[type](event, ...rest);
}

const ZOOMING = {
  ...Dygraph.defaultInteractionModel,
  touchstart: pinchOnly("touchstart"),
  touchmove: pinchOnly("touchmove"),
  touchend: () => {},
};

/** @type {Record<string, [right: number, up: number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** Canvases draw badly, or not at all, at coordinates far beyond this. */
const FAR_PIXELS = 1e5;
const RIGHT_MARGIN = 12;

/**
 * @param {Range} range
 * @returns {Range}
 */
function nonEmpty([low, high]) {
  const margin = low < high ? 0 : Math.abs(low) / 10 || 1;
  return low <= high ? [low - margin, high + margin] : [0, 1];
}

/**
 * @param {Range} range
 * @param {number} start
 * @param {number} length
 * @returns {(value: number) => number}
 */
function scale([low, high], start, length) {
  const factor = length / (high - low);
  return (value) => clamp(start + (value - low) * factor, -FAR_PIXELS, FAR_PIXELS);
}

export class Chart {
  /** @type {Scene | undefined} */
  #scene;
  /** @type {Dygraph | undefined} */
  #graph;
  #zoomable;
  #backdrop = { canvas: element("canvas"), view: "" };
  #plot = element("div", { className: "plot" });
  #tip = element("div", { className: "tip", hidden: true });
  #xTitle = element("div", { className: "x-title" });
  #yTitle = element("span", { className: "y-title" });
  #legend = element("span", { className: "legend" });

  /**
   * @param {HTMLElement} figure
   * @param {{zoomable?: boolean}} options
   */
  constructor(figure, { zoomable = false } = {}) {
    this.figure = figure;
    this.#zoomable = zoomable;
    const head = element("div", { className: "figure-head" }, this.#yTitle, this.#legend);
    figure.append(head, this.#plot, this.#xTitle, this.#tip);
    this.#plot.onpointermove = (event) => this.#showTip(event);
    this.#plot.onpointerleave = () => (this.#tip.hidden = true);
    this.#plot.onclick = (event) => this.#scene?.pick?.(...this.#placeOf(event));
    figure.onkeydown = (event) => this.#onKey(event);
    if (zoomable) this.#panByFinger();
    new ResizeObserver(() => this.#resize()).observe(this.#plot);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
  }

  /**
   * Shows the whole of a new scene.
   * @param {Scene} scene
   */
  show(scene) {
    this.#scene = { ...scene, x: nonEmpty(scene.x), y: nonEmpty(scene.y) };
    this.#xTitle.textContent = scene.xTitle;
    this.#yTitle.textContent = scene.yTitle;
    this.#plot.classList.toggle("pickable", Boolean(scene.pick));
    if (this.#zoomable || scene.step) this.figure.tabIndex = 0;
    this.#backdrop.view = "";
    this.#graph?.destroy();
    this.#graph = undefined;
    this.#resize();
  }

  /** @param {[glyph: string, color: string, text: string][]} entries */
  showLegend(entries) {
    this.#legend.replaceChildren(
      ...entries.map(([glyph, color, text]) => {
        const key = element("b", { ariaHidden: "true" }, glyph);
        key.style.color = `var(--${color})`;
        return element("span", {}, key, text);
      }),
    );
  }

  /** Paints again, keeping the zoom. */
  redraw() {
    this.#graph?.updateOptions(this.#colors());
  }

  /** @param {Range} range */
  zoomTo([low, high]) {
    if (!this.#scene || !(low < high)) return;
    const [first, last] = this.#scene.x;
    const width = Math.min(high - low, last - first);
    const start = clamp(low, first, last - width);
    this.#graph?.updateOptions({ dateWindow: [start, start + width] });
  }

  /**
   * @param {number} factor by which the view widens
   * @param {number} shift in widths of the view
   */
  move(factor, shift = 0) {
    const [low, high] = this.#graph?.xAxisRange() ?? [0, 0];
    const middle = (low + high) / 2 + shift * (high - low);
    this.zoomTo([middle - (factor * (high - low)) / 2, middle + (factor * (high - low)) / 2]);
  }

  resetZoom() {
    this.#graph?.resetZoom();
  }

  /** @param {string} name */
  #color = (name) => getComputedStyle(this.figure).getPropertyValue(`--${name}`);

  #colors() {
    return { gridLineColor: this.#color("grid"), axisLineColor: this.#color("line") };
  }

  /** Dygraphs cannot lay out a hidden chart, so the graph is made once there is room for it. */
  #resize() {
    if (!this.#scene || this.#plot.clientWidth === 0) return;
    if (this.#graph) this.#graph.resize();
    else this.#graph = this.#makeGraph(this.#scene);
  }

  /** @param {Scene} scene */
  #makeGraph({ x, y, xTicks = linearTicks(56), yTicks = linearTicks(22) }) {
    const corners = [0, 1].map((end) => [x[end], y[end]]);
    const labels = yTicks(...y, this.#plot.clientHeight).map(({ label }) => label.length);
    return new Dygraph(this.#plot, corners, {
      ...this.#colors(),
      interactionModel: this.#zoomable ? ZOOMING : {},
      labels: ["x", "y"],
      axes: {
        // Dygraphs pushes a wide label off its tick near the edge, so the style sheet centres them.
        x: { ticker: withinMargin(xTicks, RIGHT_MARGIN), drawGrid: false, axisLabelWidth: 0 },
        y: { ticker: yTicks, axisLabelWidth: DIGIT_PIXELS * Math.max(4, ...labels) },
      },
      // Also on a coarse screen, so that a saved picture is sharp.
      pixelRatio: Math.max(2, devicePixelRatio),
      axisLabelFontSize: 12,
      axisLineWidth: 1,
      gridLineWidth: 1,
      axisTickSize: 5,
      rightGap: RIGHT_MARGIN,
      xRangePad: 6,
      yRangePad: 10,
      panEdgeFraction: 0.001,
      highlightCircleSize: 0,
      plotter: ({ drawingContext, dygraph }) => this.#paint(drawingContext, dygraph),
    });
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Dygraph} graph
   */
  #paint(context, graph) {
    const area = graph.getArea();
    // Dygraphs also redraws a hidden chart when the window is resized.
    if (area.w <= 0 || area.h <= 0) return;
    const xRange = graph.xAxisRange();
    const yRange = graph.yAxisRange();
    const toX = scale(xRange, area.x, area.w);
    const toY = scale(yRange, area.y + area.h, -area.h);
    const frame = { context, area, xRange, yRange, toX, toY, color: this.#color };
    this.#paintBackdrop(frame, JSON.stringify([area, xRange, yRange, this.#colors()]));
    this.#scene?.paint?.(frame);
  }

  /**
   * @param {Frame} frame
   * @param {string} view differs whenever the backdrop would
   */
  #paintBackdrop(frame, view) {
    const { canvas } = this.#backdrop;
    const { width, height } = frame.context.canvas;
    const transform = frame.context.getTransform();
    if (this.#backdrop.view !== view) {
      this.#backdrop.view = view;
      const context = Object.assign(canvas, { width, height }).getContext("2d");
      context?.setTransform(transform);
      if (context) this.#scene?.backdrop?.({ ...frame, context });
    }
    frame.context.drawImage(canvas, 0, 0, width / transform.a, height / transform.d);
  }

  /**
   * @param {MouseEvent} event
   * @returns {[number, number]}
   */
  #placeOf(event) {
    const { left, top } = this.#plot.getBoundingClientRect();
    const place = this.#graph?.toDataCoords(event.clientX - left, event.clientY - top);
    return [place?.[0] ?? NaN, place?.[1] ?? NaN];
  }

  /** @param {PointerEvent} event */
  #showTip(event) {
    const text = event.buttons ? "" : this.#scene?.describe?.(...this.#placeOf(event));
    this.#tip.textContent = text ?? "";
    this.#tip.hidden = !text;
    const { left, top, width } = this.figure.getBoundingClientRect();
    const x = event.clientX - left;
    this.#tip.style.left = `${x < width / 2 ? x + 14 : x - 14 - this.#tip.offsetWidth}px`;
    this.#tip.style.top = `${event.clientY - top + 14}px`;
  }

  /** The style sheet leaves swipes up and down to the browser, so only those across come here. */
  #panByFinger() {
    /** @type {number | undefined} */
    let last;
    this.#plot.addEventListener("pointerdown", ({ pointerType, isPrimary, clientX }) => {
      last = pointerType === "touch" && isPrimary ? clientX : undefined;
    });
    this.#plot.addEventListener("pointermove", ({ pointerType, clientX }) => {
      if (last === undefined || pointerType !== "touch") return;
      this.move(1, (last - clientX) / this.#plot.clientWidth);
      last = clientX;
    });
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowLeft: () => this.move(1, -0.2),
      ArrowRight: () => this.move(1, 0.2),
      "+": () => this.move(0.5),
      "=": () => this.move(0.5),
      "-": () => this.move(2),
      0: () => this.resetZoom(),
    };
    const [arrow, step] = [ARROWS[event.key], this.#scene?.step];
    const action = this.#zoomable ? actions[event.key] : arrow && step && (() => step(...arrow));
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}
