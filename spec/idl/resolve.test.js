// Resolution of an instruction's accounts.
import assert from "node:assert/strict";
import { it } from "node:test";
import { findAddress, fromBase58 } from "../../scripts/localnet/chain/keys.js";
import { randomAddress } from "../../scripts/localnet/localnet.js";
import { buildAccountData, defined, buildIdl, instruction, struct } from "./idls.js";
import { SIGNER, startFixture } from "../anchor/fixture.js";

const { net, solua, publish, createAccount, getErrorMessage } = await startFixture();

const constant = (bytes) => ({ kind: "const", value: [...Buffer.from(bytes)] });
const arg = (path) => ({ kind: "arg", path });
const account = (path) => ({ kind: "account", path });
const pda = (name, ...seeds) => ({ name, pda: { seeds } });
const [A, B, C] = [1, 2, 3].map(() => randomAddress());

const TYPES = [
  struct("Pool", { label: "string", fees: defined("Fees"), vault: "pubkey" }),
  struct("Fees", { tier: "u16", tag: { array: ["u8", 2] } }),
];
const POOL = buildAccountData("Pool", "02000000 6869", "0700 0809", fromBase58(B));

async function publishInstruction(args, accounts) {
  return { programId: await publish(buildIdl(TYPES, [instruction("go", args, accounts)])), instruction: "go" };
}
const buildAccountMetas = async (request) => (await solua.data("test.build", request)).accounts;
const resolveAddresses = async (request) => (await buildAccountMetas(request)).map(({ pubkey }) => pubkey);

it("derives from constants, arguments and accounts, in any order and under another program", async () => {
  const request = await publishInstruction({ name: "string", fees: defined("Fees"), tick: "i32", other: "pubkey" }, [
    { name: "third", pda: { seeds: [account("second")], program: arg("other") } },
    pda("second", account("first"), arg("name"), arg("fees.tier"), arg("fees.tag"), arg("tick")),
    { name: "first", pda: { seeds: [constant("a"), account("payer")], program: account("fixed") } },
    { name: "fixed", address: A },
    { name: "payer", signer: true },
  ]);
  const first = await findAddress(A, ["a", fromBase58(SIGNER)]);
  const second = await findAddress(request.programId, [fromBase58(first), "é", Buffer.from("01000203feffffff", "hex")]);
  const args = { name: "é", fees: { tier: 1, tag: [2, 3] }, tick: -2, other: B };
  assert.deepEqual(await resolveAddresses({ ...request, args }), [await findAddress(B, [fromBase58(second)]), second, first, A, SIGNER]);
  assert.match(await getErrorMessage("test.build", { ...request, args: { ...args, name: "x".repeat(33) } }), /include second \(one of its seeds is over 32 bytes\), which/);
});

it("reads fields and relations, of token accounts and other programs' accounts too, in one request", async () => {
  const request = await publishInstruction({}, [
    { name: "pool" },
    { name: "tokens" },
    { name: "vault", relations: ["pool"] },
    pda("tier", account("pool.label"), account("pool.fees.tier"), account("tokens.mint")),
  ]);
  const mint = net.setMint({ decimals: 0 });
  const tokens = await net.setTokenAccount({ mint, owner: A, amount: 1n });
  const expected = [tokens, B, await findAddress(request.programId, ["hi", Buffer.of(7, 0), fromBase58(mint)])];
  const before = net.counts.get("getMultipleAccounts");
  assert.deepEqual((await resolveAddresses({ ...request, accounts: { pool: createAccount(request.programId, POOL), tokens } })).slice(1), expected);
  assert.equal(net.counts.get("getMultipleAccounts") - before, 2, "the IDL, then both accounts");

  const otherProgramId = await publish(buildIdl([struct("Pool", { vault: "pubkey" })]));
  const accounts = { pool: createAccount(otherProgramId, buildAccountData("Pool", fromBase58(C))), tokens, tier: A };
  assert.equal((await resolveAddresses({ ...request, accounts }))[2], C);
});

it("passes the program id for an omitted optional account", async () => {
  const optional = { optional: true, writable: true };
  const request = await publishInstruction({}, [{ name: "plain", ...optional }, { ...pda("derived"), ...optional }]);
  const absent = { pubkey: request.programId, isSigner: false, isWritable: false };
  const present = (pubkey) => ({ pubkey, isSigner: false, isWritable: true });
  assert.deepEqual(await buildAccountMetas(request), [absent, present(await findAddress(request.programId, []))]);
  assert.deepEqual(await buildAccountMetas({ ...request, accounts: { plain: A, derived: null } }), [present(A), absent]);
});

