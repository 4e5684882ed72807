// A box for a number of the settings. It never overwrites what is being typed, and what it shows
// is never read back, so rounding for the eye cannot change a fit.

import { find } from "../base/dom.js";
import { round } from "../base/numbers.js";
import { Problem } from "../base/problem.js";

export class NumberBox {
  #input;
  #typing = false;

  /**
   * @param {string} id
   * @param {(value: number | null) => void} take null for an entry that the box does not allow
   */
  constructor(id, take) {
    const input = (this.#input = find(id, HTMLInputElement));
    const commit = () => {
      if (!this.#typing) return;
      this.#typing = false;
      take(input.validity.valid ? input.valueAsNumber : null);
    };
    input.oninput = () => (this.#typing = true);
    // An entry that ends as it began fires no change, though the value may have moved beneath it.
    input.onchange = input.onblur = commit;
    input.onkeydown = ({ key }) => {
      if (key === "Enter") commit();
    };
  }

  /** @param {number | null | undefined} value undefined leaves it empty, and null as it is */
  show(value) {
    const input = this.#input;
    input.ariaInvalid = String(value === null);
    if (this.#typing || value === null || value === input.valueAsNumber) return;
    // People type few digits, and those are all shown. The service's choices have sixteen.
    const text =
      value === undefined ? "" : `${round(value, 12) === value ? value : round(value, 4)}`;
    if (text === input.value) return;
    input.value = text;
    if (input === document.activeElement) input.select();
  }
}

/**
 * The value of a box, unless its entry was not allowed.
 * @template Value
 * @param {Value | null} value
 * @param {string} rule
 */
export function allowed(value, rule) {
  if (value === null) throw new Problem(rule);
  return value;
}
