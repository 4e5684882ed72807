// The ways a table gets in: picked, dropped, pasted, or the example.

import { button, element, find } from "../base/dom.js";
import { fileSource, readOutline, tableSource } from "../base/source.js";

/** @typedef {import("../base/source.js").Source} Source */

/** @param {(text: string) => void} accept */
function askForText(accept) {
  const dialog = find("paste-dialog", HTMLDialogElement);
  const text = find("paste-text", HTMLTextAreaElement);
  find("paste-accept", HTMLButtonElement).onclick = () => {
    dialog.close();
    accept(text.value);
  };
  dialog.showModal();
  text.select();
}

/**
 * Takes drops and pastes anywhere on the page while the view is shown.
 * @param {HTMLElement} view
 * @param {(file: File | undefined) => void} openFile
 * @param {(text: string) => void} openText
 */
function listenOnPage(view, openFile, openText) {
  document.addEventListener("dragover", (event) => {
    if (view.hidden || !event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    view.classList.add("dropping");
  });
  document.addEventListener("dragleave", () => view.classList.remove("dropping"));
  document.addEventListener("drop", (event) => {
    if (view.hidden || !event.dataTransfer?.files.length) return;
    event.preventDefault();
    view.classList.remove("dropping");
    openFile(event.dataTransfer.files[0]);
  });
  document.addEventListener("paste", ({ target, clipboardData }) => {
    const typing = target instanceof Element && target.closest("input, dialog");
    if (view.hidden || typing) return;
    // A spreadsheet offers a picture of the cells beside their text.
    const text = clipboardData?.getData("text/plain");
    if (text) openText(text);
    else openFile(clipboardData?.files[0]);
  });
}

/** Where a table could be read in two ways, the service's message proposes some of these. */
const DIALECTS = [
  ["header", "true", "The first row has names"],
  ["header", "false", "The first row has data"],
  ["separator", "comma", "Commas separate columns"],
  ["separator", "space", "Spaces separate columns"],
  ["decimal", "comma", "Commas are decimal marks"],
  ["decimal", "point", "Points are decimal marks"],
];

/**
 * Adds the buttons to the view's `.picker`, and opens the example.
 * @param {import("./activity.js").Activity} activity
 * @param {() => Source} example
 * @param {(source: Source, outline: import("../base/source.js").Outline, job: import("./activity.js").Job) => Promise<void>} take
 */
export function startPicker(activity, example, take) {
  /** @type {Source} */
  let source;
  /** @param {() => Source | Promise<Source>} read */
  const open = (read) =>
    activity.run("Reading and fitting", async (job) => {
      const opened = (source = await read());
      await take(opened, await readOutline(opened, job.signal), job);
    });
  /** @param {File | undefined} file */
  const openFile = (file) => file && open(() => fileSource(file));
  /** @param {string} text */
  const openText = (text) => text && open(() => tableSource("Pasted data", text));
  activity.remediesFor = ({ message }) =>
    DIALECTS.filter(([name, value]) => message.includes(`${name}=${value}`)).map(
      ([name, value, text]) =>
        button(text, () =>
          open(() => ({ ...source, dialect: { ...source.dialect, [name]: value } })),
        ),
    );

  const input = element("input", { type: "file", hidden: true });
  input.onchange = () => {
    openFile(input.files?.[0]);
    input.value = "";
  };
  activity.view.querySelector(".picker")?.append(
    input,
    button("Open a file…", () => input.click(), { className: "primary" }),
    button("Paste…", () => askForText(openText)),
    button("Example", () => open(example)),
  );
  listenOnPage(activity.view, openFile, openText);
  open(example);
}

/**
 * @param {HTMLSelectElement} select
 * @param {string[]} names
 * @param {string | undefined} chosen
 */
export function offerColumns(select, names, chosen) {
  const none = select.required ? [] : [new Option("none", "")];
  select.replaceChildren(...none, ...names.map((name) => new Option(name, name)));
  select.value = chosen ?? "";
}
