// Subscriptions to resources, in both protocol families and over both transports.
import assert from "node:assert/strict";
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { buildRequest, META_PREFIX, MODERN, post, readEvents, startPost, startStdio } from "../support/raw_client.js";
import { createTempDirectory, startSolua } from "../support/solua.js";
import { waitUntil } from "../support/wait.js";
import { LEGACY, startGateway } from "./fixture.js";

const { env } = await startGateway();
const NEWEST_LEGACY = LEGACY.at(-1);
const UPDATED = "notifications/resources/updated";

// With a byte-order mark and CRLF, as a Windows editor saves it.
const defineResource = (uri, fields = "") =>
  `\uFEFFlocal text = require "text"\r\nreturn { uri = "${uri}", description = "d", ${fields}\r\nrun = function() return text end }\r\n`;
const createTools = () =>
  createTempDirectory({
    "_lib/text.lua": 'return "first"',
    "_resources/fixed.lua": defineResource("a://fixed"),
    "_resources/other.lua": defineResource("a://other"),
    "_resources/operator.lua": defineResource("a://operator", 'role = "operator",'),
    "_resources/template.lua": defineResource("a://items/{id}"),
  });

function replaceFile(tools, path, text) {
  const temporaryPath = join(tools, ".temporary");
  writeFileSync(temporaryPath, text);
  renameSync(temporaryPath, join(tools, path));
}

/** Returns the URIs that were updated by the next reload, which ends with list_changed. */
async function readUpdatedUris(events) {
  const uris = [];
  for (let event; (event = (await events.next()).value).method !== "notifications/resources/list_changed"; ) if (event.method === UPDATED) uris.push(event.params.uri);
  return uris;
}

const buildListen = (resourceSubscriptions) => buildRequest(MODERN, "subscriptions/listen", { notifications: { resourcesListChanged: true, resourceSubscriptions } }, "s");

describe("over HTTP", () => {
  const tools = createTools();
  let solua;
  before(async () => (solua = await startSolua({ env, tools, flags: ["--allow-anonymous", "agent"] })));
  after(() => solua.stop());
  const sendLegacy = (method, uri) => post(`${solua.url}/mcp`, NEWEST_LEGACY, buildRequest(NEWEST_LEGACY, method, { uri }));
  const openLegacyStream = async (query = "", headers = {}) =>
    readEvents(await fetch(`${solua.url}/mcp${query}`, { headers: { accept: "text/event-stream", ...headers } }), NEWEST_LEGACY);

  it("rejects an unknown URI, a forbidden one and one that calls tools", async () => {
    for (const [uri, legacyCode, message] of [
      ["a://absent", -32002, /^Resource not found$/],
      ["a://operator", -32002, /^Resource not found$/],
      ["solua://wallets/w1", -32602, /computed from tool calls/],
    ]) {
      const [legacy, modern] = [await sendLegacy("resources/subscribe", uri), await post(`${solua.url}/mcp`, MODERN, buildListen(["a://fixed", uri]))];
      assert.deepEqual([legacy.error.code, modern.error.code, modern.error.data.uri], [legacyCode, -32602, uri]);
      for (const { error } of [legacy, modern]) assert.match(error.message, message);
    }
  });

  it("rejects malformed params, 101 URIs, and a legacy subscription to a template", async () => {
    for (const uris of ["a://fixed", [1], Array(101).fill("a://fixed")]) assert.match((await post(`${solua.url}/mcp`, MODERN, buildListen(uris))).error.message, /at most 100 strings/);
    assert.match((await sendLegacy("resources/unsubscribe", 1)).error.message, /uri must be a string/);
    assert.match((await sendLegacy("resources/subscribe", "a://items/1")).error.message, /requires stdio/);
  });

  it("notifies a listen stream of its URIs when a module changes, a file shadows a template or a file is removed", async () => {
    const uris = ["a://fixed", "a://items/1"];
    const events = readEvents(await startPost(`${solua.url}/mcp`, MODERN, buildListen(uris)), MODERN, "subscriptions/listen");
    assert.deepEqual((await events.next()).value.params.notifications.resourceSubscriptions, uris);
    replaceFile(tools, "_lib/text.lua", 'return "second"');
    assert.deepEqual(await readUpdatedUris(events), uris);
    assert.equal((await sendLegacy("resources/read", "a://fixed")).result.contents[0].text, "second");
    replaceFile(tools, "_resources/item.lua", defineResource("a://items/1"));
    assert.deepEqual(await readUpdatedUris(events), ["a://items/1"]);
    rmSync(join(tools, "_resources/item.lua"));
    assert.deepEqual((await events.next()).value.params, { _meta: { [`${META_PREFIX}subscriptionId`]: "s" }, uri: "a://items/1" });
  });

  it("notifies a legacy stream of the fixed URIs that its role and its URL allow", async () => {
    const { stdout } = await solua.run(["token", "add", "ops", "--role", "operator"]);
    const headers = { authorization: `Bearer ${stdout.trim()}` };
    await waitUntil(async () => (await startPost(`${solua.url}/mcp`, NEWEST_LEGACY, buildRequest(NEWEST_LEGACY, "ping"), headers)).ok);
    const streams = [await openLegacyStream(), await openLegacyStream("?exclude=_resources.other", headers)];
    assert.deepEqual((await sendLegacy("resources/subscribe", "a://fixed")).result, {});
    replaceFile(tools, "_lib/text.lua", 'return "third"');
    assert.deepEqual(await Promise.all(streams.map(readUpdatedUris)), [["a://fixed", "a://other"], ["a://fixed", "a://operator"]]);
  });
});

