// A cohort: new wallets, agents and recipients, and tokens with random grants on them. No limit frees up
// within a round, so the test moves to a new cohort once the limits are likely to be exhausted.
import { PRACTICE, randomAddress } from "../../localnet/localnet.js";

/**
 * @typedef {Awaited<ReturnType<typeof import("../../localnet/localnet.js").startLocalnet>>} Localnet
 * @typedef {{id: string, address: string, agentId: string}} Wallet
 * @typedef {{asset: string, units: bigint}} Amount
 * @typedef {object} Token The model of a token's grant.
 * @property {string} name
 * @property {string} role
 * @property {string} secret
 * @property {string[]} scopeOptions
 * @property {Wallet[]} wallets The wallets in its scope.
 * @property {(Amount & {period: string})[]} [limits] Absent if it is unlimited.
 * @property {string[]} [recipients] Absent if it may pay any address.
 * @property {Amount[]} thresholds
 * @typedef {ReturnType<typeof createCohort>} Cohort
 */

export const MINT = PRACTICE.mint.address;
/** The amounts of both assets are multiples of this many base units, plus the payment's index. */
export const AMOUNT_STEP = 1_000_000n;
export const MAX_AMOUNT_STEPS = 100;
export const DECIMALS = { SOL: 9, [MINT]: PRACTICE.mint.decimals };
export const INITIAL_UNITS = 1_000_000_000_000n;
const [WALLET_COUNT, RECIPIENT_COUNT] = [3, 6];

/**
 * @param {Localnet} net
 * @returns {Wallet}
 */
function createWallet(net) {
  const { id, publicKey: address } = net.gateway.wallets.add({});
  net.setAccount(address, { lamports: INITIAL_UNITS });
  net.setTokenAccount({ mint: MINT, owner: address, amount: INITIAL_UNITS });
  return { id, address, agentId: net.gateway.agents.create({ name: "payer", walletId: id }).id };
}

/** @param {Amount} amount */
export function formatAmount({ asset, units }) {
  const digits = `${units}`.padStart(DECIMALS[asset] + 1, "0");
  return `${digits.slice(0, -DECIMALS[asset])}.${digits.slice(-DECIMALS[asset])}`;
}

/**
 * Returns the options of `solua token add` for `token`.
 * @param {Token} token
 */
export function formatGrantOptions({ role, scopeOptions, limits, recipients = [], thresholds }) {
  if (role === "operator") return [];
  return [
    ...scopeOptions,
    ...(limits?.map((limit) => `--limit=${limit.asset}=${formatAmount(limit)}/${limit.period}`) ?? ["--unlimited"]),
    ...recipients.map((address) => `--recipient=${address}`),
    ...thresholds.map((threshold) => `--approve-above=${threshold.asset}=${formatAmount(threshold)}`),
  ];
}

/**
 * @param {Localnet} net
 * @param {string} prefix Of the tokens' names.
 * @param {import("../random.js").Random} random
 */
export function createCohort(net, prefix, { nextInt, nextBoolean, chooseItem }) {
  const wallets = Array.from({ length: WALLET_COUNT }, () => createWallet(net));
  const recipients = Array.from({ length: RECIPIENT_COUNT }, randomAddress);
  /** @type {(asset: string, min: number, max: number) => Amount} */
  const chooseAmount = (asset, min, max) => ({ asset, units: BigInt(nextInt(min, max)) * AMOUNT_STEP });
  /** @param {string} asset */
  const chooseLimits = (asset) => [
    { ...chooseAmount(asset, 150, 700), period: chooseItem(["hour", "day", "week", "month"]) },
    ...(nextBoolean(0.4) ? [{ ...chooseAmount(asset, 70, 95), period: "tx" }] : []),
  ];
  /** @param {Wallet[]} scope */
  const scopeToWallets = (scope) => ({ wallets: scope, scopeOptions: scope.map(({ id }) => `--wallet=${id}`) });
  /** @param {Wallet} wallet */
  const scopeToAgent = (wallet) => ({ wallets: [wallet], scopeOptions: [`--agent=${wallet.agentId}`] });
  const scopes = [
    scopeToWallets([chooseItem(wallets)]),
    scopeToWallets(wallets.toSpliced(nextInt(0, WALLET_COUNT - 1), 1)),
    scopeToAgent(chooseItem(wallets)),
    scopeToAgent(chooseItem(wallets)),
    { wallets, scopeOptions: ["--any-wallet"] },
  ];

  /** @type {Token[]} */
  const tokens = scopes.map((scope, index) => {
    const assets = nextBoolean(0.85) ? ["SOL", MINT] : ["SOL"];
    return {
      name: `${prefix}-agent-${index}`,
      role: "agent",
      secret: "",
      ...scope,
      limits: nextBoolean(0.9) ? assets.flatMap(chooseLimits) : undefined,
      recipients: nextBoolean(0.5) ? recipients.slice(nextInt(1, RECIPIENT_COUNT - 1)) : undefined,
      thresholds: assets.filter(() => nextBoolean(0.4)).map((asset) => chooseAmount(asset, 50, 90)),
    };
  });
  /** @type {Token} */
  const operator = { name: `${prefix}-operator`, role: "operator", secret: "", scopeOptions: [], wallets, thresholds: [] };
  // This rule denies nothing. It holds some transfers, so that tx.approve, tx.reject and tx.retry have an effect.
  const rule = { type: "spending_limit", requireApprovalAboveLamports: 80 * Number(AMOUNT_STEP) };
  net.gateway.policies.create({ walletId: wallets[0].id, name: "hold", rules: [rule] });
  return { wallets, recipients, operator, tokens: [...tokens, operator] };
}
