// Shared by the RPC server and the gateway: a loopback HTTP server, lossless JSON and request interception.
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { isInteger, isSafeNumber, parse, stringify } from "lossless-json";

/**
 * @typedef {{status: number, body: unknown}} HttpResponse A string body is sent as plain text, any other as JSON.
 * @typedef {{method: string, params: any}} Call
 * @typedef {(call: Call, respond: () => any) => any} Hook
 */

/** A hook returns this to close the connection without a response. */
export const DROP = Symbol("drop");

/**
 * Parses `bytes` as JSON. An integer that a double cannot represent exactly becomes a bigint.
 * @param {Buffer} bytes
 * @returns {any} Undefined if `bytes` is not valid JSON.
 */
export function parseJson(bytes) {
  try {
    return parse(bytes.toString(), null, (text) =>
      isInteger(text) && !isSafeNumber(text) ? BigInt(text) : Number(text),
    );
  } catch {
    return undefined;
  }
}

/** Counts requests by method, and passes each to the hook if one is set. */
export class RequestInterceptor {
  /** @type {Map<string, number>} */
  counts = new Map();
  /** @type {Hook | undefined} */
  hook;

  /** @type {Hook} */
  intercept(call, respond) {
    this.counts.set(call.method, (this.counts.get(call.method) ?? 0) + 1);
    return this.hook ? this.hook(call, respond) : respond();
  }
}

/**
 * Starts an HTTP server on 127.0.0.1 that responds with the result of `handleRequest`.
 * @param {number} port 0 selects a free port.
 * @param {(request: import("node:http").IncomingMessage, body: Buffer) => Promise<HttpResponse | typeof DROP>} handleRequest
 */
export async function startHttpServer(port, handleRequest) {
  // Tests run the server in their own process, where a long computation delays the keep-alive timer
  // until the next request is already on the connection.
  const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    let result;
    try {
      result = await handleRequest(request, await buffer(request));
    } catch (error) {
      if (request.complete) console.error(error);
      result = { status: 500, body: "Internal Server Error" };
    }
    if (result === DROP) {
      response.destroy();
      return;
    }
    const isText = typeof result.body === "string";
    response.statusCode = result.status;
    response.setHeader("content-type", isText ? "text/plain" : "application/json");
    response.end(isText ? result.body : stringify(result.body));
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
