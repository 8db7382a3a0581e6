// The connection pool, against Node's HTTPS and HTTP/2 servers. #threads
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer as createPlainServer } from "node:http";
import { constants, createSecureServer } from "node:http2";
import { createServer } from "node:https";
import { after, before, beforeEach, describe, it } from "node:test";
import { gzipSync } from "node:zlib";
import { createCertificate } from "../support/certificate.js";
import { BINARY, createTempDirectory, runSolua, startSolua } from "../support/solua.js";
import { waitUntil } from "../support/wait.js";

const certificate = createCertificate(createTempDirectory());
const createRoute = (method, effect) => `local gateway, s = require "gateway", require "schema"
return {
  description = "For a test.",
  effect = "${effect}",
  input = s.object { id = s.string() },
  run = gateway.route "${method} /items/{id}",
}`;
const tools = { "item/read.lua": createRoute("GET", "read"), "item/write.lua": createRoute("POST", "write") };
const formatBody = (id, paddingLength = 0) => JSON.stringify({ data: { id, padding: "x".repeat(paddingLength) } });
const respond = ({ id }, response) => response.end(formatBody(id));
const createIds = (count) => Array.from({ length: count }, (_, index) => `id-${index}`);

async function startUpstream(create) {
  const upstream = { sockets: [], requests: [], handle: respond };
  const server = create({ ...certificate, keepAliveTimeout: 0 }, (request, response) => {
    request.id = request.url.split("/").at(-1);
    upstream.requests.push(request);
    if (request.id === "early") return void respond(request.resume(), response);
    request.on("error", () => {}).resume().on("end", () => upstream.handle(request, response));
  });
  server.on("secureConnection", (socket) => upstream.sockets.push(Object.assign(socket, { isResumed: socket.isSessionReused() })));
  upstream.sessions = [];
  server.on("session", (session) => upstream.sessions.push(session));
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 1024 }).unref(), "listening");
  const url = `${create === createPlainServer ? "http" : "https"}://127.0.0.1:${server.address().port}`;
  upstream.env = { API_BASE_URL: url, SOLANA_RPC_URL: url, SSL_CERT_FILE: certificate.certificateFile };
  return upstream;
}

/** Returns a handler that calls `respondToAll` once `count` requests are in progress. */
function createBarrier(count, respondToAll = (pending) => pending.forEach((pair) => respond(...pair))) {
  const pending = [];
  return (...pair) => pending.push(pair) === count && respondToAll(pending.splice(0));
}

