// solana.transaction on recorded mainnet transactions, each served in the encoding it was recorded in.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { MAINNET, startMockRpc } from "../support/mock_rpc.js";
import { startSolua } from "../support/solua.js";
import { encodeBase58 } from "./random.js";

const SUITES = process.env.SOLUA_SUITES;
const signature = encodeBase58(Buffer.alloc(64, 7));

function readFiles(name) {
  const directory = join(SUITES, "suites/solana/pumpfun-bonkfun-bot", name);
  return readdirSync(directory).map((file) => [file, readFileSync(join(directory, file), "utf8")]);
}

/** Keeps integers above 2^53 exact. */
const parseExactly = (text) =>
  JSON.parse(text, (_, value, { source }) => (Number.isInteger(value) && !Number.isSafeInteger(value) ? JSON.rawJSON(source) : value));

const findTransactions = (value) =>
  value?.meta && value.transaction ? [value] : typeof value === "object" && value ? Object.values(value).flatMap(findTransactions) : [];

const flattenInstructions = ({ instructions }) => instructions.flatMap((instruction) => [instruction, ...(instruction.innerInstructions ?? [])]);

function listKeys({ transaction: { message }, meta: { loadedAddresses } }) {
  const keys = message.accountKeys.map((key) => key.pubkey ?? key);
  return [...keys, ...(loadedAddresses?.writable ?? []), ...(loadedAddresses?.readonly ?? [])];
}

/** Sums the amounts of `[key, amount]` pairs by key, and omits each sum of 0. */
function sumByKey(pairs) {
  const sums = new Map();
  for (const [key, amount] of pairs) sums.set(key, (sums.get(key) ?? 0n) + amount);
  return new Map([...sums].filter(([, sum]) => sum));
}

describe("a mainnet transaction", { skip: !SUITES && "needs SOLUA_SUITES" }, () => {
  let node, solua;
  const cases = [];
  const describedPrograms = new Set();

  before(async () => {
    const tools = {};
    for (const [, text] of readFiles("idl")) {
      const { address } = JSON.parse(text);
      if (address && describedPrograms.add(address)) tools[`_idl/${address}.json`] = text;
    }
    node = await startMockRpc(MAINNET);
    node.on("getMultipleAccounts", ([addresses]) => ({ result: { context: { slot: 1 }, value: addresses.map(() => null) } }));
    solua = await startSolua({ env: { SOLANA_RPC_URL: node.url, API_BASE_URL: node.url }, tools });
    for (const [file, text] of readFiles("transactions"))
      for (const [index, recorded] of findTransactions(parseExactly(text)).entries()) {
        node.on("getTransaction", { result: recorded });
        cases.push({ label: `${file}[${index}]`, recorded, report: await solua.data("solana.transaction", { signature }) });
      }
    assert.equal(cases.length, 61);
  });
  after(() => solua.stop().finally(node.close));

  it("has each native and IDL-described instruction named, inner ones too", () => {
    for (const { label, recorded, report } of cases) {
      const innerCount = (recorded.meta.innerInstructions ?? []).flatMap((group) => group.instructions).length;
      assert.equal(flattenInstructions(report).length, report.instructions.length + innerCount, label);
      assert.equal(report.status, recorded.meta.err ? "failed" : "succeeded", label);
    }
    const unnamed = cases.flatMap(({ label, report }) =>
      flattenInstructions(report)
        .filter(({ name, program, programId }) => !name && (program || describedPrograms.has(programId)))
        .map(({ programId }) => `${label} ${programId}`),
    );
    assert.deepEqual(unnamed, []);
  });

  it("has the node's balance changes, or a note if the recording has no balances", () => {
    for (const { label, recorded, report } of cases) {
      const { meta } = recorded;
      if (!meta.preBalances) {
        assert.equal(report.solChanges, undefined, label);
        if (!meta.err) assert.match(report.note, /did not report all balances/, label);
        continue;
      }
      const keys = listKeys(recorded);
      const toUnits = (value) => BigInt(value.rawJSON ?? value);
      const expectedSol = sumByKey(keys.map((key, index) => [key, toUnits(meta.postBalances[index]) - toUnits(meta.preBalances[index])]));
      assert.deepEqual(new Map(report.solChanges.map(({ address, lamports }) => [address, BigInt(lamports)])), expectedSol, label);
      const toPairs = (balances, sign) => balances.map(({ accountIndex, mint, uiTokenAmount }) => [keys[accountIndex] + mint, sign * BigInt(uiTokenAmount.amount)]);
      assert.deepEqual(
        sumByKey(report.tokenChanges.map(({ address, mint, amount }) => [address + mint, BigInt(amount)])),
        sumByKey([...toPairs(meta.preTokenBalances, -1n), ...toPairs(meta.postTokenBalances, 1n)]),
        label,
      );
    }
  });

  it("fits in 16 KiB by default, and omits nothing with verbose", async () => {
    for (const { label, report } of cases) assert(JSON.stringify(report).length <= 16384, label);
    const { recorded } = cases.find(({ report }) => report.omitted?.includes("logs"));
    node.on("getTransaction", { result: recorded });
    const report = await solua.data("solana.transaction", { signature, verbose: true });
    assert.deepEqual([report.logs, report.omitted], [recorded.meta.logMessages, undefined]);
  });

  it("shows a launch's revoked mint authority, and USDC's symbol", () => {
    const { report } = cases.find(({ label }) => label.startsWith("raw_create_tx"));
    assert.equal(report.authorityChanges.find(({ authority }) => authority === "mintTokens").newAuthority, null);
    const changes = cases.flatMap(({ report }) => report.tokenChanges ?? []);
    const { symbol, identity } = changes.find(({ mint }) => mint.startsWith("EPjFWdd5"));
    assert.deepEqual([symbol, identity], ["USDC", "canonical"]);
  });
});
