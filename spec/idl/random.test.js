// Compares random IDLs with @coral-xyz/anchor.
import assert from "node:assert/strict";
import { it } from "node:test";
import { runDriver } from "./driver.js";
import { discriminator } from "./legacy.js";
import { compareCodecs, createReferenceEncoder, getEntryType } from "./reference.js";
import { createRng } from "../support/rng.js";
import { generateValue } from "./values.js";

const INTEGERS = [8, 16, 32, 64, 128, 256].flatMap((bits) => [`u${bits}`, `i${bits}`]);
const PRIMITIVES = [...INTEGERS, "bool", "f32", "f64", "string", "bytes", "pubkey"];

// Generates an IDL in which each definition references only earlier definitions.
function generateIdl(random) {
  const types = [];
  const type = (scope, depth = 0) => {
    const inner = () => type(scope, depth + 1);
    const length = () => (scope.includes("N") && random.nextInt(2) ? { generic: "N" } : random.nextInt(3));
    switch (random.nextInt(depth > 1 ? 3 : 8)) {
      case 0: {
        const generic = random.pick(scope);
        return generic && generic !== "N" ? { generic } : random.pick(PRIMITIVES);
      }
      case 3:
        return { vec: inner() };
      case 4:
        return { array: [inner(), length()] };
      case 5:
        return { option: random.nextInt(2) ? random.pick(PRIMITIVES) : { vec: inner() } };
      case 6:
      case 7: {
        if (!types.length) return "u8";
        const { name, generics } = random.pick(types);
        const argument = ({ kind }) => {
          if (kind === "type") return { kind, type: inner() };
          const lengthArgument = length();
          return lengthArgument.generic ? { kind: "type", type: lengthArgument } : { kind, value: String(lengthArgument) };
        };
        return { defined: { name, generics: generics.map(argument) } };
      }
      default:
        return random.pick(PRIMITIVES);
    }
  };
  const generateNamedFields = (scope) => random.some(4, (index) => ({ name: `field_${index}`, type: type(scope) }));
  const fields = (scope) => (random.nextInt(3) ? generateNamedFields(scope) : random.some(3, () => type(scope)));
  // The library miscounts the bytes before an empty struct, so codec.test.js has that case.
  const struct = (scope) => ({ kind: "struct", fields: [fields(scope), ["u8"]].find((list) => list.length) });
  const variant = (scope, index) => ({ name: `Variant${index}`, fields: fields(scope) });
  for (let index = 0; index < 8; index++) {
    const scope = random.pick([[], [], [], ["T"], ["T", "U"], ["N", "T"]]);
    const body = random.pick([
      () => struct(scope),
      () => ({ kind: "enum", variants: [{ name: "Unit" }, ...random.some(3, (position) => variant(scope, position))] }),
      () => ({ kind: "type", alias: type(scope) }),
    ])();
    const generics = scope.map((name) => ({ kind: name === "N" ? "const" : "type", name }));
    types.push({ name: `Type${index}`, generics, type: body });
  }
  const createEntry = (name, index) => ({ name, discriminator: [index, ...random.bytes(random.nextInt(10))] });
  const instructions = ["one", "two"].map((name, index) => ({ ...createEntry(name, index), accounts: [], args: generateNamedFields([]) }));
  const accounts = ["One", "Two"].map(createEntry);
  const bodies = accounts.map(({ name }) => ({ name, type: struct([]) }));
  const metadata = { name: "random", version: "0.1.0", spec: "0.1.0" };
  return { metadata, instructions, accounts, events: [], types: [...types, ...bodies] };
}

