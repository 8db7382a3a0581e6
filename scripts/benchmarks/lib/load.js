// Runs one wrk load test, and validates every response.
import assert from "node:assert/strict";
import { join } from "node:path";
import { isQuickRun } from "./measure.js";
import { getCpuSeconds, readProcessStatus, startProcess } from "./process.js";

/**
 * @typedef {object} Request
 * @property {string} path
 * @property {Record<string, string>} headers
 * @property {string} [body] If set, the method is POST instead of GET.
 * @property {(responseJson: any) => void} check Throws if the decoded response is incorrect.
 * @property {string} marker A substring that only a correct response contains.
 * @property {string} [counter] A number in `body` to replace by a new one in each request.
 */

const WRK_SCRIPT = join(import.meta.dirname, "wrk.lua");

let nextCounter = 1_000_000;

/**
 * Validates one response with `request.check`. Every other response must have the same length and
 * contain `request.marker`. Returns the server's CPU time per call and the p99 latency in seconds.
 * @param {{url: string, pid: number}} server
 * @param {Request} request
 * @param {{connections?: number, seconds?: number}} options
 */
export async function runLoadTest(
  server,
  { path, headers, body, check, marker, counter },
  { connections = 64, seconds = isQuickRun ? 1 : 3 } = {},
) {
  const url = server.url + path;
  const firstBody = counter ? body?.replace(counter, String(nextCounter++)) : body;
  const response = await fetch(url, { method: body ? "POST" : "GET", headers, body: firstBody });
  const sample = await response.text();
  assert.ok(response.ok, `${url} responded with status ${response.status}: ${sample.slice(0, 500)}`);
  check(JSON.parse(sample));

  const options = ["-t1", `-c${connections}`, `-d${seconds}s`, "--timeout", "30s", "--script", WRK_SCRIPT];
  for (const [name, value] of Object.entries(headers)) options.push("--header", `${name}: ${value}`);
  const cpuBefore = getCpuSeconds(server.pid);
  const scriptArguments = [Buffer.byteLength(sample), marker, body ?? "", counter ?? "", nextCounter].map(String);
  const wrk = startProcess(["wrk", ...options, url, "--", ...scriptArguments]);
  await wrk.waitForExit();
  const cpu = getCpuSeconds(server.pid) - cpuBefore;

  const summary = wrk.readLog().match(/^summary (.*)$/m);
  const { calls, failed, micros, p99 } = JSON.parse(summary?.[1] ?? "{}");
  assert.ok(calls > 0 && failed === 0, `${url} returned incorrect responses or no responses:\n${wrk.readLog()}`);
  nextCounter += calls + 2 * connections;
  return {
    cpu: cpu / calls,
    rate: (calls * 1e6) / micros,
    p99: p99 / 1e6,
    memory: 1024 * readProcessStatus(server.pid, "VmHWM"),
  };
}
