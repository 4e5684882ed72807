// The signal view: reads a table, and fits one column of it, or several as channels.

import { cached } from "../base/cache.js";
import { withQuery } from "../base/client.js";
import { find } from "../base/dom.js";
import { round } from "../base/numbers.js";
import { pngOf } from "../chart/png.js";
import { allowed } from "../widgets/number_box.js";
import { dialectButtons, openTable, startPicker } from "../widgets/picker.js";
import { copyAsCurl, download, downloadReply, onExport } from "../widgets/share.js";
import { Tab } from "../widgets/tab.js";
import { ChannelChoice, freeColumns, readChannels } from "./channels.js";
import { exampleSignal } from "./example.js";
import { METHODS, fetchFit, fetchPath, tableCall } from "./fit.js";
import { PartsForm, partsQuery } from "./parts.js";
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
 * @property {import("./parts.js").Parts} parts of the automatic fit's model
 * @property {string[]} channels the columns that share their jumps with y, in the automatic fit
 * @property {number} order of a trend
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

const orderChoice = find("trend-order", HTMLSelectElement);
const partsForm = new PartsForm((change) =>
  signalTab.change({ parts: { ...signalTab.settings.parts, ...change } }),
);
const channelChoice = new ChannelChoice((channels) => signalTab.change({ channels }));

const trackOf = cached(readTrack);

/**
 * @param {Settings} settings
 * @param {import("../widgets/activity.js").Job} job
 * @returns {Promise<Result>}
 */
async function compute(settings, { signal }) {
  const { source, roles, refit, order, parts } = settings;
  const method = METHODS[settings.method];
  const isAutomatic = method === METHODS.segment;
  const penalty = allowed(
    settings.penalty,
    isAutomatic
      ? "The strictness must be a number above 0."
      : "The penalty must be a number, 0 or more.",
  );
  const channels = isAutomatic
    ? settings.channels.filter((name) => freeColumns(source.outline, roles).includes(name))
    : [];
  const options = isAutomatic
    ? partsQuery(parts, channels.length > 0)
    : method === METHODS.trend
      ? { order }
      : {};
  const track = await trackOf(signal, source, /** @type {Roles} */ (roles));
  const others = await readChannels(track, channels, signal);
  const known = currentGuide();
  const isUntuned = penalty === undefined && refit === method.refit;
  const [fit, path] = await Promise.all([
    (isUntuned && known?.untuned) ||
      fetchFit(track, { method, penalty, refit, options, others }, signal),
    known ? known.path : fetchPath(track, method, signal),
  ]);
  if (known && (known.untuned || !isUntuned)) return { fit, guide: known };
  const untuned = isUntuned ? fit : undefined;
  return { fit, guide: { untuned, path, range: penaltyRange(fit, path) } };
}

/** That of the result shown, as long as only the penalty or the refit has changed since. */
function currentGuide() {
  const { shown, settings } = signalTab;
  const keys = /** @type {const} */ (["source", "roles", "method", "parts", "channels", "order"]);
  return keys.every((key) => shown?.settings[key] === settings[key])
    ? shown?.result.guide
    : undefined;
}

/** @param {Settings} settings */
function showSettings({ source, roles, method, penalty, refit, parts, channels, order }) {
  const guide = currentGuide();
  find("signal-name", HTMLElement).textContent = source.name;
  showRoles(source.outline, roles);
  methodChoice.value = method;
  find("penalty-symbol", HTMLElement).textContent = METHODS[method].symbol;
  penaltyControl.show(penalty, (signalTab.current?.fit ?? guide?.untuned)?.penalty, guide?.range);
  find("refit-choice", HTMLElement).hidden = refit === undefined;
  refitBox.checked = refit ?? false;
  find("parts", HTMLElement).hidden = method !== "segment";
  partsForm.show(parts, channels.length > 0);
  channelChoice.show(method === "segment" ? freeColumns(source.outline, roles) : [], channels);
  find("order-choice", HTMLElement).hidden = method !== "trend";
  orderChoice.value = String(order);
  for (const id of ["signal-seg", "signal-table"])
    find(id, HTMLElement).hidden = method === "trend";
}

/** @type {Tab<Settings, Result>} */
export const signalTab = new Tab(
  find("signal-view", HTMLElement),
  /** @type {Settings} */ ({
    source: exampleSignal(),
    method: "segment",
    parts: {},
    channels: [],
    order: 1,
  }),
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

/**
 * @param {import("./fit.js").Fit} fit
 * @param {Record<string, string>} query
 * @param {string} ending of the file's name
 * @param {AbortSignal} signal
 */
function save({ track, tuning }, query, ending, signal) {
  return downloadReply(
    withQuery(tableCall(track, tuning), query),
    track.source.name,
    ending,
    signal,
  );
}

function offerExports() {
  for (const format of ["csv", "seg"]) {
    onExport(signalTab, `signal-${format}`, format.toUpperCase(), ({ fit }, signal) =>
      save(fit, { format }, `-fit.${format}`, signal),
    );
  }
  onExport(signalTab, "signal-table", "table", ({ fit }, signal) =>
    save(fit, { rows: results.rows }, `-${results.rows}.csv`, signal),
  );
  onExport(signalTab, "signal-png", "PNG", async ({ fit }) =>
    download(await pngOf(results.figure), fit.track.source.name, "-fit.png"),
  );
  onExport(signalTab, "signal-curl", "command", ({ fit: { track, tuning } }) =>
    copyAsCurl(
      withQuery(tableCall(track, tuning), {
        fields:
          tuning.method === METHODS.segment
            ? "segments,jumps,states,rates,model"
            : tuning.method.levels
              ? "segments"
              : tuning.method.fields,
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
  find("roles", HTMLElement).onchange = ({ target }) => {
    if (!(target instanceof HTMLSelectElement)) return;
    const { source, channels } = signalTab.settings;
    const roles = chosenRoles();
    const free = freeColumns(source.outline, roles);
    signalTab.change({
      roles,
      channels: channels.filter((name) => free.includes(name)),
      penalty: undefined,
    });
  };
  orderChoice.onchange = () =>
    signalTab.change({ order: Number(orderChoice.value), penalty: undefined });
  refitBox.onchange = () => signalTab.change({ refit: refitBox.checked });
  offerExports();
  startPicker(signalTab, exampleSignal, {
    roles: undefined,
    penalty: undefined,
    parts: {},
    channels: [],
  });
}
