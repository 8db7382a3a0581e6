// Compatibility with the requests of real clients, and with the schemas that their model APIs accept.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { after, describe, it } from "node:test";
import { getBase58Decoder } from "@solana/kit";
import Ajv from "ajv";
import { startSolua } from "../support/solua.js";
import { findRejectedKeywords } from "./gemini.js";
import { startGateway } from "./fixture.js";
import { MODERN, post, buildRequest } from "../support/raw_client.js";

const ADDRESS = "EgpgJksiuoxWWos2RiDUwSue2fK8KfwfvtWVqh1XhMda";
const signatures = Array.from({ length: 700 }, (_, index) => getBase58Decoder().decode(createHash("sha512").update(`${index}`).digest()));
const NODE_CHECK_RESULTS = { getHealth: "ok", getGenesisHash: ADDRESS, getVersion: {} };
const rpcServer = createServer(async (incoming, response) => {
  const { id, method, params } = await json(incoming);
  if (method in NODE_CHECK_RESULTS) {
    response.end(JSON.stringify({ jsonrpc: "2.0", id, result: NODE_CHECK_RESULTS[method] }));
    return;
  }
  const start = signatures.indexOf(params[1].before) + 1;
  const result = signatures.slice(start, start + params[1].limit).map((signature) => ({ signature, slot: 9, err: null, blockTime: 1790000000, confirmationStatus: "finalized" }));
  response.end(JSON.stringify({ jsonrpc: "2.0", id, result }));
});
await once(rpcServer.listen(0, "127.0.0.1"), "listening");

const defineTool = (effect, fields, body = "args") =>
  `local s = require "schema"\nreturn { description = "d", effect = "${effect}", input = s.object { ${fields} }, run = function(args) return ${body} end }`;
const MEMO = "memo = s.string({ min = 1 }):optional()";
const tools = {
  "demo/write.lua": defineTool("write", MEMO),
  "demo/admin.lua": defineTool("admin", MEMO),
  "demo/price.lua": defineTool("read", "price = s.number { above = 0 }, tags = s.map(s.enum { 1, 2 }):optional()"),
  "demo/page.lua": defineTool("read", "page = s.any(), offset = s.integer():optional()", "args.page"),
};
const gateway = await startGateway();
const solua = await startSolua({ env: { ...gateway.env, SOLANA_RPC_URL: `http://127.0.0.1:${rpcServer.address().port}`, SOLUA_ALLOW_ANONYMOUS: "operator" }, tools });
after(async () => (await solua.stop(), rpcServer.close()));

const send = (method, params, path = "/mcp") => post(solua.url + path, MODERN, buildRequest(MODERN, method, params));
const callTool = async (name, args, path) => (await send("tools/call", { name, arguments: args }, path)).result;
const getData = async (...parts) => (await callTool(...parts)).structuredContent;

describe("arguments", () => {
  it('with "" for an optional one: a write tool runs without it, and an admin tool rejects it', async () => {
    assert.deepEqual(await getData("demo_write", { memo: "" }), {});
    assert.equal((await getData("demo_admin", { memo: "" })).error, "memo: Expected at least 1 character, received 0");
  });

  it('with "" for before, until and limit return the first page of signatures', async () => {
    assert.equal((await getData("solana_signatures", { address: ADDRESS, before: "", until: "", limit: "" })).nextBefore, signatures[19]);
  });

  it("with n8n's toolCallId and sessionId run the tool without them, in compact mode too", async () => {
    const args = { memo: "m", toolCallId: "call_1", sessionId: "s" };
    assert.deepEqual(await getData("demo_admin", args), { memo: "m" });
    assert.deepEqual(await getData("call_write_tool", { name: "demo_write", arguments: args, toolCallId: "call_1" }, "/mcp?compact"), { memo: "m" });
  });
});

