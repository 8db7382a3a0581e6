// Codec cases with no reference in @coral-xyz/anchor: errors, zero-copy layouts and unsupported types.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { runDriver } from "./driver.js";
import { buildAccountData, enumType, defined, buildIdl, struct } from "./idls.js";

// The helpers operate on the account type A, or on its only field, x.
const wrapInAccount = (type, ...otherTypes) => [struct("A", { x: type }), ...otherTypes];
const encode = (types, value) => runDriver(buildIdl(types), [{ in: "accounts", name: "A", encode: value }])[0];
const decode = (types, hex) => runDriver(buildIdl(types), [{ in: "accounts", decode: [buildAccountData("A", hex).toString("base64")] }])[0];

function assertRoundTrip(types, value, hex) {
  assert.deepEqual(encode(types, value), { data: buildAccountData("A", hex).toString("base64") });
  assert.deepEqual(decode(types, hex), { data: [value] });
}

const SIDE = enumType("Side", { Bid: [], Ask: ["u8", "bool"] });

describe("values", () => {
  it("encodes each integer type's minimum and maximum, and rejects values one outside the range", () => {
    for (const type of [8, 16, 32, 64, 128, 256].flatMap((bits) => [`u${bits}`, `i${bits}`])) {
      const count = 1n << BigInt(type.slice(1));
      const min = type[0] === "i" ? -count / 2n : 0n;
      const max = min + count - 1n;
      const requests = [min, max, min - 1n, max + 1n].map((x) => ({ in: "accounts", name: "A", encode: { x: String(x) } }));
      const expectedError = `A.x must be an integer from ${min} to ${max} (${type}), in plain digits`;
      assert.deepEqual(runDriver(buildIdl(wrapInAccount(type)), requests).map(({ error }) => error), [undefined, undefined, expectedError, expectedError]);
    }
  });

  it("rejects values of the wrong JSON type instead of coercing them", () => {
    const invalidValues = {
      u64: [1.5, "1.0", "1e3", "", " 1", "+1", "01", "-0", "0x10", true, null, [1], "9".repeat(100)],
      bool: [0, "true", null],
      f32: [1e39, "1", "NaN"],
      pubkey: ["abc", "1".repeat(33), 1],
      bytes: ["a", "%%%%", [1]],
      string: [1, null],
    };
    for (const [type, values] of Object.entries(invalidValues)) {
      const responses = runDriver(buildIdl(wrapInAccount(type)), values.map((x) => ({ in: "accounts", name: "A", encode: { x } })));
      for (const response of responses) assert.match(response.error, /^A\.x (must be|is too large)/);
    }
  });

  it("reports the path of an invalid nested value", () => {
    const types = wrapInAccount({ vec: defined("Leg") }, struct("Leg", { side: defined("Side"), pair: { array: ["u8", 2] } }), SIDE);
    const leg = { side: { Bid: {} }, pair: [1, 2] };
    const getError = (overrides) => encode(types, { x: [leg, { ...leg, ...overrides }] }).error;
    assert.equal(getError({ side: { bid: {} } }), 'A.x[1].side has no variant "bid"; did you mean Bid?');
    assert.equal(getError({ side: { Sideways: {} } }), 'A.x[1].side has no variant "Sideways"; there are Bid, Ask');
    assert.match(getError({ side: { Bid: {}, Ask: [1, true] } }), /^A.x\[1\].side must contain one variant/);
    assert.equal(getError({ side: { Ask: { 0: 1 } } }), "A.x[1].side.Ask.1 is required");
    assert.equal(getError({ pair: [1] }), "A.x[1].pair must have 2 items, not 1");
    assert.equal(getError({ pairs: 1 }), "A.x[1].pairs is not a known name; did you mean pair?");
    assert.equal(decode(types, "01000000 02 0000").error, "A.x[0].side contains 2, which is not a valid variant index");
    assert.equal(decode(types, "01000000 01 00 02 0000").error, "A.x[0].side.Ask.1 contains 2, which is not a bool");
  });

  it("encodes a tuple from an array, a variant from its name, and a missing option", () => {
    const types = [struct("A", { a: defined("Side"), b: defined("Side"), c: { option: "u8" } }), SIDE];
    assert.equal(encode(types, { b: "Bid", a: { Ask: [7, true] } }).data, buildAccountData("A", "010701 00 00").toString("base64"));
  });

  it("rejects an oversized length prefix and an invalid option tag", () => {
    for (const type of ["string", "bytes", { vec: "u64" }]) {
      assert.equal(decode(wrapInAccount(type), "ffffffff 00").error, "A.x has a length of 4294967295, but only 1 bytes remain");
    }
    assert.equal(decode(wrapInAccount("string"), "02000000 c080").error, "A.x is a string that is not UTF-8");
    assert.equal(decode(wrapInAccount({ option: "u8" }), "02 00").error, "A.x contains 2, which is not an option's tag");
  });

  it("handles a coption's reserved bytes, an empty struct, and non-finite floats", () => {
    const types = [struct("A", { x: { coption: "u16" }, y: "u8", z: defined("Empty") }), struct("Empty", {})];
    assertRoundTrip(types, { x: null, y: 9, z: {} }, "00000000 0000 09");
    assertRoundTrip(types, { x: 258, y: 9, z: {} }, "01000000 0201 09");
    assertRoundTrip(wrapInAccount("f32"), { x: "-Infinity" }, "000080ff");
    assert.deepEqual(decode(wrapInAccount("f64"), "000000000000f87f").data, [{ x: "NaN" }]);
  });
});

