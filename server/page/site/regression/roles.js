// The form that chooses the response, its family and the run of predictors.

import { find } from "../base/dom.js";
import { Problem } from "../base/problem.js";
import { numericNames, readTable } from "../base/source.js";
import { offer } from "../widgets/picker.js";

/** @typedef {import("../base/source.js").Outline} Outline */
/** @typedef {Record<(typeof ROLES)[number], string> & {family?: string}} Roles */

const ROLES = /** @type {const} */ (["response", "first", "last"]);

const familyChoice = find("regression-family", HTMLSelectElement);

/** @param {(typeof ROLES)[number]} role */
const selectOf = (role) => find(`regression-${role}`, HTMLSelectElement);

/** @param {string} name */
const stem = (name) => name.replace(/[\d.,]+/g, "");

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
  const common = stem(names[names.length >> 1] ?? "");
  const response = names.find((name) => stem(name) !== common) ?? names[0] ?? "";
  const others = names.filter((name) => name !== response);
  const alike = others.filter((name) => stem(name) === common);
  const predictors = alike.length > 1 ? alike : others;
  return { response, first: predictors[0] ?? "", last: predictors.at(-1) ?? "" };
}

/**
 * Takes a column of two labels for the response, if it comes before the guess or that looks like a
 * predictor. Only the service can tell how many labels a column has.
 * @param {import("../base/source.js").Source} source
 * @param {Outline} outline
 * @param {AbortSignal} signal
 * @returns {Promise<Roles>}
 */
export async function guessRolesWithClasses(source, outline, signal) {
  const MOST_TRIED = 4;
  const { names, numeric, times } = outline;
  const guess = guessRoles(outline);
  const isPredictor = stem(guess.response) === stem(guess.first);
  const end = isPredictor ? names.length : names.indexOf(guess.response);
  const texts = names.filter((_, column) => column < end && !numeric[column] && !times[column]);
  for (const name of texts.slice(0, MOST_TRIED)) {
    const hasTwo = await readTable(source, { groups: name, fields: "groups" }, signal).then(
      ({ groups }) => new Set(groups).size === 2,
      (error) => {
        if (!(error instanceof Problem)) throw error;
        // A group cannot be missing, but a class can.
        return isPredictor;
      },
    );
    if (hasTwo)
      return { ...guess, response: name, first: isPredictor ? guess.response : guess.first };
  }
  return guess;
}

/**
 * @param {Outline | undefined} outline
 * @param {Roles | undefined} roles
 */
export function showRoles(outline, roles) {
  find("regression-roles", HTMLElement).hidden = !outline;
  for (const role of ROLES) offer(selectOf(role), outline?.names ?? [], roles?.[role] ?? "");
  if (familyChoice.value !== (roles?.family ?? "")) familyChoice.value = roles?.family ?? "";
}

/** @returns {Roles} */
export function chosenRoles() {
  const [response, first, last] = ROLES.map((role) => selectOf(role).value);
  return { response, first, last, family: familyChoice.value };
}
