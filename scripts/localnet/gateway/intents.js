// Converts a transfer intent to the instructions that the platform builds for it.
import { isAddress, isOffCurveAddress, address as toAddress } from "@solana/kit";
import { createTokenTransferInstructions, TOKEN_PROGRAM } from "../chain/tokens.js";
import { SYSTEM_PROGRAM, transferInstruction } from "../chain/transaction.js";

/**
 * @typedef {object} Payment
 * @property {string} destination
 * @property {bigint} amount In base units.
 * @property {import("../chain/transaction.js").Instruction[]} instructions
 * @typedef {object} IntentType
 * @property {string} protocol
 * @property {string} programId
 * @property {number} computeUnitLimit
 * @property {(intent: Record<string, any>, owner: string, chain: import("../chain/chain.js").Chain) => Payment} build
 */

/** Thrown by a stage of a transfer to set its status to `failed`. */
export class TransferError extends Error {}

/**
 * @param {unknown} value
 * @param {string} errorPrefix
 * @returns {string}
 */
function parseAddress(value, errorPrefix) {
  if (typeof value === "string" && isAddress(value)) return value;
  throw new TransferError(`${errorPrefix}, an address`);
}

/**
 * @param {any} value
 * @param {string} errorPrefix
 */
function parseAmount(value, errorPrefix) {
  if (typeof value !== "object" && /^[1-9]\d*$/.test(value) && BigInt(value) < 2n ** 64n)
    return BigInt(value);
  throw new TransferError(`${errorPrefix}, a positive integer`);
}

/** @type {IntentType["build"]} */
function buildSolTransfer(intent, owner, chain) {
  const destination = parseAddress(
    intent.destination ?? intent.recipient,
    "transfer_sol requires destination",
  );
  const amount = parseAmount(
    intent.lamports ?? intent.amountLamports,
    "transfer_sol requires lamports",
  );
  const minimum = chain.getRentExemptMinimum(0);
  if (amount < minimum && !chain.getAccount(destination)) {
    throw new TransferError(
      `transfer_sol amount ${amount} is below rent-exempt minimum ${minimum} for unfunded destination ${destination}`,
    );
  }
  return { destination, amount, instructions: [transferInstruction(owner, destination, amount)] };
}

/** @type {IntentType["build"]} */
function buildTokenTransfer(intent, owner) {
  const destination = parseAddress(
    intent.destination ?? intent.recipient,
    "transfer_spl requires destination",
  );
  if (isOffCurveAddress(toAddress(destination)))
    throw new TransferError(`transfer_spl destination ${destination} is off the Ed25519 curve`);
  const mint = parseAddress(intent.mint ?? intent.tokenMint, "transfer_spl requires mint");
  const requested = parseAmount(intent.amount ?? intent.amountRaw, "transfer_spl requires amount");
  // The platform converts the amount to a double, which rounds it above 2^53.
  const amount = parseAmount(BigInt(Number(requested)), "transfer_spl requires amount");
  const instructions = createTokenTransferInstructions({ mint, owner, destination, amount });
  return { destination, amount, instructions };
}

/** @type {Map<string, IntentType>} */
export const INTENT_TYPES = new Map(
  Object.entries({
    transfer_sol: {
      protocol: "system-program",
      programId: SYSTEM_PROGRAM,
      computeUnitLimit: 120_000,
      build: buildSolTransfer,
    },
    transfer_spl: {
      protocol: "spl-token",
      programId: TOKEN_PROGRAM,
      computeUnitLimit: 195_000,
      build: buildTokenTransfer,
    },
  }),
);
