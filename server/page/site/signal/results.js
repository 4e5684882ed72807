// Shows a fit: its figures, its plots and its segments.

import { find, showFacts } from "../base/dom.js";
import { columnFormat, showNumber } from "../base/numbers.js";
import { Chart } from "../chart/chart.js";
import { Table } from "../widgets/table.js";
import { Axis } from "./axis.js";
import { fittedValues, seenBy } from "./fit.js";
import { describeModel, describeRunnerUp } from "./model.js";
import { pathScene } from "./path_plot.js";
import { residualScene, signalScene } from "./plot.js";
import { countObserved, showPosition } from "./track.js";

/** @typedef {import("./fit.js").Fit} Fit */
/** @typedef {import("./fit.js").Segment} Segment */

/**
 * What holds for a track and a method at every penalty.
 * @typedef {object} Guide
 * @property {Fit} [untuned] once it has been asked for
 * @property {import("./path.js").Path} [path]
 * @property {import("../base/numbers.js").Range} range of the slider
 */

/** @typedef {{fit: Fit, guide: Guide}} Result */

/**
 * @param {Fit} fit
 * @returns {import("../widgets/table.js").Column<Segment>[]}
 */
function columnsOf({ track, segments, sigma, tuning }) {
  const format = columnFormat(
    segments.map(({ value }) => value),
    sigma,
  );
  const seen = seenBy(tuning.method, track);
  // Timestamps sort by their instants, and read as they were written.
  const placeOf = (/** @type {number} */ sample) => track.positions?.[sample] ?? sample;
  /** @type {(import("../widgets/table.js").Column<Segment> | false)[]} */
  const columns = [
    track.roles.groups !== "" && { title: "Group", value: (s) => String(s.group) },
    {
      title: "Start",
      value: (s) => placeOf(s.start),
      text: (s) => showPosition(track, s.start_position ?? s.start),
    },
    {
      title: "End",
      value: (s) => placeOf(s.end - 1),
      text: (s) => showPosition(track, s.end_position ?? s.end),
    },
    { title: "Samples", value: (s) => countObserved(seen, s) },
    { title: "Level", value: (s) => s.value, format },
    "std_error" in segments[0] && {
      title: "Std. error",
      value: (s) => s.std_error ?? 0,
      format,
    },
  ];
  return columns.filter((column) => column !== false);
}

/** @param {Fit} fit */
function factsOf({ track, segments, outliers, sigma, tuning }) {
  const { length } = track.y;
  const observed = countObserved(seenBy(tuning.method, track), { start: 0, end: length });
  /** @type {[string, number | undefined][]} */
  const facts = [
    ["Samples", observed],
    ["Missing", length - observed || undefined],
    ["Segments", segments.length],
    ["Outliers", tuning.method.levels ? undefined : outliers.length],
    ["Noise σ", sigma],
  ];
  return facts.flatMap(([name, value]) =>
    value === undefined ? [] : [/** @type {[string, string]} */ ([name, showNumber(value, 3)])],
  );
}

/** @param {Fit} fit */
function legendOf({ tuning, baseline, outliers }) {
  /** @type {([string, string, string] | false)[]} */
  const entries = [
    ["●", "sample", "Samples"],
    ["━", "fit", baseline ? "Steps and baseline" : `${tuning.method.title} fit`],
    baseline !== undefined && ["─", "path", "Steps alone"],
    ["|", "fit", "Jumps"],
    outliers.length > 0 && ["○", "outlier", "Outliers"],
  ];
  return entries.filter((entry) => entry !== false);
}

/** @param {Fit} fit */
function showModel({ model, tuning, track, segments, penalty }) {
  const chosen = tuning.penalty === undefined ? model : undefined;
  const hasJumps = segments.some(({ group }, i) => i > 0 && group === segments[i - 1].group);
  find("signal-model", HTMLElement).textContent = chosen
    ? describeModel(chosen, { hasJumps, positions: track.roles.positions, clock: track.clock })
    : tuning.method.about;
  find("signal-rival", HTMLElement).textContent = [
    chosen ? describeRunnerUp(chosen) : "",
    chosen && penalty === undefined ? "A penalty of your own replaces this model." : "",
  ].join(" ");
}