it("a legacy stream with no credential receives no update of an operator's resource", async () => {
  const solua = await startSolua({ env, tools: createTools() });
  const events = readEvents(await fetch(`${solua.url}/mcp`, { headers: { accept: "text/event-stream" } }), NEWEST_LEGACY);
  replaceFile(solua.tools, "_lib/text.lua", 'return "second"');
  assert.deepEqual(await readUpdatedUris(events), ["a://fixed", "a://other"]);
  await solua.stop();
});

describe("over stdio", () => {
  const getUpdates = (server) => server.messages().filter(({ method }) => method === UPDATED).map(({ params }) => params);
  const waitForReload = (server) => server.receive(({ method }) => method === "notifications/resources/list_changed");

  it("notifies a legacy client once for each subscribed URI, not after resources/unsubscribe, and rejects URI 101", async () => {
    const tools = createTools();
    const server = startStdio({ env, tools }, NEWEST_LEGACY);
    let requestId = 0;
    const send = (method, params) => server.send(buildRequest(NEWEST_LEGACY, method, params, ++requestId));
    const receiveLastResponse = () => server.receive(({ id }) => id === requestId);
    const uris = ["a://fixed", ...Array.from({ length: 99 }, (_, index) => `a://items/${index}`)];
    send("initialize", { protocolVersion: NEWEST_LEGACY });
    for (const uri of [uris[0], ...uris, "a://other"]) send("resources/subscribe", { uri });
    assert.match((await receiveLastResponse()).error.message, /at most 100 resources/);
    for (const uri of uris.slice(2)) send("resources/unsubscribe", { uri });
    assert.deepEqual((await receiveLastResponse()).result, {});
    replaceFile(tools, "_lib/text.lua", 'return "second"');
    await waitForReload(server);
    assert.deepEqual(getUpdates(server), [{ uri: uris[0] }, { uri: uris[1] }]);
    await server.end();
  });

  it("notifies a modern client with its subscription's id", async () => {
    const tools = createTools();
    const server = startStdio({ env, tools }, MODERN);
    server.send(buildListen(["a://other"]));
    await server.receive(({ method }) => method === "notifications/subscriptions/acknowledged");
    replaceFile(tools, "_lib/text.lua", 'return "second"');
    await waitForReload(server);
    assert.deepEqual(getUpdates(server), [{ _meta: { [`${META_PREFIX}subscriptionId`]: "s" }, uri: "a://other" }]);
    await server.end();
  });
});
