// The fields of each intent type. A tool's schema lists the members of all types together, because
// MCP clients do not support conditional schemas.

/** @typedef {{protocols?: string[], required?: string[], optional?: string[], isSol?: boolean}} Intent `isSol`: `amount` is in lamports */

/** @type {(optional: string[], required?: string[]) => Intent} */
const defineEscrowAction = (optional, required = []) => ({
  protocols: ["escrow"],
  required,
  optional: ["escrowAccount", "escrowNumericId", "creator", ...optional],
});

const PAYOUT = ["recipient", "feeRecipient"];
const LENDING = { protocols: ["solend"], required: ["mint", "amount"], optional: ["marketAddress"] };
const METADATA = { protocols: ["metaplex"], required: ["mintAddress"], optional: ["name", "symbol", "uri", "sellerFeeBasisPoints", "creators"] };
const NEW_ESCROW = {
  protocols: ["escrow"],
  required: ["recipient", "amount"],
  optional: ["escrowNumericId", "arbiter", "feeRecipient", "feeBasisPoints", "deadlineUnixSec", "autoReleaseAt", "terms"],
  isSol: true,
};

/** @type {Record<string, Intent>} */
const INTENTS = {
  transfer_sol: { protocols: ["system-program"], required: ["destination", "lamports"] },
  transfer_spl: { protocols: ["spl-token"], required: ["destination", "mint", "amount"] },
  swap: { protocols: ["jupiter", "orca", "raydium"], required: ["inputMint", "outputMint", "amount"], optional: ["slippageBps"] },
  stake: { protocols: ["marinade"], required: ["amount"], isSol: true },
  unstake: { protocols: ["marinade"], required: ["amount"] },
  lend_supply: LENDING,
  lend_borrow: LENDING,
  create_mint: METADATA,
  mint_token: METADATA,
  query_balance: { protocols: ["system-program"] },
  query_positions: {},
  create_escrow: NEW_ESCROW,
  create_milestone_escrow: NEW_ESCROW,
  x402_pay: NEW_ESCROW,
  accept_escrow: defineEscrowAction([]),
  refund_escrow: defineEscrowAction([]),
  dispute_escrow: defineEscrowAction(["reason"]),
  release_escrow: defineEscrowAction(PAYOUT),
  release_milestone: defineEscrowAction([...PAYOUT, "milestoneIndex"]),
  resolve_dispute: defineEscrowAction(PAYOUT, ["winner"]),
};

/**
 * Returns the schema of `protocol` and `intent` for one type. An unlisted type has a JSON field.
 * @param {any} schema
 * @param {Intent} [intent]
 */
function buildVariant({ properties: { protocol, intent: shared } }, intent) {
  if (!intent) return { properties: { protocol, intent: {} }, required: ["protocol"] };
  const { protocols, required = [], optional = [], isSol } = intent;
  const amountHint = isSol ? { isLamports: true } : { description: "In the token's base units" };
  const members = [...required, ...optional].map((name) => [name, { ...shared.properties[name], ...(name === "amount" && amountHint) }]);
  const properties = {
    protocol: protocols ? { enum: protocols, default: protocols[0] } : protocol,
    ...(members.length > 0 && { intent: { properties: Object.fromEntries(members), required } }),
  };
  return { properties, required: ["protocol", "intent"] };
}

/**
 * Returns a schema for each value of `type`, or `undefined` unless `schema` takes a platform intent.
 * @param {any} schema A tool's input schema
 * @returns {Map<unknown, any> | undefined}
 */
export function getIntentVariants(schema) {
  const { type, protocol, intent } = schema.properties ?? {};
  if (!type?.enum || !protocol || !intent?.properties?.inputMint) return undefined;
  return new Map(type.enum.map((/** @type {string} */ name) => [name, buildVariant(schema, INTENTS[name])]));
}
