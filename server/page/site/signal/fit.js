// The three methods, and the requests that fit a track by them.

import { postForJson, withQuery } from "../base/client.js";
import { callWith } from "../base/source.js";
import { flsaLevels, preconditionedLevels, readPath } from "./path.js";

/** @typedef {import("./track.js").Track} Track */

/**
 * @typedef {object} Method
 * @property {string} title
 * @property {string} about its fits, unless the service chose a model
 * @property {string} path
 * @property {string} penalty the name of its parameter
 * @property {string} symbol
 * @property {boolean} weighted
 * @property {import("./path.js").LevelRule} [levels] only a lasso has a path, and can be refitted
 * @property {boolean} [refit] by default
 */

/** @type {Record<string, Method>} */
export const METHODS = {
  segment: {
    title: "Automatic",
    about: "Steps on a flat baseline, in independent noise: the model that a penalty selects.",
    path: "v1/segment",
    penalty: "penalty",
    symbol: "Penalty",
    weighted: true,
  },
  flsa: {
    title: "FLSA",
    about: "The fused lasso, which penalises the total size of the jumps and so shrinks them.",
    path: "v1/flsa",
    penalty: "lambda2",
    symbol: "Penalty λ₂",
    weighted: true,
    levels: flsaLevels,
    refit: false,
  },
  preconditioned: {
    title: "Preconditioned",
    about: "The fused lasso after the Puffer transformation. It takes no weights.",
    path: "v1/preconditioned",
    penalty: "lambda",
    symbol: "Penalty λ",
    weighted: false,
    levels: preconditionedLevels,
    refit: true,
  },
};

/** @typedef {{method: Method, penalty?: number, refit?: boolean}} Tuning */

/**
 * @typedef {object} Segment
 * @property {number} start
 * @property {number} end
 * @property {number} value
 * @property {number} [std_error]
 * @property {string | number} [group]
 * @property {number | string} [start_position]
 * @property {number | string} [end_position]
 */

/**
 * @typedef {object} Fit
 * @property {Track} track
 * @property {Tuning} tuning as asked for: an omitted penalty was chosen
 * @property {number} [penalty] unless no penalty gives this fit
 * @property {number} [sigma]
 * @property {Segment[]} segments
 * @property {number[]} outliers indices into the track
 * @property {Float64Array} [baseline] what moves beneath the steps, in the track's order
 * @property {import("./model.js").Model} [model]
 */

/**
 * The request as its user would write it, with their table as the body.
 * @param {Track} track
 * @param {Tuning} tuning
 * @returns {import("../base/client.js").Call}
 */
export function tableCall({ source, roles, columnCount }, { method, penalty, refit }) {
  const columns = columnCount > 1 && { ...roles, ...(!method.weighted && { weights: undefined }) };
  const query = { ...columns, [method.penalty]: penalty, refit };
  return callWith(source, method.path, query);
}

/**
 * The same request, in binary if the samples are all that it needs.
 * @param {Track} track
 * @param {Tuning} tuning
 */
function quickCall(track, tuning) {
  if (Object.values(track.roles).filter(Boolean).length > 1) return tableCall(track, tuning);
  const { method, penalty, refit } = tuning;
  return { path: method.path, query: { [method.penalty]: penalty, refit }, body: track.binary };
}

/**
 * @param {Track} track
 * @param {Tuning} tuning
 * @param {AbortSignal} signal
 * @returns {Promise<Fit>}
 */
export async function fetchFit(track, tuning, signal) {
  const { penalty, levels } = tuning.method;
  const fields = `${penalty},sigma,segments${levels ? "" : ",outliers,baseline,model"}`;
  const reply = await postForJson(withQuery(quickCall(track, tuning), { fields }), signal);
  /** @type {number[]} */
  const rows = reply.outliers ?? [];
  const outliers = rows.map((row) => track.places?.[row] ?? row);
  /** @type {(number | null)[] | undefined} */
  const sent = reply.baseline;
  const baseline = sent && new Float64Array(sent.length);
  if (baseline) sent.forEach((value, row) => (baseline[track.places?.[row] ?? row] = value ?? NaN));
  const [chosen, sigma] = [reply[penalty] ?? undefined, reply.sigma ?? undefined];
  return { ...reply, track, tuning, penalty: chosen, sigma, outliers, baseline };
}

/**
 * @param {Track} track
 * @param {Method} method
 * @param {AbortSignal} signal
 */
export async function fetchPath(track, method, signal) {
  if (!method.levels) return undefined;
  const call = withQuery(quickCall(track, { method }), { fields: "fuse_lambda,jump_signs" });
  const reply = await postForJson({ ...call, path: `${call.path}/path` }, signal);
  return readPath(seenBy(method, track), reply, method.levels);
}

/**
 * @param {Method} method
 * @param {Track} track
 */
export function seenBy(method, track) {
  return method.weighted ? track : { ...track, weights: undefined };
}

/**
 * The fitted value of each sample of the track, or NaN: its level plus the baseline.
 * @param {Fit} fit
 */
export function fittedValues({ track, segments, baseline }) {
  const values = new Float64Array(track.y.length).fill(NaN);
  for (const { start, end, value } of segments) values.fill(value, start, end);
  return baseline ? values.map((level, i) => level + baseline[i]) : values;
}
