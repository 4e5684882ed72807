// Runs the recipes of docs/clients.md through a proxy that is first busy, then dies in mid-reply.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { buffer } from "node:stream/consumers";
import { after, test } from "node:test";
import { promisify } from "node:util";

import { scratchFolder, startService } from "../support/service.js";

const RUNNERS = {
  curl: ["bash", "recipe.sh"],
  Python: ["/usr/bin/python3", "recipe.py"],
  R: ["Rscript", "recipe.R"],
  JavaScript: [process.execPath, "recipe.mjs"],
};

const manual = readFileSync("docs/clients.md", "utf8");
const service = await startService();
after(() => service.stop());

/** The last block under the heading, which for curl is the one for scripts. */
function recipeUnder(heading) {
  const section = manual.split(/^## /m).find((text) => text.startsWith(`${heading}\n`));
  return [...section.matchAll(/^```\w+\n(.*?)^```/gms)].at(-1)[1];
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

/** Writes the recipe into a new folder, and gives the arguments that run it there. */
function prepare(t, language, recipe, proxy) {
  const [program, file] = RUNNERS[language];
  const cwd = scratchFolder(t);
  writeFileSync(join(cwd, file), recipe.replaceAll("127.0.0.1:8080", proxy?.host));
  const built = dirname(resolve(process.env.PROGRAM ?? "build/fused-lasso"));
  const env = { ...process.env, no_proxy: "127.0.0.1", PATH: `${built}:${process.env.PATH}` };
  return [program, [file], { cwd, env }];
}

async function run(t, language, proxy, recipe = recipeUnder(language)) {
  return (await promisify(execFile)(...prepare(t, language, recipe, proxy))).stdout;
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

test("pandas gets the time of each step, across a change of the clocks", async (t) => {
  const recipe = recipeUnder("pandas, with a time index") + "print(frame.level.round().unique())";
  const printed = await run(t, "Python", null, recipe);
  assert.match(printed, /^2025-03-29 16:40:00\+01:00 +100 +200 /m);
  assert.match(printed, /^2025-03-30 10:20:00\+02:00 +200 +300 /m);
  assert.match(printed, /\[18\. 22\. 19\.\]/);
});

test("the dashboard outlasts faults and a half-written line, and dates a new step", async (t) => {
  const row = (minute, level) =>
    `${new Date(Date.UTC(2025, 2, 4, 0, minute)).toISOString()},${level + ((minute * 7) % 5) / 100}\n`;
  const rows = (from, level) => Array.from({ length: 60 }, (_, i) => row(from + i, level)).join("");
  const recipe = recipeUnder("A dashboard that polls a growing log");
  const [program, words, place] = prepare(
    t,
    "Python",
    recipe,
    await startProxy(t, ["busy", "cut"]),
  );
  const log = join(place.cwd, "log.csv");
  const later = rows(60, 22);
  writeFileSync(log, `time,temp\n${rows(0, 18)}${later.slice(0, 7)}`);
  const child = spawn(program, words, { ...place, stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => child.kill());
  const shown = createInterface(child.stdout)[Symbol.asyncIterator]();
  assert.equal((await shown.next()).value, "18.0 since 2025-03-04T00:00:00.000Z");
  appendFileSync(log, later.slice(7));
  assert.equal((await shown.next()).value, "22.0 since 2025-03-04T01:00:00.000Z");
});
