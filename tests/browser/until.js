import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

export const PATIENCE_MS = 60_000;

/** Waits for something outside the page, and fails the test if it does not come. */
export async function until(holds, what) {
  for (const end = Date.now() + PATIENCE_MS; !holds(); await sleep(20)) {
    assert.ok(Date.now() < end, `Waited in vain for ${what}.`);
  }
}
