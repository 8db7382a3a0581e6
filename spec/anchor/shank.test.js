// Shank IDLs, through the Anchor tools.
import assert from "node:assert/strict";
import { it } from "node:test";
import { fromBase58 } from "../../scripts/localnet/chain/keys.js";
import { randomAddress } from "../../scripts/localnet/localnet.js";
import { enumType, struct } from "../idl/idls.js";
import { createTool } from "../support/helpers.js";
import { BUILD_TOOL, SIGNER, startFixture } from "./fixture.js";

const { solua, publish, createAccount, getErrorMessage } = await startFixture({
  tools: { ...BUILD_TOOL, "test/names.lua": createTool("read", 'return require("anchor").names(args)') },
});

const account = (name, flags) => ({ name, isMut: false, isSigner: false, ...flags });
const instruction = (name, value, accounts, args = {}, attributes = {}) => ({
  name, accounts, args: struct("", args).type.fields, discriminant: { type: "u8", value }, ...attributes,
});
const optionalAccounts = [account("stall"), account("first", { isOptional: true }), account("second", { isOptional: true })];
const programId = await publish({
  name: "shop",
  version: "0.1.0",
  metadata: { origin: "shank" },
  instructions: [
    instruction("Buy", 3, [account("user", { isMut: true, isSigner: true, desc: "The buyer" })], { amount: "u64", tip: "u8" }),
    instruction("Stock", 4, [], {
      pair: { tuple: ["u8", "publicKey"] },
      prices: { hashMap: ["string", "u16"] },
      tags: { bTreeSet: "u8" },
      limit: { fixedSizeOption: { inner: "u16", sentinel: [255, 255] } },
    }),
    instruction("Open", 5, optionalAccounts),
    instruction("Close", 6, optionalAccounts, {}, { legacyOptionalAccountsStrategy: true }),
  ],
  accounts: [
    struct("Stall", { key: { defined: "Key" }, stock: "u8" }),
    struct("SaleRecord", { key: { defined: "Key" }, stock: "u8" }),
    struct("Config", { admin: "publicKey", fee: "u16" }),
    struct("Sign", { text: "string" }),
  ],
  types: [enumType("Key", { Uninitialized: [], StallV1: [], Sale: [] })],
});
const fromHex = (hex) => Buffer.from(hex.replaceAll(" ", ""), "hex");
const build = (name, request) => solua.data("test.build", { programId, instruction: name, ...request });
const decode = async (instruction) => (await solua.data("test.names", { instructions: [instruction] })).instructions[0];

it("lists a Shank IDL's instructions, and builds one with its discriminant", async () => {
  const { instructions, unusable, discriminatorAssumed } = await solua.data("anchor.describe", { programId });
  assert.deepEqual([instructions, unusable, discriminatorAssumed], [["Buy", "Stock", "Open", "Close"], [], undefined]);
  const { inputSchema } = await solua.data("anchor.describe", { programId, instruction: "Buy" });
  assert.match(inputSchema.properties.accounts.properties.user.description, /The buyer$/);
  assert.deepEqual(await build("Buy", { args: { amount: "7", tip: 1 } }), {
    programId,
    accounts: [{ pubkey: SIGNER, isSigner: true, isWritable: true }],
    data: fromHex("03 0700000000000000 01").toString("base64"),
  });
});

it("encodes and decodes a tuple, a map, a set and a fixed-size option", async () => {
  for (const [limit, limitHex] of [[null, "ffff"], [0, "0000"]]) {
    const args = { pair: { 0: 1, 1: SIGNER }, prices: [{ 0: "a", 1: 2 }], tags: [9], limit };
    const built = await build("Stock", { args });
    const keyHex = Buffer.from(fromBase58(SIGNER)).toString("hex");
    assert.equal(built.data, fromHex(`04 01${keyHex} 01000000 0100000061 0200 0100000009 ${limitHex}`).toString("base64"));
    assert.deepEqual((await decode(built)).args, args);
  }
});

it("names an instruction that lacks its last argument, and that argument", async () => {
  const decoded = await decode({ programId, accounts: [], data: fromHex("03 0700000000000000").toString("base64") });
  assert.deepEqual([decoded.name, decoded.args, decoded.absentFields], ["Buy", { amount: "7" }, ["tip"]]);
});

