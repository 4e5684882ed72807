// The form that fixes parts of the automatic fit's model.

import { find } from "../base/dom.js";
import { NumberBox, allowed } from "../widgets/number_box.js";

/**
 * Under the service's names. What is left out is chosen, and null is a bad entry.
 * @typedef {object} Parts
 * @property {string} [noise]
 * @property {string} [baseline]
 * @property {string} [states]
 * @property {string} [changes] with commas between
 * @property {number | null} [min_jump]
 * @property {number | null} [period]
 * @property {number | null} [penalty]
 */

const LISTS = /** @type {const} */ (["noise", "baseline", "states", "changes"]);
const BOXES = /** @type {const} */ (["min_jump", "period", "penalty"]);
const RULES = {
  min_jump: "The least jump must be a number, 0 or more.",
  period: "The period must be a number above 0.",
  penalty: "The penalty must be a number, 0 or more.",
};

/**
 * The parts that the others rule out. They are greyed, and not sent.
 * @param {Parts} parts
 * @param {boolean} isJoint
 * @returns {(keyof Parts)[]}
 */
function ruledOut({ baseline, changes, penalty }, isJoint) {
  const noPeriod = baseline === "flat" || baseline === "drift" ? ["period"] : [];
  return /** @type {(keyof Parts)[]} */ (
    isJoint
      ? ["changes", "penalty", ...noPeriod]
      : penalty !== undefined
        ? [...LISTS, "period"]
        : [...(changes ? ["states"] : []), ...noPeriod]
  );
}

/**
 * @param {Parts} parts
 * @param {boolean} isJoint
 */
export function partsQuery(parts, isJoint) {
  const query = { ...parts };
  for (const name of ruledOut(parts, isJoint)) delete query[name];
  for (const name of BOXES) allowed(query[name], RULES[name]);
  return /** @type {Record<string, string | number | undefined>} */ (query);
}

export class PartsForm {
  #boxes;

  /** @param {(change: Parts) => void} change */
  constructor(change) {
    for (const name of LISTS) {
      const select = find(`part-${name}`, HTMLSelectElement);
      select.onchange = () => change({ [name]: select.value || undefined });
    }
    this.#boxes = BOXES.map(
      (name) =>
        new NumberBox(`part-${name}`, (value) =>
          change({ [name]: Number.isNaN(value) ? undefined : value }),
        ),
    );
  }

  /**
   * @param {Parts} parts
   * @param {boolean} isJoint
   */
  show(parts, isJoint) {
    const unused = ruledOut(parts, isJoint);
    for (const name of LISTS) {
      const select = find(`part-${name}`, HTMLSelectElement);
      if (select.value !== (parts[name] ?? "")) select.value = parts[name] ?? "";
      select.disabled = unused.includes(name);
    }
    BOXES.forEach((name, k) => {
      this.#boxes[k].show(parts[name]);
      find(`part-${name}`, HTMLInputElement).disabled = unused.includes(name);
    });
    const count = [...LISTS, ...BOXES].filter(
      (name) => parts[name] !== undefined && !unused.includes(name),
    ).length;
    find("parts-count", HTMLElement).textContent = count ? ` (${count} set)` : "";
  }
}
