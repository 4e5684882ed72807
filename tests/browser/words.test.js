// The page's figures and sentences, which need no browser.

import assert from "node:assert/strict";
import { test } from "node:test";

import { columnFormat } from "../../server/page/site/base/numbers.js";
import { inPageWords } from "../../server/page/site/base/problem.js";
import { runOf } from "../../server/page/site/base/source.js";
import { wilsonInterval } from "../../server/page/site/recovery/interval.js";

test("a column of levels tells them apart", () => {
  const shown = (values, noise) => values.map(columnFormat(values, noise));
  assert.deepEqual(shown([0, 1.23456, -0.0001], 0.1), ["0.000", "1.235", "0.000"]);
  assert.deepEqual(shown([0.1, -9999]), ["0.1", "−9,999"]);
  assert.deepEqual(shown([1000.1, -9999, 1000.4]), ["1,000.10", "−9,999.00", "1,000.40"]);
  assert.deepEqual(shown([1.25e-12, 1.75e-12, 5], 1e-13), ["1.25e-12", "1.75e-12", "5"]);
});

test("advice for programs is dropped, and the user's own text is not", () => {
  const cell = 'The cell is "a. Then curl y=1". Write NA for a missing value.';
  assert.equal(inPageWords(cell), cell);
  assert.equal(inPageWords(`${cell} Add header=true to the query.`), cell);
});

test("a column's number is never taken for another's name", () => {
  assert.equal(runOf(["y", "1,5", "2", "2,5"], ["1,5", "2,5"]), "02:4");
});

test("intervals cover the true rate about 95% of the time, even near 1", () => {
  const trials = 200;
  for (const rate of [0.5, 0.932, 0.99]) {
    let [chance, covered] = [rate ** trials, 0];
    for (let misses = 0; misses <= trials; misses++) {
      const [low, high] = wilsonInterval(1 - misses / trials, trials);
      if (low <= rate && rate <= high) covered += chance;
      chance *= ((trials - misses) / (misses + 1)) * ((1 - rate) / rate);
    }
    assert.ok(Math.abs(covered - 0.95) < 0.02, `${covered} at ${rate}`);
  }
});
