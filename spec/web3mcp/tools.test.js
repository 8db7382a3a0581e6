// web3mcp.discover, .read and .prepare on localnet.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { findAddress, fromBase58 } from "../../scripts/localnet/chain/keys.js";
import {
  PRACTICE,
  randomAddress,
  VAULT_CONFIG,
  VAULT_IDL,
  VAULT_PROGRAM_ID,
  vaultAddress,
  vaultInstruction,
} from "../../scripts/localnet/localnet.js";
import { assertRejected, findConfigAddress, skipWithoutClang, SIGNER, startFixture } from "./fixture.js";

const { net, solua, publish } = await startFixture();
const artist = randomAddress();
const TIP = { artist, lamports: "5", quiet: true };
const JAR = Buffer.of(8, 7, 6, 5, 4, 3, 2, 1, 1, 9, 0, 0, 0, 0, 0, 0, 0);

const discover = (programId) => solua.call("web3mcp.discover", { programId });
const read = (programId, overrides) =>
  solua.call("web3mcp.read", { programId, tool: "get_jar", args: { artist }, ...overrides });
const prepare = (programId, args = TIP, overrides = {}) =>
  solua.call("web3mcp.prepare", { programId, tool: "tip", args, signer: SIGNER, ...overrides });
const setJarAccount = async (programId, data, owner = programId) =>
  net.setAccount(await findAddress(programId, ["jar", fromBase58(artist)]), { owner, data });

/** Signs and submits as the review page and a wallet do. `beforeSubmit` runs after signing. */
async function approve({ reviewUrl }, beforeSubmit = () => {}) {
  const post = async (action, body = {}) => {
    const options = { method: "POST", headers: { "content-type": "application/json" } };
    return (await fetch(`${reviewUrl}/${action}`, { ...options, body: JSON.stringify(body) })).json();
  };
  const serialized = Buffer.from((await post("transaction")).data.transaction, "base64");
  serialized.set(PRACTICE.signer.sign(serialized.subarray(65)), 1);
  await beforeSubmit();
  return post("submit", { transaction: serialized.toString("base64") });
}

