// Solana's JSON-RPC over HTTP.
import { InvalidTransactionError } from "../chain/chain.js";
import { DROP, parseJson, startHttpServer } from "../http.js";
import { accountMethods } from "./accounts.js";
import { clusterMethods } from "./cluster.js";
import { historyMethods } from "./history.js";
import { RpcError } from "./method.js";
import { sendMethods } from "./send.js";

/** @typedef {import("../chain/chain.js").Chain} Chain */

const MAX_REQUEST_BYTES = 50 * 1024;
export const METHODS = new Map(
  Object.entries({ ...accountMethods, ...clusterMethods, ...historyMethods, ...sendMethods }),
);

/**
 * @param {number} code
 * @param {string} message
 * @param {unknown} [data]
 */
const buildError = (code, message, data) => ({ error: { code, message, data } });

/**
 * @param {Chain} chain
 * @param {import("../http.js").Call} call
 */
function callMethod(chain, { method, params }) {
  const handler = METHODS.get(method);
  if (!handler) return buildError(-32601, "Method not found");
  try {
    return { result: handler(chain, params) };
  } catch (error) {
    if (error instanceof RpcError) return buildError(error.code, error.message, error.data);
    if (error instanceof InvalidTransactionError)
      return buildError(-32602, `invalid transaction: ${error.message}`);
    throw error;
  }
}

/**
 * @param {Chain} chain
 * @param {import("../http.js").RequestInterceptor} interceptor
 * @param {number} port
 */
export function serveRpc(chain, interceptor, port) {
  /**
   * Returns the response to `request`, or undefined for a notification (a request without an id).
   * @param {any} request
   */
  async function handleRequest(request) {
    if (request?.jsonrpc !== "2.0" || typeof request.method !== "string") {
      return { jsonrpc: "2.0", ...buildError(-32600, "Invalid request"), id: request?.id ?? null };
    }
    const call = { method: request.method, params: request.params ?? [] };
    const response = await interceptor.intercept(call, () => callMethod(chain, call));
    if (response === DROP) return DROP;
    return "id" in request ? { jsonrpc: "2.0", ...response, id: request.id } : undefined;
  }

  return startHttpServer(port, async ({ method, headers }, body) => {
    if (method !== "POST")
      return { status: 405, body: "Used HTTP Method is not allowed. POST is required\n" };
    if (!headers["content-type"]?.startsWith("application/json")) {
      return {
        status: 415,
        body: "Supplied content type is not allowed. Content-Type: application/json is required\n",
      };
    }
    if (body.length > MAX_REQUEST_BYTES)
      return { status: 413, body: "request body size exceeds allowed maximum" };
    const json = parseJson(body);
    if (json === undefined)
      return {
        status: 200,
        body: { jsonrpc: "2.0", ...buildError(-32700, "Parse error"), id: null },
      };
    const isBatch = Array.isArray(json) && json.length > 0;
    const responses = (await Promise.all((isBatch ? json : [json]).map(handleRequest))).filter(
      Boolean,
    );
    if (responses.includes(DROP)) return DROP;
    if (responses.length === 0) return { status: 200, body: "" };
    return { status: 200, body: isBatch ? responses : responses[0] };
  });
}
