// Result truncation, tool filters in the URL, and compact mode.
import assert from "node:assert/strict";
import { after, describe, it } from "node:test";
import { startSolua } from "../support/solua.js";
import { copyFixtureTools, startGateway } from "./fixture.js";
import { MODERN, post, buildRequest } from "../support/raw_client.js";
import { createRng } from "../support/rng.js";

const MAX_RESULT_BYTES = 4000;
const gateway = await startGateway();
const solua = await startSolua({ env: { ...gateway.env, SOLUA_MAX_RESULT_BYTES: `${MAX_RESULT_BYTES}`, SOLUA_EXCLUDE: "risk.*" }, tools: copyFixtureTools() });
after(() => solua.stop());

const sendRequest = (query, method, params) => post(`${solua.url}/mcp${query}`, MODERN, buildRequest(MODERN, method, params));
const callTool = async (name, args, query = "") => (await sendRequest(query, "tools/call", { name, arguments: args })).result;
const listToolNames = async (query) => (await sendRequest(query, "tools/list")).result.tools.map((tool) => tool.name);
const callEcho = async (value) => (await callTool("demo_echo", { value })).structuredContent;
const createRecords = (count) => Array.from({ length: count }, (_, id) => ({ id, note: "é".repeat(40) }));

describe("a large result", () => {
  it("is complete at the limit, and truncated one byte over it", async () => {
    const text = "x".repeat(MAX_RESULT_BYTES - '{"id":1,"text":""}'.length);
    assert.deepEqual(await callEcho({ id: 1, text }), { id: 1, text });
    const { _truncated, ...otherMembers } = await callEcho({ id: 1, text: `${text}x` });
    assert.deepEqual([otherMembers, _truncated.leftOut], [{ id: 1 }, [{ path: "text", bytes: text.length + 3 }]]);
  });

  it("can be read to its end by following the hint", async () => {
    gateway.respond = () => JSON.stringify(createRecords(200));
    const received = [];
    for (let page; !page || page._truncated; received.push(...page.data)) {
      page = (await callTool("wallet_list", { offset: received.length })).structuredContent;
      assert.match(page._truncated?.hint ?? "`offset`", /`offset`/);
    }
    assert.deepEqual(received, createRecords(200));
  });

  it("of a write is a success that retains its small members, with a hint not to repeat it", async () => {
    gateway.respond = () => JSON.stringify({ history: createRecords(500), signature: "abc" });
    const { isError, structuredContent } = await callTool("demo_pay");
    assert.deepEqual([isError, structuredContent.signature], [undefined, "abc"]);
    assert.match(structuredContent._truncated.hint, /succeeded, so do not repeat/);
  });

  it("of content has its text truncated at a character boundary, and its image retained", async () => {
    const [text, image, note] = (await callTool("demo_blocks", { size: 9000 })).content;
    assert.deepEqual([text.text, atob(image.data).length], ["é".repeat(MAX_RESULT_BYTES / 2), 9000]);
    assert.match(note.text, /^14000 more bytes were omitted/);
  });

  it("of random structure is within the limit, alters no value, and has _truncated exactly if data is omitted", async () => {
    const { nextInt: random } = createRng("results");
    const generate = (depth) => {
      const parts = () => Array.from({ length: random(depth ? 9 : 60) }, () => generate(depth + 1));
      const kind = depth ? random(depth < 4 ? 5 : 3) : 3 + random(2);
      if (kind < 3) return [random(1e6), '"\\é'.repeat(random(8) ? 2 : random(900)), null][kind];
      return kind === 3 ? parts() : Object.fromEntries(parts().map((part, i) => [`k"${i}`.padEnd(random(20) ? 0 : 200, "é"), part]));
    };
    const assertSubset = (part, original) => {
      if (Array.isArray(part)) assert.deepEqual(part, original.slice(0, part.length));
      else if (part && typeof part === "object") for (const key in part) assertSubset(part[key], original[key]);
      else assert.equal(part, original);
    };
    for (let iteration = 0; iteration < 150; iteration++) {
      const value = { value: generate(0) };
      const { content, structuredContent } = await callTool("demo_echo", { value });
      const { _truncated, ...retained } = structuredContent;
      assert(Buffer.byteLength(content[0].text) <= MAX_RESULT_BYTES, `round ${iteration}`);
      assert.deepEqual(JSON.parse(content[0].text), structuredContent);
      if (_truncated) assertSubset(retained, value);
      else assert.deepEqual(retained, value);
      assert.equal(Boolean(_truncated), Buffer.byteLength(JSON.stringify(value)) > MAX_RESULT_BYTES);
    }
  });
});

