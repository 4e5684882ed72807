// Who may call: tokens, other origins, and a proxy in front.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { runWithCurl, scratchFolder } from "../support/service.js";
import {
  curlOf,
  factsOf,
  noticeOf,
  openTab,
  press,
  serve,
  service,
  serviceWith,
  settled,
} from "./harness.js";
import { FaultyProxy } from "./proxy.js";

const TOKEN = "open-sesame";

function startGuarded(t, ...options) {
  const file = join(scratchFolder(t), "token");
  writeFileSync(file, TOKEN);
  return serviceWith("--token-file", file, ...options);
}

function serveDashboard() {
  return serve((_, reply) => reply.setHeader("Content-Type", "text/html").end("<p>Dashboard"));
}

/** Its type and its token each make the browser ask first, with a preflight. */
function callFrom(page, url, body, token) {
  return page.evaluate(
    async ([url, body, token]) => {
      const headers = { "Content-Type": "application/json", Authorization: `Bearer ${token}` };
      const reply = await fetch(`${url}/v1/flsa`, { method: "POST", headers, body });
      return {
        code: reply.status,
        timing: reply.headers.get("Server-Timing"),
        ...(await reply.json()),
      };
    },
    [url, JSON.stringify(body), token],
  );
}

test("the page asks for the token, keeps it, and leaves it out of commands", async (t) => {
  const guarded = await startGuarded(t);
  const page = await openTab(t, guarded.url, { expected: /status of 401/ });
  const give = async (token) => {
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
    await settled(page);
  };
  await give("wrong");
  assert.match(await noticeOf(page), /refused/);
  await give(TOKEN);
  assert.equal((await factsOf(page)).Segments, "7");

  await page.reload();
  await settled(page);
  const command = await curlOf(page);
  assert.ok(!command.includes(TOKEN));
  assert.match(await runWithCurl(command, guarded, scratchFolder(t), { TOKEN }), /segments/);
});

test("an allowed origin reads replies, timings and errors", async (t) => {
  const dashboard = await serveDashboard();
  const { url } = await startGuarded(t, "--cors", dashboard);
  const page = await openTab(t, dashboard, { allowed: url, expected: /status of 40[01]/ });
  const fit = await callFrom(page, url, { y: [0, 4], lambda2: 1 }, TOKEN);
  assert.deepEqual(fit.estimate, [1, 3]);
  assert.match(fit.timing, /solve;dur=/);
  assert.equal((await callFrom(page, url, { y: [0], lambda2: -1 }, TOKEN)).field, "lambda2");
  assert.equal((await callFrom(page, url, { y: [0] }, "wrong")).code, 401);
});

test("any other origin is shut out, as all are by default", async (t) => {
  const [dashboard, stranger] = [await serveDashboard(), await serveDashboard()];
  for (const { url } of [await startGuarded(t, "--cors", dashboard), service]) {
    const page = await openTab(t, stranger, { allowed: url, expected: /CORS|ERR_FAILED/ });
    await assert.rejects(callFrom(page, url, { y: [0] }, TOKEN), /Failed to fetch|NetworkError/);
  }
});

test("the page works under a proxy's prefix, and says when the proxy fails", async (t) => {
  const routes = new FaultyProxy(service);
  routes.fail(/^/, 404, "Not found");
  const close = routes.on(/^\/lab\/steps\//, (own, _, url) => own(url.slice("/lab/steps".length)));
  const proxy = await serve(routes.answer);
  const page = await openTab(t, `${proxy}/lab/steps/`, { expected: /status of 502/ });
  await settled(page);
  assert.equal((await factsOf(page)).Segments, "7");
  assert.ok((await curlOf(page)).includes(`${proxy}/lab/steps/v1/segment`));
  close();
  routes.fail(/^/, 502, "Bad gateway");
  await press(page, "Example");
  await settled(page);
  assert.match(await noticeOf(page), /status 502.*Try again/);
});
