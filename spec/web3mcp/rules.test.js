// Edge cases of the format's rules, and the error message for each.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { randomAddress } from "../../scripts/localnet/localnet.js";
import { assertRejected, skipWithoutClang, PUBKEY, SIGNER, startFixture, SYSTEM_PROGRAM, buildTipJarConfig } from "./fixture.js";

const { net, solua, publish } = await startFixture();
const programId = randomAddress();
const discover = async (mutate) =>
  solua.call("web3mcp.discover", { programId: await publish(mutate, programId) });

const getInstruction = (config) => config.idl.instructions[0];
const getJarAccount = (config) => getInstruction(config).accounts[1];
const getFields = (config) => config.idl.types[0].type.fields;
const getInputSchema = (config) => config.tools[0].inputSchema;
const getSources = (config) => config.tools[0].solana.accounts;
const getReadSource = (config) => config.tools[1].solana.accounts.jar;
const replaceJson = (from, to) => (config) => JSON.stringify(config).replace(from, to);
const addNesting = (depth) => replaceJson('"idl":{', `"idl":{"x":${"[".repeat(depth)}${"]".repeat(depth)},`);
const assignMembers = (select, members) => (config) => Object.assign(select(config), members);
const getRoot = (config) => config;

const ACCEPTED = {
  "a patch number of any length": assignMembers(getRoot, { version: `0.2.0${"9".repeat(80)}` }),
  "white space around the payload": (config) => `\r\n\t ${JSON.stringify(config, null, 2)}\n`,
  "deep nesting and huge numbers in an unread member": (config) =>
    addNesting(998)(config).replace("[]", "1e999"),
  "anything as the pda of an account with another source": (config) =>
    (getInstruction(config).accounts[2].pda = { program: 5, seeds: "none" }),
  "unknown members in an IDL seed": assignMembers((config) => getJarAccount(config).pda.seeds[1], { account: "X" }),
  "malformed errors and events": assignMembers((config) => config.idl, { errors: [1, {}], events: 2 }),
  "an unused entry with only a name": (config) => config.idl.types.push({ name: "" }),
  "a struct with no fields": (config) => getFields(config).splice(0),
  "names that differ only after a NUL": (config) =>
    getFields(config).push({ name: "a\0b", type: "u8" }, { name: "a\0c", type: "u8" }),
  "an input that is both an argument and an account": (config) =>
    getInstruction(config).args.push({ name: "artist", type: "pubkey" }),
  "two tools for one instruction": (config) => config.tools.push({ ...config.tools[0], name: "b" }),
  "isMut together with writable": assignMembers(getJarAccount, { isMut: true, writable: false }),
  "a zero-copy struct with no padding": (config) => {
    getFields(config).reverse();
    Object.assign(config.idl.types[0], { serialization: "bytemuck", repr: { kind: "c" } });
  },
};

