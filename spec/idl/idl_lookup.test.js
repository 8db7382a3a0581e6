// IDL lookup: sources, their precedence, and invalid data.
import assert from "node:assert/strict";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { gzipSync } from "node:zlib";
import { Ajv } from "ajv";
import { randomAddress } from "../../scripts/localnet/localnet.js";
import { createTempDirectory } from "../support/solua.js";
import { enumType, defined, buildIdl, instruction, struct } from "./idls.js";
import { startFixture } from "../anchor/fixture.js";

const directories = [createTempDirectory(), createTempDirectory()];
const { net, solua, publish, getErrorMessage } = await startFixture({ tools: directories.join(":") });

const buildNamedIdl = (name) => buildIdl([], [instruction(name)]);
const describeSource = async (programId) => {
  const { source, instructions } = await solua.data("anchor.describe", { programId });
  return `${source} ${instructions}`;
};

// Publishes an IDL at `source`, applies `mutate` to its account, and returns the program id.
async function publishTampered(source, mutate) {
  const programId = randomAddress();
  const address = await net.publishIdl(programId, buildNamedIdl("go"), source);
  const account = { owner: net.account(address).owner, data: Buffer.from(net.account(address).data) };
  mutate(account);
  net.setAccount(address, account);
  return programId;
}

it("fetches both IDL accounts in one request, prefers Program Metadata, and detects a change", async () => {
  const programId = await publish(buildNamedIdl("first"));
  const before = net.counts.get("getMultipleAccounts") ?? 0;
  assert.equal(await describeSource(programId), "legacy first");
  assert.equal(net.counts.get("getMultipleAccounts"), before + 1);
  await net.publishIdl(programId, buildNamedIdl("second"));
  assert.equal(await describeSource(programId), "legacy second");
  await net.publishIdl(programId, buildNamedIdl("third"), "metadata");
  assert.equal(await describeSource(programId), "metadata third");
  await net.publishIdl(programId, { kind: "rootNode" }, "metadata");
  assert.equal(await describeSource(programId), "legacy second");
});

it("loads gzip and uncompressed metadata", async () => {
  for (const [compression, compress] of [[0, Buffer.from], [1, gzipSync]]) {
    const programId = await publishTampered("metadata", (account) => {
      const compressed = compress(JSON.stringify(buildNamedIdl("packed")));
      account.data = Buffer.concat([account.data.subarray(0, 96), compressed, Buffer.alloc(9)]);
      account.data[84] = compression;
      account.data.writeUInt32LE(compressed.length, 87);
    });
    assert.equal(await describeSource(programId), "metadata packed");
  }
});

it("prefers the IDL file in the last tools directory, and reloads it when it changes", async () => {
  const programId = await publish(buildNamedIdl("chain"));
  const [first, last] = directories.map((directory) => join(directory, "_idl", `${programId}.json`));
  for (const directory of directories) mkdirSync(join(directory, "_idl"));
  writeFileSync(first, `\uFEFF${JSON.stringify(buildNamedIdl("first"), null, 1).replaceAll("\n", "\r\n")}`);
  assert.equal(await describeSource(programId), "file first");
  for (const name of ["last1", "last2"]) {
    writeFileSync(last, JSON.stringify(buildNamedIdl(name)));
    assert.equal(await describeSource(programId), `file ${name}`);
  }
  writeFileSync(last, "{");
  assert.match(await getErrorMessage("anchor.describe", { programId }), /^_idl\/\w+\.json is not JSON/);
  for (const file of [first, last]) rmSync(file);
  assert.equal(await describeSource(programId), "legacy chain");
});

