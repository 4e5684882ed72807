// A user's table. The page never parses one: the service reads it and says what it holds.

import { postForJson } from "./client.js";
import { Problem } from "./problem.js";

/** @typedef {import("./client.js").Call} Call */

/**
 * @typedef {object} Source
 * @property {string} name
 * @property {Blob} body
 * @property {number} size in bytes
 * @property {boolean} onDisk
 * @property {Record<string, string>} dialect what the user has said about how it is written
 * @property {string} [copy] the bytes as characters, if they are few enough to keep over a reload
 * @property {boolean} [lost] if the body was not kept
 * @property {Outline} [outline] once the service has read it
 */

/**
 * @typedef {object} Outline
 * @property {string[]} names each different, and a number where the table's own will not do
 * @property {number[]} numeric 1 for a column of numbers
 * @property {number[]} times 1 for a column of dates or times
 * @property {Record<string, string>} columns the roles that the service fills by itself
 */

const RIVALS = /^Columns \d+ and \d+ could both be \w+\. Choose one, as in (\w+)=(\d+)/;

/** Browsers let a tab keep about five million characters. */
const MOST_KEPT = 4e6;

/**
 * @param {string} name
 * @param {string} text
 * @returns {Source}
 */
export function tableSource(name, text) {
  return { ...fileSource(new File([text], name)), onDisk: false };
}

/**
 * @param {File} file
 * @returns {Source}
 */
export function fileSource(file) {
  return { name: file.name, body: file, size: file.size, onDisk: true, dialect: {} };
}

/** @param {Uint8Array<ArrayBuffer>} bytes */
const tableBody = (bytes) => new Blob([bytes], { type: "text/csv" });

/**
 * Copies the file, since a browser refuses to send one that has changed after it was picked.
 * @param {Source} source
 * @returns {Promise<Source>}
 */
export async function loadSource(source) {
  if (source.size === 0) throw new Problem("It is empty.");
  const buffer = await source.body.arrayBuffer().catch(() => {
    throw new Problem("The browser could not read it. It may be a folder, or have changed since.");
  });
  const bytes = new Uint8Array(buffer);
  let copy = "";
  for (let i = 0; i < bytes.length && bytes.length <= MOST_KEPT; i += 8192) {
    copy += Reflect.apply(String.fromCharCode, null, bytes.subarray(i, i + 8192));
  }
  return { ...source, body: tableBody(bytes), copy };
}

/**
 * A source that has been through JSON, which keeps all but its body.
 * @param {Source} kept
 * @returns {Source}
 */
export function reviveSource(kept) {
  const bytes = new Uint8Array(kept.copy?.length ?? 0).map((_, i) => kept.copy?.charCodeAt(i) ?? 0);
  return { ...kept, body: tableBody(bytes), lost: bytes.length < kept.size, outline: undefined };
}

/**
 * A column's number, for a query. A name wins over a number, so zeros lead it until it is no name.
 * @param {string[]} names
 * @param {number} column from 0
 */
function numberOf(names, column) {
  let text = String(column + 1);
  while (names.includes(text)) text = `0${text}`;
  return text;
}

/**
 * A run of columns, for a query. In a run, a comma or a colon in a name would be taken for syntax.
 * @param {string[]} names
 * @param {string[]} ends the names of the first and the last
 */
export function runOf(names, ends) {
  const plain = (/** @type {string} */ name) =>
    /[,:]/.test(name) ? numberOf(names, names.indexOf(name)) : name;
  return ends.map(plain).join(":");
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
    outline = await readTable(source, { ...chosen, fields: "names,numeric,times,columns" }, signal);
  } catch (error) {
    const [, role, column] = RIVALS.exec(error instanceof Problem ? error.detail : "") ?? [];
    if (!role || role in chosen) throw error;
    return readOutline(source, signal, { ...chosen, [role]: column });
  }
  // Columns that share a name can only be chosen by their numbers.
  const uses = new Map();
  for (const name of outline.names) uses.set(name, (uses.get(name) ?? 0) + 1);
  const names = outline.names.map((name, i) =>
    uses.get(name) > 1 ? numberOf(outline.names, i) : name,
  );
  for (const [role, column] of Object.entries(chosen)) {
    outline.columns[role] = names[Number(column) - 1];
  }
  return { ...outline, names };
}

/** @param {Outline} outline */
export function numericNames({ names, numeric }) {
  return names.filter((_, column) => numeric[column]);
}
