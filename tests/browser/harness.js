// Drives the page in the browser that TEST_BROWSER names. Tests wait for states of the page, never
// for a length of time.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, readdirSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";

import { chromium, firefox } from "playwright-core";

import { startService } from "../support/service.js";
import { FaultyProxy } from "./proxy.js";
import { PATIENCE_MS, until } from "./until.js";

const onPath = (names) =>
  execFileSync("sh", ["-c", names.map((name) => `command -v ${name}`).join(" || ")])
    .toString()
    .trim();

const downloadsPath = mkdtempSync(join(tmpdir(), "fused-lasso-"));

const LAUNCHERS = {
  chromium: () =>
    chromium.launch({
      executablePath: process.env.CHROMIUM ?? onPath(["chromium"]),
      args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
    }),
  // This channel drives an ordinary Firefox, by WebDriver BiDi. With no DNS it calls nobody.
  firefox: () =>
    firefox.launch({
      channel: "moz-firefox",
      downloadsPath,
      executablePath: process.env.FIREFOX ?? onPath(["firefox-esr", "firefox"]),
      firefoxUserPrefs: {
        "browser.download.alwaysOpenPanel": false,
        "network.dns.disabled": true,
        "network.proxy.type": 0,
      },
    }),
};

export const browserName = process.env.TEST_BROWSER ?? "chromium";
const browser = await LAUNCHERS[browserName]();
// Servers outlive the browser, or a tab's last requests could fail and be logged.
const stops = [];
after(async () => {
  await browser.close();
  rmSync(downloadsPath, { recursive: true, force: true });
  await Promise.all(stops.map((stop) => stop()));
});

export async function serviceWith(...options) {
  const started = await startService(...options);
  stops.push(started.stop);
  return started;
}

export const service = await serviceWith();

/** The files that were saved and that no test has taken yet. */
const downloads = [];

/** Playwright hears of no download of a blob in Firefox, which does put them into the folder. */
function gatherDownloads() {
  const names = readdirSync(downloadsPath);
  if (names.some((name) => name.endsWith(".part"))) return downloads;
  for (const name of names) {
    const path = join(downloadsPath, name);
    if (statSync(path).size === 0) continue;
    downloads.push({ name, bytes: readFileSync(path) });
    rmSync(path);
  }
  return downloads;
}

/**
 * A tab that fails its test on an exception, a console error (which is how a breach of the content
 * security policy shows), or a request to any origin but its own and `allowed`. The browser also
 * logs each failed request, so a test names those that it expects in `expected`.
 */
export async function openTab(test, url, { expected, allowed = url, ...options } = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const origins = [url, allowed].map((each) => new URL(each).origin);
  const faults = [];
  page.on("pageerror", ({ message, stack }) => expected?.test(message) || faults.push(stack));
  page.on("console", (message) => {
    const text = message.text();
    if (message.type() === "error" && !expected?.test(text)) faults.push(text);
  });
  page.on("request", (request) => {
    if (!origins.includes(new URL(request.url()).origin)) faults.push(request.url());
  });
  page.on("download", async (download) => {
    const bytes = readFileSync(await download.path());
    downloads.push({ name: download.suggestedFilename(), bytes });
  });
  test.after(async () => {
    await context.close();
    assert.deepEqual(gatherDownloads().splice(0), [], "nothing else was saved");
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

/** Opens a view of the page through a proxy of its own, `page.proxy`, and waits for its results. */
export async function openView(test, name, options) {
  const proxy = new FaultyProxy(service);
  const page = await openTab(test, `${await serve(proxy.answer)}/#${name}`, options);
  await settled(page);
  return Object.assign(page, { proxy });
}

export function settled(page) {
  return page.locator('section[aria-busy="false"]:visible').waitFor();
}

export async function goTo(page, name) {
  await page.getByRole("link", { name, exact: true }).click();
  await page.locator("nav [aria-current]", { hasText: name }).waitFor();
  await settled(page);
}

export function pickFile(page, name, text) {
  const file = { name, mimeType: "text/plain", buffer: Buffer.from(text) };
  return page.locator("section:not([hidden]) [type=file]").setInputFiles(file);
}

export async function openFile(page, name, text) {
  await pickFile(page, name, text);
  await settled(page);
}

export async function chooseMethod(page, name) {
  await page.getByRole("radio", { name }).check();
  await settled(page);
}

/** Replaces a box's text by keys, and leaves the cursor in it. */
export async function typeInto(page, box, text) {
  await page.locator(box).focus();
  await page.keyboard.press("Control+a");
  await page.keyboard.type(text);
}

export function press(page, name) {
  return page.getByRole("button", { name, exact: true }).click();
}

/** The figures above the main plot, by name. */
export async function factsOf(page) {
  const texts = await page.locator(".facts:visible :is(dt, dd)").allTextContents();
  return Object.fromEntries(texts.flatMap((text, i) => (i % 2 ? [] : [[text, texts[i + 1]]])));
}

export function rowsOf(page) {
  return page
    .locator("tbody:visible tr")
    .evaluateAll((rows) => rows.map((row) => Array.from(row.cells, (cell) => cell.textContent)));
}

export function noticeOf(page) {
  return page.locator("section:not([hidden]) .notices").textContent();
}

/** How the result is marked if it is not current. */
export function markOf(page) {
  return page.locator("section:not([hidden]) .mark").textContent();
}

export const linesOf = ({ bytes }) => bytes.toString().trim().split("\n");

export async function nextDownload() {
  await until(() => gatherDownloads().length > 0, "a download");
  return downloads.shift();
}

export async function downloadBy(page, name) {
  await press(page, name);
  return nextDownload();
}

export async function curlOf(page) {
  await press(page, "Copy as curl");
  const command = await page.locator("#curl-text:visible").inputValue();
  await page.keyboard.press("Escape");
  return command;
}

/** Another web server on loopback. Gives its origin. */
export async function serve(answer) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  await once(server, "listening");
  stops.push(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
