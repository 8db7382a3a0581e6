// A local test chain, and a test gateway that uses it. See docs/localnet.md.
import { address as toAddress } from "@solana/kit";
import { BLOCKHASH_LIFETIME, Chain } from "./chain/chain.js";
import { createKeypair, sha256 } from "./chain/keys.js";
import { publishConfig, publishIdl } from "./chain/publish.js";
import { setMint, setTokenAccount } from "./chain/tokens.js";
import { createGateway, serveGateway } from "./gateway/server.js";
import { RequestInterceptor } from "./http.js";
import { serveRpc } from "./rpc/server.js";
import { buildVault } from "./vault/build.js";
import { VAULT_CONFIG, VAULT_IDL, VAULT_PROGRAM_ID } from "./vault/interface.js";

export { createKeypair, randomAddress } from "./chain/keys.js";
export { TOKEN_2022_PROGRAM, TOKEN_PROGRAM } from "./chain/tokens.js";
export { buildTransaction, transferInstruction } from "./chain/transaction.js";
export { DROP } from "./http.js";
export * from "./vault/interface.js";

/**
 * @typedef {object} Options
 * @property {number} [rpcPort] Defaults to a free port.
 * @property {number} [gatewayPort] Defaults to a free port.
 * @property {string} [genesisHash] Defaults to a random hash.
 * @property {number} [slotMs] The block interval, 400 by default. 0 disables the timer.
 * @property {string} [apiKey] The gateway's key, `dev-api-key` by default.
 * @property {boolean} [vault] If false, the vault program is not deployed.
 */

/**
 * Derives a keypair from `name`, so that the docs can show its address. The secret key is not secret.
 * @param {string} name
 */
const deriveTestKeypair = (name) => createKeypair(sha256(`solua practice ${name}`));

export const PRACTICE = {
  wallet: {
    id: "00000000-0000-4000-8000-000000000001",
    label: "practice",
    keypair: deriveTestKeypair("wallet"),
  },
  recipient: {
    id: "00000000-0000-4000-8000-000000000002",
    label: "recipient",
    keypair: deriveTestKeypair("recipient"),
  },
  agent: { id: "00000000-0000-4000-8000-000000000003", name: "practice" },
  /** The practice wallet has the whole supply. */
  mint: { address: deriveTestKeypair("mint").address, decimals: 6, supply: 1_000_000_000n },
  /** The user's key for signing proposals. The gateway does not have it. */
  signer: deriveTestKeypair("signer"),
  /** A validator to stake with. */
  voteAccount: deriveTestKeypair("vote").address,
  lamports: 100_000_000_000n,
};

/**
 * Deploys or redeploys the vault's code at `programId`, and advances one slot. Throws without clang.
 * @param {Chain} chain
 * @param {string} programId
 */
function deploy(chain, programId) {
  const program = buildVault();
  if (!program) throw new Error("cannot deploy the vault program: clang is not installed");
  chain.svm.addProgram(toAddress(programId), program);
  chain.advance();
}

/** @param {Options} [options] */
export async function startLocalnet(options = {}) {
  const {
    rpcPort = 0,
    gatewayPort = 0,
    slotMs = 400,
    apiKey = "dev-api-key",
    vault = true,
  } = options;
  const chain = new Chain(options.genesisHash);
  const gateway = createGateway(chain);
  gateway.wallets.add(PRACTICE.wallet);
  gateway.wallets.add(PRACTICE.recipient);
  gateway.agents.create({ ...PRACTICE.agent, walletId: PRACTICE.wallet.id }, PRACTICE.agent.id);
  setTokenAccount(chain, {
    mint: setMint(chain, PRACTICE.mint),
    owner: PRACTICE.wallet.keypair.address,
    amount: PRACTICE.mint.supply,
  });
  chain.airdrop(PRACTICE.wallet.keypair.address, PRACTICE.lamports);
  chain.airdrop(PRACTICE.signer.address, PRACTICE.lamports);
  // The first four bytes select the version of the vote state, and the rest is an empty one.
  chain.setAccount(PRACTICE.voteAccount, {
    owner: "Vote111111111111111111111111111111111111111",
    data: Buffer.concat([Buffer.of(2)], 3762),
  });

  const hasVault = vault && buildVault() !== null;
  if (hasVault) {
    deploy(chain, VAULT_PROGRAM_ID);
    publishConfig(chain, VAULT_PROGRAM_ID, VAULT_CONFIG);
    publishIdl(chain, VAULT_PROGRAM_ID, VAULT_IDL);
  }

  const interceptor = new RequestInterceptor();
  const rpc = await serveRpc(chain, interceptor, rpcPort);
  const api = await serveGateway(gateway, interceptor, { port: gatewayPort, apiKey }).catch(
    async (error) => {
      await rpc.close();
      throw error;
    },
  );
  const blockTimer = slotMs > 0 ? setInterval(() => chain.advance(), slotMs) : undefined;

  return {
    rpcUrl: rpc.url,
    gatewayUrl: api.url,
    env: { API_BASE_URL: api.url, SOLANA_RPC_URL: rpc.url },
    genesisHash: chain.genesisHash,
    vaultProgramId: hasVault ? VAULT_PROGRAM_ID : null,
    chain,
    gateway,
    svm: chain.svm,
    counts: interceptor.counts,

    account: chain.getAccount.bind(chain),
    balance: chain.getBalance.bind(chain),
    setAccount: chain.setAccount.bind(chain),
    airdrop: chain.airdrop.bind(chain),
    send: chain.send.bind(chain),
    advance: chain.advance.bind(chain),
    expireBlockhash: () => chain.advance(BLOCKHASH_LIFETIME + 1),
    setMint: setMint.bind(null, chain),
    setTokenAccount: setTokenAccount.bind(null, chain),
    deploy: deploy.bind(null, chain),
    publishConfig: publishConfig.bind(null, chain),
    publishIdl: publishIdl.bind(null, chain),

    /** @param {import("./http.js").Hook} [hook] If omitted, removes the current hook. */
    intercept(hook) {
      interceptor.hook = hook;
    },

    async close() {
      clearInterval(blockTimer);
      await Promise.all([rpc.close(), api.close()]);
    },
  };
}