// Expands each use of a generic type to a copy, because the library confuses generic arguments.
function expandGenerics(idl) {
  const types = [];
  const expand = (node, scope) => {
    if (typeof node !== "object") return node;
    if (Array.isArray(node)) return node.map((item) => expand(item, scope));
    if (node.generic) return scope[node.generic];
    if (!node.defined) return Object.fromEntries(Object.entries(node).map(([key, value]) => [key, expand(value, scope)]));
    const definition = idl.types.find(({ name }) => name === node.defined.name);
    const values = node.defined.generics.map((lengthArgument) => (lengthArgument.type ? expand(lengthArgument.type, scope) : Number(lengthArgument.value)));
    const type = expand(definition.type, Object.fromEntries(definition.generics.map(({ name }, position) => [name, values[position]])));
    return { defined: { name: `Copy${types.push({ name: `Copy${types.length + 1}`, type })}` } };
  };
  const { instructions, own: accountTypes } = expand({ instructions: idl.instructions, own: idl.types.slice(-2) }, {});
  return { ...idl, instructions, types: [...types, ...accountTypes] };
}

function toLegacyFormat(idl) {
  const rewrite = (key, value) => {
    if (value === "pubkey") return "publicKey";
    if (key === "discriminator" || key === "spec") return undefined;
    if (key === "generics") return value.map(({ name }) => name);
    if (value?.alias) return { kind: "alias", value: value.alias };
    if (value?.array?.[1].generic) return { genericLenArray: [value.array[0], value.array[1].generic] };
    if (!value?.defined?.name) return value;
    const { name, generics } = value.defined;
    const args = generics.map(({ type, value: constant }) => (type?.generic ? type : { type, value: constant }));
    return args.length ? { definedWithTypeArgs: { name, args } } : { defined: name };
  };
  const legacyIdl = { ...idl, name: "random", accounts: idl.types.slice(-2), types: idl.types.slice(0, -2) };
  return JSON.stringify(legacyIdl, rewrite);
}

it("matches the reference encoding for random IDLs, and decodes it back", () => {
  for (let iteration = 0; iteration < 80; iteration++) {
    const random = createRng(`idl ${iteration}`);
    const idl = generateIdl(random);
    assert.equal(compareCodecs(random, idl, expandGenerics(idl), 4), 4);
  }
});

it("matches the reference encoding for random legacy IDLs", () => {
  for (let iteration = 0; iteration < 40; iteration++) {
    const random = createRng(`old idl ${iteration}`);
    const idl = generateIdl(random);
    for (const entry of idl.instructions) entry.discriminator = discriminator(`global:${entry.name}`);
    for (const entry of idl.accounts) entry.discriminator = discriminator(`account:${entry.name}`);
    assert.equal(compareCodecs(random, toLegacyFormat(idl), expandGenerics(idl), 3), 4);
  }
});

it("rejects every proper prefix of an encoded value", () => {
  for (let iteration = 0; iteration < 20; iteration++) {
    const random = createRng(`prefix ${iteration}`);
    const idl = generateIdl(random);
    const expanded = expandGenerics(idl);
    const [entry] = expanded.accounts;
    const bytes = createReferenceEncoder(expanded)("accounts", entry, generateValue(random, expanded, getEntryType(entry)));
    const requests = [...bytes.keys()].map((end) => ({ in: "accounts", decode: [bytes.toString("base64", 0, end)] }));
    for (const response of runDriver(idl, requests)) assert.match(response.error, /truncated|has a length|no such disc/);
  }
});

it("does not crash when any part of an IDL is replaced", () => {
  const INVALID_VALUES = [null, true, -1, 1e30, "", "u8", [], {}, [[]], { defined: "Type0" }, { generic: "T" }, { name: 1 }];
  for (let iteration = 0; iteration < 12; iteration++) {
    const random = createRng(`junk ${iteration}`);
    const idl = generateIdl(random);
    const document = iteration % 2 ? JSON.parse(toLegacyFormat(idl)) : idl;
    const requests = Array.from({ length: 40 }, () => [
      { load: JSON.stringify(document, (key, value) => (key && !random.nextInt(40) ? structuredClone(random.pick(INVALID_VALUES)) : value)) },
      { in: "accounts", decode: [Buffer.from([...idl.accounts[0].discriminator, ...Buffer.alloc(300)]).toString("base64")] },
      { in: "instructions", name: "one", encode: {} },
    ]).flat();
    assert.equal(runDriver(idl, requests).filter((response) => "data" in response || response.error).length, requests.length);
  }
});
