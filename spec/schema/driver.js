// A client for spec/drivers/schema.c.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

const DRIVER = `${process.env.SOLUA_BUILD ?? "build"}/drivers/schema`;
const MARKER = "exact number ";

/** A number that is sent as `text`, without rounding to a double. */
export const exact = (text) => MARKER + text;

const serialize = (value) => JSON.stringify(value).replaceAll(new RegExp(`"${MARKER}([^"]*)"`, "g"), "$1");

/** Each request is [schema, ...values]. Each response is an array of results, or { compileError }. */
export function sendRequests(mode, requests) {
  const input = requests.map((request) => `${mode}\t${request.map(serialize).join("\t")}\n`).join("");
  const lines = execFileSync(DRIVER, { input, maxBuffer: 1 << 28, encoding: "utf8" }).split("\n").slice(0, -1);
  assert.equal(lines.length, requests.length);
  return lines.map((line) => JSON.parse(line));
}
