// A result is current or plainly marked, and an export is of the settings shown, however replies
// are delayed, cut or refused.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { gaussian } from "../../server/page/site/base/random.js";
import { exampleSpectra } from "../../server/page/site/regression/example.js";
import { runWithCurl, scratchFolder } from "../support/service.js";
import {
  chooseMethod,
  curlOf,
  downloadBy,
  factsOf,
  goTo,
  linesOf,
  markOf,
  nextDownload,
  noticeOf,
  openFile,
  openView,
  pickFile,
  press,
  rowsOf,
  service,
  settled,
  typeInto,
} from "./harness.js";
import { genomeCsv, stepsText } from "./samples.js";

/** Chromium logs each request that fails. */
const FAULTS = { expected: /Failed to load resource/ };

const segmentsOf = async (page) => (await factsOf(page)).Segments;
const canSave = (page) => page.getByRole("button", { name: "CSV" }).isEnabled();
const valueOf = (page, box) => page.locator(box).inputValue();
const paramsOf = (command) => new URL(/'(http[^']+)'/.exec(command)[1]).searchParams;

async function enter(page, box, text) {
  await typeInto(page, box, text);
  await page.keyboard.press("Enter");
}

/** Presses a button while the fit that the press itself sets off is held back. */
async function pressEarly(page, pattern, take) {
  const { arrived, release } = page.proxy.hold(pattern);
  const taken = take();
  await arrived();
  await page
    .getByText(/^Preparing the/)
    .filter({ visible: true })
    .waitFor();
  assert.equal(await markOf(page), "Out of date");
  release();
  return taken;
}

test("every export is of a penalty that was typed and not entered", async (t) => {
  const page = await openView(t, "signal");
  await typeInto(page, "#penalty-box", "1e9");
  const seg = await pressEarly(page, /strictness=1000000000/, () => downloadBy(page, "SEG"));
  assert.equal(linesOf(seg).length, 1 + 1);

  await typeInto(page, "#penalty-box", "1.23456789");
  const command = await pressEarly(page, /strictness=1.2/, () => curlOf(page));
  assert.equal(paramsOf(command).get("strictness"), "1.23456789");
  assert.equal(await valueOf(page, "#penalty-box"), "1.23456789");

  await typeInto(page, "#penalty-box", "1e8");
  const early = await pressEarly(page, /strictness=100000000/, () => downloadBy(page, "PNG"));
  assert.equal(await markOf(page), "");
  assert.ok(early.bytes.equals((await downloadBy(page, "PNG")).bytes));

  await goTo(page, "Regression");
  await typeInto(page, "#regression-lambda1", "1000");
  const csv = await pressEarly(page, /lambda1=1000/, () => downloadBy(page, "CSV"));
  assert.ok(
    linesOf(csv)
      .slice(2)
      .every((line) => line.includes(",0,0,1000,")),
  );
});

test("an export that the settings overtake says so, and saves nothing", async (t) => {
  const page = await openView(t, "signal");
  const { arrived } = page.proxy.hold(/strictness=5/);
  await typeInto(page, "#penalty-box", "5");
  await press(page, "CSV");
  await arrived();
  await chooseMethod(page, "FLSA");
  assert.match(await noticeOf(page), /CSV of Example signal was not made.*settings changed/);
  assert.ok(!page.proxy.asked.some((url) => url.includes("format=")));
  await press(page, "Dismiss");
  assert.equal(await noticeOf(page), "");
});

test("a refused file takes away the fit of another of its name", async (t) => {
  const page = await openView(t, "signal", FAULTS);
  for (const name of ["Signal", "Regression"]) {
    await goTo(page, name);
    await openFile(page, "run.csv", `y,x1,x2\n${"1,2,4\n2,1,3\n4,3,3\n".repeat(4)}`);
    assert.notDeepEqual(await factsOf(page), {});
    await openFile(page, "run.csv", "y,x1,x2\n1,2,3\n1,2\n1,2,3\n");
    assert.match(await noticeOf(page), /^run\.csv was not fitted\. Line 3/);
    assert.deepEqual(await factsOf(page), {});
    assert.equal(await page.getByRole("button", { name: "CSV" }).count(), 0);
    assert.equal(await page.getByRole("combobox").count(), 0);
  }
});

