// Registered programs: their tools on every interface, in other processes, and after restarts.
import assert from "node:assert/strict";
import { writeFileSync, mkdirSync } from "node:fs";
import { describe, it } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { waitUntil } from "../support/wait.js";
import { createKeypair, startLocalnet, VAULT_PROGRAM_ID } from "../../scripts/localnet/localnet.js";
import { BINARY, startSolua, createTempDirectory } from "../support/solua.js";
import { assertRejected, skipWithoutClang, SIGNER, startFixture } from "./fixture.js";

const LOCAL = 'return { description = "Local.", run = function() return "local" end }';
const tools = {
  "mine/get_jar.lua": LOCAL,
  "flat_get/jar.lua": LOCAL,
  "own/add.lua": `return { description = "Registers any tool.", effect = "admin",
    input = { type = "object" }, run = function(tool) return require("registration").add {
      as = "made", kind = "own", programId = "p", fingerprint = "f", tools = { tool } } end }`,
  "sly/drop.lua": `return { description = "Not admin.",
    run = function() return require("registration").remove { as = "jar" } end }`,
};
const { net, solua, publish } = await startFixture({ tools, env: { SOLUA_SIGNER: SIGNER } });
const TIP = { artist: SIGNER, lamports: "5", quiet: true };

const register = (programId, as, server = solua) => server.call("web3mcp.register", { programId, as });

async function listTools(as, server = solua) {
  const { data } = await (await fetch(`${server.url}/mcp/tools`)).json();
  return data.filter((tool) => tool.name.startsWith(`${as}.`));
}

