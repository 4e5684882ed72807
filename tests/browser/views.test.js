// The regression, recovery and API views, and every view on a phone.

import assert from "node:assert/strict";
import { test } from "node:test";

import { gaussian } from "../../server/page/site/base/random.js";
import { runWithCurl, scratchFolder } from "../support/service.js";
import {
  browserName,
  curlOf,
  downloadBy,
  factsOf,
  goTo,
  noticeOf,
  openFile,
  openView,
  press,
  rowsOf,
  service,
  settled,
  typeInto,
} from "./harness.js";
import { genomeCsv, stepsText } from "./samples.js";

test("regression finds a file's band, and fits the penalties that are clicked", async (t) => {
  const page = await openView(t, "regression");
  assert.equal((await factsOf(page)).Predictors, "100");

  const noise = gaussian(3);
  const rows = Array.from({ length: 40 }, () => {
    const x = Array.from({ length: 12 }, noise);
    return [...x, 3 * (x[4] + x[5] + x[6]) + 0.1 * noise()];
  });
  const names = [...rows[0].slice(1).map((_, j) => `=w${j + 1}`), "yield"];
  await openFile(page, "assay.csv", [names, ...rows].join("\n"));
  const lines = (await downloadBy(page, "CSV")).bytes.toString().trim().split("\n").slice(2);
  const cells = lines.map((line) => line.split(","));
  assert.equal(cells.map(([, , , value]) => Math.round(Math.abs(value))).join(""), "000033300000");
  assert.equal(cells[0][1], `"'=w1"`, "a name is not a formula");
  assert.ok((await rowsOf(page)).some(([from]) => from === "=w5"));

  const surface = page.locator("#surface-plot .plot");
  await surface.click({ position: { x: (await surface.boundingBox()).width - 15, y: 15 } });
  await settled(page);
  assert.equal((await factsOf(page)).Bands, "0");

  await page.getByLabel("First predictor").selectOption("yield");
  await settled(page);
  assert.match(await noticeOf(page), /first before the last/);
});

test("regression passes over a row index, and fits a grid that ends in 0", async (t) => {
  const page = await openView(t, "regression");
  const noise = gaussian(4);
  const rows = Array.from({ length: 30 }, (_, i) => {
    const x = Array.from({ length: 3 }, noise);
    return [i, x[0] - 2 * x[1] + 3 * x[2] + 0.1 * noise(), ...x];
  });
  await openFile(page, "oils.csv", [",melting,C14:0,C16:0,C18:1", ...rows].join("\n"));
  const chosen = (role) => page.locator(`#regression-${role}`).inputValue();
  const roles = await Promise.all(["response", "first", "last"].map(chosen));
  assert.deepEqual(roles, ["melting", "C14:0", "C18:1"]);
  const ticks = await page.locator("#surface-plot .dygraph-axis-label-y").allTextContents();
  assert.equal(ticks[0], "0");
  assert.equal(await chosen("lambda1"), "0");
});

test("recovery repeats the paper's result, and takes a group of the current fit", async (t) => {
  const page = await openView(t, "signal");
  await openFile(page, "array.csv", genomeCsv());
  await goTo(page, "Recovery");
  const findings = page.locator("#findings");
  assert.match(await findings.textContent(), /FLSA cannot be trusted.*2 staircases/);
  const csv = (await downloadBy(page, "CSV")).bytes.toString();
  const recovery = Number(/^preconditioned,0.25,([^,]+)/m.exec(csv)[1]);
  assert.ok(Math.abs(recovery - 0.93) < 0.05, `${recovery}`);

  await page.getByLabel("Truth").selectOption({ index: 1 });
  await settled(page);
  assert.match(await page.locator("#recovery-truth :checked").textContent(), /chr2 \(2 jumps\)/);
  assert.match(await findings.textContent(), /At this noise, the FLSA .*In 1,000 trials/);
  const { results } = JSON.parse(await runWithCurl(await curlOf(page), service, scratchFolder(t)));
  assert.ok(results.length >= 3 * 16);

  await goTo(page, "Signal");
  await goTo(page, "Recovery");
  assert.match(await page.locator("#recovery-truth :checked").textContent(), /chr2/);
});

test("cancelling a real simulation frees the service", async (t) => {
  const page = await openView(t, "recovery");
  await typeInto(page, "#recovery-trials", "700000");
  await Promise.all([page.waitForRequest(/v1\/simulate/), press(page, "Run")]);
  await press(page, "Cancel");
  await settled(page);
  assert.match(await noticeOf(page), /You cancelled it/);
  await goTo(page, "Signal");
  assert.equal((await factsOf(page)).Segments, "7");
});

