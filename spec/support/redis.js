// A real redis-server on a free loopback port, configured as the manual requires.
//
//   const redis = await startRedis();      // redis.url is for SOLUA_STORE
//   redis.command("FLUSHALL");     await redis.kill();     await redis.start();
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { createTempDirectory } from "./solua.js";

export async function findFreePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** @param {Record<string, string | string[]>} settings */
export async function startRedis(settings = {}) {
  const port = await findFreePort();
  const all = { port, bind: "127.0.0.1", dir: createTempDirectory(), save: "", appendonly: "yes", appendfsync: "always", ...settings };
  const flags = Object.entries(all).flatMap(([name, value]) => [`--${name}`, value].flat());
  let child, ended;
  const redis = {
    port,
    url: `redis://127.0.0.1:${port}`,

    /** Starts it again, on the same port and files. */
    start() {
      child = spawn("setpriv", ["--pdeathsig", "KILL", "redis-server", ...flags]);
      ended = once(child, "close");
      return new Promise((resolve, reject) => {
        let log = "";
        for (const stream of [child.stdout, child.stderr])
          stream.on("data", (text) => (log += text).includes("Ready to accept") && resolve());
        ended.then(() => reject(new Error(`redis-server did not start:\n${log}`)), reject);
      });
    },

    signal: (name) => child.kill(name),

    async kill() {
      child.kill("SIGKILL");
      await ended;
    },

    command(...args) {
      const env = { PATH: process.env.PATH, REDISCLI_AUTH: settings.requirepass };
      return execFileSync("redis-cli", ["-h", "127.0.0.1", "-p", port, ...args], { env, encoding: "utf8" }).trim();
    },
  };
  await redis.start();
  return redis;
}
