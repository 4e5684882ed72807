// The form that gives each role its column.

import { find } from "../base/dom.js";
import { numericNames } from "../base/source.js";
import { offer } from "../widgets/picker.js";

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
function likelyRoles(outline) {
  if (outline.columns.y) return outline.columns;
  const free = numericNames(outline).filter((name) => name !== outline.columns.groups);
  const positions = outline.columns.positions ?? free.find((name) => PLACE.test(name));
  const others = free.filter((name) => name !== positions);
  const y = others.filter((name) => !UNCERTAINTY.test(name)).at(-1) ?? others.at(-1);
  return { y, positions, ...outline.columns };
}

/**
 * @param {import("../base/source.js").Outline} outline
 * @returns {Roles}
 */
export function guessRoles(outline) {
  const likely = likelyRoles(outline);
  const roles = /** @type {Roles} */ (Object.fromEntries(ROLES.map((r) => [r, likely[r] ?? ""])));
  return { ...roles, y: roles.y || (outline.names.at(-1) ?? "") };
}

/**
 * @param {import("../base/source.js").Outline | undefined} outline
 * @param {Roles | undefined} roles
 */
export function showRoles(outline, roles) {
  find("roles", HTMLElement).hidden = !outline || !roles || outline.names.length === 1;
  if (!outline || !roles) return;
  const numeric = numericNames(outline);
  const places = outline.names.filter((_, i) => outline.numeric[i] || outline.times[i]);
  for (const role of ROLES) {
    const suited = role === "weights" ? numeric : places;
    // A column with one bad cell is offered too where it is chosen, and the service names the cell.
    const any = role === "groups" || role === "y" || (roles[role] && !suited.includes(roles[role]));
    offer(selectOf(role), any ? outline.names : suited, roles[role]);
  }
}

export function chosenRoles() {
  const roles = /** @type {Roles} */ (Object.fromEntries(ROLES.map((r) => [r, selectOf(r).value])));
  return roles.positions ? roles : { ...roles, end_positions: "" };
}
