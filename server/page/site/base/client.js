// Calls the service. URLs are relative, so the page works under a proxy's path prefix.

/**
 * @typedef {object} Call
 * @property {string} path such as "v1/flsa"
 * @property {Record<string, string | number | boolean | undefined>} [query]
 * @property {Blob} body its type is the Content-Type
 */

const TOKEN_KEY = "fused-lasso token";

/** A failure worded for the user. */
export class Problem extends Error {
  /**
   * @param {string} message
   * @param {number} status of the reply, or 0 if none came
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * The token lasts as long as the browser's tab.
 * @param {string} token
 */
export function keepToken(token) {
  sessionStorage.setItem(TOKEN_KEY, token);
}

export function hasToken() {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

/** @param {unknown} value */
export function jsonBody(value) {
  return new Blob([JSON.stringify(value)], { type: "application/json" });
}

/**
 * @param {Call} call
 * @param {Call["query"]} query
 * @returns {Call}
 */
export function withQuery(call, query) {
  return { ...call, query: { ...call.query, ...query } };
}

/** @param {Pick<Call, "path" | "query">} call */
export function urlOf({ path, query = {} }) {
  const url = new URL(path, document.baseURI);
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  return url.href;
}

/**
 * @param {string} url
 * @param {RequestInit} options
 */
async function send(url, options) {
  const reply = await fetch(url, options).catch(() => {
    options.signal?.throwIfAborted();
    throw new Problem("The service does not answer. Check that it is running.", 0);
  });
  if (reply.ok) return reply;
  // A proxy's own errors are not problem documents.
  const { detail } = await reply.json().catch(() => ({}));
  throw new Problem(detail ?? `The request failed with status ${reply.status}.`, reply.status);
}

/**
 * @param {Call} call
 * @param {AbortSignal} signal
 */
export function post(call, signal) {
  const headers = new Headers();
  if (hasToken()) headers.set("Authorization", `Bearer ${sessionStorage.getItem(TOKEN_KEY)}`);
  return send(urlOf(call), { method: "POST", body: call.body, headers, signal });
}

/**
 * Throws if the signal has fired, even with the whole reply in hand, so a stale one is never shown.
 * @param {Call} call
 * @param {AbortSignal} signal
 */
export async function postForJson(call, signal) {
  const value = await (await post(call, signal)).json();
  signal.throwIfAborted();
  return value;
}

/**
 * @param {string} path
 * @param {AbortSignal} signal
 */
export async function getJson(path, signal) {
  return (await send(urlOf({ path }), { signal })).json();
}
