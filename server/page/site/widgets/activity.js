// Runs one job at a time, and shows its progress or its failure. A view may have several of these.

import { hasToken, keepToken } from "../base/client.js";
import { button, element } from "../base/dom.js";
import { Problem } from "../base/problem.js";

/**
 * @typedef {object} Job
 * @property {AbortSignal} signal fires on Cancel, or when a newer job starts
 * @property {(share: number) => void} report how much is done, for work that can tell
 */

/**
 * @typedef {object} Task
 * @property {string} label such as "Fitting a.csv"
 * @property {string} failure such as "a.csv was not fitted."
 * @property {(job: Job) => Promise<void>} work
 * @property {(problem: Problem) => HTMLElement[]} [remedies] buttons to show beside a problem
 */

/** Quicker work shows no progress, which would only flicker. */
const PROGRESS_DELAY_MS = 400;

const CANCELLED = new Problem("You cancelled it.", { isTransient: true });

/**
 * An error that is not a Problem is a fault of the page, and its text is for the console.
 * @param {unknown} error
 */
function asProblem(error) {
  if (error instanceof Problem) return error;
  reportError(error);
  return new Problem("The page met a fault of its own, which the browser’s console shows.");
}

/** Fires "change" when it starts or stops running. */
export class Activity extends EventTarget {
  /** @type {AbortController | undefined} */
  #running;
  #view;
  #notice = element("div", { className: "notice", role: "alert" });
  #bar = element("progress", { ariaLabel: "Progress" });
  #label = element("span");
  #toast = element("div", { className: "toast", hidden: true }, this.#label, this.#bar);

  /** @param {HTMLElement} view with a `.notices` and a `.toasts` */
  constructor(view) {
    super();
    this.#view = view;
    this.#toast.append(button("Cancel", () => this.#running?.abort()));
    view.querySelector(".notices")?.append(this.#notice);
    view.querySelector(".toasts")?.append(this.#toast);
  }

  get running() {
    return this.#running?.signal.aborted === false;
  }

  /**
   * Ends the running job and starts this one.
   * @param {Task} task
   */
  async run(task) {
    this.#running?.abort();
    const controller = new AbortController();
    const { signal } = controller;
    const started = performance.now();
    const ticker = setInterval(() => {
      const seconds = Math.floor((performance.now() - started) / 1000);
      this.#label.textContent = `${task.label}… ${seconds} s`;
      this.#toast.hidden = false;
    }, PROGRESS_DELAY_MS);
    this.dismiss();
    this.#bar.removeAttribute("value");
    this.#setRunning(controller);
    try {
      await task.work({ signal, report: (share) => (this.#bar.value = share) });
    } catch (error) {
      if (this.#running !== controller) return;
      this.#explain(task, signal.aborted ? CANCELLED : asProblem(error));
    } finally {
      clearInterval(ticker);
      if (this.#running === controller) this.#setRunning(undefined);
    }
  }

  dismiss() {
    this.#notice.replaceChildren();
  }

  /** @param {AbortController | undefined} controller */
  #setRunning(controller) {
    this.#running = controller;
    if (!controller) this.#toast.hidden = true;
    this.#toast.classList.toggle("running", Boolean(controller));
    this.#view.ariaBusy = String(this.#view.querySelector(".toast.running") !== null);
    this.dispatchEvent(new Event("change"));
  }

  /**
   * @param {Task} task
   * @param {Problem} problem
   */
  #explain(task, problem) {
    const retry = () => this.run(task);
    if (problem.status === 401) return this.#askForToken(retry);
    this.#notice.classList.toggle("failure", problem !== CANCELLED);
    this.#notice.append(element("p", {}, element("b", {}, task.failure), " ", problem.message));
    if (problem.isTransient) this.#notice.append(button("Try again", retry));
    this.#notice.append(...(task.remedies?.(problem) ?? []));
    this.#notice.scrollIntoView({ block: "nearest" });
  }

  /** @param {() => unknown} retry */
  #askForToken(retry) {
    const input = element("input", { type: "password", required: true, pattern: " *[!-~]+ *" });
    const form = element("form", {}, element("label", {}, "Token", input));
    form.append(element("button", { className: "primary" }, "Use token"));
    form.onsubmit = (event) => {
      event.preventDefault();
      keepToken(input.value.trim());
      retry();
    };
    const text = hasToken()
      ? "The service refused that token."
      : "This service needs a token, which whoever runs it can give you.";
    this.#notice.classList.toggle("failure", hasToken());
    this.#notice.append(element("p", {}, text), form);
    input.focus();
  }
}
