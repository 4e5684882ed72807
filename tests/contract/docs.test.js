// Runs each sh block of the README and the docs that calls curl.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { after, test } from "node:test";

import { runWithCurl, scratchFolder, startService } from "../support/service.js";

/** An example may first make its data. A block that first installs or starts something is none. */
function isExample(commands) {
  const start = /^\s*(#.*\s+)*(\w+=|(curl|printf|echo|cat|awk|seq) )/;
  return start.test(commands) && /(^|\||\$\()\s*curl /m.test(commands);
}

function examplesIn(file) {
  const text = readFileSync(file, "utf8");
  return [...text.matchAll(/^ *```sh\n(.*?)^ *```/gms)]
    .filter(([, commands]) => isExample(commands))
    .map(({ 1: commands, index }) => {
      return { place: `${file}:${text.slice(0, index).split("\n").length}`, commands };
    });
}

const pagesIn = (folder) =>
  readdirSync(folder).flatMap((name) => (name.endsWith(".md") ? [`${folder}/${name}`] : []));
const examples = [...pagesIn("."), ...pagesIn("docs")].flatMap(examplesIn);
const service = await startService();
after(() => service.stop());

test("there are examples, and one with an error reply would fail", async (t) => {
  assert.ok(examples.length > 0);
  const typo = `curl -s http://127.0.0.1:8080/v1/flsa -d '{"y": [1], "lamda2": 1}' | cat\necho`;
  await assert.rejects(runWithCurl(typo, service, scratchFolder(t)), /lamda2/);
});

for (const { place, commands } of examples) {
  test(place, async (t) => {
    assert.match(commands, /http:\/\/127\.0\.0\.1:8080\//);
    await runWithCurl(commands, service, scratchFolder(t));
  });
}
