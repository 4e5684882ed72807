// The methods, and the requests that fit a track by them.

import { postForJson, withQuery } from "../base/client.js";
import { callWith, runOf } from "../base/source.js";
import { flsaLevels, preconditionedLevels, readPath } from "./path.js";
import { piecesOf } from "./pieces.js";
import { inTrackOrder } from "./track.js";

/** @typedef {import("./track.js").Track} Track */

/**
 * @typedef {object} Method
 * @property {string} title
 * @property {string} about its fits, unless the service chose a model
 * @property {string} path
 * @property {string} penalty the name of the parameter that the slider sets
 * @property {string} fields the other members that are shown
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
    penalty: "strictness",
    fields: "sigma,segments,jumps,states,rates,outliers,baseline,model",
    symbol: "Strictness",
    weighted: true,
  },
  flsa: {
    title: "FLSA",
    about: "The fused lasso, which penalises the total size of the jumps and so shrinks them.",
    path: "v1/flsa",
    penalty: "lambda2",
    fields: "sigma,segments",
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
    fields: "sigma,segments",
    symbol: "Penalty λ",
    weighted: false,
    levels: preconditionedLevels,
    refit: true,
  },
  trend: {
    title: "Trend",
    about: "Trend filtering: polynomial pieces that join at knots, which the penalty keeps few.",
    path: "v1/trend",
    penalty: "lambda",
    fields: "estimate,knots",
    symbol: "Penalty λ",
    weighted: true,
  },
};

/**
 * @typedef {object} Tuning
 * @property {Method} method
 * @property {number} [penalty]
 * @property {boolean} [refit]
 * @property {Record<string, string | number | undefined>} [options] the method's other parameters
 * @property {Track[]} [others] the channels that share their jumps with the first
 */

/**
 * @typedef {object} Segment
 * @property {number} start
 * @property {number} end
 * @property {number} value
 * @property {number} [std_error]
 * @property {number | null} [sigma]
 * @property {number | null} [duration]
 * @property {number | null} [state]
 * @property {number} [slope]
 * @property {string | number} [group]
 * @property {number | string} [start_position]
 * @property {number | string} [end_position]
 */

/**
 * @typedef {object} Jump
 * @property {number} index of the first sample after it
 * @property {number} low the ends of a 95% interval for the index
 * @property {number} high
 * @property {number} size
 * @property {number} std_error
 * @property {number} probability
 * @property {string | number} [group]
 * @property {number | string} [position]
 * @property {number | string} [low_position]
 * @property {number | string} [high_position]
 */

/** @typedef {{value: number, share: number, mean_dwell: number | null}} State */

/**
 * @typedef {object} Fit
 * @property {Track} track
 * @property {Tuning} tuning as asked for: an omitted penalty was chosen
 * @property {number} [penalty] unless no penalty gives this fit
 * @property {number} [sigma]
 * @property {Segment[]} segments
 * @property {Jump[]} [jumps]
 * @property {State[]} [states]
 * @property {number[][]} [rates]
 * @property {Float64Array} [curve] the estimate in the track's order, if segments are not flat
 * @property {Fit[]} [channels] of a joint fit, which is otherwise that of the first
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
export function tableCall({ source, roles, columnCount }, tuning) {
  const { method, others = [] } = tuning;
  const columns = columnCount > 1 && { ...roles, ...(!method.weighted && { weights: undefined }) };
  const names = [roles.y, ...others.map((other) => other.roles.y)];
  const y = names.map((name) => runOf(source.outline?.names ?? [], [name])).join();
  const joint = others.length > 0 && { y, joint: true };
  return callWith(source, method.path, { ...columns, ...joint, ...queryOf(tuning) });
}

/** @param {Tuning} tuning */
function queryOf({ method, penalty, refit, options }) {
  return { ...options, [method.penalty]: penalty, refit };
}

/**
 * The same request, in binary if the samples are all that it needs.
 * @param {Track} track
 * @param {Tuning} tuning
 */
function smallestCall(track, tuning) {
  const isBare = Object.values(track.roles).filter(Boolean).length === 1 && !tuning.others?.length;
  return isBare
    ? { path: tuning.method.path, query: queryOf(tuning), body: track.binary }
    : tableCall(track, tuning);
}

/**
 * One channel's part of a joint reply, as if it were a reply of its own.
 * @param {any} reply
 * @param {number} c
 */
function channelOf({ sigma, model, outliers, baseline, segments, jumps, ...shared }, c) {
  /** @param {string} name */
  const pick = (name) => (/** @type {any} */ row) => {
    return { ...row, [name]: row[name][c] ?? NaN, std_error: row.std_error[c] ?? NaN };
  };
  return {
    ...shared,
    sigma: sigma[c],
    model: model[c],
    outliers: outliers[c],
    baseline: model[c].baseline === "flat" ? undefined : baseline[c],
    segments: segments.map(pick("value")),
    jumps: jumps.map(pick("size")),
  };
}

/**
 * @param {Track} track
 * @param {Tuning} tuning
 * @param {any} reply
 * @returns {Fit}
 */
function readFit(track, tuning, reply) {
  /** @type {number[]} */
  const outliers = reply.outliers ?? [];
  const curve = reply.estimate && inTrackOrder(track, reply.estimate);
  return {
    ...reply,
    track,
    tuning,
    penalty: reply[tuning.method.penalty] ?? undefined,
    sigma: reply.sigma ?? undefined,
    segments: reply.segments ?? piecesOf(track, curve, reply.knots, tuning.options?.order === 1),
    outliers: outliers.map((row) => track.places?.[row] ?? row),
    baseline: reply.baseline && inTrackOrder(track, reply.baseline),
    curve,
  };
}

/**
 * @param {Track} track
 * @param {Tuning} tuning
 * @param {AbortSignal} signal
 * @returns {Promise<Fit>}
 */
export async function fetchFit(track, tuning, signal) {
  const { method, options, others = [] } = tuning;
  const slopes = String(options?.changes).includes("slope");
  const fields = `${method.penalty},${method.fields}${slopes ? ",estimate" : ""}`;
  const reply = await postForJson(withQuery(smallestCall(track, tuning), { fields }), signal);
  if (others.length === 0) return readFit(track, tuning, reply);
  const channels = [track, ...others].map((own, c) => readFit(own, tuning, channelOf(reply, c)));
  return { ...channels[0], channels };
}

/**
 * @param {Track} track
 * @param {Method} method
 * @param {AbortSignal} signal
 */
export async function fetchPath(track, method, signal) {
  if (!method.levels) return undefined;
  const call = withQuery(smallestCall(track, { method }), { fields: "fuse_lambda,jump_signs" });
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
export function fittedValues({ track, segments, baseline, curve }) {
  const values = curve?.slice() ?? new Float64Array(track.y.length).fill(NaN);
  for (const { start, end, value } of curve ? [] : segments) values.fill(value, start, end);
  return baseline ? values.map((level, i) => level + baseline[i]) : values;
}
