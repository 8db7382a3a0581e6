// Browser wallets, through the Wallet Standard.

/**
 * @typedef {{address: string}} Account
 * @typedef {{name: string, icon?: string, chains: string[], features: Record<string, any>}} Wallet
 */

// Never signAndSendTransaction: the server must see what was signed before anyone sends it.
const SIGN = "solana:signTransaction";
const CONNECT = "standard:connect";

/** The wallet did not sign. `message` is for the user, and `details` is the wallet's own text. */
export class WalletError extends Error {
  details = "";
}

/**
 * @param {Wallet} wallet
 * @param {() => Promise<any>} request
 */
async function callWallet(wallet, request) {
  try {
    return await request();
  } catch (/** @type {any} */ error) {
    const message = `${wallet.name} did not sign, so nothing was paid. Sign again, or reject the proposal.`;
    throw Object.assign(new WalletError(message), { details: String(error?.message ?? "") });
  }
}

/**
 * Calls `onChange` with all the wallets that can sign, whenever one is registered or removed.
 * @param {(wallets: Wallet[]) => void} onChange
 */
export function watchWallets(onChange) {
  /** @type {Set<Wallet>} */
  const registeredWallets = new Set();
  const api = {
    /** @param {...Wallet} wallets */
    register(...wallets) {
      for (const wallet of wallets) {
        if (wallet.features?.[SIGN] && wallet.features[CONNECT]) registeredWallets.add(wallet);
      }
      onChange([...registeredWallets]);
      return () => {
        for (const wallet of wallets) registeredWallets.delete(wallet);
        onChange([...registeredWallets]);
      };
    },
  };
  // Either side may load first.
  addEventListener("wallet-standard:register-wallet", (event) =>
    /** @type {CustomEvent} */ (event).detail(api),
  );
  dispatchEvent(new CustomEvent("wallet-standard:app-ready", { detail: api }));
}

/**
 * @param {Wallet} wallet
 * @param {string} address
 * @returns {Promise<Account>}
 */
export async function connect(wallet, address) {
  /** @type {{accounts: Account[]}} */
  const { accounts } = await callWallet(wallet, () => wallet.features[CONNECT].connect());
  const account = accounts.find((candidate) => candidate.address === address);
  if (!account) throw new WalletError(`Switch ${wallet.name} to the account ${address}, and try again.`);
  return account;
}

/**
 * @param {Wallet} wallet
 * @param {Account} account
 * @param {string} cluster
 * @param {string[]} unsigned Base64 transactions, to sign with one prompt. The results are base64 too.
 */
export async function sign(wallet, account, cluster, unsigned) {
  // Most wallets list no localnet, and reject a chain that they do not list.
  const chain = wallet.chains.find((candidate) => candidate === `solana:${cluster}`);
  const inputs = unsigned.map((text) => ({
    account,
    chain,
    transaction: Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0)),
  }));
  /** @type {{signedTransaction: Uint8Array}[]} */
  const outputs = await callWallet(wallet, () => wallet.features[SIGN].signTransaction(...inputs));
  return outputs.map(({ signedTransaction }) => btoa(String.fromCharCode(...signedTransaction)));
}
