// A scripted RPC node, for the faults that localnet does not have.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export const DEVNET = "EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG";
export const MAINNET = "5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d";

/**
 * @typedef {{result: any} | {error: any} | {status?: number, headers?: any, text: string}
 *   | "drop" | "hang"} MockResponse
 */

/** @param {string} [genesisHash] */
export async function startMockRpc(genesisHash = DEVNET) {
  /** @type {Map<string, (MockResponse | ((params: any) => MockResponse))[]>} */
  const scripts = new Map([["getGenesisHash", [{ result: genesisHash }]]]);
  /** @type {{method: string, params: any, at: number, port?: number}[]} */
  const seen = [];
  const server = createServer(async (request, response) => {
    const { method, params, id } = /** @type {any} */ (await json(request));
    seen.push({ method, params, at: performance.now(), port: request.socket.remotePort });
    const script = scripts.get(method) ?? [{ error: { code: -32601, message: "No such method" } }];
    const next = script.length > 1 ? script.shift() : script[0];
    const mockResponse = /** @type {any} */ (typeof next === "function" ? next(params) : next);
    if (mockResponse === "drop") response.destroy();
    else if (mockResponse !== "hang")
      response
        .writeHead(mockResponse.status ?? 200, mockResponse.headers)
        .end(mockResponse.text ?? JSON.stringify({ jsonrpc: "2.0", id, ...mockResponse }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${/** @type {any} */ (server.address()).port}`,
    /**
     * The responses are sent in order, and the last repeats.
     * @type {(method: string, ...responses: (MockResponse | ((params: any) => MockResponse))[]) => void}
     */
    on: (method, ...responses) => void scripts.set(method, responses),
    /** @param {string} [method] */
    seen: (method) => seen.filter((request) => !method || request.method === method),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
