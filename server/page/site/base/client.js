// Calls the service. URLs are relative, so the page works under a proxy's path prefix.

import { Problem, refusal } from "./problem.js";

/**
 * @typedef {object} Call
 * @property {string} path such as "v1/flsa"
 * @property {Record<string, string | number | boolean | undefined>} [query]
 * @property {Blob} body its type is the Content-Type
 */

const TOKEN_KEY = "fused-lasso token";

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
 * Gives the whole body or a Problem. Throws if the signal has fired, even with the reply in hand.
 * @param {string} url
 * @param {RequestInit & {signal: AbortSignal}} options
 */
async function send(url, options) {
  const fail = (/** @type {string} */ message) => () => {
    options.signal.throwIfAborted();
    throw new Problem(message, { isTransient: true });
  };
  const reply = await fetch(url, options).catch(
    fail("The service does not answer. Check that it is running."),
  );
  if (!reply.ok) throw refusal(reply.status, (await reply.json().catch(() => null))?.detail);
  const body = await reply.arrayBuffer().catch(fail("The reply was cut short."));
  options.signal.throwIfAborted();
  // The API never answers with a page, but a proxy that wants a login does.
  if (reply.headers.get("Content-Type")?.startsWith("text/html")) {
    throw new Problem("A web page came in place of the reply. You may have to sign in again.", {
      isTransient: true,
    });
  }
  return body;
}

/** @param {ArrayBuffer} body */
function parse(body) {
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch {
    throw new Problem("The reply was cut short or damaged.", { isTransient: true });
  }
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
 * @param {Call} call
 * @param {AbortSignal} signal
 */
export async function postForJson(call, signal) {
  return parse(await post(call, signal));
}

/**
 * @param {string} path
 * @param {AbortSignal} signal
 */
export async function getJson(path, signal) {
  return parse(await send(urlOf({ path }), { signal }));
}
