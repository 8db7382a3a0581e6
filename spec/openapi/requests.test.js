// SOLUA_OPENAPI_FILES names a directory of published OpenAPI files, which are not in the repository.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { SLOW_TEST } from "../support/suite_options.js";
import { checkFile } from "./checker.js";

const directory = process.env.SOLUA_OPENAPI_FILES;

it("sends the described request for every operation of shop.yaml", SLOW_TEST, async () => {
  assert.deepEqual(await checkFile(join(import.meta.dirname, "shop.yaml")), { operationCount: 14, failures: [] });
});

describe("a published OpenAPI file", { skip: !directory && "needs SOLUA_OPENAPI_FILES" }, () => {
  for (const name of directory ? readdirSync(directory) : []) {
    it(`sends the described request for at least 98% of the operations of ${name}`, async (test) => {
      const { operationCount, failures } = await checkFile(join(directory, name));
      const percentage = 100 * (1 - failures.length / operationCount);
      test.diagnostic(`${name}: ${percentage.toFixed(1)}% of ${operationCount} operations`);
      for (const failure of failures.slice(0, 10)) test.diagnostic(failure);
      assert.ok(percentage >= 98);
    });
  }
});