describe("the URL's query", () => {
  it("narrows what is listed and what can be called", async () => {
    assert.deepEqual(await listToolNames("?only=demo.p*,demo_echo&only=tx.get&exclude=*.echo"), ["demo_pay", "tx_get"]);
    assert.deepEqual(await listToolNames("?only=demo.pay,tx.get&read-only"), ["tx_get"]);
    gateway.requests.length = 0;
    for (const query of ["?only=tx.*", "?exclude=demo%2E*", "?read-only=true"]) assert.equal((await callTool("demo_pay", {}, query)).isError, true);
    assert.equal((await callTool("demo_sneak", {}, "?read-only=1")).isError, true);
    assert.equal(gateway.requests.length, 0);
  });

  it("cannot expose a tool that the server excludes", async () => {
    assert.deepEqual(await listToolNames("?only=risk.*,gateway.request"), []);
  });

  it("is rejected with 400 for a misspelt parameter or an invalid value", async () => {
    for (const query of ["?readonly=true", "?only=", "?read-only=yes"]) assert.equal((await sendRequest(query, "tools/list")).status, 400);
  });
});

describe("compact mode", () => {
  const callCompact = (name, args, extraQuery = "") => callTool(name, args, `?compact${extraQuery}`);

  it("lists four tools, or three for a read-only caller, and rejects any other name", async () => {
    assert.deepEqual(await listToolNames("?compact"), ["search_tools", "describe_tool", "call_read_tool", "call_write_tool"]);
    assert.equal((await listToolNames("?compact&read-only")).length, 3);
    assert.equal((await sendRequest("?compact", "tools/call", { name: "demo_echo" })).error.code, -32602);
  });

  it("finds, describes and calls a tool", async () => {
    gateway.respond = () => '{"lamports":5}';
    const [{ name }] = (await callCompact("search_tools", { query: "wallet balance" })).structuredContent.tools;
    assert.deepEqual((await callCompact("describe_tool", { name })).structuredContent.inputSchema.required, ["walletId"]);
    assert.deepEqual((await callCompact("call_read_tool", { name, arguments: '{"walletId":"w"}' })).structuredContent, { lamports: 5 });
    assert.deepEqual((await callCompact("call_write_tool", { name: "demo.pay" })).structuredContent, { lamports: 5 });
    assert.match((await callCompact("call_read_tool", { name: "no_such" })).content[0].text, /Unknown MCP tool/);
  });

  it("returns the 15 best matches for a broad query, name matches first, with the full total", async () => {
    const { tools, total } = (await callCompact("search_tools", { query: "BALANCE get" })).structuredContent;
    assert.equal(tools.length, 15);
    assert.ok(total > 15);
    assert.match(tools[0].name, /balance/);
  });

  it("matches no tool for a pattern with ?, brackets or a backslash", async () => {
    const query = `&only=${encodeURIComponent("demo.pa?,demo.pa[y],demo.pa\\y")}`;
    assert.deepEqual((await callCompact("search_tools", {}, query)).structuredContent, { tools: [], total: 0 });
  });

  it("lists and describes only the tools that the caller may call", async () => {
    assert.deepEqual((await callCompact("search_tools", {}, "&only=demo.pay,risk.*")).structuredContent.tools, [{ name: "demo_pay", effect: "write" }]);
    assert.equal((await callCompact("describe_tool", { name: "demo_echo" }, "&only=demo.pay")).isError, true);
  });

  it("rejects a write through call_read_tool, directly or in a nested call", async () => {
    gateway.requests.length = 0;
    assert.match((await callCompact("call_read_tool", { name: "demo_pay" })).content[0].text, /call_write_tool/);
    assert.equal((await callCompact("call_read_tool", { name: "demo_sneak" })).isError, true);
    assert.equal(gateway.requests.length, 0);
  });
});
