// The one source of truth of a view. Controls only change its settings and are drawn from them. A
// result belongs to the settings that it was computed for, and is marked as old under any others.

import { Problem } from "../base/problem.js";
import { Activity } from "./activity.js";

/** @typedef {import("./activity.js").Job} Job */

/**
 * @template Settings, Result
 * @typedef {object} Plan
 * @property {[doing: string, done: string]} verb such as "Fitting" and "fitted"
 * @property {(settings: Settings) => {name: string}} subject the data that a result is about
 * @property {(settings: Settings, signal: AbortSignal) => Promise<Partial<Settings> | undefined>} [complete]
 *   gives what the user left open, such as a file's columns, and is asked until it gives nothing
 * @property {(settings: Settings, job: Job, preview: (part: Result) => void) => Promise<Result>} compute
 * @property {(settings: Settings) => void} showSettings
 * @property {(result: Result) => void} showResult
 * @property {(problem: Problem) => HTMLElement[]} [remedies]
 */

const MARKS = { none: "", old: "Out of date", partial: "Unfinished", current: "" };

/**
 * Fires "change" when its settings, its result or its progress do.
 * @template Settings, Result
 */
export class Tab extends EventTarget {
  #plan;
  #activity;
  #settings;
  /** Counts the user's changes. */
  #revision = 0;
  /** @type {{settings: Settings, result: Result, whole: boolean} | undefined} */
  #shown;

  /**
   * It does nothing until the first `change`.
   * @param {HTMLElement} view
   * @param {Settings} settings
   * @param {Plan<Settings, Result>} plan
   */
  constructor(view, settings, plan) {
    super();
    this.view = view;
    this.#settings = settings;
    this.#plan = plan;
    this.#activity = new Activity(view);
    this.#activity.addEventListener("change", () => this.#render());
  }

  get settings() {
    return this.#settings;
  }

  get name() {
    return this.#plan.subject(this.#settings).name;
  }

  get busy() {
    return this.#activity.running;
  }

  /** What is drawn, which may be old, and the settings that it is for. */
  get shown() {
    return this.#shown;
  }

  /** The result for the present settings, if it has come. */
  get current() {
    return this.#state() === "current" ? this.#shown?.result : undefined;
  }

  /**
   * Drops the work in hand, and starts on the new settings.
   * @param {Partial<Settings>} change
   */
  change(change) {
    this.#take(change);
    const { verb, remedies } = this.#plan;
    this.#activity.run({
      label: `${verb[0]} ${this.name}`,
      failure: `${this.name} was not ${verb[1]}.`,
      work: (job) => this.#catchUp(job),
      remedies,
    });
  }

  /**
   * For a stream of changes, as from a slider. The work in hand is finished and shown, so that the
   * plot keeps moving, and the values that were passed in the meantime are skipped.
   * @param {Partial<Settings>} change
   */
  slide(change) {
    if (!this.busy) return this.change(change);
    this.#take(change);
    this.#render();
  }

  /**
   * Waits for the result of the present settings, and never gives that of any others.
   * @param {AbortSignal} signal
   */
  async result(signal) {
    const revision = this.#revision;
    while (!this.current && this.busy && revision === this.#revision) {
      await new Promise((resolve) => {
        this.addEventListener("change", resolve, { once: true });
        signal.addEventListener("abort", resolve, { once: true });
      });
      signal.throwIfAborted();
    }
    if (revision !== this.#revision) throw new Problem("The settings changed before it was ready.");
    if (!this.current) throw new Problem("There is no result for these settings.");
    return this.current;
  }

  /** @param {Partial<Settings>} change */
  #take(change) {
    this.#settings = { ...this.#settings, ...change };
    this.#revision++;
  }

  /** @param {Job} job */
  async #catchUp(job) {
    const { complete, compute } = this.#plan;
    const { signal } = job;
    for (let more; (more = await complete?.(this.#settings, signal));) {
      signal.throwIfAborted();
      this.#settings = { ...this.#settings, ...more };
      this.#render();
    }
    while (!this.current) {
      signal.throwIfAborted();
      const settings = this.#settings;
      const show = (/** @type {Result} */ result, whole = false) => {
        signal.throwIfAborted();
        this.#show({ settings, result, whole });
      };
      try {
        show(await compute(settings, job, show), true);
      } catch (error) {
        // A value that the slider has left behind is no longer the user's concern.
        if (settings === this.#settings || !(error instanceof Problem)) throw error;
      }
    }
  }

  /** @param {{settings: Settings, result: Result, whole: boolean}} shown */
  #show(shown) {
    // A plot is laid out only where it has room, and one that fails half way is no result.
    this.view.dataset.result = "old";
    this.#shown = undefined;
    this.#plan.showResult(shown.result);
    this.#shown = shown;
    this.#render();
  }

  /** Another subject's result is a placeholder while work goes on, and nothing after that. */
  #state() {
    const { subject } = this.#plan;
    if (!this.#shown) return "none";
    if (this.#shown.settings === this.#settings) return this.#shown.whole ? "current" : "partial";
    return this.busy || subject(this.#shown.settings) === subject(this.#settings) ? "old" : "none";
  }

  #render() {
    const state = this.#state();
    if (state === "none") this.#shown = undefined;
    this.view.dataset.result = state;
    for (const mark of this.view.querySelectorAll(".mark")) mark.textContent = MARKS[state];
    for (const exports of this.view.querySelectorAll("fieldset")) {
      exports.disabled = state !== "current" && !this.busy;
    }
    this.#plan.showSettings(this.#settings);
    this.dispatchEvent(new Event("change"));
  }
}