it("reports a missing IDL, and ignores an IDL account with the wrong owner", async () => {
  for (const programId of [
    randomAddress(),
    await publishTampered("legacy", (account) => (account.owner = randomAddress())),
    await publishTampered("legacy", ({ data }) => data[0]++),
    await publishTampered("metadata", (account) => (account.owner = randomAddress())),
    await publishTampered("metadata", ({ data }) => (data[0] = 1)),
    await publishTampered("metadata", ({ data }) => data[1]++),
    await publishTampered("metadata", ({ data }) => (data[66] = 0)),
  ]) {
    assert.match(await getErrorMessage("anchor.describe", { programId }), /^No Anchor IDL is published for \w+ on localnet; .* _idl\//);
  }
});

it("reports the cause when the published data is not a supported IDL", async () => {
  for (const [programId, reason] of [
    [await publish({ kind: "rootNode", standard: "codama", program: {} }, "metadata"), /is a Codama IDL/],
    [await publish({ instructions: [], metadata: { spec: "2.0.0" } }), /other than 0\.1/],
    [await publish([]), /has no list of instructions/],
    [await publish({ instructions: Array(400_000).fill(0) }), /exceeds the limit of 400000 JSON values/],
    [await publish({ instructions: Array(4097).fill(0) }), /over 4096 instructions/],
    [await publish({ instructions: [{ ...Array(65).fill(0) }] }), /over 64 members/],
    [await publish("nonsense"), /is not JSON/],
    [await publish(Buffer.alloc(64 << 20, " ")), /inflates to over the limit of 4 MiB/],
    [await publishTampered("legacy", ({ data }) => data.writeUInt32LE(2 ** 32 - 1, 40)), /larger than its account/],
    [await publishTampered("legacy", ({ data }) => data.writeUInt32LE(20, 40)), /not valid zlib/],
    [await publishTampered("metadata", ({ data }) => (data[86] = 1)), /only a URL, which is never followed/],
    [await publishTampered("metadata", ({ data }) => (data[85] = 2)), /not marked as JSON/],
  ]) {
    assert.match(await getErrorMessage("anchor.describe", { programId }), reason);
  }
});

it("loads an IDL of exactly the size limit", async () => {
  const text = JSON.stringify(buildNamedIdl("big")).padEnd(4 << 20);
  assert.equal(await describeSource(await publish(text)), "legacy big");
  assert.match(await getErrorMessage("anchor.describe", { programId: await publish(`${text} `) }), /4 MiB/);
});

it("lists invalid entries as unusable, and serves the valid ones", async () => {
  const instructions = [instruction("good", { n: "u8" }), instruction("bad", { x: defined("Loop") })];
  const programId = await publish(buildIdl([struct("Loop", { again: defined("Loop") })], instructions));
  const reason = "Loop is infinitely recursive";
  const { unusable } = await solua.data("anchor.describe", { programId });
  assert.deepEqual(unusable, [{ instruction: "bad", reason }, { account: "Loop", reason }]);
  assert.equal(await getErrorMessage("anchor.prepare", { programId, instruction: "bad" }), `args.x cannot be used: ${reason}`);
  const { inputSchema } = await solua.data("anchor.describe", { programId, instruction: "good" });
  assert.deepEqual(inputSchema.properties.args.properties, { n: { type: "integer", minimum: 0, maximum: 255 } });
  assert.match(await getErrorMessage("anchor.describe", { programId, instruction: "god" }), /did you mean good\?/);
});

it("describes every kind of type with a valid schema, and truncates a recursive one", async () => {
  const args = { flag: "bool", small: "i8", wide: "u128", ratio: "f64", key: "pubkey", text: "string", blob: "bytes" };
  Object.assign(args, { pair: { array: ["u16", 2] }, side: defined("Side"), list: { option: defined("Link") } });
  const types = [enumType("Side", { Buy: [], Sell: ["u8"] }), struct("Link", { next: { vec: defined("Link") } })];
  const accounts = [{ name: "pool", writable: true, docs: ["The pool"] }, { name: "extra", optional: true }];
  const programId = await publish(buildIdl(types, [instruction("trade", args, accounts)]));
  const { inputSchema } = await solua.data("anchor.describe", { programId, instruction: "trade" });
  const { properties, required } = inputSchema.properties.args;
  assert.deepEqual(Object.keys(properties), Object.keys(args));
  assert.deepEqual(required, Object.keys(args).slice(0, -1));
  assert.deepEqual(properties.small, { type: "integer", minimum: -128, maximum: 127 });
  assert.deepEqual(properties.list.properties.next.items, { description: "Recursive: the same type as an enclosing value" });
  assert.deepEqual(inputSchema.properties.accounts.properties, {
    pool: { type: "string", description: "Writable. Publisher's claim: The pool" },
    extra: { type: ["string", "null"], description: "Read-only, or null for none. Default: none" },
  });
  const validate = new Ajv({ allowUnionTypes: true }).compile(inputSchema.properties.args);
  const value = { flag: true, small: -1, wide: "1", ratio: 0.5, key: programId, text: "", blob: "", pair: [1, 2], side: { Sell: { 0: 1 } }, list: null };
  assert.equal(validate(value), true);
  for (const invalid of [{ pair: [1] }, { side: {} }, { wide: "-1" }, { key: "0" }, { unknown: 1 }]) {
    assert.equal(validate({ ...value, ...invalid }), false, JSON.stringify(invalid));
  }
});

it("reports an invalid or misnamed IDL file in solua check", async () => {
  const [valid, malformed] = [randomAddress(), randomAddress()].map((id) => `_idl/${id}.json`);
  const text = JSON.stringify(buildNamedIdl("go"));
  const directory = createTempDirectory({ [valid]: text, [malformed]: text.slice(0, 40), "_idl/orca.json": text, "_idl/README.md": "" });
  const { code, stdout } = await solua.run(["check", "--tools", directory]);
  assert.equal(code, 1);
  assert.ok(stdout.includes(`${malformed}: it is not JSON`), stdout);
  assert.match(stdout, /orca\.json: it is never used; name it <programId>\.json/);
  assert.match(stdout, / 2 errors/);
});
