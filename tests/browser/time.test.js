// Logs: timestamps and epochs on the axis and in the table.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  clockOfEpochs,
  clockOfTimestamps,
  showDuration,
} from "../../server/page/site/base/time.js";
import { timeTicks } from "../../server/page/site/chart/ticks.js";
import { noticeOf, openFile, openView, press, rowsOf, settled } from "./harness.js";

const ticksOf = (page) => page.locator("#signal-plot .dygraph-axis-label-x").allTextContents();
const START = Date.UTC(2025, 2, 4, 18);

/** Forty samples that step at the twentieth, with `time(i)` beside each. */
function log(time) {
  const level = (i) => (i < 20 ? 5 : 9) + 0.1 * Math.sin(i * i);
  return ["time,level", ...Array.from({ length: 40 }, (_, i) => `${time(i)},${level(i)}`)].join(
    "\n",
  );
}

test("timestamps read as they were written, on an axis at their own offset", async (t) => {
  const page = await openView(t, "signal");
  const stamp = (i) => new Date(START + (39 - i) * 18e5).toISOString().replace(".000Z", "+02:00");
  await openFile(page, "log.csv", log(stamp));
  assert.deepEqual((await rowsOf(page))[1].slice(0, 2), [stamp(19), stamp(0)]);
  const ticks = await ticksOf(page);
  assert.deepEqual(ticks.slice(0, 4), ["18:00", "2025-03-04 20:00", "22:00", "2025-03-05 00:00"]);
  assert.equal(await page.getByLabel("Positions").inputValue(), "time");
});

test("epoch milliseconds read as times", async (t) => {
  const page = await openView(t, "signal");
  await openFile(
    page,
    "log.csv",
    log((i) => START + 250 * i),
  );
  const [first] = await rowsOf(page);
  assert.deepEqual(first.slice(0, 2), ["2025-03-04 18:00:00", "2025-03-04 18:00:04.75"]);
  assert.deepEqual((await ticksOf(page)).slice(0, 2), ["18:00:00", "2025-03-04 18:00:02"]);
});

test("buttons settle day and month, and a mark for a missing value", async (t) => {
  const page = await openView(t, "signal", { expected: /status of 400/ });
  await openFile(
    page,
    "log.csv",
    "day,v\n01/02/2025,1\n02/01/2025,1\n03/01/2025,off\n04/01/2025,1\n",
  );
  await press(page, '"off" marks a missing value');
  await press(page, "The day comes first");
  await settled(page);
  assert.deepEqual((await rowsOf(page))[0].slice(0, 3), ["02/01/2025", "01/02/2025", "3"]);
});

test("a button passes over settings that could be samples", async (t) => {
  const page = await openView(t, "signal", { expected: /status of 400/ });
  await openFile(page, "log.csv", "Gain,30\n\na,1\nb,1\nc,1\n");
  await press(page, "Start below line 1");
  await settled(page);
  assert.deepEqual((await rowsOf(page))[0].slice(0, 3), ["0", "3", "3"]);
});

test("runs that start again are not sorted together", async (t) => {
  const page = await openView(t, "signal", { expected: /status of 400/ });
  await openFile(page, "runs.csv", "run,t,v\na,1,0\na,2,0\na,3,0\nb,1,5\nb,2,5\nb,3,5\n");
  assert.match(await noticeOf(page), /column run changes.*Choose that column for Groups/);
  await page.getByLabel("Groups").selectOption("run");
  await settled(page);
  assert.deepEqual(
    (await rowsOf(page)).map(([group]) => group),
    ["a", "b"],
  );
});

test("ticks fall on round times at every scale", () => {
  const labels = (first, from, span) =>
    timeTicks(clockOfTimestamps(first))(from, from + span, 600).map(({ label }) => label);
  const from = START / 1000;
  assert.deepEqual(labels("2025-03-04", from, 4 * 86400).slice(0, 2), ["2025-03-05", "2025-03-06"]);
  assert.deepEqual(labels("2025-03-04", from, 3e7), [
    "2025-05",
    "2025-07",
    "2025-09",
    "2025-11",
    "2026-01",
  ]);
  assert.deepEqual(labels("1900-01-01", -2.2e9, 3e9), ["1920", "1940", "1960", "1980"]);
  assert.deepEqual(labels("23:00", 82800, 14400).slice(0, 3), ["23:00", "23:30", "24:00"]);
  assert.deepEqual(labels("0:00:00", 0, 0.2).slice(0, 2), ["00:00:00.00", "00:00:00.05"]);
});

test("only numbers that must be times are taken for them", () => {
  assert.equal(clockOfEpochs([1.2e9, 2e9], "start"), undefined);
  assert.equal(clockOfEpochs([1.2e9, 2e9], "timestamp")?.perSecond, 1);
  assert.equal(clockOfEpochs([1.7e18, 1.8e18], "x")?.perSecond, 1e9);
  assert.equal(clockOfTimestamps("2025-03-04").zone, "");
  assert.equal(showDuration(86400), "24 hours");
});
