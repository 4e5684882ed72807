import assert from "node:assert/strict";
import { test } from "node:test";

import { factsOf, hold, noticeOf, openFile, openView, press, rowsOf, settled } from "./harness.js";
import { genomeCsv, stepsText } from "./samples.js";

async function chooseMethod(page, name) {
  await page.getByRole("radio", { name }).check();
  await settled(page);
}

const ticksOf = (page) => page.locator("#signal-plot .dygraph-axis-label-x").allTextContents();
const segmentCount = async (page) => Number((await factsOf(page)).Segments.replace(",", ""));

/** How many pixels of a figure have the colour of the fit. */
function fitPixels(page, figure) {
  return page
    .locator(`${figure} canvas`)
    .first()
    .evaluate((canvas) => {
      const fit = getComputedStyle(canvas).getPropertyValue("--fit");
      const [r, g, b] = fit.match(/\w\w/g).map((byte) => parseInt(byte, 16));
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return data.filter((red, i) => red === r && data[i + 1] === g && data[i + 2] === b).length;
    });
}

test("it opens on the paper's signal, fitted and drawn", async (t) => {
  const page = await openView(t, "signal");
  const starts = (await rowsOf(page)).map(([start]) => start);
  assert.deepEqual(starts, ["0", "100", "110", "210", "220", "320", "330"]);
  assert.ok((await fitPixels(page, "#signal-plot")) > 1000);
});

test("a file's columns are guessed, and can be changed", async (t) => {
  const page = await openView(t, "signal");
  await openFile(page, "array.csv", genomeCsv());
  const { Samples, Segments, Outliers } = await factsOf(page);
  assert.deepEqual([Samples, Segments, Outliers], ["180", "5", "1"]);
  assert.deepEqual((await rowsOf(page))[2].slice(0, 4), ["chr2", "2,000", "3,900", "20"]);

  await page.getByLabel("Positions").selectOption("");
  await settled(page);
  assert.deepEqual((await rowsOf(page))[2].slice(0, 3), ["chr2", "80", "100"]);
  await page.getByLabel("Groups").selectOption("");
  await settled(page);
  assert.equal(await segmentCount(page), 3);
});

test("a table can be dropped, pasted, or typed into the dialog", async (t) => {
  const page = await openView(t, "signal");
  const dataTransfer = await page.evaluateHandle(
    (text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], "dropped.txt"));
      return transfer;
    },
    stepsText(60, 20),
  );
  await page.dispatchEvent("main", "drop", { dataTransfer });
  await settled(page);
  assert.equal(await segmentCount(page), 3);

  await page.evaluate(
    (text) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", text);
      document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    },
    stepsText(80, 20),
  );
  await settled(page);
  assert.equal(await segmentCount(page), 4);

  await press(page, "Paste…");
  await page.locator("#paste-text").fill(stepsText(100, 20));
  await press(page, "Fit it");
  await settled(page);
  assert.equal(await segmentCount(page), 5);
});

test("the fit follows the slider before it is let go", async (t) => {
  const page = await openView(t, "signal");
  for (const method of ["FLSA", "Preconditioned"]) {
    await chooseMethod(page, method);
    assert.equal(await page.locator("#detail-title").textContent(), "Solution path");
    assert.ok((await fitPixels(page, "#detail-plot")) > 0);
    const { x, y, width, height } = await page.getByRole("slider").boundingBox();
    await page.mouse.move(x + 2, y + height / 2);
    await page.mouse.down();
    await settled(page);
    assert.ok((await segmentCount(page)) > 50);
    await page.mouse.move(x + width, y + height / 2, { steps: 20 });
    await settled(page);
    assert.equal(await segmentCount(page), 1);
    await page.mouse.up();
  }
  await page.getByLabel("Choose for me").check();
  await settled(page);
  assert.equal(await segmentCount(page), 7);
});

