// HTTP clients for REST and MCP, including slow clients and clients that disconnect early.
import assert from "node:assert/strict";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/** @typedef {{url: string, headers: Record<string, string>}} Server */
/** @typedef {{path: string, body: string, headers?: Record<string, string>}} Message */
/** @typedef {{kind: string, data?: any, error?: string}} Outcome `kind` is "ok", or the error kind. */

const MODERN_PROTOCOL_VERSION = "2026-07-28";
const agent = new Agent({ keepAlive: true });

/**
 * POSTs `message` to `server`, and returns the response's status and body.
 * @param {Server} server
 * @param {Message} message
 * @param {boolean} [slowly] If true, pauses in the middle of the request body and before reading the response.
 * @returns {Promise<{status?: number, text: string}>}
 */
export async function sendRequest(server, { path, body, headers }, slowly) {
  const requestHeaders = { ...server.headers, ...headers, "content-length": Buffer.byteLength(body) };
  const clientRequest = request(server.url + path, { method: "POST", agent, headers: requestHeaders, timeout: 60_000 });
  clientRequest.on("timeout", () => clientRequest.destroy(new Error("request timed out after 60 s")));
  const responseReceived = once(clientRequest, "response");
  if (slowly) {
    clientRequest.write(body.slice(0, 10));
    await Promise.race([sleep(50), responseReceived]);
  }
  clientRequest.end(slowly ? body.slice(10) : body);
  const [response] = await responseReceived;
  if (slowly) await sleep(50);
  let text = "";
  await once(
    response.setEncoding("utf8").on("data", (/** @type {string} */ chunk) => (text += chunk)),
    "end",
  );
  return { status: response.statusCode, text };
}

/**
 * Sends the first `fraction` (0 to 1) of the request's bytes, then closes or resets the connection.
 * @param {Server} server
 * @param {Message & {method?: string}} message
 * @param {number} fraction
 */
export async function disconnectEarly(server, { method = "POST", path, body, headers }, fraction) {
  const { host, hostname, port } = new URL(server.url);
  const lines = Object.entries({ host, ...server.headers, ...headers, "content-length": body.length }).map((pair) =>
    pair.join(": "),
  );
  const text = `${method} ${path} HTTP/1.1\r\n${lines.join("\r\n")}\r\n\r\n${body}`;
  const socket = connect(Number(port), hostname);
  await once(socket, "connect");
  socket.on("error", () => {}).write(text.slice(0, Math.floor(text.length * fraction)));
  await sleep(1);
  if (text.length % 2) socket.resetAndDestroy();
  else socket.destroy();
}

/**
 * @param {(name: string) => Record<string, string>} buildHeaders
 * @param {object} [meta]
 */
function createMcpFrontEnd(buildHeaders, meta) {
  return {
    /** @type {(name: string, args: object, id: number) => Message} */
    buildRequest: (name, args, id) => ({
      path: "/mcp",
      headers: buildHeaders(name),
      body: JSON.stringify({
        jsonrpc: "2.0",
        id,
        method: "tools/call",
        params: { name, arguments: args, _meta: meta },
      }),
    }),
    /** @type {(text: string, id: number) => Outcome} */
    parseResponse(text, id) {
      const response = JSON.parse(text.match(/^data: (.*)$/m)?.[1] ?? text);
      assert.equal(response.id, id, `the response belongs to another call: ${text.slice(0, 300)}`);
      if (response.error) return { kind: response.error.code === -32602 ? "unknown_tool" : response.error.message };
      const { isError, structuredContent, content, _meta } = response.result;
      return isError
        ? { kind: _meta["solua/errorKind"], error: content[0].text }
        : { kind: "ok", data: structuredContent };
    },
  };
}

/** @type {Record<string, ReturnType<typeof createMcpFrontEnd> & {weight: number}>} */
export const FRONT_ENDS = {
  REST: {
    weight: 4,
    buildRequest: (tool, args) => ({ path: "/mcp/call", body: JSON.stringify({ tool, args }) }),
    parseResponse(text) {
      const { data, error, details } = JSON.parse(text);
      return { kind: details?.kind ?? "ok", data, error };
    },
  },
  "MCP, modern": {
    weight: 2,
    ...createMcpFrontEnd(
      (name) => ({ "mcp-protocol-version": MODERN_PROTOCOL_VERSION, "mcp-method": "tools/call", "mcp-name": name }),
      {
        "io.modelcontextprotocol/protocolVersion": MODERN_PROTOCOL_VERSION,
        "io.modelcontextprotocol/clientCapabilities": {},
      },
    ),
  },
  "MCP, legacy": { weight: 1, ...createMcpFrontEnd(() => ({ accept: "application/json, text/event-stream" })) },
  "MCP, as events": { weight: 1, ...createMcpFrontEnd(() => ({ accept: "text/event-stream" })) },
};
