// Prompts, resources and completion, in every revision and over both transports.
import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, describe, it } from "node:test";
import { buildRequest, MODERN, post, startStdio } from "../support/raw_client.js";
import { createTempDirectory, spawnSolua, startSolua } from "../support/solua.js";
import { addPrompt, copyFixtureTools, LEGACY, startGateway } from "./fixture.js";

const { env } = await startGateway();
const solua = await startSolua({ env, tools: copyFixtureTools() });
after(() => solua.stop());

const send = (revision, method, params, { query = "", headers } = {}) => post(`${solua.url}/mcp${query}`, revision, buildRequest(revision, method, params), headers);
const defineResource = (uri, fields = "") => `return { uri = "${uri}", description = "d", ${fields} run = function() return "text" end }`;

for (const revision of [...LEGACY, MODERN]) {
  describe(`in revision ${revision}`, () => {
    const isModern = revision === MODERN;
    const getResult = async (...parts) => (await send(revision, ...parts)).result;

    it("lists prompts, resources and templates", async () => {
      const { prompts } = await getResult("prompts/list");
      assert.deepEqual(prompts[0].arguments.map(({ name, required }) => [name, required]), [["amount", true], ["recipient", true], ["token", undefined]]);
      assert.equal(prompts.find(({ name }) => name === "test_simple_prompt").description, "One message. Use it before demo_echo.");
      assert.deepEqual((await getResult("resources/list")).resources.map(({ uri }) => uri), ["test://static-binary", "solua://guides/payments", "test://static-text", "test://watched-resource"]);
      assert.deepEqual((await getResult("resources/templates/list")).resourceTemplates.map(({ uriTemplate }) => uriTemplate), ["test://template/{id}/data", "solua://wallets/{walletId}"]);
    });

    it("gets a prompt, reads a resource and completes an argument", async () => {
      const { messages } = await getResult("prompts/get", { name: "test_prompt_with_image" });
      assert.deepEqual(messages.map(({ content }) => content.type), ["image", revision === "2024-11-05" ? "resource" : "audio"]);
      const { contents, cacheScope } = await getResult("resources/read", { uri: "test://template/7/data" });
      assert.deepEqual([contents, cacheScope], [[{ uri: "test://template/7/data", mimeType: "application/json", text: '{"id":"7"}' }], isModern ? "private" : undefined]);
      const { completion } = await getResult("completion/complete", { ref: { type: "ref/prompt", name: "test_prompt_with_arguments" }, argument: { name: "arg1", value: "te" } });
      assert.deepEqual(completion, { values: ["test1", "Test2"], total: 2, hasMore: false });
    });

    it("returns a JSON-RPC error with HTTP 200 for a missing target, invalid params and a failed script", async () => {
      for (const [method, params, code, kind] of [
        ["resources/read", { uri: "test://absent" }, isModern ? -32602 : -32002, "unknown_tool"],
        ["resources/read", { uri: "test://template/fail/data" }, -32603, "tool_error"],
        ["resources/read", {}, -32602, "invalid"],
        ["prompts/get", { name: "absent" }, -32602, "unknown_tool"],
        ["prompts/get", { name: "test_prompt_with_arguments", arguments: [1] }, -32602, "invalid"],
        ["completion/complete", { ref: { type: "ref/tool" } }, -32602, "invalid"],
      ]) {
        const { status, error } = await send(revision, method, params);
        assert.deepEqual([status, error.code, error.data.kind, error.data.uri], [200, code, kind, params.uri], error.message);
      }
    });
  });
}

it("rejects an Mcp-Name that differs from the prompt's name or the resource's URI", async () => {
  const headers = { "mcp-name": "other" };
  assert.equal((await send(MODERN, "prompts/get", { name: "test_simple_prompt" }, { headers })).error.code, -32020);
  assert.equal((await send(MODERN, "resources/read", { uri: "test://static-text" }, { headers })).error.code, -32020);
});

it("hides a resource that is excluded, or whose tools a filter hides", async () => {
  for (const query of ["?only=solana.*", "?exclude=wallet.overview", "?exclude=_resources.wallet"]) {
    assert.deepEqual((await send(MODERN, "resources/templates/list", {}, { query })).result.resourceTemplates.map(({ name }) => name), ["template"]);
    assert.equal((await send(MODERN, "resources/read", { uri: "solua://wallets/w1" }, { query })).error.message, "Resource not found");
  }
});

it("over stdio, sends list_changed only for the kind of file that changed, and serves the new version", async () => {
  const [tools, revision] = [copyFixtureTools(), LEGACY.at(-1)];
  const server = startStdio({ env, tools }, revision);
  await server.sendRequest(buildRequest(revision, "initialize", { protocolVersion: revision }));
  addPrompt(tools, "added");
  await server.receive(({ method }) => method === "notifications/prompts/list_changed");
  assert.equal((await server.sendRequest(buildRequest(revision, "prompts/get", { name: "added" }, 2))).result.messages[0].content.text, "added");
  rmSync(join(tools, "_resources/text.lua"));
  await server.receive(({ method }) => method === "notifications/resources/list_changed");
  assert.equal((await server.sendRequest(buildRequest(revision, "resources/read", { uri: "test://static-text" }, 3))).error.code, -32002);
  await server.end();
  assert.equal(server.messages().filter(({ method }) => method).length, 2);
});

it("sends list_changed for resources when a tool that one calls starts to require an operator", async () => {
  const defineTool = (effect) => `return { description = "d", effect = "${effect}", run = function() return {} end }`;
  const tools = createTempDirectory({ "demo/a.lua": defineTool("read"), "_resources/a.lua": defineResource("a://b", 'tools = { "demo.a" },') });
  const revision = LEGACY.at(-1);
  const server = startStdio({ env, tools }, revision);
  await server.sendRequest(buildRequest(revision, "initialize", { protocolVersion: revision }));
  writeFileSync(join(tools, "demo/a.lua"), defineTool("admin"));
  await server.receive(({ method }) => method === "notifications/resources/list_changed");
  assert.equal((await server.sendRequest(buildRequest(revision, "resources/read", { uri: "a://b" }, 2))).error.code, -32002);
  await server.end();
});

it("solua check reports an invalid prompt, a duplicate URI and an unknown tool", async () => {
  const tools = createTempDirectory({
    "_prompts/a.lua": "return {\n  description = 5,\n  run = print,\n}",
    "_resources/a.lua": defineResource("a://b", 'tools = { "wallet.absent" },'),
    "_resources/b.lua": defineResource("a://b"),
  });
  const { stdout } = await spawnSolua(["check"], { env, tools }).ended;
  assert.match(stdout, /_prompts\/a.lua:2: description/);
  assert.match(stdout, /_resources\/a.lua:1: warning: wallet.absent is not a tool/);
  assert.match(stdout, /_resources\/b.lua: its uri is also that of _resources.a/);
  assert.match(stdout, /2 errors, 1 warning\n$/);
});
