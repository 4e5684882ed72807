// Stands between the page and the service, to delay, cut or fail replies. Unlike a driver's
// interception, that reaches the browser through a real socket, and alike in every browser.

import { request } from "node:http";
import { buffer } from "node:stream/consumers";

import { until } from "./until.js";

export class FaultyProxy {
  /** The path and query of every request so far. */
  asked = [];
  #rules = [];
  #service;

  constructor(service) {
    this.#service = service;
  }

  /** The handler of a server of node:http. */
  answer = async (incoming, reply) => {
    const { method, headers, url } = incoming;
    this.asked.push(url);
    const left = new AbortController();
    reply.on("close", () => left.abort());
    try {
      const body = await buffer(incoming);
      const fetchOwn = (path = url) =>
        new Promise((resolve, reject) => {
          const options = { method, headers, signal: left.signal, agent: false };
          request(this.#service.url + path, options, resolve)
            .on("error", reject)
            .end(body);
        }).then(async (own) => {
          return { status: own.statusCode, headers: own.headers, body: await buffer(own) };
        });
      const rule = this.#rules.findLast(({ pattern }) => pattern.test(url));
      const own = await (rule ? rule.handle(fetchOwn, reply, url) : fetchOwn());
      if (!own) return;
      const length = { "content-length": Buffer.byteLength(own.body) };
      reply.writeHead(own.status, { ...own.headers, ...length }).end(own.body);
    } catch (error) {
      if (!reply.socket || reply.socket.destroyed) return;
      throw error;
    }
  };

  /** Gives matching requests to `handle`, until the function that it returns is called. */
  on(pattern, handle) {
    const rule = { pattern, handle };
    this.#rules.push(rule);
    return () => (this.#rules = this.#rules.filter((each) => each !== rule));
  }

  /** Keeps replies back until `release`. `arrived()` waits for the first request. */
  hold(pattern) {
    let release;
    let count = 0;
    const released = new Promise((resolve) => (release = resolve));
    const end = this.on(pattern, async (fetchOwn) => {
      count++;
      await released;
      return fetchOwn();
    });
    const arrived = () => until(() => count > 0, `a request for ${pattern}`);
    return { arrived, release: () => release(end()) };
  }

  /** Sends half of each reply, and closes. Without its length, only the content shows the loss. */
  cut(pattern, { withLength = true } = {}) {
    return this.on(pattern, async (fetchOwn, reply) => {
      const { status, headers, body } = await fetchOwn();
      const half = body.subarray(0, body.length >> 1);
      if (!withLength) return { status, headers, body: half };
      reply.writeHead(status, headers).write(half, () => reply.socket.end());
    });
  }

  /** Closes with no reply at all. */
  drop(pattern) {
    return this.on(pattern, (_, reply) => void reply.destroy());
  }

  /** Answers with a problem document, or with a page if `content` is text. */
  fail(pattern, status, content) {
    const [type, body] =
      typeof content === "string"
        ? ["text/html", content]
        : ["application/problem+json", JSON.stringify(content)];
    return this.on(pattern, () => ({ status, headers: { "content-type": type }, body }));
  }
}
