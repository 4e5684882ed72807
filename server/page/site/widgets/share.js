// The ways a result gets out: as a file, or as the command that makes it.

import { hasToken, post, urlOf } from "../base/client.js";
import { curlCommand } from "../base/curl.js";
import { button, element, find } from "../base/dom.js";
import { Activity } from "./activity.js";

/**
 * Makes a button export the result of the settings as they are when it is pressed. Each press is a
 * job of its own, so that it neither ends another nor hides its failure.
 * @template Settings, Result
 * @param {import("./tab.js").Tab<Settings, Result>} tab
 * @param {string} id of the button
 * @param {string} what such as "CSV"
 * @param {(result: Result, signal: AbortSignal) => unknown} action
 */
export function onExport(tab, id, what, action) {
  /** @type {Activity[]} */
  const activities = [];
  find(id, HTMLElement).onclick = () => {
    const activity = activities.find(({ running }) => !running) ?? new Activity(tab.view);
    if (!activities.includes(activity)) activities.push(activity);
    activity.run({
      label: `Preparing the ${what}`,
      failure: `The ${what} of ${tab.name} was not made.`,
      async work({ signal }) {
        await action(await tab.result(signal), signal);
      },
      remedies: () => [button("Dismiss", () => activity.dismiss())],
    });
  };
}

/**
 * @param {Blob} blob
 * @param {string} origin the name of what it was made from
 * @param {string} ending such as "-fit.csv"
 */
export function download(blob, origin, ending) {
  const stem = origin.replace(/\.\w+$/, "").replace(/[^\p{L}\p{N}._-]+/gu, "-");
  const href = URL.createObjectURL(blob);
  element("a", { href, download: stem + ending }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * @param {import("../base/client.js").Call} call
 * @param {string} origin
 * @param {string} ending
 * @param {AbortSignal} signal
 */
export async function downloadReply(call, origin, ending, signal) {
  const body = await post(call, signal);
  download(new Blob([body], { type: "application/octet-stream" }), origin, ending);
}

/**
 * Also shows the command, since browsers close the clipboard to pages served over plain HTTP.
 * @param {import("../base/client.js").Call} call
 * @param {import("../base/source.js").Source} [source] what the body was read from
 */
export async function copyAsCurl(call, source) {
  const command = curlCommand({
    url: urlOf(call),
    type: call.body.type,
    needsToken: hasToken(),
    ...(source?.onDisk ? { fileName: source.name } : { text: await call.body.text() }),
  });
  const copied = await navigator.clipboard?.writeText(command).then(
    () => true,
    () => false,
  );
  find("curl-advice", HTMLElement).textContent = [
    copied ? "Copied." : "Copy the selected command.",
    source?.onDisk ? `Run it in the folder that holds ${source.name}.` : "",
    hasToken() ? "Set the variable TOKEN to your token first." : "",
  ].join(" ");
  const text = find("curl-text", HTMLTextAreaElement);
  text.value = command;
  find("curl-dialog", HTMLDialogElement).showModal();
  text.select();
}
