// Runs the recipes of docs/clients.md through a proxy that is first busy, then dies in mid-reply.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { after, test } from "node:test";
import { promisify } from "node:util";

import { scratchFolder, startService } from "../support/service.js";

const RUNNERS = {
  sh: ["bash", "recipe.sh"],
  python: ["/usr/bin/python3", "recipe.py"],
  r: ["Rscript", "recipe.R"],
  js: [process.execPath, "recipe.mjs"],
};

const manual = readFileSync("docs/clients.md", "utf8");
const service = await startService();
after(() => service.stop());

/** The last block in the language, which for curl is the one for scripts. */
function recipeIn(language) {
  return [...manual.matchAll(/^```(\w+)\n(.*?)^```/gms)].findLast(([, own]) => own === language)[2];
}

/** Passes requests on, and spoils the replies as `faults` says, in turn. */
async function startProxy(t, faults) {
  const proxy = { requests: 0 };
  const server = createServer(async (request, reply) => {
    const fault = faults[proxy.requests++];
    const own = await fetch(service.url + (fault === "typo" ? "/v1/flas" : request.url), {
      method: "POST",
      headers: { "Content-Type": request.headers["content-type"] },
      body: await buffer(request),
    });
    const body = fault === "busy" ? Buffer.from('{"detail":"busy"}') : await buffer(own.body);
    reply.writeHead(fault === "busy" ? 503 : own.status, {
      "Content-Type": own.headers.get("Content-Type"),
      "Content-Length": body.length,
    });
    if (fault === "cut") reply.write(body.subarray(0, 16), () => reply.socket.end());
    else reply.end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return Object.assign(proxy, { host: `127.0.0.1:${server.address().port}` });
}

async function run(t, language, proxy) {
  const [program, file] = RUNNERS[language];
  const cwd = scratchFolder(t);
  writeFileSync(join(cwd, file), recipeIn(language).replaceAll("127.0.0.1:8080", proxy.host));
  const env = { ...process.env, no_proxy: "127.0.0.1" };
  return (await promisify(execFile)(program, [file], { cwd, env })).stdout;
}

for (const language of Object.keys(RUNNERS)) {
  test(`${language} asks again after a 503 and a short reply`, async (t) => {
    const undisturbed = await run(t, language, await startProxy(t, []));
    assert.match(undisturbed, /start/);
    assert.equal(await run(t, language, await startProxy(t, ["busy", "cut"])), undisturbed);
  });

  test(`${language} shows a refusal and does not repeat it`, async (t) => {
    const proxy = await startProxy(t, ["typo"]);
    await assert.rejects(run(t, language, proxy), ({ stdout, stderr }) =>
      (stdout + stderr).includes("There is nothing at /v1/flas"),
    );
    assert.equal(proxy.requests, 1);
  });
}
