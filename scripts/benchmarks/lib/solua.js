// Starts the solua binary with an isolated environment and no external upstream.
import { buildDirectory, createTempDirectory, runCommand, startServer } from "./process.js";

/** A connection to port 0 always fails. */
const UNREACHABLE_URL = "http://127.0.0.1:0";

/**
 * Returns `env` with defaults: unreachable upstreams and a new state directory.
 * @param {import("./process.js").Env} env
 */
export function createSoluaEnv(env = {}) {
  return { API_BASE_URL: UNREACHABLE_URL, SOLANA_RPC_URL: UNREACHABLE_URL, SOLUA_GATEWAY_RATE: "0", SOLUA_STATE: createTempDirectory(), ...env };
}

/** An agent's grant, with a limit that no benchmark reaches. */
const GRANT_OPTIONS = ["--any-wallet", "--limit", "SOL=1000000000/day"];

/** Starts a Redis server that runs fsync on every write, and returns its URL for SOLUA_STORE. */
export async function startRedis() {
  const options = ["--dir", createTempDirectory(), "--save", "", "--appendonly", "yes", "--appendfsync", "always"];
  const redis = await startServer((port) => ["redis-server", "--bind", "127.0.0.1", "--port", port, ...options]);
  return redis.url.replace("http", "redis");
}

/**
 * Starts `solua serve`. If `role` is set, the returned `headers` contain a token for it; otherwise
 * calls have the operator role.
 * @param {{env?: import("./process.js").Env, role?: string}} options
 */
export async function startSolua({ env, role } = {}) {
  const settings = createSoluaEnv(env);
  /** @type {Record<string, string>} */
  const headers = { "content-type": "application/json" };
  if (role) {
    const options = ["--role", role, ...(role === "agent" ? GRANT_OPTIONS : [])];
    const token = runCommand([`${buildDirectory}/solua`, "token", "add", "bench", ...options], { env: settings });
    headers.authorization = `Bearer ${token.trim()}`;
  }
  const server = await startServer((port) => [`${buildDirectory}/solua`, "serve", "--port", port], settings);

  /**
   * Calls a tool over REST, and returns its result.
   * @param {string} tool
   * @param {object} args
   * @returns {Promise<any>}
   */
  async function call(tool, args = {}) {
    const response = await fetch(`${server.url}/mcp/call`, {
      method: "POST",
      headers,
      body: JSON.stringify({ tool, args }),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${tool} responded with status ${response.status}: ${text}`);
    return JSON.parse(text).data;
  }
  return { ...server, headers, call };
}
