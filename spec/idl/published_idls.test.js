// Compares every entry of widely used programs' IDLs with @coral-xyz/anchor.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import anchor from "@coral-xyz/anchor";
import { convertIdlToCamelCase } from "@coral-xyz/anchor/dist/cjs/idl.js";
import { SLOW_TEST } from "../support/suite_options.js";
import { startLocalnet } from "../../scripts/localnet/localnet.js";
import { startSolua } from "../support/solua.js";
import { runDriver } from "./driver.js";
import { convertLegacyIdl } from "./legacy.js";
import { fetchIdl, REAL_IDLS, IDL_FORMAT_PAIRS } from "./packages.js";
import { compareCodecs, toAnchorValue, createReferenceEncoder, getEntryType } from "./reference.js";
import { createRng } from "../support/rng.js";
import { generateValue } from "./values.js";
import { BUILD_TOOL } from "../anchor/fixture.js";

const { PublicKey } = anchor.web3;

const camelCaseCache = new Map();
const toCamelCase = (name) => camelCaseCache.get(name) ?? camelCaseCache.set(name, convertIdlToCamelCase({ name }).name).get(name);
const flattenAccounts = (accounts, group = "") =>
  accounts.flatMap((account) =>
    account.accounts ? flattenAccounts(account.accounts, `${group}${account.name}.`) : [{ ...account, name: group + account.name }],
  );

function nestAccounts(flat) {
  const groups = {};
  for (const [name, value] of Object.entries(flat)) {
    const path = toCamelCase(name).split(".");
    path.slice(0, -1).reduce((group, part) => (group[part] ??= {}), groups)[path.at(-1)] = value;
  }
  return groups;
}

