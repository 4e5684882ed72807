// The signal view: reads a table, and fits one column of it.

import { cached } from "../base/cache.js";
import { post, withQuery } from "../base/client.js";
import { find } from "../base/dom.js";
import { round } from "../base/numbers.js";
import { pngOf } from "../chart/png.js";
import { allowed } from "../widgets/number_box.js";
import { dialectButtons, openTable, startPicker } from "../widgets/picker.js";
import { copyAsCurl, download, onExport } from "../widgets/share.js";
import { Tab } from "../widgets/tab.js";
import { exampleSignal } from "./example.js";
import { METHODS, fetchFit, fetchPath, tableCall } from "./fit.js";
import { PenaltyControl, penaltyRange } from "./penalty.js";
import { Results } from "./results.js";
import { chosenRoles, guessRoles, showRoles } from "./roles.js";
import { readTrack } from "./track.js";

/** @typedef {import("./results.js").Result} Result */
/** @typedef {import("./track.js").Roles} Roles */

/**
 * @typedef {object} Settings
 * @property {import("../base/source.js").Source} source
 * @property {Roles} [roles]
 * @property {string} method a key of METHODS
 * @property {number | null} [penalty] undefined leaves it to the service; null is a bad entry
 * @property {boolean} [refit]
 */

const methods = find("methods", HTMLFormElement);
const methodChoice = /** @type {RadioNodeList} */ (methods.elements.namedItem("method"));
const refitBox = find("refit", HTMLInputElement);
const results = new Results((penalty, guide) => {
  if (guide === currentGuide()) signalTab.change({ penalty: round(penalty, 3) });
});
const penaltyControl = new PenaltyControl(
  (penalty) => signalTab.change({ penalty }),
  (penalty) => signalTab.slide({ penalty }),
);

const trackOf = cached(readTrack);

/**
 * @param {Settings} settings
 * @param {import("../widgets/activity.js").Job} job
 * @returns {Promise<Result>}
 */
async function compute({ source, roles, refit, ...settings }, { signal }) {
  const method = METHODS[settings.method];
  const penalty = allowed(settings.penalty, "The penalty must be a number, 0 or more.");
  const track = await trackOf(signal, source, /** @type {Roles} */ (roles));
  const known = currentGuide();
  const isUntuned = penalty === undefined && refit === method.refit;
  const [fit, path] = await Promise.all([
    (isUntuned && known?.untuned) || fetchFit(track, { method, penalty, refit }, signal),
    known ? known.path : fetchPath(track, method, signal),
  ]);
  if (known && (known.untuned || !isUntuned)) return { fit, guide: known };
  const untuned = isUntuned ? fit : undefined;
  return { fit, guide: { untuned, path, range: penaltyRange(fit, path) } };
}

/** That of the result shown, as long as only the penalty or the refit has changed since. */
function currentGuide() {
  const { shown, settings } = signalTab;
  const keys = /** @type {const} */ (["source", "roles", "method"]);
  return keys.every((key) => shown?.settings[key] === settings[key])
    ? shown?.result.guide
    : undefined;
}

/** @param {Settings} settings */
function showSettings({ source, roles, method, penalty, refit }) {
  const guide = currentGuide();
  find("signal-name", HTMLElement).textContent = source.name;
  showRoles(source.outline, roles);
  methodChoice.value = method;
  find("penalty-symbol", HTMLElement).textContent = METHODS[method].symbol;
  penaltyControl.show(penalty, (signalTab.current?.fit ?? guide?.untuned)?.penalty, guide?.range);
  find("refit-choice", HTMLElement).hidden = refit === undefined;
  refitBox.checked = refit ?? false;
}

/** @type {Tab<Settings, Result>} */
export const signalTab = new Tab(
  find("signal-view", HTMLElement),
  /** @type {Settings} */ ({ source: exampleSignal(), method: "segment" }),
  {
    verb: ["Fitting", "fitted"],
    subject: ({ source }) => source,
    complete: (settings, signal) => openTable(settings, guessRoles, signal),
    compute,
    showSettings,
    showResult: (result) => results.show(result),
    remedies: (problem) => dialectButtons(signalTab, problem),
  },
);

function offerExports() {
  for (const format of ["csv", "seg"]) {
    onExport(signalTab, `signal-${format}`, format.toUpperCase(), async ({ fit }, signal) => {
      const body = await post(withQuery(tableCall(fit.track, fit.tuning), { format }), signal);
      download(
        new Blob([body], { type: "application/octet-stream" }),
        fit.track.source.name,
        `-fit.${format}`,
      );
    });
  }
  onExport(signalTab, "signal-png", "PNG", async ({ fit }) =>
    download(await pngOf(results.figure), fit.track.source.name, "-fit.png"),
  );
  onExport(signalTab, "signal-curl", "command", ({ fit: { track, tuning } }) =>
    copyAsCurl(
      withQuery(tableCall(track, tuning), {
        fields: tuning.method.levels ? "segments" : "segments,model",
      }),
      track.source,
    ),
  );
}

export function startSignalView() {
  methods.onchange = () => {
    const method = methodChoice.value;
    signalTab.change({ method, penalty: undefined, refit: METHODS[method].refit });
  };
  find("roles", HTMLElement).onchange = () =>
    signalTab.change({ roles: chosenRoles(), penalty: undefined });
  refitBox.onchange = () => signalTab.change({ refit: refitBox.checked });
  offerExports();
  startPicker(signalTab, exampleSignal, { roles: undefined, penalty: undefined });
}
