// scripts/run, in a separate checkout that contains the binary under test and has nothing to build.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { parseEnv, promisify } from "node:util";
import { startMockRpc } from "../../support/mock_rpc.js";
import { BINARY, createTempDirectory } from "../../support/solua.js";

const resolveSourcePath = (path) => join(import.meta.dirname, "../../..", path);
const root = createTempDirectory({ "build/build.ninja": "", "bin/cmake": "#!/bin/sh\n" });
chmodSync(join(root, "bin/cmake"), 0o755);
for (const path of ["scripts/run", "scripts/lib"])
  cpSync(resolveSourcePath(path), join(root, path), { recursive: true });
for (const path of ["scripts/localnet", "vendor"]) symlinkSync(resolveSourcePath(path), join(root, path));
symlinkSync(BINARY, join(root, "build/solua"));

const CALL = /^curl [^']*'[^']*'/m;
const settingsFile = join(root, "build/local.env");
const options = { cwd: root, env: { PATH: `${root}/bin:${process.env.PATH}`, HOME: root } };
const runShell = async (command) => (await promisify(execFile)("sh", ["-c", command], options)).stdout;

/** Starts scripts/run in a new process group, as a terminal would. */
async function startScript(t, env, readyPattern = /listening on .*\n/) {
  const child = spawn("scripts/run", {
    ...options,
    env: { ...options.env, PORT: "0", ...env },
    detached: true,
  });
  t.after(() => child.kill("SIGKILL"));
  const closed = once(child, "close");
  let output = "";
  const url = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        const match = /listening on (http:\/\/[\d.]+:\d+)\D/.exec((output += text));
        if (match && readyPattern.test(output)) resolve(match[1]);
      });
    }
    closed.then(() => reject(new Error(output)));
  });
  /** The script's children inherit its output, so `closed` resolves only when all have exited. */
  function sendInterrupt() {
    process.kill(-child.pid, "SIGINT");
    return closed;
  }
  return { url, output, sendInterrupt };
}

it("starts localnet with no settings, confirms the README's call, and cleans up on SIGINT", async (t) => {
  const env = { SOLUA_STATE: join(root, "real") };
  const { url, output, sendInterrupt } = await startScript(t, env, CALL);
  assert.match(output, /This is localnet/);
  const [printedCommand] = CALL.exec(output);
  const [readmeCommand] = CALL.exec(readFileSync(resolveSourcePath("README.md"), "utf8"));
  assert.equal(printedCommand, readmeCommand.replace("http://127.0.0.1:3008", url));
  const { status, signature } = JSON.parse(await runShell(printedCommand)).data;
  assert.equal(status, "confirmed");

  const args = JSON.stringify({ signature });
  const statusOutput = await runShell(`build/solua call solana.status '${args}' --env-file build/local.env`);
  assert.equal(JSON.parse(statusOutput).status, "finalized");
  const settings = parseEnv(readFileSync(settingsFile, "utf8"));
  assert.match(settings.SOLUA_STATE, /build\/practice$/);
  await assert.rejects(runShell("PORT=0 scripts/run"), /localnet is already running/);

  await sendInterrupt();
  assert.deepEqual([existsSync(settingsFile), existsSync(join(root, "real"))], [false, false]);
});

it("prints a call that works with a custom API_KEY, and does not show the key", async (t) => {
  const API_KEY = "a-key-of-my-own-0123456789";
  const { output, sendInterrupt } = await startScript(t, { API_KEY }, CALL);
  assert(!output.includes(API_KEY));
  const response = await runShell(`API_KEY=${API_KEY}; ${CALL.exec(output)[0]}`);
  assert.equal(JSON.parse(response).data.status, "confirmed");
  await sendInterrupt();
});

it("prints no example call if solua cannot start", async (t) => {
  const node = await startMockRpc();
  t.after(node.close);
  await assert.rejects(runShell(`PORT=${new URL(node.url).port} scripts/run`), ({ code, stdout }) => {
    assert.deepEqual([code, CALL.test(stdout), existsSync(settingsFile)], [1, false, false]);
    return true;
  });
});

it("starts solua alone once an upstream is set", async (t) => {
  const node = await startMockRpc();
  t.after(node.close);
  const { output, sendInterrupt } = await startScript(t, {
    API_BASE_URL: node.url,
    SOLANA_RPC_URL: node.url,
  });
  assert.doesNotMatch(output, /localnet/i);
  assert.deepEqual(await sendInterrupt(), [0, null]);
});

it("pays once, replays, reaches the limit and lists the journal with the README's spending example", async (t) => {
  t.after(() => rmSync(join(root, "build/practice"), { recursive: true }));
  const { url, sendInterrupt } = await startScript(t, {}, CALL);
  const [, script] = /## Spending limits.*?```sh\n(.*?)```/s.exec(readFileSync(resolveSourcePath("README.md"), "utf8"));
  const output = await runShell(script.replace("http://127.0.0.1:3008", url));
  const [paid, replayed, rejected, journal] = output.split("\n").filter(Boolean).map((line) => JSON.parse(line));
  assert.equal(paid.data?.status, "confirmed", output);
  assert.deepEqual([replayed.data.signature, replayed.data.idempotentReplay], [paid.data.signature, true]);
  assert.equal(rejected.details.kind, "forbidden");
  assert(script.includes(`${rejected.details.data.remaining} SOL remains`));
  assert.deepEqual(
    journal.data.entries.map(({ status, outflow }) => [status, outflow?.SOL]),
    [["failed", undefined], ["succeeded", undefined], ["succeeded", "1500005240"]],
  );
  await sendInterrupt();
});
