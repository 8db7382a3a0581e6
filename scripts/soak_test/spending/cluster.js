// Two solua replicas on one store, and the command line for that store.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { buildDirectory, createTempDirectory, startServer } from "../../benchmarks/lib/index.js";

/** @typedef {import("../../benchmarks/lib/process.js").Server} Server */

export const TIMEOUT_S = 2;
const REPLICA_COUNT = 2;
const BINARY = `${buildDirectory}/solua`;

function startRedis() {
  const settings = ["--bind", "127.0.0.1", "--dir", createTempDirectory(), "--save", ""];
  const durability = ["--appendonly", "yes", "--appendfsync", "always"];
  return startServer((port) => ["redis-server", "--port", port, ...settings, ...durability]);
}

export class Cluster {
  /** @type {Server[]} The replicas that accept connections. */
  replicas = [];
  /** @type {Server | undefined} */
  #redis;
  /** @type {Record<string, string>} */
  #env = {};

  /**
   * @param {Record<string, string>} upstreams `API_BASE_URL` and `SOLANA_RPC_URL`.
   * @param {string} store "sqlite" or "redis".
   */
  async configure(upstreams, store) {
    if (store === "redis") this.#redis = await startRedis();
    const sanitizerOptions = Object.entries(process.env).filter(([name]) => name.endsWith("SAN_OPTIONS"));
    this.#env = {
      .../** @type {object} */ (Object.fromEntries(sanitizerOptions)),
      ...upstreams,
      SOLUA_STATE: createTempDirectory(),
      SOLUA_STORE: this.#redis?.url.replace("http", "redis") ?? "",
      SOLUA_TIMEOUT: `${TIMEOUT_S}`,
      // Longer than a round, so that a payment without a key must also be made at most once.
      SOLUA_DUPLICATE_WINDOW: "3600",
      SOLUA_RECONCILE_TIMEOUT: "5",
      SOLUA_GATEWAY_RATE: "0",
      SOLUA_LOG_LEVEL: "warn",
    };
  }

  /**
   * Runs the solua command `args`, and returns its stdout.
   * @param {string[]} args
   */
  async runCommand(args) {
    const { stdout } = await promisify(execFile)(BINARY, args, { env: this.#env, maxBuffer: 1 << 24 });
    return stdout.trim();
  }

  async startReplicas() {
    while (this.replicas.length < REPLICA_COUNT)
      this.replicas.push(await startServer((port) => [BINARY, "serve", "--port", port], this.#env));
  }

  /**
   * Ends a replica with SIGKILL. Throws if it had already exited.
   * @param {number} index
   */
  async killReplica(index) {
    const [replica] = this.replicas.splice(index, 1);
    const status = replica.child.signalCode ?? replica.child.exitCode;
    if (status !== null) throw new Error(`a replica exited with ${status}:\n${replica.readLog().slice(-3000)}`);
    await replica.stop();
  }

  async stop() {
    while (this.replicas.length > 0) await this.killReplica(0);
    await this.#redis?.stop();
  }
}
