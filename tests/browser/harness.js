// Drives the page in Chromium. Tests wait for states of the page, never for a length of time.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { after } from "node:test";

import { chromium } from "playwright-core";

import { startService } from "../support/service.js";

const browser = await chromium.launch({
  executablePath:
    process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim(),
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
});
// Servers outlive the browser, or a tab's last requests could fail and be logged.
const stops = [];
after(async () => {
  await browser.close();
  await Promise.all(stops.map((stop) => stop()));
});

export async function serviceWith(...options) {
  const started = await startService(...options);
  stops.push(started.stop);
  return started;
}

export const service = await serviceWith();

/**
 * A tab that fails its test on an exception, a console error (which is how a breach of the content
 * security policy shows), or a request to any origin but its own and `allowed`. The browser also
 * logs each failed request, so a test names those that it expects in `expected`.
 */
export async function openTab(test, url, { expected, allowed = url, ...options } = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, ...options });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const origins = [url, allowed].map((each) => new URL(each).origin);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => {
    const text = message.text();
    if (message.type() === "error" && !expected?.test(text)) faults.push(text);
  });
  page.on("request", (request) => {
    if (!origins.includes(new URL(request.url()).origin)) faults.push(request.url());
  });
  test.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

/** Opens a view of the page, and waits for its first results. */
export async function openView(test, name, options) {
  const page = await openTab(test, `${service.url}/#${name}`, options);
  await settled(page);
  return page;
}

export function settled(page) {
  return page.locator('section[aria-busy="false"]:visible').waitFor();
}

export async function openFile(page, name, text) {
  const file = { name, mimeType: "text/plain", buffer: Buffer.from(text) };
  await page.locator("section:not([hidden]) [type=file]").setInputFiles(file);
  await settled(page);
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
  return page.locator("section:not([hidden]) .notice").textContent();
}

export async function downloadBy(page, name) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, name)]);
  return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
}

export async function curlOf(page) {
  await press(page, "Copy as curl");
  const command = await page.locator("#curl-text:visible").inputValue();
  await page.keyboard.press("Escape");
  return command;
}

/** Keeps matching requests from the service until the function that it gives is called. */
export async function hold(page, pattern) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(pattern, (route) => released.then(() => route.continue()));
  return release;
}

/** Another web server on loopback. Gives its origin. */
export async function serve(answer) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  await once(server, "listening");
  stops.push(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
