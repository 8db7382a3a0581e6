// Mutates the fuzzer's seed IDLs, and compiles every schema that anchor.describe generates from them.
// The schemas are built in Lua, which the fuzz target does not run.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, it } from "node:test";
import { createTool } from "../support/helpers.js";
import { startMockRpc } from "../support/mock_rpc.js";
import { createRng } from "../support/rng.js";
import { startSolua } from "../support/solua.js";

const MUTANT_COUNT = 400;
const REPLACEMENTS = [
  null, true, 0, -1, 2 ** 31, 2 ** 53, 1.5, [], {}, "", "\0", "a.b", "0", "$ref", "properties", "__proto__", "é\u202e", "x".repeat(300),
  "u256", "i32", "f32", "bytes", { option: { option: "u8" } }, { array: ["u8", 0] }, { vec: { defined: "Missing" } }, { tuple: [] },
];

const seeds = readFileSync(new URL("../fuzz/idl.seeds", import.meta.url), "utf8").trim().split("\n").map((line) => JSON.parse(line)[0]);
const random = createRng("mutated schemas");

/** Returns [container, key] for every value in `node`. */
const listLocations = (node) =>
  Object(node) === node ? Object.keys(node).flatMap((key) => [[node, key], ...listLocations(node[key])]) : [];

function mutateIdl(seed) {
  const idl = structuredClone(seed);
  for (let count = 1 + random.nextInt(4); count > 0; count--) {
    const locations = listLocations(idl);
    const [container, key] = random.pick(locations);
    const [source, sourceKey] = random.pick(locations.filter((location) => location[1] === key));
    container[key] = structuredClone(random.pick([random.pick(REPLACEMENTS), source[sourceKey], undefined]));
  }
  return JSON.stringify(idl);
}

const mutants = new Map(random.times(MUTANT_COUNT, () => [random.key(), mutateIdl(random.pick(seeds))]));
const rpc = await startMockRpc();
const solua = await startSolua({
  env: { SOLANA_RPC_URL: rpc.url, API_BASE_URL: rpc.url },
  tools: {
    ...Object.fromEntries([...mutants].map(([programId, text]) => [`_idl/${programId}.json`, text])),
    "test/compile.lua": createTool("read", `local anchor, s, count = require "anchor", require "schema", 0
      local function describe(request)
        local ok, result = pcall(anchor.describe, request)
        assert(ok or result.kind == "invalid", result)
        return ok and result or {}
      end
      local program = describe { programId = args.programId }
      for kind, member in pairs { instruction = "inputSchema", account = "schema" } do
        for _, name in ipairs(program[kind .. "s"] or {}) do
          local schema = describe({ programId = args.programId, [kind] = name })[member]
          if schema then
            s.validate(schema, {})
            count = count + 1
          end
        end
      end
      return count`),
    "test/validate.lua": createTool("read", 'return (require("schema").validate(args.schema, {}))'),
  },
});
after(() => Promise.all([solua.stop(), rpc.close()]));

it(`compiles every schema of ${MUTANT_COUNT} mutated IDLs`, async () => {
  const { error } = await solua.call("test.validate", { schema: { type: "nonsense" } });
  assert.ok(error, "s.validate must raise for a schema that does not compile");
  let schemaCount = 0;
  for (const [programId, text] of mutants) {
    const response = await solua.call("test.compile", { programId });
    assert.equal(response.status, 200, `${response.text}\n${text}`);
    schemaCount += response.data;
  }
  assert.ok(schemaCount > MUTANT_COUNT / 2, `only ${schemaCount} schemas`);
});