describe("published IDLs", SLOW_TEST, () => {
  let net, solua;
  before(async () => {
    net = await startLocalnet({ slotMs: 0, vault: false });
    solua = await startSolua({ env: net.env, tools: BUILD_TOOL });
  });
  after(async () => {
    await solua.stop();
    await net.close();
  });

  // Creates the account that the library reads at `address`, with a type that has the required fields.
  function createRequiredAccount(random, { idl, encode, programId }, instructionAccounts, accountName, address) {
    const seeds = instructionAccounts.flatMap(({ pda }) => pda?.seeds ?? []).filter(({ path }) => path?.startsWith(`${accountName}.`));
    const relatedNames = instructionAccounts.filter(({ relations }) => relations?.includes(accountName)).map(({ name }) => name);
    const getFieldNames = ({ name }) => idl.types.find((type) => type.name === name).type.fields.map((field) => field.name);
    const entry = idl.accounts.find((candidate) =>
      seeds.length ? candidate.name === seeds[0].account : relatedNames.every((name) => getFieldNames(candidate).includes(name)),
    );
    let value;
    do value = generateValue(random, idl, getEntryType(entry));
    while (relatedNames.some((name) => value[name] === PublicKey.default.toBase58()));
    net.setAccount(address, { owner: programId, data: encode("accounts", entry, value) });
  }

  // Passes the library the accounts with no derivation, then adds each account that it cannot resolve, one at
  // a time.
  async function resolveByLibrary(random, context, instruction, required) {
    const instructionAccounts = flattenAccounts(instruction.accounts);
    const args = generateValue(random, context.idl, getEntryType(instruction));
    // The library drops a seed's sign, where Rust's to_le_bytes keeps it: see resolve.test.js.
    for (const { kind, path } of instructionAccounts.flatMap(({ pda }) => pda?.seeds ?? [])) {
      if (kind === "arg" && args[path] < 0) args[path] = typeof args[path] === "string" ? "7" : 7;
    }
    const converted = instruction.args.map(({ name, type }) => toAnchorValue(context.idl, type, args[name], toCamelCase));
    const hasEvents = instructionAccounts.some(({ name }) => toCamelCase(name) === "eventAuthority");
    const accounts = {};
    for (const { name, address, pda, relations, signer, optional } of instructionAccounts) {
      const isEventCpiAccount = hasEvents && ["eventAuthority", "program"].includes(toCamelCase(name));
      if (!(address || pda || relations || signer || isEventCpiAccount)) accounts[name] = optional && random.nextInt(2) ? null : random.key();
      // The library uses the wallet even for a signer that may be a new account.
      if (signer && required.includes(name)) {
        accounts[name] = random.key();
        context.requiredSigners.push(`${instruction.name}.${name}`);
      }
    }
    for (;;) {
      const builder = context.program.methods[toCamelCase(instruction.name)](...converted).accountsPartial(nestAccounts(accounts));
      context.read = (key) => {
        if (key.equals(context.program.programId)) return null;
        const { name } = instructionAccounts.find((account) => builder._accounts[toCamelCase(account.name)]?.equals?.(key));
        if (!net.account(key.toBase58())) createRequiredAccount(random, context, instructionAccounts, name, key.toBase58());
        return { owner: context.program.programId, data: Buffer.from(net.account(key.toBase58()).data) };
      };
      const unresolved = await builder.pubkeys().then(
        () => [],
        () => instructionAccounts.filter(({ name }) => !builder._accounts[toCamelCase(name)]),
      );
      if (!unresolved.length) {
        const metas = context.program.instruction[toCamelCase(instruction.name)].accounts(builder._accounts);
        return { args, accounts, expected: metas.map((meta) => ({ ...meta, pubkey: meta.pubkey.toBase58() })) };
      }
      const { name } = unresolved.find(({ relations }) => !relations) ?? unresolved[0];
      accounts[name] = random.key();
      context.unresolved.push(`${instruction.name}.${name}`);
    }
  }

  for (const [name, location] of Object.entries(REAL_IDLS)) {
    it(`${name}: encodes every instruction, account and event to the library's bytes, and decodes them back`, (t) => {
      const publishedIdl = fetchIdl(location);
      const idl = convertLegacyIdl(publishedIdl);
      const count = compareCodecs(createRng(name), publishedIdl, idl, 3);
      assert.equal(count, publishedIdl.instructions.length + (publishedIdl.accounts ?? []).length + (publishedIdl.events ?? []).length);
      t.diagnostic(`${idl.instructions.length} instructions, ${idl.accounts.length} accounts, ${idl.events.length} events`);
    });

    it(`${name}: describes every instruction, and resolves the same accounts as the library`, async (t) => {
      const random = createRng(`${name} accounts`);
      const [publishedIdl, programId, signer] = [fetchIdl(location), random.key(), random.key()];
      const idl = { ...convertLegacyIdl(publishedIdl), address: programId };
      const context = { idl, programId, encode: createReferenceEncoder(idl), unresolved: [], requiredSigners: [] };
      const connection = { getAccountInfo: async (key) => context.read(key) };
      context.program = new anchor.Program(idl, { connection, publicKey: new PublicKey(signer) });
      await net.publishIdl(programId, publishedIdl, random.pick(["legacy", "metadata"]));

      const summary = await solua.call("anchor.describe", { programId });
      assert.deepEqual(summary.data.unusable, []);
      assert.deepEqual(summary.data.instructions, idl.instructions.map((candidate) => candidate.name));
      assert(summary.text.length < 9000, `${summary.text.length} bytes`);
      for (const instruction of idl.instructions) {
        const request = { programId, instruction: instruction.name };
        const { inputSchema } = await solua.data("anchor.describe", request);
        const required = inputSchema.properties.accounts.required ?? [];
        const { args, accounts, expected } = await resolveByLibrary(random, context, instruction, required);
        const built = await solua.data("test.build", { ...request, args, accounts, signer });
        assert.deepEqual(built.accounts, expected, instruction.name);
        for (const requiredName of required) assert(requiredName in accounts, requiredName);
      }
      if (context.requiredSigners.length) t.diagnostic(`signers with no default: ${context.requiredSigners.join(" ")}`);
      if (context.unresolved.length) t.diagnostic(`passed explicitly, as the library cannot resolve them: ${context.unresolved.join(" ")}`);
    });
  }

  it("decodes with a legacy IDL the same values as with Anchor's conversion of it", () => {
    for (const [legacyIdl, converted] of IDL_FORMAT_PAIRS.map((pair) => pair.map(fetchIdl))) {
      const idl = convertLegacyIdl(converted);
      const [random, encode] = [createRng("twins"), createReferenceEncoder(idl)];
      const normalizeCase = (value) => JSON.stringify(value).replaceAll("_", "").toLowerCase();
      for (const kind of ["instructions", "accounts"]) {
        const values = idl[kind].map((entry) => generateValue(random, idl, getEntryType(entry)));
        const decode = idl[kind].map((entry, index) => encode(kind, entry, values[index]).toString("base64"));
        if (decode.length) assert.equal(normalizeCase(runDriver(legacyIdl, [{ in: kind, decode }])[0]), normalizeCase({ data: values }));
      }
    }
  });
});
