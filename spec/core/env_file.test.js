// The env file parser, against npm's dotenv.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { it } from "node:test";
import dotenv from "dotenv";
import { createRng } from "../support/rng.js";

function parseAll(texts) {
  const input = texts.map((text) => `${JSON.stringify(text)}\n`).join("");
  const output = execFileSync(`${process.env.SOLUA_BUILD ?? "build"}/drivers/env_file`, { input, encoding: "utf8", maxBuffer: 1 << 26 });
  return output.split("\n").slice(0, -1).map((line) => Object.fromEntries(JSON.parse(line)));
}

it("returns dotenv's values for 5,000 seeded files", () => {
  const { nextInt, pick } = createRng(1);
  const generateText = (parts) => Array.from({ length: nextInt(6) }, () => pick(parts)).join("");
  const PARTS = ["a", "é", " ", "\t", "=", "#", " #", "\\n", "\\r", "\\", "$HOME", ":", "x'y", 'x"y', "x`y", 'x\\"y'];
  const generateValue = () => {
    const quote = pick(["", "", '"', '"', "'", "`"]);
    return quote ? `${quote}${generateText([...PARTS, "\n", "\nB=1"])}${pick([quote, quote, quote, ""])}` : generateText(PARTS);
  };
  const generateAssignment = () =>
    `${pick(["", "", " ", "export ", "export\t"])}${pick(["A", "B", "c.d-1", "export", "_"])}${pick(["=", "=", " = ", ": "])}${generateValue()}${pick(["", "", " ", " # note", "#'note'"])}`;
  const generateLine = () => (nextInt(4) ? generateAssignment() : pick(["", "# A=1", "A title", "[section]", "=1", "export A"]));
  const texts = Array.from({ length: 5000 }, () => {
    const text = pick(["", "\ufeff"]) + Array.from({ length: 1 + nextInt(6) }, generateLine).join("\n") + pick(["", "\n"]);
    return text.replaceAll("\n", pick(["\n", "\r\n", "\r"]));
  });
  // dotenv allows a name, its separator and an opening quote on different lines. See the next test.
  const comparable = texts.filter((text) => !/[\r\n]\s*=|[=:]\s*[\r\n]\s*["'`]|export\s*[\r\n]/.test(text));
  assert(comparable.length > 4000);
  parseAll(comparable).forEach((values, index) => assert.deepEqual(values, dotenv.parse(comparable[index]), JSON.stringify(comparable[index])));
});

it("does not parse the line after a heading that ends in a colon as its value", () => {
  assert.deepEqual(parseAll(["Settings:\nSOLUA_READ_ONLY=true\n"]), [{ SOLUA_READ_ONLY: "true" }]);
});
