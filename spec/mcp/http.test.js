import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { after, describe, it } from "node:test";
import { waitUntil } from "../support/wait.js";
import { BINARY, startSolua } from "../support/solua.js";
import { addTool, copyFixtureTools, LEGACY, startGateway } from "./fixture.js";
import { MODERN, readEvents, META_PREFIX, startPost, post, buildRequest } from "../support/raw_client.js";

const NEWEST_LEGACY = LEGACY.at(-1);
const gateway = await startGateway();
const solua = await startSolua({ env: gateway.env, tools: copyFixtureTools() });
const url = `${solua.url}/mcp`;
after(() => solua.stop());

const buildEchoRequest = (revision, value = {}, id = 1) => buildRequest(revision, "tools/call", { name: "demo_echo", arguments: { value } }, id);
const getFailure = ({ status, error, id }) => [status, error?.code, id];

for (const revision of [...LEGACY, MODERN]) {
  describe(`/mcp in revision ${revision}`, () => {
    const isModern = revision === MODERN;
    const sendRequest = (...parts) => post(url, revision, buildRequest(revision, ...parts));

    it("returns its capabilities and protocol version", async () => {
      const { result } = await (isModern ? sendRequest("server/discover") : sendRequest("initialize", { protocolVersion: revision }));
      assert.deepEqual(result.capabilities, { tools: { listChanged: true }, prompts: { listChanged: true }, resources: { listChanged: true, subscribe: true }, completions: {} });
      assert.equal(isModern ? result.supportedVersions[0] : result.protocolVersion, revision);
    });

    it("lists tools in order without a handshake, and rejects a cursor", async () => {
      const { result } = await sendRequest("tools/list");
      assert.equal(result.tools[0].name, "agent_autonomy_state");
      assert.deepEqual([result.resultType, result.ttlMs, result.cacheScope], isModern ? ["complete", 0, "private"] : Array(3).fill());
      assert.deepEqual(getFailure(await sendRequest("tools/list", { cursor: "next" })), [200, -32602, 1]);
    });

    it("returns audio and resource content, and a structured error", async () => {
      const [audio] = (await sendRequest("tools/call", { name: "test_audio_content" })).result.content;
      assert.equal((revision === "2024-11-05" ? audio.resource : audio).mimeType, "audio/wav");
      assert.equal((await sendRequest("tools/call", { name: "test_multiple_content_types" })).result.content[2].resource.blob, "AAE=");
      const { result } = await sendRequest("tools/call", { name: "test_error_handling" });
      assert.deepEqual(result.structuredContent, { error: "This tool always fails", details: { kind: "invalid" } });
    });

    it("gives the structured error of a tool whose outputSchema accepts it", async () => {
      const { isError, structuredContent } = (await sendRequest("tools/call", { name: "solana_transaction" })).result;
      assert.deepEqual([isError, structuredContent.details.kind], [true, "invalid"]);
    });

    it("returns the error kind in _meta when a tool with an outputSchema fails, and none on success", async () => {
      const callTyped = async (count) => (await sendRequest("tools/call", { name: "demo_typed", arguments: { count } })).result;
      const { isError, structuredContent, _meta } = await callTyped("many");
      assert.deepEqual([isError, structuredContent, _meta["solua/errorKind"]], [true, undefined, "invalid"]);
      assert.equal(`${META_PREFIX}serverInfo` in _meta, isModern);
      assert.equal((await callTyped(1))._meta?.["solua/errorKind"], undefined);
    });

    it("streams progress only with a progressToken", async () => {
      const streamed = await sendRequest("tools/call", { name: "test_tool_with_progress", _meta: { progressToken: 0 } });
      assert.deepEqual(streamed.messages[1].params, { progressToken: 0, progress: 50, total: 100, message: "working" });
      assert.deepEqual([streamed.messages.length, streamed.result.structuredContent], [4, { done: true }]);
      assert.equal((await sendRequest("tools/call", { name: "test_tool_with_progress" })).type, "application/json");
    });

    it("returns -32601 for a method that the revision does not have, or that is unsupported", async () => {
      for (const method of ["logging/setLevel", ...(isModern ? ["initialize", "ping", "resources/subscribe"] : ["server/discover"])])
        assert.deepEqual(getFailure(await sendRequest(method)), [isModern ? 404 : 200, -32601, 1], method);
    });

    it("responds to a notification with an empty 202, and does not run a call that has no id", async () => {
      const initialRequestCount = gateway.requests.length;
      const { status, text } = await post(url, revision, { ...buildRequest(revision, "tools/call", { name: "demo_pay" }), id: undefined });
      assert.deepEqual([status, text, gateway.requests.length], [202, "", initialRequestCount]);
    });
  });
}