describe("types", () => {
  const T = { kind: "type", type: { generic: "T" } };
  const generics = [{ kind: "type", name: "T" }];

  it("decodes a finite value of a recursive type", () => {
    const list = struct("List", { head: { generic: "T" }, tail: { option: defined("List", T) } }, { generics });
    assertRoundTrip(wrapInAccount(defined("List", { kind: "type", type: "u8" }), list), { x: { head: 1, tail: { head: 2, tail: null } } }, "01 01 02 00");
    assert.match(decode(wrapInAccount({ option: defined("A") }), "01".repeat(5000)).error, /nested more than 128 levels/);
  });

  it("rejects an infinitely recursive type", () => {
    const alias = (name, to) => ({ name, type: { kind: "type", alias: defined(to) } });
    for (const types of [
      wrapInAccount(defined("A")),
      wrapInAccount({ array: [defined("B"), 2] }, struct("B", { y: defined("A") })),
      wrapInAccount(defined("B"), alias("B", "C"), alias("C", "B")),
    ]) {
      assert.match(decode(types, "00").error, /cannot be used: [ABC] is infinitely recursive$/);
    }
    const growing = struct("G", { y: defined("G", { kind: "type", type: { vec: T.type } }) }, { generics });
    assert.match(decode(wrapInAccount(defined("G", { kind: "type", type: "u8" }), growing), "00").error, /^A\.x\.y.*(itself|infinitely recursive|expansion limit)/);
  });

  it("rejects a short input whose decoded JSON exceeds the output limit", () => {
    const doubling = Array.from({ length: 60 }, (_, n) => struct(`D${n}`, n ? { a: defined(`D${n - 1}`), b: defined(`D${n - 1}`) } : {}));
    assert.match(decode(wrapInAccount(defined("D59"), ...doubling), "").error, /exceeds the limit of \d+ bytes of decoded JSON/);
    assert.match(decode(wrapInAccount({ vec: defined("D0") }, doubling[0]), "ffffffff").error, /exceeds the limit of \d+ bytes of decoded JSON/);
    assert.match(decode(wrapInAccount({ array: [{ array: ["u64", 1e6] }, 1e6] }), "").error, /exceeds the maximum account size/);
    const chain = Array.from({ length: 4000 }, (_, n) => struct(`C${n}`, { next: defined(`C${n + 1}`) }));
    assert.match(decode(wrapInAccount(defined("C0"), ...chain), "").error, /nested/);
  });

  it("fails only for values that contain an invalid type", () => {
    const custom = struct("Odd", { y: "u8" }, { serialization: { custom: "mine" } });
    for (const [invalidType, reason] of [
      [defined("Gone"), "the type Gone is not defined in the IDL"],
      [defined("Odd"), "the type Odd has a custom serialization, which the IDL does not describe"],
      ["usize", 'the IDL uses the unsupported type "usize"'],
    ]) {
      assertRoundTrip(wrapInAccount({ option: invalidType }, custom), { x: null }, "00");
      assert.equal(decode(wrapInAccount({ option: invalidType }, custom), "0100").error, `A.x cannot be used: ${reason}`);
    }
  });
});

describe("zero-copy accounts", () => {
  const buildAttributes = (repr, serialization = "bytemuckunsafe") => ({ serialization, repr });
  const C = buildAttributes({ kind: "c" });
  const FIELDS = { a: "u8", b: "u32", c: "u16" };
  const VALUE = { a: 1, b: 2, c: 3 };

  it("applies C padding unless the struct is packed", () => {
    assertRoundTrip([struct("A", FIELDS, C)], VALUE, "01 000000 02000000 0300 0000");
    assertRoundTrip([struct("A", FIELDS, buildAttributes({ kind: "c", packed: true }))], VALUE, "01 02000000 0300");
    assertRoundTrip([struct("A", FIELDS, buildAttributes({ kind: "rust", packed: true }))], VALUE, "01 02000000 0300");
  });

  it("adds no padding to a bytemuck-checked struct, regardless of field names", () => {
    assertRoundTrip([struct("A", FIELDS, buildAttributes({ kind: "c" }, "bytemuck"))], VALUE, "01 02000000 0300");
  });

  it("pads a nested type only inside a zero-copy account", () => {
    const inner = struct("B", { n: "u16" }, { repr: { kind: "c", align: 4 } });
    const fields = { a: "u8", b: { array: [defined("B"), 2] } };
    const value = { a: 1, b: [{ n: 2 }, { n: 3 }] };
    assertRoundTrip([struct("A", fields, C), inner], value, "01 000000 0200 0000 0300 0000");
    assertRoundTrip([struct("A", fields), inner], value, "01 0200 0300");
  });

  it("rejects an ambiguous memory layout", () => {
    for (const [types, reason] of [
      [[struct("A", FIELDS, buildAttributes({ kind: "rust" }))], /A is neither repr\(C\) nor packed/],
      [[struct("A", { b: defined("B") }, C), struct("B", FIELDS)], /B is neither repr\(C\) nor packed/],
      [[struct("A", { a: "u8", b: "u128" }, C)], /128-bit field/],
      [[struct("A", { a: { option: "u8" } }, C)], /field a is not plain data/],
      [[struct("A", { a: defined("Side") }, C), SIDE], /Side is an enum whose size/],
    ]) {
      assert.match(decode(types, "00".repeat(64)).error, reason);
    }
    assertRoundTrip([struct("A", { a: "u64", b: "u128" }, buildAttributes({ kind: "c" }, "bytemuck"))], { a: "1", b: "2" }, `01${"00".repeat(7)}02${"00".repeat(15)}`);
  });
});
