// Exported spans, decoded with OpenTelemetry's generated protobuf definitions.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { after, before, describe, it } from "node:test";
import definitions from "@opentelemetry/otlp-proto-exporter-base/build/src/generated/root.js";
import { startGateway } from "../mcp/fixture.js";
import { runSolua, startSolua } from "../support/solua.js";
import { waitUntil } from "../support/wait.js";

const { ExportTraceServiceRequest } = definitions.opentelemetry.proto.collector.trace.v1;
const PARENT_ID = "b7ad6b7169203331";
const tools = {
  "demo/outer.lua": `local s = require "schema"
    return { description = "d", effect = "read", input = s.object { id = s.string() },
      run = function(args, ctx) return ctx.call("wallet.balance", { walletId = args.id }) end }`,
  "demo/fail.lua": `return { description = "d", effect = "read", run = function(_, ctx) ctx.fail "private-message" end }`,
  "demo/many.lua": `return { description = "d", effect = "read", run = function(_, ctx)
    for _ = 1, 2500 do ctx.call "demo.empty" end return true end }`,
  "demo/empty.lua": `return { description = "d", effect = "read", run = function() return true end }`,
};

const createTraceId = () => crypto.randomUUID().replaceAll("-", "");
const formatParent = (traceId, flags = "01") => `00-${traceId}-${PARENT_ID}-${flags}`;
const toObject = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, value.stringValue ?? Number(value.intValue)]));
const toHex = (base64 = "") => Buffer.from(base64, "base64").toString("hex");

function decodeRequest(body, type) {
  // OTLP/JSON differs from protobuf's JSON mapping in writing ids in hex.
  const decodeId = (key, value) => (key.endsWith("Id") ? Buffer.from(value, "hex") : value);
  const message = type === "application/json" ? ExportTraceServiceRequest.fromObject(JSON.parse(body, decodeId)) : ExportTraceServiceRequest.decode(body);
  const [{ resource, scopeSpans }] = ExportTraceServiceRequest.toObject(message, { longs: String, enums: String, bytes: String, arrays: true }).resourceSpans;
  return scopeSpans[0].spans.map((span) => ({
    ...span,
    traceId: toHex(span.traceId),
    spanId: toHex(span.spanId),
    parentSpanId: toHex(span.parentSpanId),
    attributes: toObject(span.attributes),
    resource: toObject(resource.attributes),
  }));
}

/** Set `getStatus` to a function that returns the status of a response, or a promise of it. */
async function startCollector() {
  const collector = { requests: [], spans: [], getStatus: () => 200 };
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    collector.requests.push({ url: request.url, headers: request.headers, body });
    const status = await collector.getStatus();
    if (status === 200) collector.spans.push(...decodeRequest(body, request.headers["content-type"]));
    response.writeHead(status).end();
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  server.on("connection", (socket) => socket.unref());
  collector.url = `http://127.0.0.1:${server.address().port}`;
  collector.findSpans = (traceId) => collector.spans.filter((span) => span.traceId === traceId);
  collector.waitForSpans = (traceId, count) => waitUntil(() => collector.findSpans(traceId).length >= count && collector.findSpans(traceId));
  return collector;
}

const gateway = await startGateway();
gateway.respond = () => '{"value":"private-result"}';

