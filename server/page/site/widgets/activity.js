// Runs a view's work, one job at a time, and shows its progress or its failure.

import { Problem, hasToken, keepToken } from "../base/client.js";
import { button, element } from "../base/dom.js";

/**
 * @typedef {object} Job
 * @property {AbortSignal} signal fires on Cancel, or when a newer job starts
 * @property {(share: number) => void} report how much is done, for work that can tell
 */

/** Quicker work shows no progress, which would only flicker. */
const PATIENCE_MS = 400;

export class Activity {
  /** @type {AbortController | undefined} */
  #running;
  #notice = element("div", { className: "notice", role: "alert" });
  #bar = element("progress", { ariaLabel: "Progress" });
  #label = element("span");
  #toast = element("div", { className: "toast", hidden: true }, this.#label, this.#bar);

  /** Buttons to show beside a problem. @type {(problem: Problem) => HTMLElement[]} */
  remediesFor = () => [];

  /** @param {HTMLElement} view */
  constructor(view) {
    this.view = view;
    this.#toast.append(button("Cancel", () => this.#running?.abort()));
    view.prepend(this.#notice, this.#toast);
  }

  /**
   * Ends the running job and starts this one.
   * @param {string} label
   * @param {(job: Job) => Promise<void>} work
   */
  async run(label, work) {
    this.#running?.abort();
    const controller = (this.#running = new AbortController());
    const ticker = this.#begin(label);
    try {
      await work({ signal: controller.signal, report: (share) => (this.#bar.value = share) });
    } catch (error) {
      const retry = () => this.run(label, work);
      if (this.#running === controller) this.#explain(error, controller.signal.aborted, retry);
    } finally {
      clearInterval(ticker);
      if (this.#running === controller) this.#end();
    }
  }

  /** @param {string} label */
  #begin(label) {
    const started = performance.now();
    this.view.ariaBusy = "true";
    this.#notice.replaceChildren();
    this.#bar.removeAttribute("value");
    return setInterval(() => {
      this.#label.textContent = `${label}… ${Math.floor((performance.now() - started) / 1000)} s`;
      this.#toast.hidden = false;
    }, PATIENCE_MS);
  }

  #end() {
    this.#running = undefined;
    this.view.ariaBusy = "false";
    this.#toast.hidden = true;
  }

  /**
   * @param {unknown} error
   * @param {boolean} cancelled
   * @param {() => unknown} retry
   */
  #explain(error, cancelled, retry) {
    const status = error instanceof Problem ? error.status : undefined;
    if (status === 401) return this.#askForToken(retry);
    const text = cancelled ? "Cancelled." : String(error instanceof Error ? error.message : error);
    this.#notice.classList.toggle("failure", !cancelled);
    this.#notice.append(element("p", {}, text));
    const mayPass = cancelled || status === 0 || (status ?? 0) >= 500;
    if (mayPass) this.#notice.append(button("Try again", retry));
    if (error instanceof Problem) this.#notice.append(...this.remediesFor(error));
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