const FAILURES = {
  "is refused": [(proxy) => proxy.fail(/v1/, 503, { detail: "It is busy." }), /It is busy/],
  "fails at a proxy": [(proxy) => proxy.fail(/v1/, 504, "<h1>Time-out"), /status 504/],
  "is answered by a login page": [(proxy) => proxy.fail(/v1/, 200, "<h1>Log in"), /sign in/],
  "gets no reply": [(proxy) => proxy.drop(/v1/), /does not answer/],
  "is cut": [(proxy) => proxy.cut(/v1/), /cut short/],
  "is cut unannounced": [(proxy) => proxy.cut(/v1/, { withLength: false }), /cut short/],
};

for (const [what, [breakIt, words]] of Object.entries(FAILURES)) {
  test(`a refit that ${what} leaves the old one marked, until it is tried again`, async (t) => {
    const page = await openView(t, "signal", FAULTS);
    for (const [name, box, fact, count] of [
      ["Signal", "#penalty-box", "Segments", "1"],
      ["Regression", "#regression-lambda1", "Bands", "0"],
    ]) {
      await goTo(page, name);
      const mend = breakIt(page.proxy);
      await enter(page, box, "1e9");
      await settled(page);
      assert.match(await noticeOf(page), /^Example \w+ was not fitted/);
      assert.match(await noticeOf(page), words);
      assert.deepEqual([await markOf(page), await canSave(page)], ["Out of date", false]);
      mend();
      await press(page, "Try again");
      await settled(page);
      assert.equal((await factsOf(page))[fact], count);
      assert.deepEqual([await noticeOf(page), await markOf(page)], ["", ""]);
    }
  });
}

test("long work shows progress, and can be cancelled and tried again", async (t) => {
  const page = await openView(t, "signal");
  const { release } = page.proxy.hold(/v1\/flsa/);
  await page.getByRole("radio", { name: "FLSA" }).check();
  await page.getByRole("progressbar").waitFor();
  await press(page, "Cancel");
  await settled(page);
  assert.match(await noticeOf(page), /You cancelled it/);
  assert.deepEqual([await markOf(page), await canSave(page)], ["Out of date", false]);
  assert.equal(await valueOf(page, "#penalty-box"), "", "the other method's penalty is gone");
  release();
  await press(page, "Try again");
  await settled(page);
  assert.ok((await segmentsOf(page)) > 7);
});

test("penalties can be given where the service fails to choose them", async (t) => {
  const page = await openView(t, "signal", FAULTS);
  page.proxy.fail(/v1\/(segment|regression)(?!.*(penalty|lambda2)=)/, 422, { detail: "Too slow." });
  await openFile(page, "hard.txt", stepsText(60, 20));
  assert.match(await noticeOf(page), /Too slow/);
  await page.getByText("Change the model").click();
  await enter(page, "#part-penalty", "1");
  await settled(page);
  assert.deepEqual([await noticeOf(page), await segmentsOf(page)], ["", "3"]);

  await goTo(page, "Regression");
  assert.match(await noticeOf(page), /Too slow/);
  for (const name of ["lambda1", "lambda2"]) await enter(page, `#regression-${name}`, "1000");
  await settled(page);
  assert.deepEqual([await noticeOf(page), (await factsOf(page)).Bands], ["", "0"]);
});

test("an entry that is no penalty is refused, and the old fit cannot be saved", async (t) => {
  const page = await openView(t, "signal");
  await enter(page, "#penalty-box", "-1");
  await settled(page);
  assert.match(await noticeOf(page), /strictness must be/);
  assert.deepEqual([await valueOf(page, "#penalty-box"), await canSave(page)], ["-1", false]);
  await press(page, "Choose for me");
  await settled(page);
  assert.ok((await canSave(page)) && (await valueOf(page, "#penalty-box")) > 0);
});

test("a reply leaves a box alone while it is typed in, and no penalty is rounded", async (t) => {
  const page = await openView(t, "regression");
  const chosen = await page.evaluate(
    async ([url, body]) => {
      const headers = { "Content-Type": "text/csv" };
      return (await fetch(url, { method: "POST", headers, body })).json();
    },
    [
      page.proxy.asked.find((url) => url.includes("v1/regression")),
      await exampleSpectra().body.text(),
    ],
  );

  const { arrived, release } = page.proxy.hold(/lambda1=/);
  await typeInto(page, "#regression-lambda1", "0.0123456");
  await page.keyboard.press("Tab");
  await page.keyboard.type("0.76");
  await arrived();
  assert.ok(page.proxy.asked.at(-1).endsWith(`lambda1=0.0123456&lambda2=${chosen.lambda2}`));
  release();
  await settled(page);
  await page.keyboard.type("54321");
  const params = paramsOf(await curlOf(page));
  assert.deepEqual([params.get("lambda1"), params.get("lambda2")], ["0.0123456", "0.7654321"]);
  assert.equal(await valueOf(page, "#regression-lambda1"), "0.0123456");
});

