// Converts LiteSVM's execution results and errors to the format of Solana's RPC.
import { FailedTransactionMetadata } from "litesvm";
import { toBase58 } from "./keys.js";

/**
 * @typedef {string | Record<string, any>} TransactionError
 * @typedef {object} ExecutionResult
 * @property {TransactionError | null} err
 * @property {string[]} logs
 * @property {bigint} units
 * @property {{programId: string, data: string[]} | null} returnData
 * @property {{index: number, instructions: InnerInstruction[]}[]} inner
 * @typedef {{programIdIndex: number, accounts: number[], data: string, stackHeight: number}} InnerInstruction
 */

/** @type {Record<string, string>} */
const ERROR_MESSAGES = {
  AccountNotFound: "Attempt to debit an account but found no record of a prior credit.",
  AlreadyProcessed: "This transaction has already been processed",
  BlockhashNotFound: "Blockhash not found",
  InsufficientFundsForFee: "Insufficient funds for fee",
  ProgramAccountNotFound: "Attempt to load a program that does not exist",
  SanitizeFailure: "Transaction failed to sanitize accounts offsets correctly",
};

/**
 * Parses a transaction error. LiteSVM returns only numeric codes; the names are in its debug text,
 * as in `InstructionError(0, Custom(1))` or `InsufficientFundsForRent { account_index: 1 }`.
 * @param {string} text
 * @returns {TransactionError}
 */
function parseError(text) {
  const [, name, payload] = /^(\w+)(?:(?:\(| \{ )(.*?)(?:\)| \}))?$/.exec(text) ?? [];
  if (payload === undefined) return name;
  const [first, second] = payload.split(", ");
  if (second) return { [name]: [Number(first), parseError(second)] };
  const [field, value] = first.split(": ");
  return { [name]: value ? { [field]: Number(value) } : Number(first) };
}

/**
 * @param {import("litesvm").TransactionMetadata | FailedTransactionMetadata} result
 * @returns {ExecutionResult}
 */
export function toExecutionResult(result) {
  const failed = result instanceof FailedTransactionMetadata;
  const meta = failed ? result.meta() : result;
  const returnedBase64 = Buffer.from(meta.returnData().data()).toString("base64");
  const inner = meta.innerInstructions().map((calls, index) => ({
    index,
    instructions: calls.map((call) => ({
      programIdIndex: call.instruction().programIdIndex(),
      accounts: [...call.instruction().accounts()],
      data: toBase58(call.instruction().data()),
      stackHeight: call.stackHeight(),
    })),
  }));
  return {
    err: failed ? parseError(result.toString().split(/ err: |, meta: /)[1]) : null,
    logs: meta.logs(),
    units: meta.computeUnitsConsumed(),
    returnData: returnedBase64
      ? { programId: toBase58(meta.returnData().programId()), data: [returnedBase64, "base64"] }
      : null,
    inner: inner.filter(({ instructions }) => instructions.length > 0),
  };
}

/**
 * Returns the result of a transaction that was rejected before execution.
 * @param {string} err
 * @returns {ExecutionResult}
 */
export const createRejectedResult = (err) => ({
  err,
  logs: [],
  units: 0n,
  returnData: null,
  inner: [],
});

/** @param {TransactionError} err */
export function formatError(err) {
  if (typeof err === "string") return ERROR_MESSAGES[err] ?? err;
  if (err.InsufficientFundsForRent) {
    const index = err.InsufficientFundsForRent.account_index;
    return `Transaction results in an account (${index}) with insufficient funds for rent`;
  }
  if (!err.InstructionError) return JSON.stringify(err);
  const [index, cause] = err.InstructionError;
  const reason =
    typeof cause === "string" ? cause : `custom program error: 0x${cause.Custom.toString(16)}`;
  return `Error processing Instruction ${index}: ${reason}`;
}