test("penalties passed while a reply is awaited are skipped", async (t) => {
  const page = await openView(t, "signal");
  await chooseMethod(page, "FLSA");
  const asked = [];
  page.on("request", (request) => asked.push(request.url()));
  const release = await hold(page, /v1\/flsa/);
  for (const place of ["0.1", "0.3", "0.6", "1"]) await page.getByRole("slider").fill(place);
  release();
  await settled(page);
  assert.equal(asked.length, 2);
  assert.equal(await segmentCount(page), 1);
});

test("a late reply for another method is dropped", async (t) => {
  const page = await openView(t, "signal");
  const release = await hold(page, /v1\/flsa\?/);
  const sent = page.waitForRequest(/v1\/flsa\?/);
  await page.getByRole("radio", { name: "FLSA" }).check();
  const request = await sent;
  await chooseMethod(page, "Preconditioned");
  release();
  assert.equal(await request.response(), null);
  assert.match(await page.locator("#signal-plot .legend").textContent(), /Preconditioned/);
  assert.equal(await noticeOf(page), "");
});

test("long work shows progress, and can be cancelled and tried again", async (t) => {
  const page = await openView(t, "signal");
  const release = await hold(page, /v1\/flsa/);
  await page.getByRole("radio", { name: "FLSA" }).check();
  await page.getByRole("progressbar").waitFor();
  await press(page, "Cancel");
  await settled(page);
  assert.match(await noticeOf(page), /^Cancelled/);
  assert.equal(await segmentCount(page), 7);
  release();
  await press(page, "Try again");
  await settled(page);
  assert.ok((await segmentCount(page)) > 7);
});

test("a bad file gets the service's words, and the page goes on", async (t) => {
  const page = await openView(t, "signal", { expected: /status of 400/ });
  await openFile(page, "bad.csv", "level\n1\n2\noops\n4\n");
  assert.match(await noticeOf(page), /oops/);
  await openFile(page, "good.txt", stepsText(40, 20));
  assert.equal(await noticeOf(page), "");
  assert.equal(await segmentCount(page), 2);
});

test("a file that could be read in two ways gets a button for each", async (t) => {
  const page = await openView(t, "signal", { expected: /status of 400/ });
  await openFile(page, "unclear.txt", "1,234\n1,250\n5,125\n5,130\n");
  assert.notEqual(await noticeOf(page), "");
  await press(page, "Commas separate columns");
  await settled(page);
  assert.equal(await page.locator("#role-y").inputValue(), "2");
  assert.equal((await factsOf(page)).Samples, "4");

  await openFile(page, "wells.txt", "well 1,5\nwell 2,5\nwell 3,5\n");
  await press(page, "Spaces separate columns");
  await settled(page);
  assert.equal((await rowsOf(page))[0][3], "2.500");
});

test("of two columns that could be the chromosome, either can be chosen", async (t) => {
  const page = await openView(t, "signal", { expected: /status of 400/ });
  await openFile(page, "merged.csv", "chr,chrom,log2\n1,a,0\n1,b,0\n2,c,1\n2,c,1\n");
  const groups = async () => (await rowsOf(page)).map(([group]) => group);
  assert.equal(await page.getByLabel("Groups").inputValue(), "chr");
  assert.deepEqual(await groups(), ["1", "2"]);
  await page.getByLabel("Groups").selectOption("chrom");
  await settled(page);
  assert.deepEqual(await groups(), ["a", "b", "c"]);
});

test("a column of uncertainties is not guessed to be the signal", async (t) => {
  const page = await openView(t, "signal");
  await openFile(page, "trace.csv", "time,current,current_sd\n1,5,0.1\n2,5,0.2\n");
  assert.equal(await page.locator("#role-y").inputValue(), "current");
});

test("columns that share a name are offered by number", async (t) => {
  const page = await openView(t, "signal");
  await openFile(page, "twins.csv", "level,level\n1,7\n1,7\n1,7\n");
  assert.deepEqual(await page.locator("#role-y option").allTextContents(), ["1", "2"]);
  assert.equal((await rowsOf(page))[0][3], "7.000");
});

