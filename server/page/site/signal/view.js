// The signal view: reads a table, and keeps the fit in step with the controls.

import { post, withQuery } from "../base/client.js";
import { find } from "../base/dom.js";
import { round } from "../base/numbers.js";
import { pngOf } from "../chart/png.js";
import { Activity } from "../widgets/activity.js";
import { startPicker } from "../widgets/picker.js";
import { copyAsCurl, download } from "../widgets/share.js";
import { exampleSignal } from "./example.js";
import { METHODS, fetchFit, fetchPath, tableCall } from "./fit.js";
import { PenaltyControl, penaltyRange } from "./penalty.js";
import { Results } from "./results.js";
import { chosenRoles, offerRoles } from "./roles.js";
import { readTrack } from "./track.js";

/** @typedef {import("../base/source.js").Source} Source */
/** @typedef {import("./fit.js").Settings} Settings */

const methods = find("methods", HTMLFormElement);
const refitBox = find("refit", HTMLInputElement);
const activity = new Activity(find("signal-view", HTMLElement));
const results = new Results();
const penaltyControl = new PenaltyControl((penalty) => adjust({ penalty }));

/** @type {Source | undefined} */
let source;
/** @type {import("./track.js").Track | undefined} */
let track;
/** What the controls ask for, which the fit shown may lag behind. @type {Settings} */
let wanted = { method: METHODS.segment };
/** Whether the slider's range and the path belong to this track and method. */
let prepared = false;
/** The signal of the job that is fitting, if one is. @type {AbortSignal | undefined} */
let fitting;
/** The same for a job that is preparing a download. @type {AbortSignal | undefined} */
let saving;

/**
 * Fits with the service's own penalty, which sets the slider's range, and draws the path.
 * @param {import("./track.js").Track} track
 * @param {AbortSignal} signal
 */
async function prepare(track, signal) {
  const settings = { ...wanted, penalty: undefined };
  const [fit, path] = await Promise.all([
    fetchFit(track, settings, signal),
    fetchPath(track, settings.method, signal),
  ]);
  signal.throwIfAborted();
  const range = penaltyRange(fit, path);
  penaltyControl.setRange(range);
  results.show(fit);
  if (path) results.showPath(path, range, (penalty) => adjust({ penalty: round(penalty, 3) }));
  prepared = true;
  return fit;
}

/**
 * Fits until the latest settings are shown. One request is out at a time, so while the slider is
 * dragged the replies come in order and the values that it passed in the meantime are skipped.
 * @param {import("../widgets/activity.js").Job} job
 */
async function catchUp({ signal }) {
  if (!source) return;
  fitting = signal;
  try {
    track ??= await readTrack(source, chosenRoles(), signal);
    let fit = prepared ? results.fit : await prepare(track, signal);
    while (!fit || fit.settings.penalty !== wanted.penalty || fit.settings.refit !== wanted.refit) {
      fit = await fetchFit(track, wanted, signal);
      results.show(fit);
    }
    penaltyControl.show(fit.penalty, wanted.penalty === undefined);
  } finally {
    if (fitting === signal) fitting = undefined;
  }
}

/** A new job would end a download, which catches up by itself when it is done. */
function startFitting() {
  if (!saving || saving.aborted) activity.run("Fitting", catchUp);
}

/** @param {Partial<Settings>} change */
function adjust(change) {
  wanted = { ...wanted, ...change };
  if (wanted.penalty !== undefined) penaltyControl.show(wanted.penalty, false);
  if (!fitting || fitting.aborted) startFitting();
}

function takeMethod() {
  const method = METHODS[String(new FormData(methods).get("method"))];
  wanted = { method, refit: method.refit };
  prepared = false;
  find("method-about", HTMLElement).textContent = method.about;
  find("penalty-symbol", HTMLElement).textContent = method.symbol;
  find("refit-choice", HTMLElement).hidden = method.refit === undefined;
  refitBox.checked = method.refit ?? false;
}

function forgetTrack() {
  track = undefined;
  results.clear();
  takeMethod();
}

/**
 * @param {string} id of a button
 * @param {(fit: import("./fit.js").Fit) => unknown} action
 */
function onShare(id, action) {
  find(id, HTMLElement).onclick = () => results.fit && action(results.fit);
}

/**
 * @param {import("./fit.js").Fit} fit
 * @param {"csv" | "seg"} format
 */
function save({ track, settings }, format) {
  activity.run("Preparing the download", async (job) => {
    saving = job.signal;
    try {
      const reply = await post(withQuery(tableCall(track, settings), { format }), job.signal);
      download(await reply.blob(), track.source.name, `-fit.${format}`);
    } finally {
      if (saving === job.signal) saving = undefined;
    }
    await catchUp(job);
  });
}

/** The fit that is shown, for the recovery view. */
export function currentFit() {
  return results.fit;
}

export function startSignalView() {
  methods.onchange = () => {
    takeMethod();
    startFitting();
  };
  find("roles", HTMLElement).onchange = () => {
    forgetTrack();
    startFitting();
  };
  refitBox.onchange = () => adjust({ refit: refitBox.checked });
  onShare("signal-csv", (fit) => save(fit, "csv"));
  onShare("signal-seg", (fit) => save(fit, "seg"));
  onShare("signal-png", async ({ track }) => {
    download(await pngOf(results.figure), track.source.name, "-fit.png");
  });
  onShare("signal-curl", ({ track, settings }) => {
    copyAsCurl(withQuery(tableCall(track, settings), { fields: "segments" }), track.source);
  });
  startPicker(activity, exampleSignal, (opened, outline, job) => {
    source = opened;
    find("signal-name", HTMLElement).textContent = source.name;
    offerRoles(outline);
    forgetTrack();
    return catchUp(job);
  });
}
