// The penalty's slider, which is logarithmic, and its number box.

import { find } from "../base/dom.js";
import { round } from "../base/numbers.js";

/** @typedef {import("../base/numbers.js").Range} Range */

/** The slider stops short of fits with more segments, whose replies could not keep up with it. */
const LONGEST_REPLY = 20_000;

/**
 * The penalties worth sliding through, around the one that the service chose.
 * @param {import("./fit.js").Fit} fit
 * @param {import("./path.js").Path | undefined} path
 * @returns {Range}
 */
export function penaltyRange({ penalty, track }, path) {
  if (!path)
    return [(penalty || 1) / (track.y.length > LONGEST_REPLY ? 6 : 30), (penalty || 1) * 1000];
  const most = 1.5 * Math.max(path.knots.at(-1) ?? 1, penalty);
  const least = Math.max((penalty || most / 100) / 20, path.knots.at(-LONGEST_REPLY) ?? 0);
  return [Math.min(least, penalty || least), most];
}

export class PenaltyControl {
  #slider = find("penalty-slider", HTMLInputElement);
  #box = find("penalty-box", HTMLInputElement);
  #automatic = find("penalty-automatic", HTMLInputElement);
  /** @type {Range} */
  #range = [1, 10];

  /** @param {(penalty: number | undefined) => void} choose undefined leaves it to the service */
  constructor(choose) {
    this.#slider.oninput = () => {
      const [least, most] = this.#range;
      choose(round(least * (most / least) ** this.#slider.valueAsNumber, 3));
    };
    this.#box.onchange = () => this.#box.reportValidity() && choose(this.#box.valueAsNumber);
    this.#automatic.onchange = () =>
      choose(this.#automatic.checked ? undefined : this.#box.valueAsNumber || 0);
  }

  /** @param {Range} range */
  setRange(range) {
    this.#range = range;
  }

  /**
   * @param {number} penalty
   * @param {boolean} automatic
   */
  show(penalty, automatic) {
    const [least, most] = this.#range;
    this.#automatic.checked = automatic;
    this.#box.valueAsNumber = automatic ? round(penalty, 4) : penalty;
    this.#slider.ariaValueText = this.#box.value;
    const place = Math.max(0, Math.log(penalty / least) / Math.log(most / least));
    // The penalty is rounded, so putting the thumb back on it could undo a step by key.
    if (Math.abs(place - this.#slider.valueAsNumber) > Number(this.#slider.step)) {
      this.#slider.valueAsNumber = place;
    }
  }
}