it("passes the program's id for an absent account, or omits it under the legacy strategy", async () => {
  const [stall, first] = [randomAddress(), randomAddress()];
  const listKeys = async (name) => (await build(name, { accounts: { stall, first } })).accounts.map(({ pubkey }) => pubkey);
  assert.deepEqual(await listKeys("Open"), [stall, first, programId]);
  assert.deepEqual(await listKeys("Close"), [stall, first]);
  const request = { programId, instruction: "Close", accounts: { stall, second: first } };
  assert.match(await getErrorMessage("test.build", request), /must include first/);
});

it("identifies an account by the variant in its first field", async () => {
  const [stall, sale] = ["01 07", "02 07"].map((hex) => createAccount(programId, fromHex(hex)));
  const data = { key: { StallV1: {} }, stock: 7 };
  assert.partialDeepStrictEqual(await solua.data("anchor.read", { address: stall }), { account: "Stall", data });
  assert.equal((await solua.data("anchor.read", { address: sale })).account, "SaleRecord");
  const { accounts } = await solua.data("anchor.accounts", { programId, account: "Stall", where: { stock: 7 } });
  assert.deepEqual(accounts, [{ address: stall, data }]);
});

it("reads a type without a discriminator only if it is named, and its size matches", async () => {
  const bytes = fromHex(`${"00".repeat(32)} 0500`);
  const address = createAccount(programId, bytes);
  assert.equal((await solua.data("anchor.read", { address, account: "Config" })).data.fee, 5);
  assert.match(await getErrorMessage("anchor.read", { address }), /may need to be named in account/);
  const prefixed = createAccount(programId, Buffer.concat([Buffer.alloc(8), bytes]));
  assert.match(await getErrorMessage("anchor.read", { address: prefixed, account: "Config" }), /its size of 42 bytes/);
  assert.match(await getErrorMessage("anchor.accounts", { programId, account: "Sign" }), /cannot be listed/);
});

it("identifies and lists a type without a discriminator by its unique size", async () => {
  const accountTypes = [struct("Small", { value: "u8" }), struct("Large", { value: "u16" })];
  const sizedProgram = await publish({ metadata: { origin: "shank" }, instructions: [], accounts: accountTypes });
  const [small, large] = ["01", "0100"].map((hex) => createAccount(sizedProgram, fromHex(hex)));
  assert.equal((await solua.data("anchor.read", { address: small })).account, "Small");
  const { accounts } = await solua.data("anchor.accounts", { programId: sizedProgram, account: "Large" });
  assert.deepEqual(accounts, [{ address: large, data: { value: 1 } }]);
});

it("reads undefined Pod types after an 8-byte discriminator, and rejects an account without one", async () => {
  const fields = { bump: "u8", fee: { defined: "PodU16" }, paused: { defined: "PodBool" }, state: { defined: "State" } };
  const podProgram = await publish({
    metadata: { origin: "shank" },
    instructions: [instruction("SetFee", 1, [], { fee: { defined: "PodU16" } })],
    accounts: [struct("Vault", fields), struct("Plain", { value: "u8" })],
    types: [struct("State", { staked: { defined: "PodU64" } })],
  });
  const read = (hex) => solua.call("anchor.read", { address: createAccount(podProgram, fromHex(hex)) });
  const expected = { discriminator: "2", bump: 255, fee: 300, paused: true, state: { staked: "7" } };
  assert.deepEqual((await read("0200000000000000 ff 2c01 01 0700000000000000")).data.data, expected);
  assert.match((await read("ff 2c01 01 0700000000000000")).error, /its size of 12 bytes/);
  assert.deepEqual((await read("09")).data.data, { value: 9 });
  assert.equal((await build("SetFee", { programId: podProgram, args: { fee: 300 } })).data, fromHex("01 2c01").toString("base64"));
});

it("uses a discriminant in an IDL of Anchor's current format", async () => {
  const mixedProgram = await publish({ metadata: { spec: "0.1.0" }, instructions: [instruction("go", 9, [], { count: "u8" })] });
  assert.equal((await build("go", { programId: mixedProgram, args: { count: 1 } })).data, fromHex("09 01").toString("base64"));
});
