// Runs spec/drivers/idl.c.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { dirname, join } from "node:path";
import { BINARY } from "../support/solua.js";

/**
 * Loads `idl` and returns one response per request. If loading fails, each response is the load error.
 * @param {object | string} idl
 * @param {object[]} requests
 * @returns {{data?: any, error?: string}[]}
 */
export function runDriver(idl, requests) {
  const load = typeof idl === "string" ? idl : JSON.stringify(idl);
  const input = [{ load }, ...requests].map((request) => `${JSON.stringify(request)}\n`).join("");
  const program = join(dirname(BINARY), "drivers/idl");
  const result = spawnSync(program, { input, encoding: "utf8", maxBuffer: 1 << 30 });
  assert.equal(result.status, 0, result.stderr);
  const [loaded, ...responses] = result.stdout.trimEnd().split("\n").map((line) => JSON.parse(line));
  return loaded.error ? requests.map(() => loaded) : responses;
}
