// anchor.read and anchor.accounts.
import assert from "node:assert/strict";
import { it } from "node:test";
import { fromBase58 } from "../../scripts/localnet/chain/keys.js";
import { randomAddress } from "../../scripts/localnet/localnet.js";
import { buildAccountData, enumType, defined, buildIdl, struct } from "../idl/idls.js";
import { SIGNER, startFixture } from "./fixture.js";

const { net, solua, publish, createAccount, getErrorMessage } = await startFixture();

const programId = await publish(
  buildIdl([
    struct("Order", { owner: "pubkey", terms: defined("Terms"), memo: { option: "string" }, rank: "u8" }),
    struct("Terms", { side: defined("Side"), price: "u64" }),
    enumType("Side", { Bid: [], Ask: [] }),
  ]),
);
const OWNERS = [SIGNER, randomAddress()];
const orders = Array.from({ length: 150 }, (_, rank) => {
  const owner = OWNERS[rank % 2];
  const [side, memo] = [rank % 3 ? "Bid" : "Ask", rank % 5 ? null : "hi"];
  const bytes = [fromBase58(owner), side === "Bid" ? "00" : "01", "ff".repeat(8), memo ? "01 02000000 6869" : "00", Buffer.of(rank, 0, 0)];
  const data = { owner, terms: { side: { [side]: {} }, price: "18446744073709551615" }, memo, rank };
  return { address: createAccount(programId, buildAccountData("Order", ...bytes)), data, extraBytes: 2 };
}).sort((a, b) => Buffer.compare(fromBase58(a.address), fromBase58(b.address)));
const malformedAddress = createAccount(programId, buildAccountData("Terms", "02 01"));
const searchAccounts = (extraArgs) => solua.data("anchor.accounts", { programId, account: "Order", ...extraArgs });

it("reads an account by its owner's IDL", async () => {
  const [{ address, data }] = orders;
  const { note, ...result } = await solua.data("anchor.read", { address });
  assert.deepEqual(result, { exists: true, address, programId, account: "Order", data, extraBytes: 2 });
  assert.match(note, /^extraBytes counts/);
  const absent = randomAddress();
  const expectedAbsent = { exists: false, address: absent, programId: null, account: null, data: null, cluster: "localnet" };
  assert.deepEqual(await solua.data("anchor.read", { address: absent }), expectedAbsent);
});

it("rejects an account with the wrong owner or type, or malformed data", async () => {
  const [{ address }] = orders;
  for (const [args, expectedError] of [
    [{ address, programId: SIGNER }, /^The account belongs to/],
    [{ address, account: "Terms" }, /is of type Order, not Terms/],
    [{ address: malformedAddress }, /^Terms.side contains 2/],
    [{ address: createAccount(programId, Buffer.alloc(40)) }, /no discriminator/],
    [{ address: SIGNER }, /^No Anchor IDL is published for 1{32}/],
    [{ address: "nope" }, /^address /],
  ]) {
    assert.match(await getErrorMessage("anchor.read", args), expectedError);
  }
});

it("returns all 150 accounts of a type when paginating with a limit of 64 or 101", async () => {
  for (const limit of [64, 101]) {
    const collected = [];
    for (let offset = 0; offset !== undefined; ) {
      const page = await searchAccounts({ limit, offset });
      assert.equal(page.total, orders.length);
      collected.push(...page.accounts);
      offset = page.nextOffset;
    }
    assert.deepEqual(collected, orders);
  }
  assert.equal((await searchAccounts()).accounts.length, 20);
  assert.deepEqual((await searchAccounts({ offset: 999 })).accounts, []);
});