describe("the vault", skipWithoutClang(net), () => {
  const programId = VAULT_PROGRAM_ID;
  const getVault = { programId, tool: "get_vault", args: { owner: SIGNER } };

  it("lists its tools, with unverified metadata under publisher", async () => {
    const { tools, cluster, notice } = await solua.data("web3mcp.discover", { programId });
    assert.equal(cluster, "localnet");
    assert.match(notice, /publisher's own claim/);
    assert.deepEqual(
      tools.map(({ name, kind, needsSigner }) => `${name} ${kind} ${needsSigner}`),
      [
        "get_vault accountRead false",
        "initialize instruction true",
        "deposit instruction true",
        "withdraw instruction true",
      ],
    );
    assert.equal(tools[2].publisher.title, "Deposit SOL");
    assert.match(tools[2].inputSchema.properties.amount.description, /^Publisher's claim: How/);
  });

  it("has a balance of 1500 after initialize and a deposit of 1500", async () => {
    const address = await vaultAddress(SIGNER);
    const absent = { exists: false, address, account: "Vault", data: null };
    assert.deepEqual(await solua.data("web3mcp.read", getVault), absent);
    for (const [tool, args, amount] of [["initialize"], ["deposit", { amount: "1500" }, 1500n]]) {
      const proposal = await solua.data("web3mcp.prepare", { programId, tool, args, signer: SIGNER });
      const instruction = await vaultInstruction(tool, SIGNER, amount);
      assert.equal(proposal.status, "pending");
      assert.deepEqual(proposal.instructions, [
        { ...instruction, data: instruction.data.toString("base64") },
      ]);
      assert.equal((await approve(proposal)).error, undefined);
    }
    const { data } = await solua.data("web3mcp.read", getVault);
    assert.deepEqual([data.owner, data.balance], [SIGNER, "1500"]);
  });

  it("cannot be signed for once its config or code has changed", async () => {
    const request = { programId, tool: "deposit", args: { amount: "7" }, signer: SIGNER };
    for (const change of [
      () => net.publishConfig(programId, { ...VAULT_CONFIG, version: "0.2.1" }),
      () => net.deploy(programId),
    ]) {
      const { error } = await approve(await solua.data("web3mcp.prepare", request), change);
      assert.match(error, /has changed since this was prepared/);
    }
    assert.equal((await solua.data("web3mcp.read", getVault)).data.balance, "1500");
  });
});

describe("discovery", skipWithoutClang(net), () => {
  it("reports a missing program or config, with the cluster", async () => {
    const programId = randomAddress();
    assertRejected(await discover("vault"), /^programId /);
    assertRejected(await discover(programId), /no program \w+ on localnet/);
    assertRejected(await discover(SIGNER), /not a program on localnet/);
    net.deploy(programId);
    assertRejected(await discover(programId), /no Web3MCP config on localnet: \w+ does not exist$/);
    net.airdrop(await findConfigAddress(programId), 1_000_000n);
    assertRejected(await discover(programId), /no Web3MCP config on localnet/);
    await net.publishIdl(programId, { ...VAULT_IDL, address: programId });
    assertRejected(await discover(programId), /no Web3MCP config.*anchor\.describe/);
    assertRejected(await read(programId), /no Web3MCP config.*anchor\.describe/);
  });

  it("fails while a config is uploading, or when its payload is corrupt", async () => {
    for (const [offset, pattern] of [
      [40, /uploading/],
      [200, /digest/],
    ]) {
      const programId = await publish();
      const address = await findConfigAddress(programId);
      assert.equal((await read(programId)).status, 200);
      const data = Buffer.from(net.account(address).data);
      data[offset] = 1;
      net.setAccount(address, { owner: programId, data });
      for (const callTool of [discover, read, prepare]) assertRejected(await callTool(programId), pattern);
    }
  });

  it("detects a changed config without another discover call", async () => {
    const programId = await publish();
    await setJarAccount(programId, JAR);
    assert.deepEqual((await read(programId)).data.data, { open: true, total: "9" });
    await publish((config) => (config.tools[1].solana.accounts.jar.seeds[0].value = [1]), programId);
    assert.equal((await read(programId)).data.exists, false);
    await publish((config) => void (config.tools[1].name = "peek"), programId);
    assert.equal((await read(programId, { tool: "peek" })).data.exists, true);
    await publish((config) => (config.idl.instructions[0].discriminator[0] = 255), programId);
    assert.match((await prepare(programId)).data.instructions[0].data, /^\/w/);
  });

  it("rejects a fingerprint from before a new deployment", async () => {
    const programId = await publish();
    const { fingerprint } = (await discover(programId)).data;
    assert.equal((await prepare(programId, TIP, { fingerprint })).status, 200);
    net.deploy(programId);
    assertRejected(await prepare(programId, TIP, { fingerprint }), /has changed/);
    assertRejected(await read(programId, { fingerprint }), /has changed/);
    assert.notEqual((await discover(programId)).data.fingerprint, fingerprint);
  });

  it("reads an account and checks its config in one request", async () => {
    const programId = await publish();
    await discover(programId);
    net.counts.clear();
    await read(programId);
    for (const method of ["getGenesisHash", "getHealth", "getVersion"]) net.counts.delete(method);
    assert.deepEqual([...net.counts], [["getMultipleAccounts", 1]]);
  });

  it("reports a malformed RPC response as an upstream error", async (test) => {
    const programId = await publish();
    test.after(() => net.intercept());
    net.intercept(({ method }, respond) =>
      method === "getMultipleAccounts" ? { result: { value: [] } } : respond(),
    );
    assert.equal((await discover(programId)).details.kind, "upstream");
  });
});

describe("a read", skipWithoutClang(net), () => {
  const notBool = Buffer.from(JAR).fill(2, 8, 9);
  for (const [description, data, pattern, owner] of [
    ["of another owner", JAR, /The owner of \w+ is \w+, not the program/, randomAddress()],
    ["of another type", Buffer.alloc(17), /another type than Jar/],
    ["with no discriminator", JAR.subarray(0, 7), /too short for Jar: it has 7 bytes of 17/],
    ["that ends inside its last field", JAR.subarray(0, 16), /too short/],
    ["whose bool is 2", notBool, /open/],
  ]) {
    it(`rejects an account ${description}`, async () => {
      const programId = await publish();
      await setJarAccount(programId, data, owner);
      for (const cache of ["cold", "warm"]) {
        assert.match((await read(programId)).error, pattern, cache);
      }
    });
  }

  it("ignores 100,000 bytes after the fields", async () => {
    const programId = await publish();
    await setJarAccount(programId, Buffer.concat([JAR, Buffer.alloc(100_000, 7)]));
    assert.deepEqual((await read(programId)).data.data, { open: true, total: "9" });
  });
});

describe("arguments", skipWithoutClang(net), async () => {
  const programId = net.vaultProgramId && (await publish());

  it("encode the maximum u64 exactly", async () => {
    const { data } = await prepare(programId, { ...TIP, lamports: "18446744073709551615" });
    const hex = Buffer.from(data.instructions[0].data, "base64").toString("hex");
    assert.equal(hex, "0102030405060708ffffffffffffffff01");
  });

  it("are never converted, trimmed or dropped", async () => {
    for (const lamports of [5, "0", "05", "-5", "5.0", " 5", "5\n", "5\0", "", null, `${2n ** 64n}`]) {
      assertRejected(await prepare(programId, { ...TIP, lamports }), /^lamports must be a string/);
    }
    assertRejected(await prepare(programId, { ...TIP, quiet: "true" }), /^quiet must be true or/);
    for (const key of [`${artist} `, `${artist}\0`, "z".repeat(44)]) {
      assertRejected(await prepare(programId, { ...TIP, artist: key }), /^artist must be base58/);
    }
    assertRejected(await prepare(programId, { ...TIP, memo: null }), /^Unknown argument memo/);
  });

  it("are named when missing or misspelt", async () => {
    assertRejected(await prepare(programId, { artist, quiet: true }), /^lamports is required$/);
    assertRejected(await prepare(programId, { ...TIP, lamport: "1" }), /did you mean lamports/);
    assertRejected(await prepare(programId, TIP, { signer: undefined }), /^signer is required/);
    assertRejected(await prepare(programId, TIP, { signer: "me" }), /^signer /);
    assertRejected(await read(programId, { tool: "getjar" }), /no tool getjar.*did you mean get_jar/);
    assertRejected(await read(programId, { tool: "tip" }), /tip is an instruction/);
    assertRejected(await prepare(programId, TIP, { tool: "get_jar" }), /get_jar is a read/);
  });
});

describe("a config with unsafe characters", skipWithoutClang(net), () => {
  const UNSAFE_TEXT = "\x1b[2J\x07\0\r\x7f\x9b\u202e\u2066\u200b\u2028\u{e0041}<b>";
  // eslint-disable-next-line no-control-regex
  const UNSAFE = /[\0-\x1f\x7f-\x9f\u202e\u2066\u200b\u2028\u{e0041}]/u;
  const collectStrings = (node) =>
    typeof node === "object" && node ? Object.entries(node).flat().flatMap(collectStrings) : [`${node}`];
  const assertSanitized = (response) => {
    for (const text of collectStrings({ ...response, text: "" })) assert.doesNotMatch(text, UNSAFE);
  };
  /** Inserts UNSAFE_TEXT into each name and string that the format does not constrain. */
  const injectUnsafeText = (config) => {
    const [tool] = config.tools;
    tool.title = tool.description = tool.solana.effects.summary = `TEXT${"é".repeat(3000)}`;
    tool.inputSchema.properties.quiet.description = config.idl.metadata.version = "TEXT";
    config.idl.errors = [{ code: 101, name: "TEXT", msg: "TEXT" }];
    const freeTextPattern = /"(TEXT|tip_jar|fan|lamports|Jar|total)/g;
    return JSON.stringify(config).replace(freeTextPattern, `"$1${JSON.stringify(UNSAFE_TEXT).slice(1, -1)}`);
  };

  it("has its text sanitized and truncated, and its markup preserved as text", async () => {
    const discovery = await discover(await publish(injectUnsafeText));
    assertSanitized(discovery);
    const { publisher, inputSchema } = discovery.data.tools[0];
    assert.match(publisher.description, /^TEXT\[2J<b>é{495}…$/);
    assert(publisher.title.length < 120 && publisher.effects.summary.length < 500);
    assert.deepEqual(inputSchema.required, ["artist", "input_2", "quiet"]);
  });

  it("cannot inject unsafe characters into a read, a proposal or a listing", async () => {
    const programId = await publish(injectUnsafeText);
    await setJarAccount(programId, JAR);
    const result = await read(programId);
    assertSanitized(result);
    assert.deepEqual(result.data.data, { open: true, field_2: "9" });
    for (const name of ["input_2", `lamports${UNSAFE_TEXT}`]) {
      const proposal = await prepare(programId, { artist, [name]: "5", quiet: true });
      assertSanitized(proposal);
      assert.equal(proposal.data.instructions[0].data, "AQIDBAUGBwgFAAAAAAAAAAE=");
    }
    await solua.data("web3mcp.register", { programId, as: "hostile" });
    const { data } = await (await fetch(`${solua.url}/mcp/tools`)).json();
    const listed = data.find((tool) => tool.name === "hostile.tip");
    assertSanitized(listed);
    assert.match(listed.description, /publisher's claim[^:]*: TEXT/);
  });

  it("cannot inject unsafe characters into an error", async () => {
    const longText = UNSAFE_TEXT.repeat(300);
    for (const mutate of [
      (config) => (config[longText] = 1),
      (config) => (config.tools[0].inputSchema.properties[longText] = {}),
      (config) => void (config.tools[0].solana.instruction = longText),
    ]) {
      const response = await discover(await publish(mutate));
      assertRejected(response, /^.{0,600}$/);
      assertSanitized(response);
    }
  });
});