describe("tools/list", () => {
  for (const path of ["/mcp", "/mcp/", "/mcp/?compact"]) {
    it(`at ${path}, with a blank cursor, has no keyword that Gemini rejects`, async () => {
      const { result } = await send("tools/list", { cursor: "" }, path);
      assert(result.tools.length >= 4);
      assert.deepEqual(result.tools.flatMap(({ name, inputSchema, outputSchema = {} }) => [inputSchema, outputSchema].flatMap((schema) => findRejectedKeywords(schema, name))), []);
    });
  }

  it("names other tools with underscores in descriptions, in compact mode too, while REST keeps the dots", async () => {
    const restTools = (await (await fetch(`${solua.url}/mcp/tools`)).json()).data;
    const findDottedNames = (tools) => restTools.map(({ name }) => name).filter((name) => JSON.stringify(tools).includes(` ${name}`));
    assert(findDottedNames(restTools).includes("tx.wait"));
    assert.deepEqual(findDottedNames((await send("tools/list", {})).result.tools), []);
    assert.match((await getData("describe_tool", { name: "tx_create" }, "/mcp?compact")).description, / tx_wait\./);
    assert.deepEqual(findDottedNames(await getData("search_tools", { query: "proposal" }, "/mcp?compact")), []);
  });

  it("lists an exclusive minimum of 0 as inclusive, and a call with 0 is still rejected", async () => {
    const { result } = await send("tools/list", {}, "/mcp?only=demo.price");
    assert.equal(result.tools[0].inputSchema.properties.price.minimum, 0);
    assert.equal((await callTool("demo_price", { price: 0 })).isError, true);
  });
});

describe("a truncated page", () => {
  const items = signatures;

  it("of 300 signatures has at most 34 KiB by default, and no nextBefore", async () => {
    const { content, structuredContent } = await callTool("solana_signatures", { address: ADDRESS, limit: 300 });
    assert(content[0].text.length <= 34 * 1024 && content[0].text.length > 33 * 1024);
    assert.deepEqual([structuredContent.nextBefore, structuredContent._truncated.leftOut[1]], [undefined, { path: "nextBefore", reason: "pagination" }]);
  });

  it("of signatures matches the outputSchema that is listed", async () => {
    const [{ outputSchema }] = (await send("tools/list", {}, "/mcp?only=solana.signatures")).result.tools;
    const page = await getData("solana_signatures", { address: ADDRESS, limit: 300 });
    assert.deepEqual([outputSchema.properties.signatures.type, "_truncated" in page, new Ajv().validate(outputSchema, page)], ["array", true, true]);
  });

  it("of signatures returns every item once, if the client follows the hint", async () => {
    const received = [];
    for (let limit = 300, before = ""; before !== undefined; ) {
      const page = await getData("solana_signatures", { address: ADDRESS, limit, before });
      if (page._truncated) {
        assert.match(page._truncated.hint, /`limit` set to `shown`/);
        limit = page._truncated.leftOut[0].shown;
        continue;
      }
      received.push(...page.signatures.map(({ signature }) => signature));
      before = page.nextBefore;
    }
    assert.deepEqual(received, signatures);
  });

  for (const cursor of [{ nextOffset: 700 }, { next_cursor: "c" }, { cursor: "c" }, { nextPageToken: "c" }, { has_more: false }, { pageInfo: { endCursor: "c" } }]) {
    it(`has no ${JSON.stringify(cursor)} at any depth, and retains its other members`, async () => {
      const { _truncated, items: returnedItems, ...otherMembers } = await getData("demo_page", { page: { ...cursor, items, total: 700, meta: { ...cursor, id: 1 } } });
      assert.deepEqual(otherMembers, { total: 700, meta: { id: 1 } });
      assert.deepEqual(returnedItems, items.slice(0, _truncated.leftOut[0].shown));
    });
  }

  it("whose data is one long string has no nextOffset, and no hint to raise the offset", async () => {
    const { _truncated, ...otherMembers } = await getData("demo_page", { page: { data: items.join(""), nextOffset: 32768, size: 50000 } });
    assert.deepEqual(otherMembers, { size: 50000 });
    assert.match(_truncated.hint, /^Request less data/);
  });
});
