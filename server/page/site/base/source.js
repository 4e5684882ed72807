// A user's table. The page never parses one: the service reads it and says what it holds.

import { Problem, postForJson } from "./client.js";

/** @typedef {import("./client.js").Call} Call */

/**
 * @typedef {object} Source
 * @property {string} name
 * @property {Blob} body
 * @property {boolean} onDisk
 * @property {Record<string, string>} dialect what the user has said about how it is written
 */

/**
 * @typedef {object} Outline
 * @property {string[]} names
 * @property {number[]} numeric 1 for a column of numbers
 * @property {Record<string, string>} columns the roles that the service fills by itself
 */

const RIVALS = /^Columns \d+ and \d+ could both be \w+\. Choose one, as in (\w+)=(\d+)/;

/**
 * @param {string} name
 * @param {string | ArrayBuffer} content
 * @returns {Source}
 */
export function tableSource(name, content) {
  const body = new Blob([content], { type: "text/csv" });
  return { name, body, onDisk: typeof content !== "string", dialect: {} };
}

/**
 * A copy, since a browser refuses to send a file that has changed after it was picked.
 * @param {File} file
 */
export async function fileSource(file) {
  if (file.size === 0) throw new Error(`${file.name} is empty.`);
  return tableSource(file.name, await file.arrayBuffer());
}

/**
 * @param {Source} source
 * @param {string} path
 * @param {Call["query"]} query
 * @returns {Call}
 */
export function callWith({ body, dialect }, path, query) {
  return { path, query: { ...dialect, ...query }, body };
}

/**
 * @param {Source} source
 * @param {Call["query"]} query
 * @param {AbortSignal} signal
 */
export function readTable(source, query, signal) {
  return postForJson(callWith(source, "v1/table", query), signal);
}

/**
 * Where two columns could have one role, as `chr` and `chrom` could, this takes the one that the
 * service proposes. The page shows that choice, and offers the others.
 * @param {Source} source
 * @param {AbortSignal} signal
 * @param {Record<string, string>} [chosen] the numbers of the columns taken so far
 * @returns {Promise<Outline>}
 */
export async function readOutline(source, signal, chosen = {}) {
  /** @type {Outline} */
  let outline;
  try {
    outline = await readTable(source, { ...chosen, fields: "names,numeric,columns" }, signal);
  } catch (error) {
    const [, role, column] = RIVALS.exec(error instanceof Problem ? error.message : "") ?? [];
    if (!role || role in chosen) throw error;
    return readOutline(source, signal, { ...chosen, [role]: column });
  }
  // Columns that share a name can only be chosen by their numbers.
  const uses = new Map();
  for (const name of outline.names) uses.set(name, (uses.get(name) ?? 0) + 1);
  const names = outline.names.map((name, i) => (uses.get(name) > 1 ? String(i + 1) : name));
  for (const [role, column] of Object.entries(chosen)) {
    outline.columns[role] = names[Number(column) - 1];
  }
  return { ...outline, names };
}

/** @param {Outline} outline */
export function numericNames({ names, numeric }) {
  return names.filter((_, column) => numeric[column]);
}
