import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { after, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { parseEnv } from "node:util";
import { Connection, Keypair } from "@solana/web3.js";

const directory = mkdtempSync(join(tmpdir(), "solua-localnet-"));
const envFile = join(directory, "local.env");
const command = [
  "--",
  join(import.meta.dirname, "../../../scripts/localnet/main.js"),
  "--env-file",
  envFile,
];
after(() => rmSync(directory, { recursive: true }));

it("exits with 1 and an error for --rpc-port 65536", () => {
  const { status, stderr } = spawnSync(process.execPath, [...command, "--rpc-port", "65536"], {
    encoding: "utf8",
  });
  assert.deepEqual(
    [status, stderr],
    [1, "localnet: --rpc-port must be an integer from 0 to 65535, got \"65536\"\n"],
  );
});

it("writes its settings, confirms the manual's transfer, and stops on SIGTERM", async (t) => {
  const child = spawn(process.execPath, [...command, "--state", join(directory, "state")], {
    env: { PATH: process.env.PATH },
  });
  t.after(() => child.kill());
  const [output, exit] = [text(child.stdout), once(child, "exit")];
  while (!existsSync(envFile) && child.exitCode === null) await sleep(20);
  const settings = parseEnv(readFileSync(envFile, "utf8"));

  const key = Keypair.fromSecretKey(
    Uint8Array.from(JSON.parse(readFileSync(join(directory, "state/practice-key.json")))),
  );
  assert.equal(`${key.publicKey}`, settings.SOLUA_SIGNER);
  assert.equal(await new Connection(settings.SOLANA_RPC_URL).getBalance(key.publicKey), 100e9);

  const documented = /-d '(.*)'/.exec(
    readFileSync(new URL("../../../docs/localnet.md", import.meta.url), "utf8"),
  )[1];
  const response = await fetch(`${settings.API_BASE_URL}/api/v1/transactions`, {
    method: "POST",
    headers: { "x-api-key": "dev-api-key" },
    body: JSON.stringify(JSON.parse(documented).args),
  });
  assert.equal((await response.json()).data.status, "confirmed");

  child.kill("SIGTERM");
  assert.deepEqual(await exit, [0, null]);
  assert.match(await output, /This is localnet/);
});
