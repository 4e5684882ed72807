// Failures, in words for someone who has only the page.

export class Problem extends Error {
  /**
   * @param {string} message
   * @param {{status?: number, isTransient?: boolean, detail?: string}} about `isTransient` if trying again
   *   could help; `detail` is the service's own text
   */
  constructor(message, { status, isTransient = false, detail = "" } = {}) {
    super(message);
    this.status = status;
    this.isTransient = isTransient;
    this.detail = detail;
  }
}

/** The service writes for programs. These put its terms into the page's. @type {[RegExp, string][]} */
const REWORDINGS = [
  [/^The body is JSON\b.*/, "It is JSON, and the page reads tables. Save it as CSV."],
  [/^The table is a single line\b.*/, "It is a single line. Give each sample a line of its own."],
  [/ Add decimal=\w+ to the query, or remove/, " Say which below, or remove"],
  [/ Add batch=.*/s, " Choose that column for Groups, or none for Positions."],
  [/ List it in na .*/s, " Write NA for a missing value, or remove its row."],
  [/ An empty positions=.*/, ""],
  [/, or add (na|charset)=.*/s, "."],
  [/, or send float64 .*/, "."],
  [/, set standardize=true,/, ","],
  [/, ask for fewer fields,/, ","],
  [/, null\.$/, ", NA."],
  [/^The body\b/, "It"],
];

/** A sentence with advice that only a program can follow. */
const FOR_PROGRAMS = /\bcurl\b|\w=[\w[]|\/v1\/|openapi\.json|\bthe query\b|^The columns are:/;

/**
 * Keeps the cause, which comes first, and the advice that can be followed here.
 * @param {string} detail of a refusal
 */
export function inPageWords(detail) {
  const text = REWORDINGS.reduce((text, [from, to]) => text.replace(from, to), detail);
  // What stands in quotes is the user's own, and may hold anything.
  const [cause = "", ...advice] = text.match(/(?:"[^"]*"|.)+?(?:\.(?= [A-Z])|$)/gs) ?? [];
  const useful = advice.filter((each) => !FOR_PROGRAMS.test(each.trim().replace(/"[^"]*"/g, "")));
  return cause + useful.join("");
}

/**
 * @param {number} status
 * @param {unknown} detail which a proxy's own errors lack
 */
export function refusal(status, detail) {
  const isTransient = status >= 500 || status === 408 || status === 429;
  if (typeof detail === "string") {
    return new Problem(inPageWords(detail), { status, isTransient, detail });
  }
  const cause =
    status === 413
      ? "It is larger than the proxy in front of the service allows"
      : "The request did not get through to the service";
  return new Problem(`${cause} (status ${status}).`, { status, isTransient });
}
