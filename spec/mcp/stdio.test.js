// #threads
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { describe, it } from "node:test";
import { waitUntil } from "../support/wait.js";
import { BINARY, createTempDirectory } from "../support/solua.js";
import { addTool, copyFixtureTools, LEGACY, startGateway } from "./fixture.js";
import { MODERN, buildRequest, startStdio } from "../support/raw_client.js";

const REVISION = LEGACY.at(-1);
const gateway = await startGateway();
const startServer = (revision, overrides = {}) => startStdio({ tools: copyFixtureTools(), ...overrides, env: { ...gateway.env, ...overrides.env } }, revision);
const buildCall = (name, id, overrides) => buildRequest(REVISION, "tools/call", { name, ...overrides }, id);
const buildCancellation = (requestId) => ({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId } });

/** Blocks the gateway's responses until the returned function is called. */
function blockResponses() {
  const { promise: response, resolve: release } = Promise.withResolvers();
  gateway.requests.length = 0;
  gateway.respond = () => response;
  return () => release('{"paid":true}');
}

describe("solua stdio", () => {
  it("responds to every call before it exits at end of input, and stores nothing", async () => {
    const state = createTempDirectory();
    const server = startServer(MODERN, { state });
    for (let id = 0; id < 50; id++) server.send(buildRequest(MODERN, "tools/call", { name: "demo_echo", arguments: { value: id } }, id));
    server.send(JSON.stringify(buildRequest(MODERN, "tools/call", { name: "test_tool_with_progress" }, "no line break")));
    assert.equal((await server.end()).code, 0);
    assert.equal(server.messages().filter(({ id, result }) => result.structuredContent.data === id).length, 50);
    assert.equal(server.messages().length, 51);
    assert.deepEqual(readdirSync(state), []);
  });

  it("continues after blank, malformed and oversized lines, and accepts a byte-order mark and CRLF", async () => {
    const server = startServer(REVISION, { env: { SOLUA_MAX_REQUEST_BYTES: "100000" } });
    const buildPing = (id, size) => JSON.stringify(buildRequest(REVISION, "ping", {}, id)).padEnd(size);
    server.send(`\uFEFF${buildPing(1)}\r\n\r\n{oops\n${buildPing(2, 100_001)}\n${buildPing(3, 100_000)}\n`);
    await server.receive(({ id }) => id === 3);
    assert.deepEqual(
      server.messages().map(({ id, error }) => id ?? error.code),
      [1, -32700, -32600, 3],
    );
    await server.end();
  });

  it("exchanges a 1 MB message over non-blocking standard input and output", async () => {
    const setNonBlocking = "use Fcntl; fcntl($_, F_SETFL, O_NONBLOCK) for *STDIN, *STDOUT; exec @ARGV";
    const server = startServer(REVISION, { program: ["/usr/bin/perl", "-e", setNonBlocking, BINARY] });
    await server.sendRequest(buildRequest(REVISION, "ping"));
    await server.sendRequest(buildRequest(REVISION, "ping", {}, "long".repeat(250_000)));
    assert.equal((await server.end()).code, 0);
  });

  it("accepts a batch only after negotiating revision 2025-03-26", async () => {
    for (const protocolVersion of LEGACY) {
      const server = startServer(protocolVersion);
      server.send(buildRequest(protocolVersion, "initialize", { protocolVersion }));
      server.send([buildRequest(protocolVersion, "ping", {}, 2)]);
      await server.end();
      assert.equal(Array.isArray(server.messages()[1]), protocolVersion === "2025-03-26");
    }
  });

  it("stops a cancelled call, and sends no response for it", async () => {
    const server = startServer(REVISION);
    server.send(buildCall("demo_endless", 1, { _meta: { progressToken: "p" } }));
    await server.receive(({ method }) => method === "notifications/progress");
    server.send(buildCancellation(1));
    assert.equal((await server.end()).code, 0);
    assert(server.messages().every(({ id }) => id === undefined));
  });

  it("completes a write in flight after a cancellation or SIGTERM", async () => {
    for (const interrupt of [(server) => server.send(buildCancellation(1)), (server) => server.child.kill("SIGTERM")]) {
      const [server, release] = [startServer(REVISION), blockResponses()];
      server.send(buildCall("demo_pay", 1));
      await waitUntil(() => gateway.requests.length);
      interrupt(server);
      await server.sendRequest(buildRequest(REVISION, "ping", {}, 2));
      release();
      const { code, stderr } = await server.end();
      assert.match(stderr, /"tool":"demo.pay".*"outcome":"ok"/);
      assert.deepEqual([code, gateway.requests.length], [0, 1]);
    }
  });

  it("leaves an inherited listening socket open when it exits", async (t) => {
    const listener = createServer((_, response) => response.end("listening")).listen(0, "127.0.0.1");
    t.after(() => listener.close());
    await once(listener, "listening");
    const env = { ...gateway.env, SOLUA_STATE: createTempDirectory() };
    const child = spawn(BINARY, ["stdio"], { env, stdio: ["ignore", "ignore", "ignore", listener._handle.fd] });
    assert.deepEqual(await once(child, "exit"), [0, null]);
    assert.equal(await (await fetch(`http://127.0.0.1:${listener.address().port}`)).text(), "listening");
  });

  it("exits on SIGTERM while its client is not reading a large response", { timeout: 30_000 }, async () => {
    const server = startServer(REVISION);
    server.child.stdout.once("data", () => server.child.stdout.pause() && server.child.kill("SIGTERM"));
    server.send(buildCall("demo_echo", "long".repeat(750_000), { arguments: { value: 1 } }));
    assert.deepEqual(await once(server.child, "exit"), [0, null]);
    server.child.stdout.destroy();
  });

  it("starts no write after its client has closed standard output", async () => {
    const server = startServer(REVISION);
    blockResponses()();
    await once(server.child.stdout.destroy(), "close");
    server.send(buildCall("demo_pay", 1));
    assert.match((await server.end()).stderr, /"tool":"demo.pay".*cancelled/);
    assert.equal(gateway.requests.length, 0);
  });

  it("rejects a fifth concurrent call as busy when SOLUA_WORKERS is 4", async () => {
    const server = startServer(REVISION, { env: { SOLUA_WORKERS: "4" } });
    for (let id = 0; id < 4; id++) server.send(buildCall("demo_endless", id));
    assert.equal((await server.sendRequest(buildCall("demo_endless", 4))).result.structuredContent.details.kind, "busy");
    for (let id = 0; id < 4; id++) server.send(buildCancellation(id));
    await server.end();
  });

  it("sends list_changed to a modern client only while it is subscribed", async () => {
    const tools = copyFixtureTools();
    const server = startServer(MODERN, { tools });
    const buildSubscription = (id) => buildRequest(MODERN, "subscriptions/listen", { notifications: { toolsListChanged: true } }, id);
    for (const message of [buildSubscription("left"), buildSubscription("stays"), buildCancellation("left")]) server.send(message);
    await server.sendRequest(buildRequest(MODERN, "server/discover"));
    addTool(tools, "fresh");
    await server.receive(({ method }) => method?.endsWith("list_changed"));
    await server.end();
    assert.deepEqual(
      server.messages().map(({ id, method, params }) => id ?? `${method.split("/").pop()} ${Object.values(params._meta)}`),
      ["acknowledged left", "acknowledged stays", 1, "list_changed stays", "stays", "cancelled stays"],
    );
    assert.equal((await server.receive(({ method }) => method === "notifications/cancelled")).params.requestId, "stays");
  });

  it("has the agent role by default, and suggests --role operator for an admin tool", async () => {
    const resume = buildCall("agent_resume", 1, { arguments: { agentId: "5d1e7c52-8a3b-4f60-b9d4-2c7e0a6f1b38" } });
    blockResponses()();
    const [agent, operator] = [startServer(REVISION), startServer(REVISION, { flags: ["--role", "operator"] })];
    assert.match((await agent.sendRequest(resume)).result.content[0].text, /needs the operator role.*--role operator/);
    assert.equal(gateway.requests.length, 0);
    assert.equal((await operator.sendRequest(resume)).result.isError, undefined);
    await Promise.all([agent.end(), operator.end()]);
  });
});
