// Schemas as MCP lists them, validated with Ajv.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { it } from "node:test";
import Ajv from "ajv";
import { findRejectedKeywords } from "../mcp/gemini.js";
import { sendRequests } from "./driver.js";


it("accepts every valid value of the Draft-07 test suite, with no keyword that Gemini rejects", { skip: !process.env.SOLUA_SUITES && "SOLUA_SUITES is not set" }, () => {
  const directory = `${process.env.SOLUA_SUITES}/suites/json-schema/draft7`;
  const groups = readdirSync(directory)
    .filter((name) => name.endsWith(".json"))
    .flatMap((name) => JSON.parse(readFileSync(`${directory}/${name}`, "utf8")))
    .filter(({ schema }) => !/"\$(ref|id)"|__proto__/.test(JSON.stringify(schema)));
  assert(groups.length > 150);
  sendRequests("portable", groups.map(({ schema }) => [{ type: "object", properties: { a: schema }, required: [], additionalProperties: false }, null])).forEach(([listed], index) => {
    const { description, tests } = groups[index];
    assert.deepEqual(findRejectedKeywords(listed), [], description);
    const validate = new Ajv({ strict: false, validateFormats: false }).compile(listed);
    for (const { data, valid } of tests) assert(!valid || validate({ a: data }), description);
  });
});