describe("/mcp", () => {
  it("negotiates its newest legacy revision when initialize requests an unsupported one", async () => {
    for (const protocolVersion of ["2024-10-07", MODERN])
      assert.equal((await post(url, undefined, buildRequest(undefined, "initialize", { protocolVersion }))).result.protocolVersion, NEWEST_LEGACY);
  });

  it("returns ids and values digit for digit", async () => {
    for (const id of ["0", "-7", "18446744073709551616", '""', '"a\\u0000b"']) {
      const body = `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"demo_echo","arguments":{"value":5000000000000001.10}}}`;
      const { text } = await post(url, NEWEST_LEGACY, body);
      assert(text.includes(`"id":${id},`) && text.includes('"structuredContent":{"data":5000000000000001.10}'), text);
    }
  });

  it("returns the JSON-RPC error code for each malformed message", async () => {
    const cases = [
      ["", -32700],
      ['{"id":1', -32700],
      ["7", -32600],
      ['{"jsonrpc":"2.0","id":null,"method":"ping"}', -32600],
      ['{"jsonrpc":"2.0","id":1.5,"method":"ping"}', -32600],
      ['{"jsonrpc":"2.0","id":{},"method":"ping"}', -32600],
      ['{"jsonrpc":"1.0","id":1,"method":"ping"}', -32600, 1],
      ['{"jsonrpc":"2.0","id":1,"method":4}', -32600, 1],
      ['{"jsonrpc":"2.0","id":1,"method":"ping","params":[]}', -32600, 1],
      ['{"jsonrpc":"2.0","method":"ping","params":{"a":1,"a":2},"id":1}', -32600, 1],
      [`{"jsonrpc":"2.0","id":1,"method":"ping","params":{"a":${"[".repeat(63)}${"]".repeat(63)}}}`, -32600, 1],
    ];
    for (const [body, code, id] of cases) assert.deepEqual(getFailure(await post(url, NEWEST_LEGACY, body)), [400, code, id], body);
    assert.deepEqual(getFailure(await post(url, NEWEST_LEGACY, buildRequest(NEWEST_LEGACY, "tools/call"))), [200, -32602, 1]);
  });

  it("accepts null params, and ignores a session id", async () => {
    assert((await post(url, NEWEST_LEGACY, buildRequest(NEWEST_LEGACY, "tools/list", null), { "mcp-session-id": "gone" })).result.tools);
    assert.equal((await fetch(url, { method: "DELETE" })).status, 405);
  });

  it("checks a modern message against its headers, in order", async () => {
    const withMeta = (_meta) => ({ ...buildEchoRequest(MODERN), params: { name: "demo_echo", _meta } });
    const future = withMeta({ [`${META_PREFIX}protocolVersion`]: "2099-01-01", [`${META_PREFIX}clientCapabilities`]: {} });
    const cases = [
      [withMeta(undefined), {}, -32602],
      [withMeta({ [`${META_PREFIX}protocolVersion`]: MODERN }), { "mcp-method": undefined }, -32602],
      [buildEchoRequest(MODERN), { "mcp-protocol-version": undefined }, -32020],
      [future, {}, -32020],
      [future, { "mcp-protocol-version": "2099-01-01", "mcp-method": undefined }, -32022],
      [buildEchoRequest(MODERN), { "mcp-method": "Tools/Call" }, -32020],
      [buildEchoRequest(MODERN), { "mcp-name": undefined }, -32020],
      [buildEchoRequest(MODERN), { "mcp-name": "=?base64?!?=" }, -32020],
      [buildEchoRequest(NEWEST_LEGACY), { "mcp-protocol-version": "1999-01-01" }, -32022],
    ];
    for (const [message, headers, code] of cases) assert.deepEqual(getFailure(await post(url, MODERN, message, headers)), [400, code, 1]);
    assert((await post(url, MODERN, buildEchoRequest(MODERN), { "mcp-name": `=?base64?${btoa("demo_echo")}?=` })).result);
  });

  it("accepts a batch of up to 100 messages, only in revision 2025-03-26", async () => {
    const batch = [buildEchoRequest(LEGACY[0], 1, "a"), { jsonrpc: "2.0", method: "notifications/initialized" }, buildRequest(LEGACY[0], "initialize", {}, "b")];
    const [[first, second, ...rest]] = (await post(url, undefined, batch)).messages;
    assert.deepEqual([first.result.structuredContent, second.error.code, rest], [{ data: 1 }, -32600, []]);
    assert.equal((await post(url, undefined, [batch[1]])).status, 202);
    assert.equal((await post(url, undefined, Array(100).fill(batch[0]))).messages[0].length, 100);
    for (const invalidBatch of [[], Array(101).fill(batch[0])]) assert.equal((await startPost(url, undefined, invalidBatch)).status, 400);
    for (const revision of [NEWEST_LEGACY, MODERN]) assert.deepEqual(getFailure(await post(url, revision, batch)), [400, -32600, undefined]);
  });

  it("responds with JSON or an event stream according to the Accept header", async () => {
    const contentTypes = { "*/*": "application/json", "text/html": "application/json", "text/event-stream": "text/event-stream" };
    for (const [accept, expected] of Object.entries(contentTypes)) {
      const { type, result } = await post(url, MODERN, buildEchoRequest(MODERN), { accept });
      assert.deepEqual([type, result.structuredContent], [expected, {}]);
    }
    const progressRequest = buildRequest(MODERN, "tools/call", { name: "test_tool_with_progress", _meta: { progressToken: "p" } });
    assert.equal((await post(url, MODERN, progressRequest, { accept: "application/json" })).type, "application/json");
  });

  it("removes the line breaks of an upstream response from an event", async () => {
    gateway.respond = () => '{\r\n  "a b": "c \\\\",\n\n  "d": [ "\\" e" ]\n}';
    const { result } = await post(url, MODERN, buildRequest(MODERN, "tools/call", { name: "demo_pay" }), { accept: "text/event-stream" });
    assert.deepEqual(result.structuredContent, { "a b": "c \\", d: ['" e'] });
  });

  it("cancels a modern call whose stream is closed", async () => {
    const controller = new AbortController();
    await startPost(url, MODERN, buildRequest(MODERN, "tools/call", { name: "demo_endless", _meta: { progressToken: 1 } }), {}, controller.signal);
    controller.abort();
    await waitUntil(() => /"tool":"demo.endless".*cancelled/.test(solua.log()));
  });
});

