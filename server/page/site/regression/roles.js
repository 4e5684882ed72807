// The form that chooses the response and the run of predictors.

import { find } from "../base/dom.js";
import { numericNames } from "../base/source.js";
import { offer } from "../widgets/picker.js";

/** @typedef {import("../base/source.js").Outline} Outline */
/** @typedef {Record<(typeof ROLES)[number], string>} Roles */

const ROLES = /** @type {const} */ (["response", "first", "last"]);

/** @param {keyof Roles} role */
const selectOf = (role) => find(`regression-${role}`, HTMLSelectElement);

/**
 * Guesses that the predictors are the longest run of like-named columns, and the response another.
 * @param {Outline} outline
 * @returns {Roles}
 */
export function guessRoles(outline) {
  // A column without a name goes by its number. Before named ones, it numbers the rows.
  const hasIndex = outline.names[0] === "1" && outline.names[1] !== "2";
  const names = numericNames(outline).filter(
    (name) => !(hasIndex && name === "1") && !/^(id|index|sample)$/i.test(name),
  );
  const stem = (/** @type {string} */ name) => name.replace(/[\d.,]+/g, "");
  const common = stem(names[names.length >> 1] ?? "");
  const response = names.find((name) => stem(name) !== common) ?? names[0] ?? "";
  const others = names.filter((name) => name !== response);
  const alike = others.filter((name) => stem(name) === common);
  const predictors = alike.length > 1 ? alike : others;
  return { response, first: predictors[0] ?? "", last: predictors.at(-1) ?? "" };
}

/**
 * @param {Outline | undefined} outline
 * @param {Roles | undefined} roles
 */
export function showRoles(outline, roles) {
  find("regression-roles", HTMLElement).hidden = !outline;
  for (const role of ROLES) offer(selectOf(role), outline?.names ?? [], roles?.[role] ?? "");
}

/** @returns {Roles} */
export function chosenRoles() {
  const [response, first, last] = ROLES.map((role) => selectOf(role).value);
  return { response, first, last };
}
