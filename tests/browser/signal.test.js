import assert from "node:assert/strict";
import { test } from "node:test";

import {
  browserName,
  chooseMethod,
  factsOf,
  noticeOf,
  openFile,
  openView,
  press,
  rowsOf,
  settled,
  typeInto,
} from "./harness.js";
import { genomeCsv, stepsText } from "./samples.js";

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
  assert.deepEqual([Samples, Segments, Outliers], ["179", "5", "1"]);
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
      // Firefox empties the clipboard of a ClipboardEvent that a script makes.
      const paste = Object.assign(new Event("paste", { bubbles: true }), { clipboardData });
      document.body.dispatchEvent(paste);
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
  await press(page, "Choose for me");
  await settled(page);
  assert.equal(await segmentCount(page), 7);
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

test("a far level does not blur the others, and missing samples are not counted", async (t) => {
  const page = await openView(t, "signal");
  for (const far of ["-9999", "9.9e37"]) {
    const samples = [0.1, 0.11, 0.09, 0.1, far, far, far, 0.4, 0.41, "NA", 0.39, 0.4];
    await openFile(page, "gaps.txt", samples.join("\n"));
    const rows = await rowsOf(page);
    const numbers = (column) =>
      rows.map((row) => Number(row[column].replace("−", "-").replace(",", "")));
    assert.deepEqual(numbers(3), [0.1, Number(far), 0.4]);
    assert.deepEqual(numbers(2), [4, 3, 4]);
    const { Samples, Missing } = await factsOf(page);
    assert.deepEqual([Samples, Missing], ["11", "1"]);
  }
});

test("the path's label stays whole at a penalty beyond either end", async (t) => {
  const page = await openView(t, "signal");
  await chooseMethod(page, "FLSA");
  await page.evaluate(() => {
    const { fillText } = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
      window.painted = { text, left: x, right: x + this.measureText(text).width };
      fillText.call(this, text, x, y);
    };
  });
  const plot = await page.locator("#detail-plot .plot").boundingBox();
  const tick = await page.locator("#detail-plot .dygraph-axis-label-y").first().boundingBox();
  for (const penalty of ["0", "0.001", "1e9"]) {
    await typeInto(page, "#penalty-box", `${penalty}\n`);
    await settled(page);
    const { text, left, right } = await page.evaluate(() => window.painted);
    assert.equal(parseInt(text), await segmentCount(page));
    assert.ok(left > tick.x + tick.width - plot.x && right < plot.width, `${left} to ${right}`);
  }
});

const TOUCH = { skip: browserName !== "chromium" && "Only Chromium's driver can swipe." };

test("a finger scrolls the page across the plot, and two zoom it", TOUCH, async (t) => {
  const viewport = { width: 360, height: 740 };
  const page = await openView(t, "signal", { viewport, hasTouch: true, isMobile: true });
  const driver = await page.context().newCDPSession(page);
  const y = (await page.locator("#signal-plot .plot").boundingBox()).y + 150;
  const gesture = async (fingersAt) => {
    for (let step = 0; step <= 10; step++) {
      const touchPoints = fingersAt(step).map(([x, y], id) => ({ x, y, id }));
      const type = step ? "touchMove" : "touchStart";
      await driver.send("Input.dispatchTouchEvent", { type, touchPoints });
    }
    await driver.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    return ticksOf(page);
  };
  const zoomed = await gesture((step) => [-1, 1].map((side) => [200 + side * (20 + 8 * step), y]));
  assert.ok(zoomed[0] > 100 && zoomed.at(-1) < 330, `${zoomed}`);
  const panned = await gesture((step) => [[300 - 20 * step, y]]);
  assert.ok(panned[0] - zoomed[0] > 20, `${panned}`);
  await gesture((step) => [[200, y - 14 * step]]);
  await page.waitForFunction(() => scrollY > 80);
});

test("refusals are in the page's words, and name the file", async (t) => {
  const page = await openView(t, "signal", { expected: /status of 4/ });
  for (const [text, words] of [
    ['{"y": [1, 2]}', /JSON.*Save it as CSV\.$/],
    ["time,level0,1.51,2.52,3.53,4.5", /line of its own/],
    ["data.csv", /name of a file/],
    ["1\0\n\x002\0", /UTF-8\.$/],
    ["1,234\n1,250\n5,125\n", /two columns\.Commas/],
    ["", /empty/],
  ]) {
    await openFile(page, "odd.txt", text);
    const notice = await noticeOf(page);
    assert.match(notice, /^odd\.txt was not fitted\. /);
    assert.match(notice, words);
    assert.doesNotMatch(notice, /curl|query|body|=|application\//);
  }
});