test("“Choose for me” gives the service's own fit, however often it is pressed", async (t) => {
  const page = await openView(t, "signal");
  await chooseMethod(page, "FLSA");
  const own = await rowsOf(page);
  await enter(page, "#penalty-box", "1e9");
  for (let presses = 0; presses < 2; presses++) {
    await press(page, "Choose for me");
    await settled(page);
    assert.deepEqual(await rowsOf(page), own);
  }
});

test("penalties passed while a reply is awaited are skipped", async (t) => {
  const page = await openView(t, "signal");
  await chooseMethod(page, "FLSA");
  const before = page.proxy.asked.length;
  const { release } = page.proxy.hold(/v1\/flsa/);
  for (const place of ["0.1", "0.3", "0.6", "1"]) await page.getByRole("slider").fill(place);
  release();
  await settled(page);
  assert.equal(page.proxy.asked.length - before, 2);
  assert.equal(await segmentsOf(page), "1");
});

test("a late reply for another method is dropped", async (t) => {
  const page = await openView(t, "signal");
  const { arrived, release } = page.proxy.hold(/v1\/flsa\?/);
  await page.getByRole("radio", { name: "FLSA" }).check();
  await arrived();
  await chooseMethod(page, "Preconditioned");
  release();
  assert.equal(linesOf(await downloadBy(page, "SEG")).length, 1 + 7);
  assert.match(await page.locator("#signal-plot .legend").textContent(), /Preconditioned/);
  assert.equal(await noticeOf(page), "");
});

test("downloads end neither each other nor a new fit", async (t) => {
  const page = await openView(t, "signal");
  const { release } = page.proxy.hold(/format=/);
  await press(page, "CSV");
  await press(page, "SEG");
  await enter(page, "#penalty-box", "1e9");
  await page.locator("#signal-view[data-result=current]").waitFor();
  assert.equal(await segmentsOf(page), "1");
  release();
  const names = [await nextDownload(), await nextDownload()].map(({ name }) => name);
  assert.deepEqual(names.sort(), ["Example-signal-fit.csv", "Example-signal-fit.seg"]);
  assert.ok(!page.proxy.asked.some((url) => /penalty=.*format=/.test(url)));
});

test("half a download is not saved, and another does not hide that", async (t) => {
  const page = await openView(t, "signal", FAULTS);
  const mend = page.proxy.cut(/format=csv/);
  await press(page, "CSV");
  await settled(page);
  assert.match((await downloadBy(page, "SEG")).name, /seg$/);
  assert.match(await noticeOf(page), /^The CSV of Example signal was not made\. .*cut short/);
  mend();
  assert.equal(linesOf(await downloadBy(page, "Try again")).length, 1 + 430);
});

test("a method that is chosen while a file is read applies to that file", async (t) => {
  const page = await openView(t, "signal");
  const { arrived, release } = page.proxy.hold(/v1\/table/);
  await pickFile(page, "slow.txt", stepsText(60, 20));
  await arrived();
  await page.getByRole("radio", { name: "Preconditioned" }).check();
  assert.equal(await markOf(page), "Out of date");
  release();
  await settled(page);
  assert.equal((await factsOf(page)).Samples, "60");
  assert.match(await page.locator("#signal-plot .legend").textContent(), /Preconditioned/);
});

test("a reload brings back each view's file and settings", async (t) => {
  const page = await openView(t, "regression");
  await enter(page, "#regression-lambda2", "0.54321");
  await settled(page);
  const bands = await rowsOf(page);
  await goTo(page, "Signal");
  await openFile(page, "array.csv", genomeCsv({ name: "größe" }));
  await page.getByLabel("Positions").selectOption("");
  await chooseMethod(page, "FLSA");
  await enter(page, "#penalty-box", "0.123456");
  await settled(page);
  const before = [await rowsOf(page), await curlOf(page)];

  await page.reload();
  await page.reload();
  await settled(page);
  assert.deepEqual([await rowsOf(page), await curlOf(page)], before);
  assert.equal(await valueOf(page, "#penalty-box"), "0.123456");
  await goTo(page, "Regression");
  assert.deepEqual(await rowsOf(page), bands);
});

