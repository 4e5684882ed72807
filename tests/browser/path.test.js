// The page works the path's levels out from its knots. They must be the service's own fits.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { gaussian } from "../../server/page/site/base/random.js";
import { flsaLevels, preconditionedLevels, readPath } from "../../server/page/site/signal/path.js";
import { startService } from "../support/service.js";

const service = await startService();
after(() => service.stop());

async function post(path, body) {
  return (await fetch(service.url + path, { method: "POST", body: JSON.stringify(body) })).json();
}

for (const [method, penalty, rule] of [
  ["flsa", "lambda2", flsaLevels],
  ["preconditioned", "lambda", preconditionedLevels],
]) {
  test(`the levels of ${method}, with groups, gaps and more jumps than are drawn`, async () => {
    const noise = gaussian(5);
    const y = Array.from({ length: 3000 }, (_, i) => (i % 17 ? noise() + ((i >> 8) % 3) : NaN));
    const weights = method === "flsa" ? y.map((_, i) => i % 4) : undefined;
    const signal = { y, weights, groups: y.map((_, i) => Number(i >= 1000)) };
    const groups = [
      { start: 0, end: 1000 },
      { start: 1000, end: 3000 },
    ];
    const path = readPath({ y, weights, groups }, await post(`/v1/${method}/path`, signal), rule);
    assert.ok(path.floor > 0);

    for (const lambda of [path.floor, path.knots.at(-300), path.knots.at(-5), 1e6]) {
      const { estimate } = await post(`/v1/${method}`, { ...signal, [penalty]: lambda });
      path.levelsAt(lambda).forEach((level, i) => {
        assert.ok(Math.abs(level - estimate[path.blocks[i].start]) < 1e-9, `${i} at ${lambda}`);
      });
    }
  });
}
