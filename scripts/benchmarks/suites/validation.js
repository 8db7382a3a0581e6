// Benchmarks argument validation against Ajv with the same schema. JSON parsing is excluded on both sides.
import assert from "node:assert/strict";
import { Ajv } from "ajv";
import {
  buildDirectory,
  formatDuration,
  measureInterleaved,
  printTable,
  runCommand,
  startSolua,
  timeFunction,
} from "../lib/index.js";

const solua = await startSolua();
/** @type {{data: {name: string, inputSchema: object}[]}} */
const listing = /** @type {any} */ (await (await fetch(`${solua.url}/mcp/tools`)).json());

/** @param {string} name */
const getInputSchema = (name) =>
  listing.data.find((tool) => tool.name === name)?.inputSchema ?? assert.fail(`tool ${name} is not listed`);
/** @type {(length: number, createItem: (index: number) => unknown) => unknown[]} */
const createArray = (length, createItem) => Array.from({ length }, (_, index) => createItem(index));

const walletId = "623a2de8-a69a-4dfb-ae10-0c724d5a345d";
const address = "9xQeWvG816bUx9EPjHmaT23yvVM2ZWbrrpZb9PusVFin";
const transfer = {
  walletId,
  type: "transfer_sol",
  protocol: "system-program",
  intent: { destination: address, lamports: 1_000_000 },
};
const RULES = [
  { type: "spending_limit", maxLamportsPerTx: 1_000_000 },
  { type: "address_allowlist", addresses: [address, address] },
  { type: "time_window", startHourUtc: 8, endHourUtc: 18 },
];

/** @type {Record<string, [schema: object, args: unknown]>} */
const CASES = {
  "wallet.balance": [getInputSchema("wallet.balance"), { walletId }],
  "tx.create": [getInputSchema("tx.create"), transfer],
  "policy.create, 3,000 rules": [
    getInputSchema("policy.create"),
    { walletId, name: "many", rules: createArray(3000, (index) => RULES[index % 3]) },
  ],
  "10,000 strings under a pattern": [
    { type: "array", items: { type: "string", pattern: "^[1-9A-HJ-NP-Za-km-z]{32,44}$" } },
    createArray(10_000, () => address),
  ],
  "2,000 unique objects": [{ type: "array", uniqueItems: true }, createArray(2000, (index) => ({ address, index }))],
};

/** @type {(mode: string, schema: object, args: unknown) => number} */
function timeDriver(mode, schema, args) {
  const [seconds] = JSON.parse(
    runCommand([`${buildDirectory}/drivers/schema`], {
      input: `${mode}\t${JSON.stringify(schema)}\t${JSON.stringify(args)}\n`,
    }),
  );
  assert.equal(typeof seconds, "number", seconds);
  return seconds;
}

const rows = [];
for (const [name, [schema, args]] of Object.entries(CASES)) {
  const ajv = new Ajv({ strict: false, validateSchema: false });
  const validate = ajv.compile(schema);
  const seconds = await measureInterleaved({
    "solua validates": () => timeDriver("time-check", schema, args),
    "Ajv validates": () => timeFunction(() => assert.ok(validate(args))),
    "solua compiles": () => timeDriver("time-compile", schema, args),
    "Ajv compiles": () => timeFunction(() => ajv.removeSchema().compile(schema)),
  });
  rows.push({
    Arguments: name,
    ...Object.fromEntries(Object.entries(seconds).map(([label, value]) => [label, formatDuration(value)])),
  });
}
printTable("Validation", rows);