describe("streams on /mcp", () => {
  const subscribe = async (server, notifications) =>
    readEvents(await startPost(`${server.url}/mcp`, MODERN, buildRequest(MODERN, "subscriptions/listen", { notifications }, "s")), MODERN, "subscriptions/listen");
  const readNext = async (stream) => (await stream.next()).value;
  const openLegacyStream = (server) => fetch(`${server.url}/mcp`, { headers: { accept: "text/event-stream" } });

  it("send list_changed only to subscribers, and end when the server stops", async () => {
    const server = await startSolua({ env: gateway.env, tools: copyFixtureTools() });
    const [subscribed, unsubscribed] = [await subscribe(server, { toolsListChanged: true, promptsListChanged: true }), await subscribe(server, {})];
    const legacy = readEvents(await openLegacyStream(server), NEWEST_LEGACY);
    const _meta = { [`${META_PREFIX}subscriptionId`]: "s" };
    assert.deepEqual((await readNext(subscribed)).params, { _meta, notifications: { toolsListChanged: true, promptsListChanged: true } });
    assert.deepEqual((await readNext(unsubscribed)).params, { _meta, notifications: {} });
    addTool(server.tools, "added");
    assert.deepEqual(await readNext(subscribed), { jsonrpc: "2.0", method: "notifications/tools/list_changed", params: { _meta } });
    assert.equal((await readNext(legacy)).method, "notifications/tools/list_changed");
    await server.stop();
    for (const stream of [subscribed, unsubscribed]) assert.equal((await readNext(stream)).id, "s");
    assert.equal(await readNext(legacy), undefined);
  });

  it("occupy no worker, and are limited by file descriptors, for which idle connections are closed", async () => {
    const program = ["/usr/bin/prlimit", "--nofile=128", BINARY];
    const server = await startSolua({ env: { ...gateway.env, SOLUA_WORKERS: "4" }, tools: copyFixtureTools(), program });
    const silentSockets = Array.from({ length: 40 }, () => connect(server.port, "127.0.0.1").on("error", () => {}).resume());
    await Promise.all(silentSockets.map((socket) => once(socket, "connect")));
    const streams = [];
    for (let i = 0; i < 48; i++) streams.push(await openLegacyStream(server));
    assert.deepEqual(new Set(streams.map((stream) => stream.status)), new Set([200]));
    assert.deepEqual(getFailure(await post(`${server.url}/mcp`, MODERN, buildRequest(MODERN, "subscriptions/listen", { notifications: {} }))), [503, -32603, 1]);
    assert((await post(`${server.url}/mcp`, MODERN, buildEchoRequest(MODERN))).result);
    await waitUntil(() => silentSockets.filter((socket) => socket.destroyed).length >= 24);

    await streams.pop().body.cancel();
    streams.push(await waitUntil(() => openLegacyStream(server).then((stream) => stream.ok && stream), { intervalMs: 200 }));
    addTool(server.tools, "added");
    for (const stream of streams) assert.equal((await readNext(readEvents(stream, NEWEST_LEGACY))).method, "notifications/tools/list_changed");
    await server.stop();
  });
});