test("the table sorts, pages, and zooms the plot", async (t) => {
  const page = await openView(t, "signal");
  await openFile(page, "steps.txt", stepsText(400, 20));
  await press(page, "Start");
  await press(page, "Start");
  assert.equal((await rowsOf(page))[0][0], "380");
  await press(page, "Next page");
  assert.equal((await rowsOf(page))[0][0], "220");
  await page.locator("tbody:visible tr").first().press("Enter");
  const ticks = await ticksOf(page);
  assert.ok(ticks.length > 1 && ticks.every((tick) => tick >= 200 && tick <= 260), `${ticks}`);
});

test("the mouse zooms and pans, and a new fit keeps the view", async (t) => {
  const page = await openView(t, "signal");
  const whole = await ticksOf(page);
  const { x, y } = await page.locator("#signal-plot .plot").boundingBox();
  const drag = async (from, to) => {
    await page.mouse.move(x + from, y + 100);
    await page.mouse.down();
    await page.mouse.move(x + to, y + 100, { steps: 3 });
    await page.mouse.up();
    return ticksOf(page);
  };
  const zoomed = await drag(300, 600);
  assert.ok(zoomed[0] > 50 && zoomed.at(-1) < 250, `${zoomed}`);
  await page.keyboard.down("Shift");
  const panned = await drag(900, 300);
  await page.keyboard.up("Shift");
  assert.ok(panned[0] - zoomed[0] > 30, `${panned}`);
  await chooseMethod(page, "FLSA");
  assert.deepEqual(await ticksOf(page), panned);
  await press(page, "Show all");
  assert.deepEqual(await ticksOf(page), whole);
});

test("the keyboard alone zooms, changes the method and moves the slider", async (t) => {
  const page = await openView(t, "signal");
  const whole = await ticksOf(page);
  for (let tabs = 0; !(await page.locator("#signal-plot:focus").count()); tabs++) {
    assert.ok(tabs < 50, "Tab reaches the plot");
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("+");
  assert.notDeepEqual(await ticksOf(page), whole);
  await page.keyboard.press("0");
  assert.deepEqual(await ticksOf(page), whole);
  for (const key of ["Tab", "ArrowRight", "Tab", "End"]) {
    await page.keyboard.press(key);
    await settled(page);
  }
  assert.match(await page.locator("#signal-plot .legend").textContent(), /FLSA/);
  assert.equal(await segmentCount(page), 1);
});

test("a million samples are fitted and drawn", async (t) => {
  const page = await openView(t, "signal");
  await openFile(page, "long.txt", stepsText(1e6, 1e4));
  const { Samples, Segments } = await factsOf(page);
  assert.deepEqual([Samples, Segments], ["1,000,000", "100"]);
  assert.ok((await fitPixels(page, "#signal-plot")) > 1000);
});

test("one sample, equal samples, a sentinel and extreme scales are drawn", async (t) => {
  const page = await openView(t, "signal");
  const steps = stepsText(50, 25);
  const scaled = ["e300", "e-300"].map((power) => steps.replace(/$/gm, power));
  for (const text of ["5\n", "2\n2\n2\n2\n", `${steps}\n9.9e37\n1\n1\n`, ...scaled]) {
    await openFile(page, "odd.txt", text);
    for (const method of ["FLSA", "Preconditioned", "Automatic"]) {
      await chooseMethod(page, method);
      assert.equal(await noticeOf(page), "");
      assert.ok((await fitPixels(page, "#signal-plot")) > 0, `${method} on ${text}`);
    }
  }
});

test("markup in a file stays text", async (t) => {
  const page = await openView(t, "signal");
  const markup = "<img src=x onerror=alert(1)>";
  await openFile(page, `${markup}.csv`, genomeCsv({ labels: [markup, "b", "c"], name: markup }));
  await page.locator("#signal-plot .plot").hover({ position: { x: 100, y: 100 } });
  assert.ok((await page.locator(".tip:visible").textContent()).includes(markup));
  assert.equal(await page.locator("#signal-plot .y-title").textContent(), markup);
  assert.equal((await rowsOf(page))[0][0], markup);
  assert.equal(await page.locator("main img").count(), 0);
});
