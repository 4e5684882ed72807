// A client that is generated from the OpenAPI document has types, and works.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { scratchFolder, startService } from "../support/service.js";

function runTool(cwd, tool, ...options) {
  const program = resolve("node_modules/.bin", tool);
  const { status, stdout, stderr } = spawnSync(program, options, { cwd, encoding: "utf8" });
  assert.equal(status, 0, stdout + stderr);
}

test("a generated TypeScript client compiles and runs", async (t) => {
  const service = await startService();
  t.after(() => service.stop());
  const folder = scratchFolder(t);
  const document = await (await fetch(`${service.url}/openapi.json`)).text();
  writeFileSync(join(folder, "openapi.json"), document);
  writeFileSync(join(folder, "package.json"), JSON.stringify({ type: "module" }));
  symlinkSync(resolve("node_modules"), join(folder, "node_modules"));
  copyFileSync("tests/contract/client.ts", join(folder, "client.ts"));

  runTool(folder, "openapi-typescript", "openapi.json", "--output", "generated.ts");
  runTool(folder, "tsc", "--strict", "--module", "nodenext", "--skipLibCheck", "client.ts");
  const { run } = await import(pathToFileURL(join(folder, "client.js")));
  const { slope, ...rest } = await run(service.url);
  assert.ok(Math.abs(slope - 2) < 1e-12);
  assert.deepEqual(rest, {
    ends: Array(3).fill([3, 6]),
    header: "index,y,estimate",
    refused: "format",
  });
});