it("filters fixed-offset fields on the RPC node, and other fields locally", async (t) => {
  let requestConfig;
  net.intercept(({ method, params }, respond) => {
    if (method === "getProgramAccounts") requestConfig = params[1];
    return respond();
  });
  t.after(() => net.intercept((_, respond) => respond()));
  for (const [where, offsets, predicate] of [
    [{ owner: SIGNER, "terms.side": { Ask: {} } }, [0, 8, 40], ({ rank }) => rank % 6 === 0],
    [{ memo: null }, [0, 49], ({ memo }) => !memo],
    [{ memo: "hi", rank: 5 }, [0, 49], ({ rank }) => rank === 5],
  ]) {
    const expected = orders.filter(({ data }) => predicate(data));
    const { total, accounts } = await searchAccounts({ where, limit: 100 });
    assert.deepEqual({ total, accounts }, { total: expected.length, accounts: expected.slice(0, 100) });
    assert.deepEqual(requestConfig.filters.map(({ memcmp }) => memcmp.offset), offsets);
    assert.equal("dataSlice" in requestConfig, !("rank" in where));
  }
});

it("rejects a filter that can never match", async () => {
  for (const [where, expectedError] of [
    [{ "terms.prize": 1 }, /^Order.terms has no field "prize"; did you mean price\?/],
    [{ rank: 256 }, /^where.rank must be an integer from 0 to 255/],
    [{ terms: {} }, /is not a comparable type/],
  ]) {
    assert.match(await getErrorMessage("anchor.accounts", { programId, account: "Order", where }), expectedError);
  }
});

it("lists a malformed account with null data and an error", async () => {
  const { accounts } = await searchAccounts({ account: "Terms" });
  assert.deepEqual(accounts, [{ address: malformedAddress, data: null, error: "Terms.side contains 2, which is not a valid variant index" }]);
});

it("reads a legacy IDL's account whose name starts in lower case, as in Pyth's IDL", async () => {
  const pyth = await publish({ name: "pyth", instructions: [], accounts: [struct("priceUpdateV2", { n: "u8" })] });
  const address = createAccount(pyth, Buffer.of(34, 241, 35, 99, 157, 126, 244, 205, 7));
  const { account, data } = await solua.data("anchor.read", { address });
  assert.deepEqual({ account, data }, { account: "priceUpdateV2", data: { n: 7 } });
  assert.equal((await searchAccounts({ programId: pyth, account })).accounts[0].address, address);
  assert.deepEqual((await solua.data("anchor.read", { address: createAccount(pyth, buildAccountData(account, "07")) })).data, data);
});

it("matches a null filter on an alias that is an option of itself", async () => {
  const loop = { name: "Loop", type: { kind: "type", alias: { option: defined("Loop") } } };
  const owner = await publish(buildIdl([struct("A", { x: defined("Loop") }), loop]));
  createAccount(owner, buildAccountData("A", "00"));
  assert.equal((await searchAccounts({ programId: owner, account: "A", where: { x: null } })).total, 1);
});

it("returns the fields of a short account that are present, and names the absent ones", async () => {
  const shortProgram = await publish(buildIdl([
    struct("Stall", { name: "string", terms: defined("Terms"), openedAt: "i64" }),
    struct("Terms", { stock: "u8", price: "u16" }),
  ]));
  const read = async (hex) => {
    const address = createAccount(shortProgram, buildAccountData("Stall", hex));
    const { data, absentFields, extraBytes, note } = await solua.data("anchor.read", { address });
    assert.match(note, /^The data ends before/);
    return [data, absentFields, extraBytes];
  };
  const terms = { stock: 3, price: 500 };
  assert.deepEqual(await read("01000000 61 03 f401"), [{ name: "a", terms }, ["openedAt"], undefined]);
  assert.deepEqual(await read("01000000 61 03 f401 0000"), [{ name: "a", terms }, ["openedAt"], 2]);
  assert.deepEqual(await read("01000000 61 03"), [{ name: "a", terms: { stock: 3 } }, ["terms.price", "openedAt"], undefined]);
  assert.deepEqual(await read(""), [{}, ["name", "terms", "openedAt"], undefined]);

  const { accounts, note } = await solua.data("anchor.accounts", { programId: shortProgram, account: "Stall", where: { "terms.price": 500 } });
  assert.deepEqual(accounts.map(({ absentFields }) => absentFields), [["openedAt"], ["openedAt"]]);
  assert.match(note, /absentFields lists/);
  const address = createAccount(shortProgram, buildAccountData("Stall", "09000000 61"));
  assert.match(await getErrorMessage("anchor.read", { address }), /^Stall.name has a length of 9/);
});
