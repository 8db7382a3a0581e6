// Runs the real binary, $SOLUA_BUILD/solua (build/solua), isolated from the host's settings.
//
//   const net = await startLocalnet({ slotMs: 0 });
//   const solua = await startSolua({ env: net.env, tools: { "demo/echo.lua": source } });
//   await solua.data("solana.balance", { address });    // the result; a failure throws
//   await solua.call("solana.balance", {});             // {status, data, error, details, text}
//   await solua.run(["token", "add", "ci"]);            // {code, stdout, stderr}, on the same state
//   await solua.stop();                                 // or kill(), or restart()
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

/**
 * @typedef {object} Options
 * @property {Record<string, string | undefined>} env Must name both upstreams, as `net.env` does
 * @property {string[]} [flags] More args for the command line
 * @property {Record<string, string> | string} [tools] Files for a directory of extra tools, or its path
 * @property {string} [state] A directory for SOLUA_STATE, to share one; otherwise a new one
 * @property {string[]} [program] What to run in place of the binary, such as a wrapper around it
 * @property {string} [input] Standard input, which is then closed; otherwise it stays open
 */

const build = process.env.SOLUA_BUILD ?? join(import.meta.dirname, "../../build");
export const BINARY = resolve(build, "solua");

const tempRoot = mkdtempSync(join(tmpdir(), "solua-spec-"));
/** @type {Set<import("node:child_process").ChildProcess>} */
const running = new Set();
process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
  rmSync(tempRoot, { recursive: true, force: true });
});

/**
 * A new directory, which is removed when the test file ends.
 * @param {Record<string, string>} [files] Contents, by path
 */
export function createTempDirectory(files = {}) {
  const directory = mkdtempSync(join(tempRoot, "directory-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
  return directory;
}

/** @param {Options} options */
function withDirectories({ tools, state = createTempDirectory(), ...rest }) {
  return { ...rest, state, tools: typeof tools === "object" ? createTempDirectory(tools) : tools };
}

/**
 * Starts a command and does not wait. `output` grows as it writes; `ended` returns
 * {code, signal, stdout, stderr}, and rejects on a sanitizer's report.
 * @param {string[]} args
 * @param {Options} options
 */
export function spawnSolua(args, options) {
  const { env, flags = [], tools, state, input, program = [BINARY] } = withDirectories(options);
  assert(env.API_BASE_URL && env.SOLANA_RPC_URL, "a test never uses the default upstreams");
  const sanitizers = Object.entries(process.env).filter(([name]) => name.endsWith("SAN_OPTIONS"));
  const defaults = { SOLUA_STATE: state, SOLUA_TOOLS: tools, HOME: state, PORT: "0", SOLUA_GATEWAY_RATE: "0" };
  const child = spawn(program[0], [...program.slice(1), ...args, ...flags], {
    env: { ...Object.fromEntries(sanitizers), ...defaults, ...env },
  });
  running.add(child);
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  child.stdin.on("error", () => {}); // It may end without reading.
  if (input !== undefined) child.stdin.end(input);
  const ended = new Promise((resolve, reject) => {
    child.on("error", reject).on("close", (code, signal) => resolve({ code, signal, ...output }));
  }).then((result) => {
    running.delete(child);
    assert.doesNotMatch(output.stderr, /[a-z]Sanitizer|\d: runtime error: /);
    return result;
  });
  return { child, output, ended };
}

/**
 * Runs a command to completion.
 * @param {string[]} args
 * @param {Options} options
 */
export function runSolua(args, options) {
  return spawnSolua(args, { input: "", ...options }).ended;
}

/**
 * Starts `solua serve` and waits until it listens.
 * @param {Options} serverOptions
 * @returns {Promise<any>}
 */
export async function startSolua(serverOptions) {
  const options = withDirectories(serverOptions);
  const { child, output, ended } = spawnSolua(["serve"], options);
  const port = await new Promise((resolve, reject) => {
    child.stderr.on("data", () => {
      const match = /listening on http:\/\/[\d.]+:(\d+)\D/.exec(output.stderr);
      if (match) resolve(Number(match[1]));
    });
    ended.then(() => reject(new Error(`solua did not start:\n${output.stderr}`)), reject);
  });
  const solua = {
    port,
    url: `http://127.0.0.1:${port}`,
    pid: child.pid,
    child,
    state: options.state,
    tools: options.tools,
    log: () => output.stderr,

    /** @type {(tool: string, args?: object, headers?: object) => Promise<any>} */
    async call(tool, args = {}, headers = {}) {
      const response = await fetch(`${solua.url}/mcp/call`, {
        method: "POST",
        headers: { "content-type": "application/json", ...headers },
        body: JSON.stringify({ tool, args }),
      });
      const text = await response.text();
      return { status: response.status, ...JSON.parse(text), text };
    },

    /** @type {(tool: string, args?: object, headers?: object) => Promise<any>} */
    async data(tool, args, headers) {
      const { status, data, text } = await solua.call(tool, args, headers);
      assert.equal(status, 200, `${tool}: ${text}`);
      return data;
    },

    /** @type {(args: string[], overrides?: Partial<Options>) => Promise<any>} */
    run: (args, overrides = {}) =>
      runSolua(args, { ...options, flags: [], ...overrides, env: { ...options.env, ...overrides.env } }),

    /** Sends SIGTERM, and fails unless the exit code is 0. */
    async stop() {
      if (!child.killed && child.kill("SIGTERM")) assert.equal((await ended).code, 0, solua.log());
      await ended;
    },

    async kill() {
      child.kill("SIGKILL");
      await ended;
    },

    /**
     * Stops it, if it runs, and returns a new one on the same state and tools.
     * @param {Partial<Options>} [overrides]
     */
    async restart(overrides = {}) {
      await solua.stop();
      return startSolua({ ...options, ...overrides, env: { ...options.env, ...overrides.env } });
    },
  };
  return solua;
}
