// Downloads, and "Copy as curl" pasted into a real shell.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { runWithCurl, scratchFolder } from "../support/service.js";
import {
  curlOf,
  downloadBy,
  factsOf,
  goTo,
  linesOf,
  openFile,
  openView,
  press,
  service,
  settled,
  typeInto,
} from "./harness.js";
import { genomeCsv } from "./samples.js";

async function pasteIntoShell(page, folder) {
  return JSON.parse(await runWithCurl(await curlOf(page), service, folder));
}

test("the downloads hold the fit that is shown", async (t) => {
  const page = await openView(t, "signal");
  await openFile(page, "array.csv", genomeCsv());
  await page.getByRole("radio", { name: "FLSA" }).check();
  await settled(page);
  await typeInto(page, "#penalty-box", "1000\n");
  await settled(page);

  const csv = await downloadBy(page, "CSV");
  assert.deepEqual([csv.name, linesOf(csv).length], ["array-fit.csv", 1 + 180]);
  const groups = linesOf(await downloadBy(page, "SEG")).map((line) => line.split("\t")[1]);
  assert.deepEqual(groups.slice(1), ["chr1", "chr2", "chrX"]);
  const { bytes } = await downloadBy(page, "PNG");
  assert.equal(bytes.toString("latin1", 1, 4), "PNG");
  assert.ok(bytes.readUInt32BE(16) > 2000 && bytes.length > 20_000, "it is wide, and not blank");
});

test("SEG counts the starts of a bedGraph from 1", async (t) => {
  const page = await openView(t, "signal");
  await openFile(page, "cover.bedGraph", "chr1\t0\t100\t2\nchr1\t100\t200\t2\n");
  assert.match((await downloadBy(page, "SEG")).bytes.toString(), /\tchr1\t1\t200\t2\t2\n/);
});

test("the command for each example works, and is on the clipboard", async (t) => {
  const page = await openView(t, "signal", { permissions: ["clipboard-read", "clipboard-write"] });
  const folder = scratchFolder(t);
  assert.equal((await pasteIntoShell(page, folder)).segments.length, 7);
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /curl .*v1\/segment/);
  await goTo(page, "Regression");
  assert.equal((await pasteIntoShell(page, folder)).coefficients.length, 100);
});

test("the command quotes a file's name, its columns and pasted text", async (t) => {
  const page = await openView(t, "signal");
  const folder = scratchFolder(t);
  const awkward = "it's $(echo x) `y` \\n %s! é&";
  const text = genomeCsv({ labels: [awkward, "b", "c"], name: awkward }).replaceAll(",", "\t");
  const assertSameFit = async () => {
    const { segments } = await pasteIntoShell(page, folder);
    assert.equal(String(segments.length), (await factsOf(page)).Segments);
    assert.equal(segments[0].group, awkward);
  };

  writeFileSync(join(folder, `-${awkward}.tsv`), text);
  await openFile(page, `-${awkward}.tsv`, text);
  await assertSameFit();

  await press(page, "Paste…");
  await page.locator("#paste-text").fill(text);
  await press(page, "Fit it");
  await settled(page);
  assert.doesNotMatch(await curlOf(page), /\t/);
  await assertSameFit();
});
