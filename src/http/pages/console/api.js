// Sends requests to the server, with the token in this tab's sessionStorage.
import { parseExact } from "./format.js";

/**
 * @typedef {object} Tool
 * @property {string} name
 * @property {string} description
 * @property {"read" | "write" | "admin"} effect
 * @property {any} inputSchema
 * @property {any} [outputSchema]
 */

const TOKEN_KEY = "solua-token";

export const hasToken = () => sessionStorage.getItem(TOKEN_KEY) !== null;

/** @param {string | null} token */
export const setToken = (token) =>
  token === null ? sessionStorage.removeItem(TOKEN_KEY) : sessionStorage.setItem(TOKEN_KEY, token);

/** An error response from the server. After any other error, the request may have arrived. */
export class ApiError extends Error {
  /** @param {{error: string, details: {kind: string, data?: unknown}}} body */
  constructor({ error, details }) {
    super(error);
    this.details = details;
  }
}

/**
 * Returns the response's `data`, or throws.
 * @param {string} path Relative, so that a proxy may serve the console under a prefix
 * @param {unknown} [body] If present, the method is POST
 * @param {boolean} [isRead] Only a read times out
 * @returns {Promise<any>}
 */
export async function sendRequest(path, body, isRead = body === undefined) {
  const headers = new Headers({ "content-type": "application/json" });
  if (hasToken()) headers.set("authorization", `Bearer ${sessionStorage.getItem(TOKEN_KEY)}`);
  const response = await fetch(path, {
    headers,
    signal: isRead ? AbortSignal.timeout(15_000) : null,
    ...(body !== undefined && { method: "POST", body: JSON.stringify(body) }),
  });
  if (!response.headers.get("content-type")?.includes("json"))
    throw new Error(`HTTP ${response.status}`);
  const result = parseExact(await response.text());
  if (!response.ok) throw new ApiError(result);
  return result.data;
}

/**
 * @param {string} tool
 * @param {unknown} [args]
 */
export const callTool = (tool, args = {}) => sendRequest("mcp/call", { tool, args });

/**
 * Calls one of the read tools that keep the views current, outside the token's rate limit.
 * @param {string} tool
 * @param {unknown} [args]
 */
export const readTool = (tool, args = {}) => sendRequest(`console/read/${tool}`, args, true);

/**
 * @param {unknown} error
 * @param {...string} kinds
 * @returns {error is ApiError}
 */
export const hasErrorKind = (error, ...kinds) => error instanceof ApiError && kinds.includes(error.details.kind);
