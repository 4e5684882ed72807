// Runs the real program for the tests in JavaScript.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

/** Starts it on a free port. */
export async function startService(...options) {
  const program = process.env.PROGRAM ?? "build/fused-lasso";
  const child = spawn(program, ["--port", "0", ...options], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  const closed = once(child, "close");
  const url = await new Promise((resolve, reject) => {
    let said = "";
    child.stderr.on("data", (chunk) => {
      const address = /listening on (\S+)\n/.exec((said += chunk));
      if (!address) return;
      child.stderr.removeAllListeners("data");
      resolve(address[1]);
    });
    closed.then(() => reject(new Error(`${program} ended: ${said}`)), reject);
  });
  return {
    url,
    async stop() {
      child.kill();
      await closed;
    },
  };
}

/** A folder that is removed when the test ends. */
export function scratchFolder(test) {
  const folder = mkdtempSync(join(tmpdir(), "fused-lasso-"));
  test.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

/**
 * Runs commands as a user's shell would, and gives what they print. Every curl reaches the service,
 * whatever address it names, and fails on an error reply.
 */
export async function runWithCurl(commands, service, cwd, variables = {}) {
  const options = `-q --noproxy '*' --fail-with-body --connect-to ::${new URL(service.url).host}`;
  const script = `set -euo pipefail\ncurl() { command curl ${options} "$@"; }\n${commands}\n`;
  const env = { ...process.env, ...variables };
  writeFileSync(join(cwd, ".commands"), script);
  try {
    return (await promisify(execFile)("bash", [".commands"], { cwd, env, maxBuffer: 1e8 })).stdout;
  } catch ({ code, stdout, stderr }) {
    throw new Error(`The commands ended with status ${code}:\n${stdout}${stderr}`);
  }
}
