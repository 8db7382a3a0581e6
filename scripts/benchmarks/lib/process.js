// Child processes and temporary directories. All are removed when the suite exits.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** @typedef {Record<string, string>} Env A child's entire environment, except PATH. */
/** @typedef {ReturnType<typeof startProcess> & {url: string}} Server */

export const buildDirectory = resolve(process.env.SOLUA_BUILD ?? "build");

const TICKS_PER_SECOND = 100; // Linux's USER_HZ
const tempRoot = mkdtempSync(join(tmpdir(), "solua-bench-"));
/** @type {Set<import("node:child_process").ChildProcess>} */
const children = new Set();

process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  rmSync(tempRoot, { recursive: true, force: true, maxRetries: 5 });
});
process.on("SIGINT", () => process.exit(130));
process.on("SIGTERM", () => process.exit(143));

/**
 * Creates a temporary directory that contains `files`, and returns its path.
 * @param {Record<string, string>} files File contents by relative path.
 */
export function createTempDirectory(files = {}) {
  const directory = mkdtempSync(`${tempRoot}/`);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), text);
  }
  return directory;
}

/**
 * Runs `command` and returns its stdout. Throws if the exit status is not 0.
 * @param {string[]} command
 * @param {{env?: Env, input?: string}} options
 */
export function runCommand([program, ...args], { env, input } = {}) {
  const result = spawnSync(program, args, {
    env: { PATH: process.env.PATH, ...env },
    input,
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  if (result.status !== 0)
    throw new Error(`${program} failed: ${result.error?.message ?? result.stderr + result.stdout}`);
  return result.stdout;
}

/**
 * Starts `command` with its output in a log file. With `piped`, stdin and stdout are pipes instead.
 * @param {string[]} command
 * @param {{env?: Env, piped?: boolean}} options
 */
export function startProcess(command, { env, piped } = {}) {
  const logFile = join(createTempDirectory(), "log");
  const logFd = openSync(logFile, "a");
  const child = spawn("setpriv", ["--pdeathsig", "KILL", ...command], {
    env: { PATH: process.env.PATH, ...env },
    stdio: piped ? ["pipe", "pipe", logFd] : ["ignore", logFd, logFd],
  });
  closeSync(logFd);
  children.add(child);
  child.unref();
  const exited = once(child, "exit").then(() => children.delete(child));
  const waitForExit = () => (child.ref(), exited);
  return {
    child,
    pid: Number(child.pid),
    readLog: () => readFileSync(logFile, "utf8"),
    waitForExit,
    async stop() {
      child.kill("SIGKILL");
      await waitForExit();
      rmSync(dirname(logFile), { recursive: true, force: true });
    },
  };
}

/**
 * Polls `predicate` every millisecond and returns its first truthy result. Throws after 30 seconds.
 * @template T
 * @param {string} description
 * @param {() => T | Promise<T>} predicate
 */
export async function waitUntil(description, predicate) {
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await sleep(1)) {
    const result = await predicate();
    if (result) return result;
  }
  throw new Error(`timed out after 30 s waiting for ${description}`);
}

/**
 * Binds an in-process server to a free port on `host`, and returns the port.
 * @param {import("node:net").Server} server
 */
export async function listenOnFreePort(server, host = "127.0.0.1") {
  await once(server.listen(0, host), "listening");
  return /** @type {import("node:net").AddressInfo} */ (server.address()).port;
}

async function findFreePort() {
  const probe = createServer();
  const port = await listenOnFreePort(probe);
  await once(probe.close(), "close");
  return port;
}

/**
 * Starts a server process on a free loopback port, and waits until it accepts connections.
 * @param {(port: string) => string[]} buildCommand
 * @param {Env} [env]
 * @returns {Promise<Server>}
 */
export async function startServer(buildCommand, env) {
  const port = await findFreePort();
  const command = buildCommand(String(port));
  const server = startProcess(command, { env });
  await waitUntil(`${command[0]} to listen`, () => {
    if (!children.has(server.child)) throw new Error(`${command[0]} did not start:\n${server.readLog()}`);
    const socket = connect(port, "127.0.0.1");
    return once(socket, "connect").then(
      () => socket.destroy(),
      () => null,
    );
  });
  return { ...server, url: `http://127.0.0.1:${port}` };
}

/**
 * Returns the user and kernel CPU time of all threads of `pid`, with a resolution of 10 ms.
 * @param {number} pid
 */
export function getCpuSeconds(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8")
    .replace(/^.*\) /s, "")
    .split(" ");
  return (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND;
}

/**
 * Returns a numeric field of /proc/PID/status. Memory fields are in KiB.
 * @param {number} pid
 * @param {string} field
 */
export function readProcessStatus(pid, field) {
  return Number(readFileSync(`/proc/${pid}/status`, "utf8").match(new RegExp(`^${field}:\\s*(\\d+)`, "m"))?.[1]);
}