export class Results {
  /** @type {{fit: Fit, axis: Axis, values?: Float64Array, chosen?: Segment} | undefined} */
  #shown;
  #plot = new Chart(find("signal-plot", HTMLElement), { zoomable: true });
  #detail = new Chart(find("detail-plot", HTMLElement));
  #byPosition = find("by-position", HTMLInputElement);
  /** @type {Table<Segment>} */
  #table = new Table(find("segments", HTMLElement), (segment) => this.#focus(segment));

  /** That of the fit that is shown. @type {Guide | undefined} */
  #guide;
  #choose;

  /** @param {(penalty: number, guide: Guide) => void} choose answers a click on the path */
  constructor(choose) {
    this.#choose = choose;
    find("zoom-in", HTMLElement).onclick = () => this.#plot.move(0.5);
    find("zoom-out", HTMLElement).onclick = () => this.#plot.move(2);
    find("zoom-reset", HTMLElement).onclick = () => this.#plot.resetZoom();
    this.#byPosition.onchange = () => {
      if (!this.#shown) return;
      const { fit } = this.#shown;
      this.#layOut(fit, new Axis(fit.track, this.#byPosition.checked));
      if (this.#guide) this.show({ fit, guide: this.#guide });
    };
  }

  get figure() {
    return this.#plot.figure;
  }

  /** @param {Result} result */
  show({ fit, guide }) {
    const shown = this.#shown?.fit.track === fit.track ? this.#shown : this.#layOutTrack(fit);
    Object.assign(shown, { fit, values: fit.baseline && fittedValues(fit), chosen: undefined });
    this.#plot.showLegend(legendOf(fit));
    showModel(fit);
    this.#plot.redraw();
    showFacts(find("signal-facts", HTMLElement), factsOf(fit));
    this.#table.show(columnsOf(fit), fit.segments);
    const { path, range } = guide;
    if (!path) this.#showDetail("Residuals", residualScene(shown.axis, fit));
    else if (guide === this.#guide) this.#detail.redraw();
    else {
      const choose = (/** @type {number} */ penalty) => this.#choose(penalty, guide);
      const scene = pathScene(path, range, () => this.#shown?.fit ?? fit, choose);
      this.#showDetail("Solution path", scene);
    }
    this.#guide = guide;
  }

  /**
   * @param {string} title
   * @param {import("../chart/chart.js").Scene} scene
   */
  #showDetail(title, scene) {
    find("detail-title", HTMLElement).textContent = title;
    this.#detail.show(scene);
  }

  /** @param {Fit} fit */
  #layOutTrack(fit) {
    const placed = fit.track.positions && new Axis(fit.track, true);
    const axis = placed?.isWellFilled() ? placed : new Axis(fit.track, false);
    find("axis-choice", HTMLElement).hidden = !placed;
    this.#byPosition.checked = axis === placed;
    return this.#layOut(fit, axis);
  }

  /**
   * @param {Fit} fit
   * @param {Axis} axis
   */
  #layOut(fit, axis) {
    const shown = (this.#shown = { fit, axis });
    this.#plot.show(signalScene(axis, () => shown));
    return shown;
  }

  /** @param {Segment} segment */
  #focus(segment) {
    if (!this.#shown) return;
    const { axis } = this.#shown;
    const around = Math.max(10, Math.ceil((segment.end - segment.start) / 2));
    const [first, last] = [segment.start - around, segment.end + around];
    this.#shown.chosen = segment;
    this.#plot.zoomTo([axis.x[first] ?? axis.range[0], axis.x[last] ?? axis.range[1]]);
    this.figure.scrollIntoView({ block: "nearest" });
  }
}
