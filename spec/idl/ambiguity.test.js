// Ambiguities in an IDL or in a node's logs are rejected, or reported in the result.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { toBase58 } from "../../scripts/localnet/chain/keys.js";
import { TOKEN_PROGRAM, randomAddress } from "../../scripts/localnet/localnet.js";
import { buildAccountData, defined, buildIdl, instruction, struct } from "./idls.js";
import { discriminator } from "./legacy.js";
import { BUILD_TOOL, SIGNER, startFixture } from "../anchor/fixture.js";

const LEGACY_IDL = {
  name: "shop",
  version: "0.1.0",
  instructions: [{ name: "buy", accounts: [], args: [] }],
  accounts: [struct("Stall", { open: "u8", stock: "u64" })],
};
const tools = { ...BUILD_TOOL, [`_idl/${TOKEN_PROGRAM}.json`]: JSON.stringify(LEGACY_IDL) };
const { net, solua, publish, createAccount, getErrorMessage } = await startFixture({ tools });

describe("signing accounts", () => {
  /** In `names`, a trailing `*` marks a writable account. */
  async function publishSigners(names) {
    const signers = names.split(" ").map((name) => ({ name: name.replace("*", ""), signer: true, writable: name.endsWith("*") }));
    const accounts = [...signers, { name: "system_program", address: "1".repeat(32) }];
    return { programId: await publish(buildIdl([], [instruction("go", {}, accounts)])), instruction: "go" };
  }

  for (const [names, required] of [
    ["user* stall*", "stall"],
    ["mint* user*", "mint"],
    ["payer* positionNftMint*", "positionNftMint"],
    ["authority* user*", "user"],
    ["counter* user", "counter"],
    ["payer* new_owner*", "new_owner"],
  ]) {
    it(`requires ${required} among "${names}"`, async () => {
      const request = await publishSigners(names);
      assert.match(await getErrorMessage("anchor.prepare", request), new RegExp(`^accounts must include ${required} \\(it may be a new account[^)]*\\), which`));
      const { inputSchema } = await solua.data("anchor.describe", request);
      assert.deepEqual(inputSchema.properties.accounts.required, [required]);
      const address = randomAddress();
      const { accounts } = await solua.data("test.build", { ...request, accounts: { [required]: address } });
      assert.deepEqual(accounts.slice(0, 2).map(({ pubkey }) => pubkey).sort(), [SIGNER, address].sort());
    });
  }

  for (const names of ["fan*", "feePayer* authority", "payer* pool_authority*", "user* source"]) {
    it(`defaults all of "${names}" to the signer`, async () => {
      const { accounts } = await solua.data("test.build", await publishSigners(names));
      assert.deepEqual(accounts.slice(0, -1).map(({ pubkey }) => pubkey), names.split(" ").map(() => SIGNER));
    });
  }
});

