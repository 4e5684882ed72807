// The regression view on classes and counts.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { gaussian } from "../../server/page/site/base/random.js";
import { runWithCurl, scratchFolder } from "../support/service.js";
import {
  curlOf,
  downloadBy,
  factsOf,
  linesOf,
  noticeOf,
  openFile,
  openView,
  rowsOf,
  service,
  settled,
  typeInto,
} from "./harness.js";

const WAVELENGTHS = Array.from({ length: 12 }, (_, j) => `nm${400 + 10 * j}`);

/** Spectra of which 440 to 460 nm matter. `lead` gives the cells before each, from its score. */
function spectraCsv(names, lead) {
  const noise = gaussian(5);
  const rows = Array.from({ length: 120 }, (_, row) => {
    const x = WAVELENGTHS.map(() => noise());
    return [...lead(x[4] + x[5] + x[6] + 0.5 * noise(), row), ...x];
  });
  return [[...names, ...WAVELENGTHS], ...rows].join("\n");
}

const chosen = (page, role) => page.locator(`#regression-${role}`).inputValue();

async function choose(page, label, option) {
  await page.getByLabel(label).selectOption({ label: option });
  await settled(page);
}

test("a column of two labels is found among others, and fitted as classes", async (t) => {
  const page = await openView(t, "regression");
  const lead = (score, row) => [`s${row}`, score > 0 ? "tumour" : "<b>normal</b>", row % 3];
  const table = spectraCsv(["name", "tissue", "batch"], lead);
  await openFile(page, "tissue.csv", table);
  assert.deepEqual(
    [await chosen(page, "response"), await chosen(page, "first")],
    ["tissue", "nm400"],
  );
  const facts = await factsOf(page);
  assert.equal(facts["Class 1"], "tumour");
  assert.ok((await rowsOf(page)).some(([from]) => from === "nm440"));
  assert.match(await page.locator("#agreement-plot").textContent(), /0 is <b>normal<\/b>/);

  const folder = scratchFolder(t);
  writeFileSync(join(folder, "tissue.csv"), table);
  const fit = JSON.parse(await runWithCurl(await curlOf(page), service, folder));
  const wrong = fit.held_out.filter(
    (probability, row) => Math.round(probability) !== fit.observed[row],
  );
  assert.ok(wrong.length > 0 && wrong.length < 24);
  assert.equal(facts["Wrong, held out"], `${(wrong.length / 1.2).toFixed(1)}%`);

  const [head, intercept] = linesOf(await downloadBy(page, "CSV")).map((line) => line.split(","));
  assert.equal(intercept[head.indexOf("positive")], "tumour");
  assert.ok(Math.abs(intercept[head.indexOf("coefficient")] - fit.intercept) < 1e-3);

  await choose(page, "Choose by", "Cross-validation, simpler");
  assert.ok(Number((await factsOf(page))["CV deviance"]) > Number(facts["CV deviance"]));
  await typeInto(page, "#regression-lambda1", "9");
  await page.keyboard.press("Enter");
  await settled(page);
  assert.ok(parseFloat((await factsOf(page))["Wrong, as fitted"]) > 35);
});

test("missing labels are counted, and labels are not numbers", async (t) => {
  const page = await openView(t, "regression", { expected: /400/ });
  const lead = (score, row) => [row < 3 ? "NA" : score > 0 ? "yes" : "no"];
  await openFile(page, "ripe.csv", spectraCsv(["ripe"], lead));
  const facts = await factsOf(page);
  assert.deepEqual([facts.Rows, facts.Missing, facts.Predictors], ["117", "3", "12"]);
  await choose(page, "Kind", "Counts");
  assert.match(await noticeOf(page), /holds text/);
});

test("zeros and ones are classes, and counts are counts if the user says so", async (t) => {
  const page = await openView(t, "regression");
  const lead = (score) => [Number(score > 0), Math.round(Math.exp(score / 2))];
  await openFile(page, "plates.csv", spectraCsv(["grew", "colonies"], lead));
  assert.equal((await factsOf(page))["Class 1"], "1");
  await choose(page, "Response", "colonies");
  assert.ok("CV error (RMS)" in (await factsOf(page)));
  await choose(page, "Kind", "Counts");
  const facts = await factsOf(page);
  assert.ok("CV deviance" in facts && !("Class 1" in facts));
  assert.match(await curlOf(page), /family=poisson/);
});