describe("a registered program", skipWithoutClang(net), () => {
  it("lists its tools immediately, with effects that ignore annotations", async () => {
    const programId = await publish((config) => {
      config.tools[0].annotations = { readOnlyHint: true };
      config.tools[0].solana.effects = { stateChanging: false, financial: false };
    });
    assert.deepEqual((await register(programId, "jar")).data.tools, ["jar.tip", "jar.get_jar"]);
    const [read, write] = await listTools("jar");
    assert.deepEqual([read.effect, write.effect], ["read", "write"]);
    assert.deepEqual(Object.keys(read.inputSchema.properties), ["artist"]);
    assert.deepEqual(write.inputSchema.required, ["artist", "lamports", "quiet"]);
    assert.equal((await solua.data("jar_get_jar", { artist: SIGNER })).exists, false);
    assert.equal((await solua.data("jar.tip", TIP)).signer, SIGNER);
  });

  it("returns the first proposal for a repeated idempotencyKey, and rejects other arguments", async () => {
    const args = { ...TIP, idempotencyKey: "tip-1" };
    assert.equal((await solua.data("jar.tip", args)).proposalId, (await solua.data("jar.tip", args)).proposalId);
    assertRejected(await solua.call("jar.tip", { ...args, lamports: "6" }), /different arguments/);
  });

  it("accepts its own arguments without coercion, and rejects fixed ones", async () => {
    assertRejected(await solua.call("jar.tip", { ...TIP, lamports: 5 }), /lamports/);
    assertRejected(await solua.call("jar.tip", { ...TIP, quiet: "true" }), /quiet/);
    assertRejected(await solua.call("jar.tip", { ...TIP, programId: SIGNER }), /Unknown .*programId/);
  });

  it("distinguishes an input named signer from the wallet", async () => {
    const renameInput = (config) => JSON.stringify(config).replaceAll('"artist"', '"signer"');
    const programId = await publish(renameInput);
    await register(programId, "odd");
    const wallet = createKeypair().address;
    const args = { signer: programId, signer_: wallet, lamports: "1", quiet: true };
    const [{ accounts }] = (await solua.data("odd.tip", args)).instructions;
    assert.deepEqual([accounts[0].pubkey, accounts[2].pubkey], [wallet, programId]);
  });

  it("enforces fixed arguments and the effect for any target", async () => {
    const tool = { name: "x", description: "X.", effect: "read", inputSchema: { type: "object" } };
    const addTool = (overrides) =>
      solua.call("own.add", { ...tool, target: "web3mcp.unregister", fixed: { as: "no" }, ...overrides });
    assertRejected(await addTool({ effect: "admin" }), /tools\[0\]\.effect/);
    assertRejected(await addTool({ inputSchema: { type: "thing" } }), /made\.x cannot be registered/);
    assert.deepEqual((await addTool()).data.tools, ["made.x"]);
    assertRejected(await solua.call("made.x"), /registered as no on/);
    assertRejected(await solua.call("made.x", { as: "jar" }), /as is fixed/);
    assert.match((await solua.run(["call", "made.x", "--role", "agent"])).stderr, /operator role/);
  });

  it("is subject to roles and filters", async () => {
    const call = (...commandArguments) => solua.run(["call", ...commandArguments]);
    const read = ["jar.get_jar", `artist=${SIGNER}`];
    assert.equal((await call(...read, "--role", "reader", "--only", "jar.*")).code, 0);
    assert.match((await call(...read, "--exclude", "jar.*")).stderr, /forbidden/);
    assert.match((await call("jar.tip", "--role", "reader")).stderr, /needs the agent role/);
    for (const tool of ["web3mcp.register", "web3mcp.unregister"]) {
      assert.match((await call(tool, "--role", "agent")).stderr, /needs the operator role/);
    }
    assertRejected(await solua.call("sly.drop"), /must be admin/, 403);
  });

  it("stops when its config or code changes, until it is registered again", async () => {
    const programId = await publish();
    const getStatus = async () =>
      (await solua.data("web3mcp.list")).find((entry) => entry.as === "moving").status;
    for (const change of [
      () => publish((config) => void (config.tools[0].title = "New"), programId),
      () => net.deploy(programId),
      () => publish(() => "{}", programId),
    ]) {
      await register(programId, "moving");
      assert.equal(await getStatus(), "active");
      assert.equal((await solua.call("moving.tip", TIP)).status, 200);
      await change();
      await solua.call("web3mcp.discover", { programId });
      assertRejected(await solua.call("moving.tip", TIP), /has changed.*registers it again/);
      assertRejected(await solua.call("moving.get_jar", { artist: SIGNER }), /has changed/);
      assert.equal(await getStatus(), "stopped");
    }
  });

  it("cannot use the name of a local tool or another program", async () => {
    const programId = await publish();
    assertRejected(await register(programId, "mine"), /local tool mine\.get_jar/);
    assertRejected(await register(programId, "wallet"), /local tool wallet\./);
    assertRejected(await register(programId, "flat"), /flat_get\.jar as flat_get_jar/);
    assertRejected(await register(programId, "jar"), /is already registered for/);
    for (const as of ["", "a.b", "A", "a\n", "a".repeat(33)]) {
      assertRejected(await register(programId, as), /\bas (must|is required)/);
    }
    assertRejected(await register(await publish((config) => config.tools.splice(0)), "b"), /no tools/);
  });

  it("is overridden by a local tool that is added later", async () => {
    await register(await publish(), "late");
    mkdirSync(`${solua.tools}/late`);
    writeFileSync(`${solua.tools}/late/tip.lua`, LOCAL);
    await waitUntil(async () => (await solua.call("late.tip")).data === "local");
    assert.equal((await listTools("late")).length, 2);
  });

  it("is unregistered by name or by program", async () => {
    const programId = await publish();
    for (const as of ["one", "two", "three"]) await register(programId, as);
    const unregister = async (args) =>
      (await solua.data("web3mcp.unregister", args)).removed.map((entry) => entry.as);
    assert.deepEqual(await unregister({ as: "one" }), ["one"]);
    assert.deepEqual(await unregister({ programId }), ["three", "two"]);
    assertRejected(await solua.call("one.tip", TIP), /Unknown MCP tool/, 404);
    assertRejected(await solua.call("web3mcp.unregister", { as: "one" }), /as one on localnet/);
    assertRejected(await solua.call("web3mcp.unregister", {}), /as or programId is required/);
  });

  it("sends list_changed to an MCP client of another process, which can call its tools", async (test) => {
    const client = new Client({ name: "spec", version: "1" });
    const env = { ...net.env, SOLUA_STATE: solua.state };
    let notificationCount = 0;
    client.setNotificationHandler(ToolListChangedNotificationSchema, () => void notificationCount++);
    await client.connect(
      new StdioClientTransport({ command: BINARY, args: ["stdio"], env, stderr: "ignore" }),
    );
    test.after(() => client.close());
    const listToolNames = async () => (await client.listTools()).tools.map((tool) => tool.name);
    assert(!(await listToolNames()).includes("vault_deposit"));

    await register(VAULT_PROGRAM_ID, "vault");
    await waitUntil(() => notificationCount === 1);
    assert((await listToolNames()).includes("vault_deposit"));
    const result = await client.callTool({ name: "vault_get_vault", arguments: { owner: SIGNER } });
    assert.equal(JSON.parse(result.content[0].text).account, "Vault");

    await solua.data("web3mcp.unregister", { as: "vault" });
    await waitUntil(() => notificationCount === 2);
    assert(!(await listToolNames()).includes("vault_deposit"));
  });

  it("is restored on restart with no RPC request, only on its own cluster", async (test) => {
    const otherNet = await startLocalnet({ slotMs: 0 });
    let server = await startSolua({ env: net.env, state: createTempDirectory() });
    test.after(() => server.stop().finally(otherNet.close));
    const getVault = ["call", "vault.get_vault", `owner=${SIGNER}`];
    await register(VAULT_PROGRAM_ID, "vault", server);

    net.counts.clear();
    server = await server.restart();
    assert.equal((await listTools("vault", server)).length, 4);
    assert.equal(net.counts.size, 0);

    server = await server.restart({ env: otherNet.env });
    assert.match((await server.run(getVault)).stderr, /registered on another cluster/);
    await waitUntil(async () => (await listTools("vault", server)).length === 0);
    assert.deepEqual(await server.data("web3mcp.list"), []);

    await register(VAULT_PROGRAM_ID, "vault", server);
    for (const env of [net.env, otherNet.env]) assert.equal((await server.run(getVault, { env })).code, 0);
  });
});