test("the reference describes every operation, with examples that work", async (t) => {
  const page = await openView(t, "reference");
  const { paths } = await (await fetch(`${service.url}/openapi.json`)).json();
  assert.deepEqual(
    await page.locator("#operations summary code").allTextContents(),
    Object.keys(paths),
  );
  const flsa = page.locator("#operations details").first();
  assert.match(await flsa.textContent(), /lambda2.*number ≥ 0/);
  await flsa.locator("summary").click();
  await press(page, "Send it");
  const reply = await flsa.getByRole("status").textContent();
  assert.ok(JSON.parse(reply).estimate);
  assert.match(reply, /^ {2}"estimate": \[[^\n]+\],$/m);
  assert.match(await flsa.textContent(), /names its columns.*by name or by number.*\?y=COLUMN/s);

  const commands = await page.locator("#operations h3 + pre").allTextContents();
  assert.equal(commands.length, Object.values(paths).filter(({ post }) => post).length);
  await runWithCurl(commands.join("\n"), service, scratchFolder(t));
});

test("hidden plots bear a resize, and fill their room when they are shown again", async (t) => {
  const page = await openView(t, "regression");
  await goTo(page, "Signal");
  await page.setViewportSize({ width: 700, height: 700 });
  await page.waitForFunction(() => document.querySelector("#signal-plot canvas").clientWidth < 700);
  await goTo(page, "Regression");
  await page.waitForFunction(() => {
    const plot = document.querySelector("#surface-plot .plot");
    return plot.querySelector("canvas").clientWidth === plot.clientWidth;
  });
});

test("every view fits a phone, in dark mode", async (t) => {
  const viewport = { width: 360, height: 740 };
  const page = await openView(t, "signal", { viewport, colorScheme: "dark" });
  await openFile(page, "array.csv", genomeCsv());
  for (const name of ["Signal", "Image", "Regression", "Recovery", "API"]) {
    await goTo(page, name);
    const excess = (html) => html.scrollWidth - html.clientWidth;
    assert.equal(await page.locator("html").evaluate(excess), 0, name);
  }
  // Firefox cannot be told to prefer dark.
  if (browserName === "firefox") return;
  const paper = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.ok(
    paper.match(/\d+/g).every((channel) => channel < 50),
    paper,
  );
});

test("regression takes falling wavelengths with decimal commas, and counts usable rows", async (t) => {
  const page = await openView(t, "regression", { expected: /status of 400/ });
  const noise = gaussian(6);
  const names = Array.from({ length: 20 }, (_, j) => String(1700.5 - 10.25 * j));
  const rows = Array.from({ length: 40 }, (_, i) => {
    const x = names.map(noise);
    return [i ? 3 * (x[2] + x[3]) + 0.1 * noise() : "NA", ...x];
  });
  const text = [["fat", ...names], ...rows].map((row) => row.join(";")).join("\n");
  await openFile(page, "milk.csv", text.replaceAll(".", ","));
  await press(page, "The first row has names");
  await settled(page);
  const { Rows, Missing, Predictors } = await factsOf(page);
  assert.deepEqual([Rows, Missing, Predictors], ["39", "1", "20"]);
  const labels = await page.locator("#coefficient-plot .dygraph-axis-label-x").allTextContents();
  const ticks = labels.map((label) => Number(label.replace(",", "")));
  assert.deepEqual([Math.max(...ticks), Math.min(...ticks) > 1490], [1700, true]);
  assert.ok((await rowsOf(page)).some(([from]) => from === "1680"));
});

test("the arrows walk the grid of scores", async (t) => {
  const page = await openView(t, "regression");
  const after = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
    await settled(page);
    const boxes = ["1", "2"].map((k) => page.locator(`#regression-lambda${k}`).inputValue());
    return (await Promise.all(boxes)).map(Number);
  };
  await page.locator("#own-units").focus();
  const start = await after("Tab");
  const moved = await after("ArrowUp", "ArrowLeft");
  assert.ok(moved[0] > start[0] && moved[1] < start[1], `${start} to ${moved}`);
  assert.deepEqual(await after("ArrowDown", "ArrowRight"), start);
  await after(...Array(30).fill("ArrowUp"));
  assert.equal((await factsOf(page)).Bands, "0");
});

test("recovery's verdict on the FLSA goes by the trials, and each run has new noise", async (t) => {
  const page = await openView(t, "signal");
  await openFile(page, "blinks.txt", stepsText(800, 100, 0.4));
  await goTo(page, "Recovery");
  const findings = page.locator("#findings");
  const first = await findings.textContent();
  const [, low, high] = /preconditioned fit in \S+ \((\S+)% to (\S+)%\)/.exec(first);
  assert.ok(low < 93.2 && high > 93.2, `the true rate is within ${low} to ${high}`);
  await press(page, "Run");
  await settled(page);
  assert.notEqual(await findings.textContent(), first);

  await page.getByLabel("Truth").selectOption({ index: 1 });
  await settled(page);
  assert.match(
    await findings.textContent(),
    /FLSA (almost never recovers|usually misses).*no staircase/,
  );
});
