// Builds each server's request for a case, with the assertion on its response.
import assert from "node:assert/strict";

/** @typedef {(benchmarkCase: import("./cases.js").Case, headers?: Record<string, string>) => import("../lib/load.js").Request} RequestBuilder */

/** The newest MCP version that solua and both peers support. */
export const PROTOCOL_VERSION = "2025-11-25";
const JSON_HEADERS = { "content-type": "application/json" };
export const MCP_HEADERS = {
  ...JSON_HEADERS,
  accept: "application/json, text/event-stream",
  "mcp-protocol-version": PROTOCOL_VERSION,
};

/**
 * @param {string} method
 * @param {object} params
 */
export const buildJsonRpcRequest = (method, params = {}, id = 1) =>
  JSON.stringify({ jsonrpc: "2.0", id, method, params });

/**
 * Asserts that a tools/call response succeeded, and returns its text content parsed as JSON.
 * @param {any} response
 */
export function parseToolResult(response) {
  assert.ok(response.result && !response.result.isError, JSON.stringify(response).slice(0, 500));
  return JSON.parse(response.result.content[0].text);
}

/** @type {RequestBuilder} */
export const buildSoluaRestRequest = ({ tool, args, data, soluaResult = data, marker, counter }, headers) => ({
  path: "/mcp/call",
  headers: { ...JSON_HEADERS, ...headers },
  body: JSON.stringify({ tool, args }),
  check: (response) => assert.deepEqual(response, { data: soluaResult }),
  marker,
  counter,
});

/** @type {RequestBuilder} */
export const buildSoluaMcpRequest = ({ tool, args, data, soluaResult = data, marker, counter }, headers) => ({
  path: "/mcp",
  headers: { ...MCP_HEADERS, ...headers },
  body: buildJsonRpcRequest("tools/call", { name: tool.replace(".", "_"), arguments: args }),
  check: (response) =>
    assert.deepEqual(parseToolResult(response), Array.isArray(soluaResult) ? { data: soluaResult } : soluaResult),
  marker,
  counter,
});

/** @type {RequestBuilder} */
export const buildPeerMcpRequest = ({ peerTool, args, data, marker }) => ({
  path: "/mcp",
  headers: MCP_HEADERS,
  body: buildJsonRpcRequest("tools/call", { name: peerTool, arguments: args }),
  check: (response) => assert.deepEqual(parseToolResult(response).data, data),
  marker,
});

/** @type {RequestBuilder} */
export const buildGatewayRequest = ({ method, path, args, data, marker }) => ({
  path,
  headers: JSON_HEADERS,
  body: method === "POST" ? JSON.stringify(args) : undefined,
  check: (response) => assert.deepEqual(response.data, data),
  marker,
});
