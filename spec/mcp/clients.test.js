// The official clients of both generations, each over both transports.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioV2 } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { waitUntil } from "../support/wait.js";
import { BINARY, startSolua, createTempDirectory } from "../support/solua.js";
import { addTool, copyFixtureTools, startGateway } from "./fixture.js";
import { MODERN } from "../support/raw_client.js";

const generations = {
  "sdk 1.x": { Client, Http: StreamableHTTPClientTransport, Stdio: StdioClientTransport, call: (client, params, options) => client.callTool(params, undefined, options) },
  "client 2.x": {
    Client: v2.Client,
    Http: v2.StreamableHTTPClientTransport,
    Stdio: StdioV2,
    options: { versionNegotiation: { mode: { pin: MODERN } } },
    call: (client, params, options) => client.callTool(params, options),
  },
};

for (const [name, generation] of Object.entries(generations)) {
  for (const transport of ["HTTP", "stdio"]) {
    describe(`${name} over ${transport}`, () => {
      const tools = copyFixtureTools();
      const errors = [];
      let gateway, solua, client, changedTools;
      const callTool = (tool, args = {}, options = {}) => generation.call(client, { name: tool, arguments: args }, options);

      before(async () => {
        gateway = await startGateway();
        const listChanged = { tools: { debounceMs: 0, onChanged: (_, list) => (changedTools = list) } };
        client = new generation.Client({ name: "test", version: "1" }, { ...generation.options, listChanged });
        client.onerror = (error) => errors.push(error);
        if (transport === "HTTP") {
          solua = await startSolua({ env: gateway.env, tools });
          await client.connect(new generation.Http(new URL(`${solua.url}/mcp`)));
        } else {
          const env = { ...gateway.env, SOLUA_TOOLS: tools, SOLUA_STATE: createTempDirectory(), PATH: "" };
          await client.connect(new generation.Stdio({ command: BINARY, args: ["stdio"], env, cwd: "/", stderr: "ignore" }));
        }
        if (generation.options) assert.equal(client.getProtocolEra(), "modern");
      });

      after(async () => {
        assert.deepEqual(errors, []);
        await client.close();
        await solua?.stop();
      });

      it("lists tools with portable names, annotations and instructions", async () => {
        const listed = Object.fromEntries((await client.listTools()).tools.map((tool) => [tool.name, tool]));
        for (const toolName of Object.keys(listed)) assert.match(toolName, /^[\w-]{1,40}$/);
        assert.equal(listed.wallet_balance.annotations.readOnlyHint, true);
        assert.deepEqual(listed.tx_create.annotations, { readOnlyHint: false, destructiveHint: true });
        assert.equal("tx_approve" in listed, false, "a caller with no credential is an agent");
        assert.match(client.getInstructions(), /reviewUrl/);
      });

      it("calls a tool by its dotted or underscored name", async () => {
        gateway.respond = () => '{"lamports":5}';
        for (const toolName of ["wallet_balance", "wallet.balance"]) {
          const result = await callTool(toolName, { walletId: "w1" });
          assert.deepEqual(result.structuredContent, { lamports: 5 });
          assert.deepEqual(result.content, [{ type: "text", text: '{"lamports":5}' }]);
          assert.equal(gateway.requests.at(-1).url, "/api/v1/wallets/w1/balance");
        }
      });

      it("receives an array wrapped in an object, and text, image and resource content", async () => {
        assert.deepEqual((await callTool("demo_echo", { value: [1] })).structuredContent, { data: [1] });
        const { content } = await callTool("test_multiple_content_types");
        assert.deepEqual(
          content.map((block) => block.type),
          ["text", "image", "resource"],
        );
      });

      it("receives isError for invalid arguments, and error -32602 for an unknown tool", async () => {
        const result = await callTool("wallet_balance", { walletID: "w1" });
        assert.equal(result.isError, true);
        assert.match(result.content[0].text, /did you mean walletId/);
        await assert.rejects(callTool("wallet_balanse"), { code: -32602 });
      });

      it("passes the client's output schema validation on success, on failure and over the size limit", async () => {
        await client.listTools();
        assert.deepEqual((await callTool("demo_typed", { count: "2" })).structuredContent, { numbers: [1, 2] });
        assert.equal((await callTool("demo_typed", { count: -1 })).isError, true);
        const large = await callTool("demo_typed", { count: 20_000 });
        assert.equal(large.structuredContent.numbers.length, 20_000);
        assert.equal(JSON.parse(large.content[0].text)._truncated.leftOut[0].total, 20_000);
      });

      it("receives progress notifications of 0, 50 and 100", async () => {
        const progressUpdates = [];
        await callTool("test_tool_with_progress", {}, { onprogress: ({ progress, total }) => progressUpdates.push(`${progress}/${total}`) });
        assert.deepEqual(progressUpdates, ["0/100", "50/100", "100/100"]);
      });

      it("receives the result of a tool that prints", async () => {
        assert.deepEqual((await callTool("test_logging_tool")).structuredContent, { done: true });
      });

      it("gets a prompt, reads a resource and completes an argument", async () => {
        assert.equal((await client.listPrompts()).prompts[0].name, "pay");
        const { messages } = await client.getPrompt({ name: "pay", arguments: { amount: "1", recipient: "r" } });
        assert.match(messages[0].content.text, /idempotencyKey/);
        assert.equal((await client.readResource({ uri: "test://static-text" })).contents[0].text, "Static text.");
        gateway.respond = () => '[{"id":"w1"}]';
        const { completion } = await client.complete({ ref: { type: "ref/resource", uri: "solua://wallets/{walletId}" }, argument: { name: "walletId", value: "" } });
        assert.deepEqual(completion.values, ["w1"]);
      });

      it("receives list_changed for a new tool file, and can call the tool", async () => {
        addTool(tools, "fresh");
        await waitUntil(() => changedTools?.some((tool) => tool.name === "demo_fresh"));
        assert.deepEqual((await callTool("demo_fresh")).structuredContent, { name: "fresh" });
      });
    });
  }
}
