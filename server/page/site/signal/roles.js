// The form that gives each role its column.

import { find } from "../base/dom.js";
import { numericNames } from "../base/source.js";
import { offerColumns } from "../widgets/picker.js";

/** @typedef {import("./track.js").Roles} Roles */

const ROLES = /** @type {const} */ (["y", "groups", "positions", "end_positions", "weights"]);
const PLACE = /^(pos|start|time|frame|year|t$|x$)/i;
const UNCERTAINTY = /(^|[\W_])(sd|se|sem|std|stdev|stderr|sigma|err|error|weights?)$/i;

/** @param {keyof Roles} role */
const selectOf = (role) => find(`role-${role}`, HTMLSelectElement);

/**
 * The service leaves y open where it could be several columns. The page shows its choice beside the
 * plot, so it may guess.
 * @param {import("../base/source.js").Outline} outline
 * @returns {Partial<Roles>}
 */
function guessRoles(outline) {
  if (outline.columns.y) return outline.columns;
  const free = numericNames(outline).filter((name) => name !== outline.columns.groups);
  const positions = free.find((name) => PLACE.test(name));
  const others = free.filter((name) => name !== positions);
  const y = others.filter((name) => !UNCERTAINTY.test(name)).at(-1) ?? others.at(-1);
  return { y, positions, ...outline.columns };
}

/** @param {import("../base/source.js").Outline} outline */
export function offerRoles(outline) {
  const numeric = numericNames(outline);
  const roles = guessRoles(outline);
  for (const role of ROLES) {
    // A column with one bad cell is offered as y too, so that the service can name the cell.
    const names = role === "groups" || role === "y" ? outline.names : numeric;
    offerColumns(selectOf(role), names, roles[role] ?? (role === "y" ? names.at(-1) : ""));
  }
  find("roles", HTMLElement).hidden = outline.names.length === 1;
}

export function chosenRoles() {
  if (!selectOf("positions").value) selectOf("end_positions").value = "";
  return /** @type {Roles} */ (Object.fromEntries(ROLES.map((r) => [r, selectOf(r).value])));
}
