// Runs localnet until it is interrupted.
// Run it as `node -- main.js`. Without `--`, Node parses --env-file itself and fails if the file is missing.
import { dirname, resolve } from "node:path";
import { parseArgs } from "node:util";
import { writeAtomically } from "./files.js";
import { PRACTICE, startLocalnet } from "./localnet.js";

const USAGE =
  "usage: node -- scripts/localnet/main.js --env-file FILE [--state DIR] [--rpc-port N] [--gateway-port N]";

function parseArguments() {
  const stringOption = /** @type {const} */ ({ type: "string" });
  const { values } = parseArgs({
    options: {
      "env-file": stringOption,
      state: stringOption,
      "rpc-port": stringOption,
      "gateway-port": stringOption,
    },
  });
  if (!values["env-file"]) throw new Error(USAGE);
  /** @param {"rpc-port" | "gateway-port"} option */
  const parsePort = (option) => {
    const value = values[option] ?? "0";
    if (!/^\d+$/.test(value) || Number(value) > 65535)
      throw new Error(`--${option} must be an integer from 0 to 65535, got "${value}"`);
    return Number(value);
  };
  return {
    envFile: values["env-file"],
    state: values.state,
    rpcPort: parsePort("rpc-port"),
    gatewayPort: parsePort("gateway-port"),
  };
}

/**
 * @param {Awaited<ReturnType<typeof startLocalnet>>} localnet
 * @param {string} keyFile
 */
function formatBanner({ rpcUrl, gatewayUrl, vaultProgramId }, keyFile) {
  return `This is localnet: a local test chain and gateway with no real money. Their state is lost on exit.

  Solana RPC     ${rpcUrl}
  Gateway        ${gatewayUrl}
  Vault program  ${vaultProgramId ?? "not deployed, because clang is not installed"}
  Your signer    ${PRACTICE.signer.address} (key: ${keyFile})
`;
}

async function main() {
  const { envFile, state, ...ports } = parseArguments();
  const localnet = await startLocalnet({ ...ports, apiKey: process.env.API_KEY || undefined });
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, localnet.close);

  const stateDirectory = resolve(state ?? dirname(envFile));
  const keyFile = resolve(stateDirectory, "practice-key.json");
  writeAtomically(keyFile, JSON.stringify(PRACTICE.signer.secretKey));
  console.log(formatBanner(localnet, keyFile));
  // Write the env file last: the parent process treats its existence as the readiness signal.
  const settings = {
    ...localnet.env,
    SOLUA_SIGNER: PRACTICE.signer.address,
    SOLUA_STATE: stateDirectory,
    SOLUA_STORE: "",
  };
  writeAtomically(
    envFile,
    Object.entries(settings)
      .map(([name, value]) => `${name}=${value}\n`)
      .join(""),
  );
}

main().catch((error) => {
  console.error(`localnet: ${error.message}`);
  process.exit(1);
});