test("a file that is too large to keep is asked for again, and gets its settings back", async (t) => {
  const page = await openView(t, "signal");
  const text = `note,level\n${stepsText(5000, 1000).replace(/^/gm, `${"x".repeat(900)},`)}`;
  await openFile(page, "large.csv", text);
  await enter(page, "#penalty-box", "1e9");
  await page.reload();
  await settled(page);
  assert.match(await noticeOf(page), /^large\.csv .*reload\. Open it again/);
  assert.deepEqual(await factsOf(page), {});
  await openFile(page, "large.csv", text);
  assert.equal(await segmentsOf(page), "1");
});

test("after any run of changes and faults, the fit shown is that of the controls", async (t) => {
  const page = await openView(t, "signal", FAULTS);
  const noise = gaussian(8);
  const draw = (count) => Math.floor(Math.abs(noise()) * 1e6) % count;
  const pick = (list) => list[draw(list.length)];
  const files = [2, 3, 4].map((count) => [`${count}.txt`, stepsText(30 * count, 30)]);
  const folder = scratchFolder(t);
  for (const [name, text] of files) writeFileSync(join(folder, name), text);
  const changes = [
    () => pickFile(page, ...pick(files)),
    () => page.getByRole("radio").nth(draw(3)).press("Space"),
    () => enter(page, "#penalty-box", pick(["0.01", "0.3", "50", "-1"])),
    () => page.getByRole("button", { name: "Choose for me" }).press("Enter"),
  ];
  await openFile(page, ...files[0]);
  for (let round = 0; round < 8; round++) {
    const mend = page.proxy.on(/v1/, async (fetchOwn) => {
      await sleep(draw(200));
      return draw(5) ? fetchOwn() : { status: 502, headers: {}, body: "" };
    });
    for (let step = 0; step < 4; step++) await pick(changes)();
    await settled(page);
    mend();
    if ((await noticeOf(page)) !== "") {
      assert.equal(await page.locator("#signal-csv").isEnabled(), false);
      await press(page, "Choose for me");
      await settled(page);
    }
    const command = await curlOf(page);
    const method = await page.locator("[name=method]:checked").inputValue();
    assert.ok(command.includes(`v1/${method}?`), command);
    assert.ok(command.includes(await page.locator("#signal-name").textContent()), command);
    const { segments } = JSON.parse(await runWithCurl(command, service, folder));
    assert.equal(await segmentsOf(page), String(segments.length));
  }
});

test("recovery saves a whole table or none", async (t) => {
  const page = await openView(t, "recovery");
  const { arrived, release } = page.proxy.hold(/simulate\?sigma=0.5&/);
  await enter(page, "#recovery-trials", "20");
  await arrived();
  assert.equal(await markOf(page), "Unfinished");
  await press(page, "Cancel");
  await settled(page);
  assert.deepEqual([await markOf(page), await canSave(page)], ["Unfinished", false]);

  await press(page, "Try again");
  const saved = downloadBy(page, "CSV");
  await page.getByText("Preparing the CSV").waitFor();
  release();
  assert.equal(linesOf(await saved).length, 1 + 3 * 16);
});

test("recovery stays with the user's signal through refits and a reload", async (t) => {
  const page = await openView(t, "signal");
  const truth = () => valueOf(page, "#recovery-truth");
  const refit = async (penalty) => {
    await goTo(page, "Signal");
    const { release } = page.proxy.hold(/v1\/segment/);
    await enter(page, "#penalty-box", penalty);
    await goTo(page, "Recovery");
    release();
    await page.locator("#signal-view[data-result=current]").waitFor({ state: "attached" });
    await settled(page);
  };
  await openFile(page, "array.csv", genomeCsv());
  await goTo(page, "Recovery");
  await enter(page, "#recovery-trials", "10");
  await page.getByLabel("Truth").selectOption({ index: 1 });
  await refit("0.002");
  assert.match(await truth(), /^chromosome chr2 \(\d\d jumps\) of array\.csv$/);
  const last = await truth();
  await refit("1e9");
  assert.equal(await truth(), `${last}, as fitted earlier`);
  await page.reload();
  await settled(page);
  assert.equal(await truth(), `${last}, as fitted earlier`);
  assert.equal(await valueOf(page, "#recovery-trials"), "10");
});
