// Measures reload latency (from saving a file until a call runs the new version) and startup time.
import { writeFileSync } from "node:fs";
import {
  buildDirectory,
  createSoluaEnv,
  createTempDirectory,
  formatDuration,
  isQuickRun,
  measureInterleaved,
  printRatios,
  printTable,
  runCommand,
  startSolua,
  timeOnce,
  waitUntil,
} from "../lib/index.js";

const TARGET_MS = 50;

/** Returns a typical tool's source: a few arguments, a shared module and a Lua `run` function. */
const buildToolSource = (/** @type {number} */ version) => `
local s = require "schema"
local shared = require "shared"

return {
  description = "Version ${version} of a tool that reports its version.",
  effect = "read",
  input = s.object {
    walletId = shared.id:optional(),
    limit = s.integer({ min = 1, max = 100 }):optional():describe "How many",
    order = s.enum({ "newest", "oldest" }):optional(),
  },
  run = function()
    return { tool = ${version}, shared = shared.version }
  end,
}`;

const buildModuleSource = (/** @type {number} */ version) =>
  `return { version = ${version}, id = require("schema").string { min = 1 } }`;

/** @param {number} toolCount */
async function measureReload(toolCount) {
  const names = Array.from({ length: toolCount }, (_, index) => `group${index % 20}/tool${index}.lua`);
  const toolsDirectory = createTempDirectory({
    "_lib/shared.lua": buildModuleSource(0),
    ...Object.fromEntries(names.map((name) => [name, buildToolSource(0)])),
  });
  const env = { SOLUA_TOOLS: toolsDirectory };
  const server = await startSolua({ env });
  await server.call("group0.tool0");
  let version = 0;

  /**
   * @param {string} file
   * @param {(version: number) => string} buildSource
   * @param {string} field
   */
  const timeReload = (file, buildSource, field) =>
    timeOnce(() => {
      writeFileSync(`${toolsDirectory}/${file}`, buildSource(++version));
      return waitUntil("the new version", async () => (await server.call("group0.tool0"))[field] === version);
    });

  const rounds = isQuickRun ? 3 : 21;
  const saves = await measureInterleaved(
    {
      tool: () => timeReload(names[0], buildToolSource, "tool"),
      module: () => timeReload("_lib/shared.lua", buildModuleSource, "shared"),
    },
    rounds,
  );
  await server.stop();
  const settings = createSoluaEnv(env);
  const { startUp } = await measureInterleaved(
    { startUp: () => timeOnce(() => runCommand([`${buildDirectory}/solua`, "list", "--json"], { env: settings })) },
    rounds,
  );
  return { toolCount, tool: saves.tool, module: saves.module, startUp };
}

const results = [await measureReload(100), await measureReload(1000)];

printTable(
  "Reload latency, by number of tools added to the bundled ones",
  results.map((result) => ({
    Tools: result.toolCount,
    "Save one tool": formatDuration(result.tool),
    "Save a module that every tool requires": formatDuration(result.module),
    "Start and list the tools": formatDuration(result.startUp),
  })),
);
printRatios("Reload latency with 1,000 tools", [
  { label: "One tool", value: results[1].tool * 1000, atMost: TARGET_MS, unit: " ms" },
  { label: "A module that every tool requires", value: results[1].module * 1000, atMost: TARGET_MS, unit: " ms" },
]);