describe("a server that exports traces #threads", () => {
  let collector, solua;

  before(async () => {
    collector = await startCollector();
    const env = {
      ...gateway.env,
      API_KEY: "private-api-key",
      SOLUA_ALLOW_ANONYMOUS: "reader",
      SOLUA_LUA_MS: "600000",
      OTEL_EXPORTER_OTLP_ENDPOINT: `${collector.url}/`,
      OTEL_EXPORTER_OTLP_HEADERS: "authorization=Basic%20a2V5==, x-team=pay",
      OTEL_SERVICE_NAME: "wallets",
      OTEL_RESOURCE_ATTRIBUTES: "service.name=ignored,region=a%2Cb",
      OTEL_BSP_SCHEDULE_DELAY: "20",
      OTEL_EXPORTER_OTLP_TIMEOUT: "120000",
    };
    solua = await startSolua({ env, tools });
  });
  after(() => solua.stop());

  it("joins a call, its nested call and its upstream request to the caller's traceparent", async () => {
    const traceId = createTraceId();
    const startedMs = Date.now();
    await solua.data("demo.outer", { id: "private-argument" }, { traceparent: formatParent(traceId), "x-trace-id": "request-1" });
    const [request, inner, outer] = await collector.waitForSpans(traceId, 3);
    assert.deepEqual(
      [outer, inner, request].map(({ name, kind, parentSpanId, status }) => [name, kind, parentSpanId, status]),
      [
        ["execute_tool demo.outer", "SPAN_KIND_SERVER", PARENT_ID, undefined],
        ["execute_tool wallet.balance", "SPAN_KIND_INTERNAL", outer.spanId, undefined],
        ["GET", "SPAN_KIND_CLIENT", inner.spanId, undefined],
      ],
    );
    assert.deepEqual(outer.attributes, { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "demo.outer", "solua.caller": "anonymous", "solua.role": "reader", "solua.trace_id": "request-1" });
    assert.deepEqual(request.attributes, { "http.request.method": "GET", "solua.upstream": "the gateway", "http.response.status_code": 200 });
    assert.equal(gateway.requests.at(-1).headers.traceparent, `00-${traceId}-${request.spanId}-01`);
    const [start, end] = [outer.startTimeUnixNano, outer.endTimeUnixNano].map((time) => Number(time) / 1e6);
    assert(startedMs - 1000 < start && start < end && end < Date.now() + 1000);
    assert.deepEqual([outer.resource["service.name"], outer.resource.region], ["wallets", "a,b"]);
    const { url, headers } = collector.requests[0];
    assert.deepEqual([url, headers["content-type"], headers.authorization, headers["x-team"]], ["/v1/traces", "application/x-protobuf", "Basic a2V5==", "pay"]);
  });

  it("marks a failure by its kind, and exports no argument, result, message or secret", async () => {
    const traceId = createTraceId();
    for (const name of ["demo_fail", "private-name"]) {
      const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, _meta: { traceparent: formatParent(traceId) } } });
      await (await fetch(`${solua.url}/mcp`, { method: "POST", headers: { "content-type": "application/json" }, body })).text();
    }
    assert.deepEqual(
      (await collector.waitForSpans(traceId, 2)).map(({ name, status, attributes }) => [name, status.code, attributes["error.type"]]),
      [["execute_tool demo.fail", "STATUS_CODE_ERROR", "invalid"], ["execute_tool", "STATUS_CODE_ERROR", "unknown_tool"]],
    );
    for (const { body } of collector.requests) assert(!body.includes("private"));
  });

  it("exports nothing for an unsampled parent, and starts a trace for a call with no parent", async () => {
    const unsampledId = createTraceId();
    await solua.data("demo.outer", { id: "w" }, { traceparent: formatParent(unsampledId, "00") });
    assert.match(gateway.requests.at(-1).headers.traceparent, new RegExp(`^00-${unsampledId}-.*-00$`));
    await solua.data("demo.outer", { id: "w" });
    const spans = await collector.waitForSpans(gateway.requests.at(-1).headers.traceparent.split("-")[1], 3);
    assert.equal(spans[2].parentSpanId, "");
    assert.deepEqual(collector.findSpans(unsampledId), []);
  });

  it("serves calls while the collector hangs, drops what exceeds the queue, and retries after a 503", async () => {
    const traceId = createTraceId();
    const { promise, resolve } = Promise.withResolvers();
    const requestCount = collector.requests.length;
    collector.getStatus = () => promise;
    await solua.data("demo.empty", {}, { traceparent: formatParent(traceId) });
    await waitUntil(() => collector.requests.length > requestCount);
    assert.equal(await solua.data("demo.many"), true);
    collector.getStatus = () => 200;
    resolve(503);
    await collector.waitForSpans(traceId, 1);
    await waitUntil(() => /spans were dropped.*"453".*the queue is full/.test(solua.log()));
  });
});

describe("solua call", () => {
  const runCall = async (collector, env) => {
    const result = await runSolua(["call", "demo.outer", '{"id":"w"}'], { env: { ...gateway.env, OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, ...env }, tools });
    assert.equal(result.code, 0, result.stderr);
    return result;
  };

  it("exports before it exits, as JSON and to the traces endpoint if those are set", async () => {
    const collector = await startCollector();
    await runCall(collector, { OTEL_EXPORTER_OTLP_PROTOCOL: "http/json", OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${collector.url}/custom` });
    await waitUntil(() => collector.spans.length);
    assert.deepEqual(collector.spans.map(({ kind }) => kind), ["SPAN_KIND_CLIENT", "SPAN_KIND_INTERNAL", "SPAN_KIND_SERVER"]);
    assert.deepEqual([collector.requests[0].url, collector.requests[0].headers["content-type"]], ["/custom", "application/json"]);
  });

  it("exports nothing if tracing is disabled or no trace is sampled, and warns of an invalid variable", async () => {
    const collector = await startCollector();
    await runCall(collector, { OTEL_SDK_DISABLED: "true" });
    assert.equal(gateway.requests.at(-1).headers.traceparent, undefined);
    await runCall(collector, { OTEL_TRACES_EXPORTER: "none" });
    await runCall(collector, { OTEL_TRACES_SAMPLER: "traceidratio", OTEL_TRACES_SAMPLER_ARG: "0" });
    for (const [name, value] of Object.entries({ OTEL_EXPORTER_OTLP_PROTOCOL: "grpc", OTEL_EXPORTER_OTLP_HEADERS: "a=b%0Ac", OTEL_TRACES_SAMPLER: "xray" })) {
      assert.match((await runCall(collector, { [name]: value })).stderr, new RegExp(`tracing is off.*${name} must`));
    }
    assert.deepEqual(collector.requests, []);
  });
});

describe("solua doctor", () => {
  it("reports whether the collector accepts a request", async () => {
    const collector = await startCollector();
    const runDoctor = async () => (await runSolua(["doctor"], { env: { ...gateway.env, OTEL_EXPORTER_OTLP_ENDPOINT: collector.url } })).stdout;
    assert.match(await runDoctor(), /ok +traces/);
    collector.getStatus = () => 401;
    assert.match(await runDoctor(), /warn +traces .*HTTP status 401/);
  });
});
