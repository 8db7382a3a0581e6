// The official conformance suite, scenario by scenario.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { SLOW_TEST } from "../support/suite_options.js";
import { startSolua, createTempDirectory } from "../support/solua.js";
import { addPrompt, addTool, copyFixtureTools, LEGACY, startGateway } from "./fixture.js";
import { MODERN } from "../support/raw_client.js";

const SUITE = join(import.meta.dirname, "../node_modules/@modelcontextprotocol/conformance/dist/index.js");
const callScenarios = ["simple-text", "image", "audio", "embedded-resource", "mixed-content", "error", "with-progress"];
const COMMON_SCENARIOS = [
  "tools-list",
  "dns-rebinding-protection",
  "json-schema-2020-12",
  "completion-complete",
  ...callScenarios.map((name) => `tools-call-${name}`),
  ...["list", "read-text", "read-binary", "templates-read"].map((name) => `resources-${name}`),
  ...["list", "get-simple", "get-with-args", "get-embedded-resource", "get-with-image"].map((name) => `prompts-${name}`),
];
const SCENARIOS = {
  [LEGACY.at(-1)]: ["server-initialize", "ping", "resources-subscribe", "resources-unsubscribe", ...COMMON_SCENARIOS],
  [MODERN]: ["server-stateless", "http-header-validation", "server-sse-multiple-streams", "caching", "sep-2164-resource-not-found", ...COMMON_SCENARIOS],
};
// Checks that require a tool that sends a request to the client.
const OUT_OF_SCOPE = {
  "server-stateless": [
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
  ],
};

describe("the conformance suite", SLOW_TEST, () => {
  let solua;
  before(async () => {
    const [gateway, tools] = [await startGateway(), copyFixtureTools()];
    gateway.respond = () => ([addTool, addPrompt].forEach((add) => add(tools, `added${gateway.requests.length}`)), "{}");
    solua = await startSolua({ env: gateway.env, tools });
  });
  after(() => solua.stop());

  for (const [revision, scenarios] of Object.entries(SCENARIOS)) {
    describe(`in ${revision}`, () => {
      const directory = createTempDirectory();
      // One process runs all of a revision's scenarios. It exits with 1, as some are out of scope.
      before(async () => {
        const commandArguments = [SUITE, "server", "--url", `${solua.url}/mcp`, "--requirements", revision, "--output-dir", directory];
        await new Promise((resolve) => execFile(process.execPath, commandArguments, { maxBuffer: Infinity }, resolve));
      });

      for (const scenario of scenarios) {
        it(`passes ${scenario}`, () => {
          const report = readdirSync(directory).find((name) => new RegExp(`^server-${scenario}-\\d{4}-`).test(name));
          const checks = JSON.parse(readFileSync(join(directory, report, "checks.json"), "utf8"));
          const failedChecks = checks.filter(({ status }) => status === "FAILURE" || status === "WARNING");
          assert.deepEqual(failedChecks.map(({ id }) => id).sort(), (OUT_OF_SCOPE[scenario] ?? []).sort(), JSON.stringify(failedChecks, null, 1));
          assert(checks.some(({ status }) => status === "SUCCESS"));
        });
      }
    });
  }
});
