// What judges a fit: its jumps, its states, further channels, and a trend in its place.

import assert from "node:assert/strict";
import { test } from "node:test";

import { gaussian } from "../../server/page/site/base/random.js";
import {
  chooseMethod,
  curlOf,
  downloadBy,
  factsOf,
  linesOf,
  noticeOf,
  openFile,
  openView,
  press,
  rowsOf,
  settled,
} from "./harness.js";

/** A table with a column for each function of the row and the noise. */
function tableOf(rows, columns) {
  const noise = gaussian(5);
  const line = (_, i) => Object.values(columns).map((column) => column(i, noise));
  return [Object.keys(columns), ...Array.from({ length: rows }, line)].join("\n");
}

const textOf = (page, id) => page.locator(id).textContent();
const numberOf = (text) => Number(text.replace("−", "-").replaceAll(",", ""));
const showTable = (page, name) => page.getByRole("radio", { name }).check();

/** The share of a figure's columns of pixels whose top is tinted, as by a jump's interval. */
function shadedShare(page) {
  return page
    .locator("#signal-plot canvas")
    .first()
    .evaluate((canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 4, canvas.width, 1);
      return (
        data.filter((red, i) => i % 4 === 0 && red > 200 && data[i + 2] < 80).length / canvas.width
      );
    });
}

test("a faint jump has an interval, a row that can be saved, and goes with strictness", async (t) => {
  const page = await openView(t, "signal");
  assert.equal(await shadedShare(page), 0);
  const level = (i, noise) => (i >= 200) + 12 * (i >= 400) + noise();
  await openFile(page, "faint.csv", tableOf(600, { time: (i) => 10 * i, level }));
  await showTable(page, "Jumps");
  const [faint, clear] = await rowsOf(page);
  const [low, high] = faint[1].split(" to ").map(numberOf);
  assert.ok(low <= 2000 && 2000 <= high, faint[1]);
  assert.deepEqual(clear.slice(0, 3), ["4,000", "4,000", "over 99.9%"]);
  assert.ok(Math.abs((await shadedShare(page)) / ((high - low) / 6000) - 1) < 0.3);

  const saved = await downloadBy(page, "Save table");
  assert.equal(saved.name, "faint-jumps.csv");
  assert.match(linesOf(saved).join("\n"), /^index,position,size.*\n.*\n400,4000,/);
  await page.locator("tbody:visible tr").first().click();
  assert.ok((await shadedShare(page)) > 0.03, "its row zooms to it");

  await page.getByRole("slider", { name: "Strictness" }).fill("0.7");
  await settled(page);
  assert.deepEqual(
    (await rowsOf(page)).map(([at]) => at),
    ["4,000"],
  );
  await chooseMethod(page, "FLSA");
  assert.equal(await page.getByRole("radio", { name: "Jumps" }).count(), 0);
  assert.equal((await rowsOf(page))[0][0], "0");
});

test("states bring their histograms and their rates", async (t) => {
  const page = await openView(t, "signal");
  assert.equal(await page.locator("#state-panels").isVisible(), false);
  let state = 0;
  const current = (_, noise) => (state ^= noise() > 1.645) + 0.15 * noise();
  const time = (i) => new Date(1.7e12 + 500 * i).toISOString();
  await openFile(page, "channel.csv", tableOf(4000, { time, current }));
  await showTable(page, "States");
  const [closed, open] = await rowsOf(page);
  assert.ok(Math.abs(numberOf(closed[1])) < 0.02 && Math.abs(numberOf(open[1]) - 1) < 0.02);
  assert.match(closed[3], /^(8|9|10|11|12)\.?\d* seconds$/);
  assert.ok(Math.abs(numberOf(closed[5]) - 0.1) < 0.03, closed[5]);
  assert.match(await textOf(page, "#dwell-plot"), /State 0.*State 1.*Dwell time, in seconds/);
  const ticks = await page.locator("#level-plot .dygraph-axis-label-x").allTextContents();
  assert.ok(ticks.includes("0") && ticks.includes("1"), `${ticks}`);
  await press(page, "Example");
  await settled(page);
  assert.equal(await page.locator("#state-panels").isVisible(), false);
  assert.equal((await rowsOf(page)).length, 7);
});

