// Serialization and fees of legacy, v0 and v1 transactions.
import * as kit from "@solana/kit";
import { isSignedBy, toBase58 } from "./keys.js";

/**
 * @typedef {import("./keys.js").Keypair} Keypair
 * @typedef {ReturnType<typeof decodeMessage>} Message
 * @typedef {ReturnType<typeof decodeTransaction>} Transaction
 * @typedef {{pubkey: string, isSigner: boolean, isWritable: boolean}} AccountMeta
 * @typedef {{programId: string, accounts: AccountMeta[], data: Uint8Array}} Instruction
 */

export const SYSTEM_PROGRAM = "11111111111111111111111111111111";
const COMPUTE_BUDGET = "ComputeBudget111111111111111111111111111111";
const PRECOMPILES = [
  "Ed25519SigVerify111111111111111111111111111",
  "KeccakSecp256k11111111111111111111111111111",
  "Secp256r1SigVerify1111111111111111111111111",
];
const BUILTINS = [SYSTEM_PROGRAM, COMPUTE_BUDGET, ...PRECOMPILES];
const SET_UNIT_LIMIT = 2;
const SET_UNIT_PRICE = 3;
const MAX_UNITS = 1_400_000;
const LAMPORTS_PER_SIGNATURE = 5000n;

/** @param {kit.CompiledTransactionMessage} message */
function getInstructions(message) {
  if (message.version !== 1) {
    return message.instructions.map(({ programAddressIndex, accountIndices = [], data = [] }) => ({
      programIdIndex: programAddressIndex,
      accounts: accountIndices,
      data: Buffer.from(data),
    }));
  }
  return message.instructionPayloads.map((payload, i) => ({
    programIdIndex: message.instructionHeaders[i].programAccountIndex,
    accounts: payload.instructionAccountIndices,
    data: Buffer.from(payload.instructionData),
  }));
}

/**
 * Decodes a message of any version into one common structure.
 * @param {kit.ReadonlyUint8Array} bytes
 */
export function decodeMessage(bytes) {
  const message = kit.getCompiledTransactionMessageDecoder().decode(bytes);
  const hasPriorityFee =
    message.version === 1 && kit.transactionConfigMaskHasPriorityFee(message.configMask);
  return {
    version: message.version,
    header: message.header,
    keys: /** @type {string[]} */ (message.staticAccounts),
    blockhash: message.lifetimeToken,
    instructions: getInstructions(message),
    lookups: (message.version === 0 && message.addressTableLookups) || [],
    configuredPriorityFee: hasPriorityFee ? BigInt(message.configValues[0].value) : 0n,
  };
}

/**
 * Throws if `serialized` is malformed or exceeds the size limit of its version.
 * @param {Buffer} serialized
 */
export function decodeTransaction(serialized) {
  const decoded = kit.getTransactionDecoder().decode(serialized);
  const message = decodeMessage(decoded.messageBytes);
  const limit = message.version === 1 ? 4096 : 1232;
  if (serialized.length > limit)
    throw new Error(`too large: ${serialized.length} bytes (max: ${limit} bytes)`);
  const signatures = Object.values(decoded.signatures).map((bytes) => bytes ?? new Uint8Array(64));
  if (signatures.length === 0) throw new Error("the transaction has no signatures");
  const signedBytes = Buffer.from(decoded.messageBytes);
  return {
    ...message,
    serialized,
    signatures: signatures.map((bytes) => toBase58(bytes)),
    verify: () => signatures.every((bytes, i) => isSignedBy(message.keys[i], signedBytes, bytes)),
  };
}

/**
 * Returns the priority fee in lamports, and the compute unit price in micro-lamports.
 * @param {Message} message
 */
export function computePriorityFee({ version, configuredPriorityFee, keys, instructions }) {
  if (version === 1) return { fee: configuredPriorityFee, price: 0n };
  let price = 0n;
  let defaultUnits = 0;
  let requestedUnits;
  for (const { programIdIndex, data } of instructions) {
    defaultUnits += BUILTINS.includes(keys[programIdIndex]) ? 3000 : 200_000;
    if (keys[programIdIndex] !== COMPUTE_BUDGET) continue;
    if (data[0] === SET_UNIT_LIMIT && data.length >= 5) requestedUnits = data.readUInt32LE(1);
    if (data[0] === SET_UNIT_PRICE && data.length >= 9) price = data.readBigUInt64LE(1);
  }
  const units = BigInt(Math.min(requestedUnits ?? defaultUnits, MAX_UNITS));
  return { fee: (units * price + 999_999n) / 1_000_000n, price };
}

/** @param {Message} message */
export function computeFee(message) {
  const signatures = message.instructions
    .filter(({ programIdIndex }) => PRECOMPILES.includes(message.keys[programIdIndex]))
    .reduce((count, { data }) => count + (data[0] ?? 0), message.header.numSignerAccounts);
  return BigInt(signatures) * LAMPORTS_PER_SIGNATURE + computePriorityFee(message).fee;
}

/**
 * Builds a legacy transaction. A required signer that is not in `signers` gets an all-zero signature.
 * @param {{payer: string, blockhash: string, instructions: Instruction[], signers?: Keypair[]}} parts
 */
export function buildTransaction({ payer, blockhash, instructions, signers = [] }) {
  const transactionMessage = /** @type {const} */ ({
    version: "legacy",
    feePayer: { address: kit.address(payer) },
    instructions: instructions.map(({ programId, accounts, data }) => ({
      programAddress: kit.address(programId),
      accounts: accounts.map(({ pubkey, isSigner, isWritable }) => ({
        address: kit.address(pubkey),
        role:
          (isSigner ? kit.AccountRole.READONLY_SIGNER : 0) |
          (isWritable ? kit.AccountRole.WRITABLE : 0),
      })),
      data,
    })),
    lifetimeConstraint: { blockhash, lastValidBlockHeight: 0n },
  });
  const { messageBytes, signatures } = kit.compileTransaction(transactionMessage);
  const message = Buffer.from(messageBytes);
  const signatureBytes = Object.keys(signatures).map(
    (address) =>
      signers.find((signer) => signer.address === address)?.sign(message) ?? Buffer.alloc(64),
  );
  return decodeTransaction(
    Buffer.concat([Buffer.of(signatureBytes.length), ...signatureBytes, message]),
  );
}

/**
 * @param {string} from
 * @param {string} to
 * @param {bigint} lamports
 * @returns {Instruction}
 */
export function transferInstruction(from, to, lamports) {
  const data = Buffer.alloc(12);
  data.writeUInt32LE(2);
  data.writeBigUInt64LE(lamports, 4);
  const accounts = [
    { pubkey: from, isSigner: true, isWritable: true },
    { pubkey: to, isSigner: false, isWritable: true },
  ];
  return { programId: SYSTEM_PROGRAM, accounts, data };
}

/**
 * @param {number} unitLimit
 * @param {bigint} unitPrice In micro-lamports.
 * @returns {Instruction[]}
 */
export function createComputeBudgetInstructions(unitLimit, unitPrice) {
  const limitData = Buffer.alloc(5, SET_UNIT_LIMIT);
  limitData.writeUInt32LE(unitLimit, 1);
  const priceData = Buffer.alloc(9, SET_UNIT_PRICE);
  priceData.writeBigUInt64LE(unitPrice, 1);
  return [limitData, priceData].map((data) => ({ programId: COMPUTE_BUDGET, accounts: [], data }));
}
