// The automatic fit's model: its baseline, its words, and the form that changes it.

import assert from "node:assert/strict";
import { test } from "node:test";

import { gaussian } from "../../server/page/site/base/random.js";
import { describeModel, describeRunnerUp } from "../../server/page/site/signal/model.js";
import { curlOf, factsOf, noticeOf, openFile, openView, settled, typeInto } from "./harness.js";

const TIMES = Array.from({ length: 600 }, (_, row) => 599 - row);
const cycleAt = (time) => 2 * Math.sin((2 * Math.PI * time) / 50);
const levelAt = (time) => (time < 300 ? 0 : 3);

/** One step on a cycle, listed backwards. */
function cycleCsv() {
  const noise = gaussian(9);
  const line = (time) => `${time},${(levelAt(time) + cycleAt(time) + 0.1 * noise()).toFixed(3)}`;
  return ["time,level", ...TIMES.map(line)].join("\n");
}

const textOf = (page, id) => page.locator(id).textContent();

/** The greatest tick of the residuals' axis. */
async function residualReach(page) {
  const ticks = await page.locator("#detail-plot .dygraph-axis-label-y").allTextContents();
  return Number(ticks.at(-1));
}

/** How many rows of the plot's pixels have the colour of the fit, in its left quarter. */
function fitHeight(page) {
  return page
    .locator("#signal-plot canvas")
    .first()
    .evaluate((canvas) => {
      const red = parseInt(getComputedStyle(canvas).getPropertyValue("--fit").slice(1, 3), 16);
      const width = canvas.width >> 2;
      const { data } = canvas.getContext("2d").getImageData(0, 0, width, canvas.height);
      const rows = new Set();
      for (let i = 0; i < data.length; i += 4) {
        if (data[i] === red && data[i + 2] < 60) rows.add(Math.floor(i / 4 / width));
      }
      return rows.size / canvas.height;
    });
}

test("a baseline is drawn with its steps, until a penalty asks for plain ones", async (t) => {
  const page = await openView(t, "signal");
  await openFile(page, "tide.csv", cycleCsv());
  const assertCycle = async () => {
    assert.match(
      await textOf(page, "#signal-model"),
      /^Steps on a .*cycle \(every (50|49\.9)[.\d]* units of time\)/,
    );
    assert.match(await textOf(page, "#signal-rival"), /next best model/);
    assert.match(await textOf(page, "#signal-plot .legend"), /Steps and baseline.*Steps alone/);
    assert.equal(await page.locator("#part-noise").isEnabled(), true);
    assert.ok((await fitHeight(page)) > 0.35);
    assert.ok((await residualReach(page)) < 0.5);
  };
  await assertCycle();

  await page.getByText("Change the model").click();
  await typeInto(page, "#part-penalty", "500\n");
  await settled(page);
  assert.equal((await factsOf(page)).Segments, "2");
  assert.equal(await page.locator("#part-noise").isEnabled(), false);
  assert.match(await textOf(page, "#signal-model"), /flat baseline/);
  assert.doesNotMatch(await textOf(page, "#signal-plot .legend"), /baseline/);
  assert.ok((await fitHeight(page)) < 0.05);
  await page.locator("#part-penalty").fill("");
  await page.keyboard.press("Enter");
  await settled(page);
  await assertCycle();
});

test("the parts of the model can be fixed, and a new file frees them", async (t) => {
  const page = await openView(t, "signal");
  await openFile(page, "tide.csv", cycleCsv());
  await page.getByText("Change the model").click();
  await page.locator("#part-noise").selectOption("uneven");
  await typeInto(page, "#part-min_jump", "4\n");
  await settled(page);
  assert.match(await textOf(page, "#signal-model"), /^No steps.*varies in size/);
  assert.match(await curlOf(page), /noise=uneven&min_jump=4/);
  assert.equal(await textOf(page, "#parts summary"), "Change the model (2 set)");
  await typeInto(page, "#part-min_jump", "-1\n");
  await settled(page);
  assert.match(await noticeOf(page), /least jump must be/);
  await openFile(page, "again.csv", cycleCsv());
  assert.match(await textOf(page, "#signal-model"), /^Steps.*independent noise/);
  assert.equal(await page.locator("#part-min_jump").inputValue(), "");
});

test("each part of a model is put into words", () => {
  const fit = { hasJumps: true, positions: "" };
  const model = { noise: "correlated", baseline: "drift", states: 2, correlation: 0.8123 };
  assert.equal(
    describeModel({ ...model, rise_time: 2.46, repeats: 3 }, fit),
    "Steps between 2 recurring levels on a drifting baseline, in noise that carries over between " +
      "samples (correlation 0.81). A step takes about 2.5 samples. Each reading was logged 3 times.",
  );
  assert.equal(
    describeModel(
      { noise: "uneven", baseline: "cycle", states: "free", period: 24 },
      { ...fit, hasJumps: false },
    ),
    "No steps on a repeating cycle (every 24 samples), in noise that varies in size.",
  );
  assert.equal(
    describeRunnerUp({ ...model, runner_up: { ...model, states: 3, margin: 9 } }),
    "The next best model, with 3 recurring levels, fits nearly as well.",
  );
  assert.equal(describeRunnerUp(model), "");
});