test("a change of slope or noise says how large it is, per second for times", async (t) => {
  const page = await openView(t, "signal");
  const depth = (i, noise) => Math.abs(i - 200) + (i < 400 ? 1 : 5) * noise();
  await openFile(page, "tank.csv", tableOf(600, { time: (i) => 1.7e12 + 100 * i, depth }));
  await page.getByText("Change the model").click();
  await page.locator("#part-changes").selectOption("noise,slope");
  await settled(page);
  const titles = () => page.locator("th:visible").allTextContents();
  const slope = (await rowsOf(page))[0][(await titles()).indexOf("Slope, per second")];
  assert.equal(Math.round(numberOf(slope)), -10);
  await showTable(page, "Jumps");
  assert.deepEqual((await titles()).slice(3), ["Slope change, per second", "σ ratio"]);
  const changes = (await rowsOf(page)).map((row) =>
    row.slice(3).map((cell) => Math.round(numberOf(cell)) + 0),
  );
  assert.deepEqual(changes, [
    [20, 1],
    [0, 5],
  ]);
});

test("further columns share the jumps, whatever their names", async (t) => {
  const page = await openView(t, "signal");
  const markup = "<img src=x>:1";
  await openFile(
    page,
    "probes.csv",
    tableOf(300, {
      time: (i) => 299 - i,
      [markup]: (i, noise) => (i % 3 ? 1000 * (i < 100) + 50 * noise() : "NA"),
      empty: (i) => (i === 0 ? 5 : "NA"),
      depth: (i, noise) => (i < 200) + 0.1 * noise(),
    }),
  );
  assert.equal((await factsOf(page)).Segments, "2");
  await page.getByText("More channels").click();
  for (const name of [markup, "empty"]) await page.getByRole("checkbox", { name }).check();
  await settled(page);
  assert.equal(await noticeOf(page), "");
  assert.deepEqual(await factsOf(page), { Samples: "300", Channels: "3", Segments: "3" });
  const levels = (await rowsOf(page)).map((row) => [
    Math.round(numberOf(row[2])) + 0,
    Math.round(numberOf(row[3]) / 1000) + 0,
  ]);
  assert.deepEqual(levels, [
    [0, 0],
    [1, 0],
    [1, 1],
  ]);
  const plot = page.locator("#signal-plot .plot");
  await plot.hover({ position: { x: 300, y: (await plot.boundingBox()).height / 2 } });
  assert.ok((await page.locator(".tip:visible").textContent()).includes(markup));
  assert.equal(await page.locator("main img").count(), 0);
  assert.match(await curlOf(page), /joint=true/);
  assert.equal(linesOf(await downloadBy(page, "CSV")).length, 901);

  await page.reload();
  await settled(page);
  assert.equal((await factsOf(page)).Channels, "3");
  await chooseMethod(page, "FLSA");
  assert.equal((await factsOf(page)).Channels, undefined);
});

test("two channels share their states, which can be counted or turned off", async (t) => {
  const page = await openView(t, "signal");
  const isHigh = (i) => Math.floor(i / 17 + Math.sin(i / 40)) % 2 === 1;
  const donor = (i, noise) => (isHigh(i) ? 20 : 80) + 3 * noise();
  const acceptor = (i, noise) => (isHigh(i) ? 70 : 10) + 3 * noise();
  await openFile(page, "fret.csv", tableOf(900, { donor, acceptor }));
  await page.getByText("More channels").click();
  await page.getByRole("checkbox", { name: "donor" }).check();
  await settled(page);
  assert.equal((await factsOf(page)).Channels, "2");
  assert.equal(await page.locator("#state-panels").isVisible(), true);
  await page.getByText("Change the model").click();
  await page.locator("#part-states").selectOption("free");
  await settled(page);
  assert.equal(await noticeOf(page), "");
  assert.equal(await page.locator("#state-panels").isVisible(), false);
});

test("a trend has pieces of any order, and no SEG", async (t) => {
  const page = await openView(t, "signal");
  const height = (i, noise) => Math.abs(i - 120) / 10 + 0.05 * noise();
  await openFile(page, "roof.csv", tableOf(300, { x: (i) => 2 * i, height }));
  await chooseMethod(page, "Trend");
  const [first] = await rowsOf(page);
  assert.ok(Math.abs(numberOf(first.at(-1)) + 0.05) < 0.005, `${first}`);
  assert.equal(await page.locator("#signal-seg").isVisible(), false);
  assert.equal(linesOf(await downloadBy(page, "CSV"))[0], "index,position,y,estimate");
  const pieces = Number((await factsOf(page)).Segments);
  await page.getByRole("slider").fill("0");
  await settled(page);
  assert.ok((await factsOf(page)).Segments > 2 * pieces);
  await page.getByLabel("Pieces").selectOption("Cubic");
  await settled(page);
  assert.match(await curlOf(page), /v1\/trend.*order=3/);
  assert.equal(await noticeOf(page), "");
});