for (const [protocol, create] of Object.entries({ "HTTP/1.1": createServer, "HTTP/2": createSecureServer })) {
  describe(`an ${protocol} upstream over TLS`, () => {
    const isHttp2 = create === createSecureServer;
    let upstream, solua;
    const callAll = (tool, ids) => Promise.all(ids.map(async (id) => (await solua.data(tool, { id })).id));
    const closeConnections = () =>
      Promise.all(
        (isHttp2 ? upstream.sessions : upstream.sockets)
          .filter((connection) => !connection.destroyed)
          .map((connection) => once(isHttp2 ? (connection.destroy(), connection) : connection.end(() => connection.destroy()), "close")),
      );

    before(async () => {
      upstream = await startUpstream(create);
      solua = await startSolua({ env: { ...upstream.env, SOLUA_MAX_REPLY_BYTES: "1000000" }, tools });
    });
    after(() => solua.stop());
    beforeEach(() => Object.assign(upstream, { handle: respond, requests: [] }));

    it(`receives a first burst of 20 reads concurrently, on ${isHttp2 ? "1 connection" : "20 connections"}`, async () => {
      upstream.handle = createBarrier(20);
      assert.deepEqual(await callAll("item.read", createIds(20)), createIds(20));
      assert.equal(upstream.sockets.length, isHttp2 ? 1 : 20);
    });

    it("receives sequential reads and writes on an existing connection", async () => {
      await solua.data("item.read", { id: "first" });
      const connectionCount = upstream.sockets.length;
      for (const tool of ["item.write", "item.read", "item.write"]) await solua.data(tool, { id: "a" });
      assert.equal(upstream.sockets.length, connectionCount);
    });

    it("that closed its idle connections receives each write once, on a resumed TLS session", async () => {
      for (const id of createIds(5)) {
        await closeConnections();
        assert.equal((await solua.data("item.write", { id })).id, id);
      }
      assert.deepEqual(upstream.requests.map(({ id }) => id), createIds(5));
      // A ticket is used once, and Node issues none on a resumed connection.
      assert(upstream.sockets.slice(-5).filter(({ isResumed }) => isResumed).length >= 2);
    });

    it("that closes a reused connection after receiving a write is not sent it again", async () => {
      await solua.data("item.read", { id: "first" });
      upstream.handle = closeConnections;
      assert.equal((await solua.call("item.write", { id: "a" })).details.kind, "outcome_unknown");
      assert.equal(upstream.requests.length, 2);
    });

    it("that closes a reused connection after receiving a read is sent it again", async () => {
      await solua.data("item.read", { id: "first" });
      upstream.handle = () => ((upstream.handle = respond), closeConnections());
      assert.equal((await solua.data("item.read", { id: "a" })).id, "a");
    });

    it("has its gzip response decoded, and rejected if it decompresses to over SOLUA_MAX_REPLY_BYTES", async () => {
      upstream.handle = ({ id, headers }, response) => {
        response.setHeader("content-encoding", headers["accept-encoding"]);
        response.end(gzipSync(formatBody(id, Number(id))));
      };
      assert.equal((await solua.data("item.read", { id: "900000" })).padding.length, 900_000);
      assert.equal((await solua.call("item.read", { id: "1000000" })).details.kind, "limit");
    });

    it("has a response with two compression encodings rejected", async () => {
      upstream.handle = ({ id }, response) => {
        response.setHeader("content-encoding", "gzip, gzip");
        response.end(gzipSync(gzipSync(formatBody(id))));
      };
      assert.match(JSON.stringify(await solua.call("item.read", { id: "a" })), /more than one compression encoding/);
    });

    it("that closes its idle connections before each of 14 reads fails none", async () => {
      for (const id of createIds(14)) {
        await closeConnections();
        assert.equal((await solua.data("item.read", { id })).id, id);
      }
    });

    if (!isHttp2) {
      it("that announces a keep-alive timeout does not receive a write close to it", async () => {
        upstream.handle = (request, response) => respond(request, response.setHeader("keep-alive", "timeout=1"));
        await closeConnections();
        await solua.data("item.write", { id: "a" });
        const expiry = performance.now() + 600;
        await waitUntil(() => performance.now() > expiry);
        await solua.data("item.write", { id: "b" });
        assert.notEqual(upstream.requests[0].socket, upstream.requests[1].socket);
      });
      return;
    }

    for (const [tool, paddingLength] of [["item.read", 0], ["item.read", 200_000], ["item.write", 0], ["item.write", 200_000]])
      it(`that sends GOAWAY before responding to 8 of ${tool} has each ${paddingLength}-byte response returned`, async () => {
        const respondWithPadding = ({ id }, response) => response.end(formatBody(id, paddingLength));
        upstream.handle = createBarrier(8, (pending) => {
          upstream.handle = respondWithPadding;
          for (const [request] of pending) request.stream.session.close();
          setImmediate(() => pending.forEach((pair) => respondWithPadding(...pair)));
        });
        assert.deepEqual(await callAll(tool, createIds(8)), createIds(8));
        if (tool === "item.write") assert.equal(upstream.requests.length, 8);
      });

    it("that sent PING and GOAWAY on an idle connection receives the next write on a new one", async () => {
      await solua.data("item.write", { id: "a" });
      for (const idleSession of upstream.sessions.filter(({ closed, destroyed }) => !closed && !destroyed)) {
        idleSession.ping(() => {});
        await new Promise(setImmediate);
        idleSession.goaway();
      }
      await new Promise(setImmediate);
      assert.equal((await solua.data("item.write", { id: "b" })).id, "b");
    });

    it("that responds before it has the body of a write has its response returned", async () => {
      for (let count = 0; count < 10; count++) {
        if (count % 2) await closeConnections();
        assert.equal((await solua.data("item.write", { id: "early" })).id, "early");
      }
    });

    it("that refuses a stream is sent a read again, but not a write", async () => {
      const refuseOnce = ({ stream }) => ((upstream.handle = respond), stream.close(constants.NGHTTP2_REFUSED_STREAM));
      upstream.handle = refuseOnce;
      assert.equal((await solua.data("item.read", { id: "a" })).id, "a");
      upstream.handle = refuseOnce;
      assert.equal((await solua.call("item.write", { id: "b" })).details.kind, "outcome_unknown");
      assert.deepEqual(upstream.requests.map(({ id }) => id), ["a", "a", "b"]);
    });

    it("that sends GOAWAY every 25 requests fails none of 240 concurrent reads and writes", async () => {
      upstream.handle = (request, response) => {
        const { session } = request.stream;
        if (session && (session.requestCount = (session.requestCount ?? 0) + 1) === 25) session.close();
        response.end(formatBody(request.id, request.id.endsWith("7") ? 70_000 : 0));
      };
      await Promise.all(
        createIds(16).map(async (prefix, index) => {
          for (const id of createIds(15).map((suffix) => `${prefix}-${suffix}`))
            assert.equal((await solua.data(index % 4 ? "item.read" : "item.write", { id })).id, id);
        }),
      );
      assert.equal(upstream.requests.filter(({ method }) => method === "POST").length, 60);
    });

    it("has the stream of a read reset when its client disconnects, while other streams complete", async () => {
      const controller = new AbortController();
      upstream.handle = createBarrier(2, async (pending) => {
        const [aborted, other] = pending.toSorted(([first], [second]) => first.id.localeCompare(second.id));
        controller.abort();
        await waitUntil(() => aborted[0].stream.closed);
        respond(...other);
      });
      const body = JSON.stringify({ tool: "item.read", args: { id: "a" } });
      const aborted = assert.rejects(fetch(`${solua.url}/mcp/call`, { method: "POST", body, signal: controller.signal }));
      assert.equal((await solua.data("item.read", { id: "b" })).id, "b");
      await aborted;
    });
  });
}

