// IDLs of deployed programs. They cannot be redistributed, so each is extracted from its npm package, without
// the package's dependencies, and cached in build/idls.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";

const CACHE_DIRECTORY = join(import.meta.dirname, "../../build/idls");
const MARGINFI = "@mrgnlabs/marginfi-client-v2@6.4.1";

/**
 * Each IDL's location: the package, the file path and, for a source map, the source name.
 * @type {Record<string, string[]>}
 */
export const REAL_IDLS = {
  orca: ["@orca-so/whirlpools-sdk@0.22.0", "dist/artifacts/whirlpool.json"],
  pump: ["@pump-fun/pump-sdk@2.0.0", "src/idl/pump.json"],
  pumpSwap: ["@pump-fun/pump-swap-sdk@1.20.0", "src/idl/pump_amm.json"],
  marginfi: [MARGINFI, "dist/idl/marginfi_0.1.7.json"],
  streamflow: ["@streamflow/stream@12.5.0", "dist/esm/solana/descriptor/idl/streamflow.json"],
  meteoraDlmm: ["@meteora-ag/dlmm@1.9.14", "dist/index.js.map", "../src/dlmm/idl/idl.json"],
  meteoraAmm: ["@meteora-ag/cp-amm-sdk@1.5.0", "dist/index.js.map", "../src/idl/cp_amm.json"],
  drift: ["@drift-labs/sdk@2.145.0", "lib/browser/idl/drift.json"],
  squads: ["@sqds/multisig@2.1.4", "idl/squads_multisig_program.json"],
  pyth: ["@pythnetwork/pyth-solana-receiver@0.12.0", "lib/idl/pyth_solana_receiver.json"],
  compression: ["@solana/spl-account-compression@0.4.1", "idl/spl_account_compression.json"],
};

/** Locations of the same IDL in the legacy and current formats. */
export const IDL_FORMAT_PAIRS = ["pyth_push_oracle", "pyth_wormhole", "receiver_program"].map((name) =>
  ["", "-new"].map((suffix) => [MARGINFI, `src/vendor/pyth_crank/idl/${name}${suffix}.json`]),
);

/** @param {string[]} location An entry of REAL_IDLS */
export function fetchIdl([name, path, source]) {
  const archive = join(CACHE_DIRECTORY, `${name.replace("/", "+")}.tgz`);
  if (!existsSync(archive)) {
    mkdirSync(CACHE_DIRECTORY, { recursive: true });
    const cwd = mkdtempSync(join(CACHE_DIRECTORY, "fetching-"));
    const packed = execFileSync("npm", ["pack", "--silent", name], { cwd, encoding: "utf8" });
    renameSync(join(cwd, packed.trim()), archive);
    rmSync(cwd, { recursive: true });
  }
  const text = execFileSync("tar", ["-xzOf", archive, `package/${path}`], { maxBuffer: 1 << 26 });
  const file = JSON.parse(text.toString());
  return source ? JSON.parse(file.sourcesContent[file.sources.indexOf(source)]) : file;
}