describe("a legacy IDL", () => {
  it("reports the 7 bytes that hidden padding leaves unread, and none for an exact match", async () => {
    const programId = await publish(LEGACY_IDL);
    const address = createAccount(programId, buildAccountData("Stall", "0100000000000000 0300000000000000"));
    const account = await solua.data("anchor.read", { address });
    const page = await solua.data("anchor.accounts", { programId, account: "Stall" });
    assert.deepEqual([account.extraBytes, page.accounts[0].extraBytes, page.discriminatorAssumed], [7, 7, undefined]);
    for (const { note } of [account, page]) assert.match(note, /unread.*may be wrong/);
    const exact = await solua.data("anchor.read", { address: createAccount(programId, buildAccountData("Stall", "01 0300000000000000")) });
    assert.deepEqual([exact.extraBytes, exact.note], [undefined, undefined]);
  });

  it("states the assumed discriminator in prepare, describe and an empty search", async () => {
    const programId = await publish(LEGACY_IDL);
    for (const [tool, args] of [
      ["anchor.prepare", { instruction: "buy" }],
      ["anchor.describe", {}],
      ["anchor.describe", { instruction: "buy" }],
      ["anchor.accounts", { account: "Stall" }],
    ]) {
      const result = await solua.data(tool, { programId, ...args });
      assert.equal(result.discriminatorAssumed, true, tool);
      assert.match(result.note, /8-byte discriminator is assumed/);
    }
    const listed = await solua.data("anchor.prepare", { programId: await publish(buildIdl([], [instruction("buy")])), instruction: "buy" });
    assert.equal(listed.discriminatorAssumed, undefined);
  });

  it("is rejected for an instruction of the Token program", async () => {
    assert.match(await getErrorMessage("anchor.prepare", { programId: TOKEN_PROGRAM, instruction: "buy" }), /Token program does not use Anchor's/);
  });
});

it("decodes Anchor 2's PodVec with no padding", async () => {
  const repr = { kind: "c" };
  const alias = (name, type) => ({ name, type: { kind: "type", alias: type } });
  const programId = await publish(
    buildIdl([
      struct("Book", { items: defined("PodVec"), total: "u64" }, { serialization: "bytemuck", repr }),
      struct("PodVec", { len: defined("PodU16"), data: { array: [defined("PodU64"), 2] }, sum: defined("PodU128") }, { serialization: "bytemuckunsafe", repr }),
      alias("PodU16", "u16"),
      alias("PodU64", "u64"),
      alias("PodU128", "u128"),
    ]),
  );
  const address = createAccount(programId, buildAccountData("Book", "0200 6400000000000000 c800000000000000", "05".padEnd(32, "0"), "2c01000000000000"));
  assert.deepEqual((await solua.data("anchor.read", { address })).data, { items: { len: 2, data: ["100", "200"], sum: "5" }, total: "300" });
});

describe("events and logs", async () => {
  const events = [{ name: "Sold", discriminator: discriminator("account:Sold") }];
  const errors = [{ code: 6000, name: "OuterError" }];
  const programId = await publish(buildIdl([struct("Sold", { amount: "u8" })], [], { events, errors }));
  const formatLog = (hex) => `Program data: ${buildAccountData("Sold", hex).toString("base64")}`;
  const EVENT_TAG = Buffer.from("e445a52e51cb9a1d", "hex");

  async function simulate(logLines, innerEvents = [], err = null) {
    const instructions = innerEvents.map((hex) => ({ programId, data: toBase58(Buffer.concat([EVENT_TAG, buildAccountData("Sold", hex)])) }));
    const logs = logLines && [`Program ${programId} invoke [1]`, ...logLines];
    const value = { err, logs, innerInstructions: [{ index: 0, instructions }] };
    net.intercept(({ method }, respond) => (method === "simulateTransaction" ? { result: { context: { slot: 1 }, value } } : respond()));
    return solua.data("solana.simulate", { instructions: [{ programId, accounts: [], data: "" }] }).finally(() => net.intercept());
  }

  for (const [logged, inner, expected] of [
    [["07"], ["07"], [7]],
    [["07", "07"], ["07", "07"], [7, 7]],
    [["07", "07"], [], [7, 7]],
    [["07"], ["07", "07", "08"], [7, 7, 8]],
  ]) {
    it(`lists [${expected}] for emit! of [${logged}] and emit_cpi! of [${inner}]`, async () => {
      const report = await simulate(logged.map(formatLog), inner);
      assert.deepEqual(report.events.map(({ data }) => data.amount), expected);
      assert.equal(report.logsTruncated, undefined);
    });
  }

  it("reports an event that is longer or shorter than its type", async () => {
    const { events: [longer, shorter], note } = await simulate([formatLog("070000"), formatLog("")]);
    assert.deepEqual([longer.extraBytes, shorter.name, shorter.data, shorter.absentFields], [2, "Sold", {}, ["amount"]]);
    assert.match(note, /unread/);
  });

  it("names Anchor's errors 2040 and 2043", async () => {
    for (const [code, expectedName] of [[2040, "ConstraintDuplicateMutableAccount"], [2043, "ConstraintMintPausableExtension"]]) {
      const logs = [`Program ${programId} failed: custom program error: 0x${code.toString(16)}`];
      const { error } = await simulate(logs, [], { InstructionError: [0, { Custom: code }] });
      assert.equal(error.name, expectedName);
    }
  });

  it("states that logs are truncated or absent", async () => {
    const report = await simulate([formatLog("07"), "Log truncated"]);
    assert.deepEqual([report.logsTruncated, report.events.length], [true, 1]);
    assert.match(report.note, /truncated the logs, so events may be missing/);
    assert.match((await simulate(null)).note, /returned no logs/);
  });

  it("does not name an error by the outer program's IDL if logs are truncated", async () => {
    const { error } = await simulate(["Log truncated"], [], { InstructionError: [0, { Custom: 6000 }] });
    assert.deepEqual([error.code, error.name], [6000, undefined]);
  });
});