describe("the trusted certificates", () => {
  let upstream;
  const runRead = (env) =>
    runSolua(["call", "item.read", '{"id":"a"}'], { env: { ...upstream.env, SSL_CERT_FILE: undefined, ...env }, tools });
  before(async () => (upstream = await startUpstream(createServer)));

  it("include those of CURL_CA_BUNDLE and SSL_CERT_DIR", async () => {
    const directory = createTempDirectory({ "ca.pem": readFileSync(certificate.certificateFile, "utf8") });
    execFileSync("openssl", ["rehash", directory]);
    assert.equal((await runRead({ CURL_CA_BUNDLE: certificate.certificateFile })).code, 0);
    assert.equal((await runRead({ SSL_CERT_DIR: directory })).code, 0);
  });

  it("do not validate a certificate for another address", async () => {
    const other = createCertificate(createTempDirectory(), "127.0.0.2");
    const { env } = await startUpstream((_options, handle) => createServer(other, handle));
    assert.match((await runRead({ ...env, SSL_CERT_FILE: other.certificateFile })).stderr, /certificate is invalid/);
  });

  it("exclude a self-signed certificate by default, with an error that names SSL_CERT_FILE", async () => {
    assert.match((await runRead({})).stderr, /certificate is invalid.*SSL_CERT_FILE/);
    assert.match((await runRead({ SSL_CERT_FILE: `${createTempDirectory()}/absent.pem` })).stderr, /could be loaded from SSL_CERT_FILE/);
  });
});

it("with a limit of 256 file descriptors, completes 75 concurrent reads", async () => {
  const upstream = await startUpstream(createPlainServer);
  const solua = await startSolua({ env: upstream.env, tools, program: ["/usr/bin/prlimit", "--nofile=256", BINARY] });
  upstream.handle = createBarrier(65, (pending) => {
    upstream.handle = respond;
    for (const pair of pending) respond(...pair);
  });
  await Promise.all(createIds(75).map((id) => solua.data("item.read", { id })));
  await solua.stop();
});