it("accepts nested or dotted groups, and appends remaining accounts", async () => {
  const request = await publishInstruction({}, [{ name: "owner" }, { name: "inner", accounts: [{ name: "owner" }, pda("seat", account("owner"))] }]);
  const expected = [A, B, await findAddress(request.programId, [fromBase58(B)])];
  assert.deepEqual(await resolveAddresses({ ...request, accounts: { owner: A, inner: { owner: B } } }), expected);
  const remainingAccounts = [{ pubkey: C, isWritable: true }];
  const metas = await buildAccountMetas({ ...request, accounts: { owner: A, "inner.owner": B }, remainingAccounts });
  assert.deepEqual(metas.slice(3), [{ pubkey: C, isSigner: false, isWritable: true }]);
  for (const [overrides, reason] of [
    [{ accounts: { ownr: A } }, /^accounts.ownr is not an account of this instruction; did you mean owner\?/],
    [{ accounts: { owner: "x" } }, /^accounts.owner must be an address/],
    [{ accounts: { inner: A } }, /^accounts.inner is a group/],
    [{ accounts: { inner: { owner: A }, "inner.owner": B } }, /given twice/],
    [{ accounts: { owner: A, "inner.owner": B }, remainingAccounts: [{ pubkey: C, writable: true }] }, /^remainingAccounts\[0\]/],
  ]) {
    assert.match(await getErrorMessage("test.build", { ...request, ...overrides }), reason);
  }
});

it("lists exactly the underivable accounts in one error", async () => {
  const request = await publishInstruction({ id: { option: "u8" } }, [
    { name: "mint" },
    pda("follows", account("mint")),
    pda("computed", account("mint"), arg("id.unwrap_or(0)")),
    { name: "vault", relations: ["pool"] },
    pda("pool", account("vault")),
    { name: "extra", optional: true },
  ]);
  assert.equal(await getErrorMessage("anchor.prepare", request), "accounts must include mint, computed, pool, which cannot be derived");
  const accounts = { mint: A, computed: A, pool: C };
  assert.match(await getErrorMessage("anchor.prepare", { ...request, accounts }), /include vault \(pool, at \w+, does not exist\), which/);
  assert.equal((await resolveAddresses({ ...request, accounts: { ...accounts, pool: createAccount(request.programId, POOL) } }))[3], B);
  const { inputSchema } = await solua.data("anchor.describe", request);
  assert.deepEqual(inputSchema.properties.accounts.required, ["mint", "computed"]);
});

it("resolves a legacy IDL's seeds and relations", async () => {
  const seeds = [
    { kind: "const", type: "string", value: "seat" },
    { kind: "const", type: "u16", value: 513 },
    { kind: "arg", type: "u8", path: "seat_number" },
    { kind: "account", type: "publicKey", account: "Table", path: "game_table.head_dealer" },
  ];
  const flags = { isMut: false, isSigner: false };
  const programId = await publish({
    name: "old",
    instructions: [
      {
        name: "sitDownV2",
        args: [{ name: "seatNumber", type: "u8" }],
        accounts: [
          { name: "gameTable", ...flags, relations: ["head_dealer"] },
          { name: "headDealer", ...flags },
          { name: "seat", ...flags, pda: { seeds, programId: { kind: "const", type: "publicKey", value: A } } },
        ],
      },
    ],
    accounts: [struct("Table", { headDealer: "publicKey" })],
  });
  const gameTable = createAccount(programId, buildAccountData("Table", fromBase58(B)));
  const built = await solua.data("test.build", { programId, instruction: "sitDownV2", args: { seatNumber: 9 }, accounts: { gameTable } });
  assert.deepEqual(built.accounts.map(({ pubkey }) => pubkey), [gameTable, B, await findAddress(A, ["seat", Buffer.of(1, 2, 9), fromBase58(B)])]);
  assert.deepEqual([...Buffer.from(built.data, "base64")], [...instruction("sit_down_v2").discriminator, 9]);
});

it("prefers the caller's address to the derived PDA", async () => {
  const request = await publishInstruction({ tick: "i32" }, [pda("ticks", arg("tick")), pda("next", account("ticks"))]);
  const ticks = await findAddress(request.programId, ["-88"]);
  const next = await findAddress(request.programId, [fromBase58(ticks)]);
  assert.deepEqual(await resolveAddresses({ ...request, args: { tick: -88 }, accounts: { ticks } }), [ticks, next]);
});

it("reports an RPC failure instead of falling back to the seeds", async (t) => {
  const request = await publishInstruction({}, [{ name: "pool" }, { ...pda("vault"), relations: ["pool"] }]);
  const pool = createAccount(await publish(buildIdl(TYPES)), POOL);
  let requestCount = 0;
  net.intercept(({ method }, respond) => (method === "getMultipleAccounts" && ++requestCount > 2 ? { result: "broken" } : respond()));
  t.after(() => net.intercept((_, respond) => respond()));
  const { details, text } = await solua.call("test.build", { ...request, accounts: { pool } });
  assert.equal(details.kind, "upstream", text);
});

it("fails when skipped zero-sized fields exceed the output limit", async () => {
  const emptyVectorFields = Object.fromEntries(Array.from({ length: 50 }, (_, i) => [`v${i}`, { vec: defined("Empty") }]));
  const types = [struct("Pool", { ...emptyVectorFields, vault: "pubkey" }), struct("Empty", {})];
  const programId = await publish(buildIdl(types, [instruction("go", {}, [{ name: "pool" }, { name: "vault", relations: ["pool"] }])]));
  const pool = createAccount(programId, buildAccountData("Pool", "00000100".repeat(50), fromBase58(B)));
  assert.match(await getErrorMessage("test.build", { programId, instruction: "go", accounts: { pool } }), /pool.v1 exceeds the limit of \d+ bytes of decoded JSON/);
});