const REJECTED = {
  "a newline after the version": [assignMembers(getRoot, { version: "0.2.0\n" }), /version must be/],
  "a NUL after the version": [assignMembers(getRoot, { version: "0.2.0\0" }), /version must be/],
  "digits of another script": [assignMembers(getRoot, { version: "0.2.٣" }), /version must be/],
  "a NUL after the standard": [assignMembers(getRoot, { standard: "web3mcp\0" }), /rejected: standard/],
  "a newline after a tool's name": [
    assignMembers((config) => config.tools[1], { name: "a\n" }),
    /tools\[1\]\.name must be/,
  ],
  "null for an absent title": [
    assignMembers((config) => config.tools[0], { title: null }),
    /tools\[0\]\.title/,
  ],
  "null for absent types": [assignMembers((config) => config.idl, { types: null }), /idl\.types/],
  "an object for no tools": [assignMembers(getRoot, { tools: {} }), /tools/],
  "an array for no properties": [assignMembers(getInputSchema, { properties: [] }), /inputSchema\.properties/],
  "text after the payload": [(config) => `${JSON.stringify(config)}{}`, /not strict JSON/],
  "a repeated member": [
    replaceJson('"name":"total"', '"name":"total","name":"total"'),
    /"name" is repeated in idl\.types\[0\]\.type\.fields\[1\]$/,
  ],
  "an empty payload": [() => "", /not strict JSON/],
  "nesting over the limit": [addNesting(999), /more than 1000 levels/],
  "a byte of 1.5": [replaceJson("[1,2,", "[1.5,2,"), /idl\.instructions\[0\].*discriminator\[0\]/],
  "a byte of 256": [replaceJson("[1,2,", "[256,2,"), /discriminator\[0\]/],
  "a byte of -1": [replaceJson("[106,", "[-1,"), /"jar".*pda\.seeds\[0\]\.value\[0\]/],
  "a byte as text": [replaceJson("[8,7,", '["8",7,'), /idl\.accounts\[0\].*discriminator\[0\]/],
  "a pattern on a boolean": [
    assignMembers((config) => getInputSchema(config).properties.quiet, { pattern: PUBKEY.pattern }),
    /properties\.quiet/,
  ],
  "null as a boolean": [assignMembers(getJarAccount, { writable: null }), /accounts\[1\]\.writable/],
  "null as optional": [assignMembers(getJarAccount, { optional: null }), /no optional accounts/],
  "null as a group": [assignMembers(getJarAccount, { accounts: null }), /no account groups/],
  "null as an address": [assignMembers(getJarAccount, { address: null }), /accounts\[1\]\.address/],
  "null as a PDA's program": [assignMembers((config) => getJarAccount(config).pda, { program: null }), /pda\.program/],
  "an address on a derived account": [assignMembers(getJarAccount, { address: SYSTEM_PROGRAM }), /fixed address/],
  "a seed that is the account itself": [
    assignMembers((config) => getJarAccount(config).pda.seeds[1], { path: "jar" }),
    /PDA cannot come from a PDA/,
  ],
  "a dotted seed": [
    assignMembers((config) => getJarAccount(config).pda.seeds[1], { path: "artist.key" }),
    /"artist\.key", which is not an account/,
  ],
  "an address from a u64": [
    assignMembers((config) => getSources(config).artist, { input: "lamports" }),
    /tools\[0\] \(tip\), the account "artist" needs a pubkey, but the input "lamports" is a u64/,
  ],
  "an extra member in a source": [
    assignMembers((config) => getSources(config).fan, { input: "artist" }),
    /accounts\.fan/,
  ],
  "an argument twice": [(config) => getInstruction(config).args.push(getInstruction(config).args[0]), /args has the/],
  "a field twice": [(config) => getFields(config).push(getFields(config)[0]), /"open" twice/],
  "a tuple struct": [(config) => getFields(config).splice(0, 2, "u8"), /type\.fields\[0\]/],
  "a read with no account": [assignMembers((config) => config.tools[1].solana, { accounts: {} }), /not 0/],
  "a read with no seeds": [assignMembers(getReadSource, { seeds: [] }), /seeds/],
  "a read's unused input": [(config) => getReadSource(config).seeds.pop(), /"artist" is not used/],
};

describe("a config", skipWithoutClang(net), () => {
  for (const [description, mutate] of Object.entries(ACCEPTED)) {
    it(`is accepted with ${description}`, async () => assert.equal((await discover(mutate)).error, undefined));
  }
  for (const [description, [mutate, pattern]] of Object.entries(REJECTED)) {
    it(`is rejected for ${description}`, async () => assertRejected(await discover(mutate), pattern));
  }

  it("is accepted with a byte in any JSON number notation", async () => {
    await discover(replaceJson("[1,2,3,4,5,6,7,8]", "[9.7e1,-0,0.0,2.55E+2,1e2,10.0,2000e-2,0.07e2]"));
    const args = { artist: SIGNER, lamports: "1", quiet: false };
    const request = { programId, tool: "tip", args, signer: SIGNER };
    const { instructions } = await solua.data("web3mcp.prepare", request);
    const data = Buffer.from(instructions[0].data, "base64");
    assert.deepEqual([...data.subarray(0, 8)], [97, 0, 0, 255, 100, 10, 20, 7]);
  });

  it("is validated without a crash when any value is removed or replaced", async () => {
    const values = [undefined, null, true, 1, "", "idl", [], {}];
    const listPaths = (node, path = []) =>
      Object.entries(typeof node === "object" ? node : {})
        .filter(([key]) => !(key > 2))
        .flatMap(([key, child]) => [[...path, key], ...listPaths(child, [...path, key])]);
    let iteration = 0;
    for (const path of listPaths(buildTipJarConfig(programId))) {
      for (const value of [undefined, values[++iteration % values.length], values[(iteration + 3) % 8]]) {
        const response = await discover((config) => {
          path.slice(0, -1).reduce((node, key) => node[key], config)[path.at(-1)] = value;
        });
        if (response.status !== 200) assertRejected(response, / is rejected: \S/);
      }
    }
  });
});
