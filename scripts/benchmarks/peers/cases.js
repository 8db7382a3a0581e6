// The benchmark cases: the call that every server makes, and the gateway's response to it.

/**
 * @typedef {object} Case
 * @property {string} title
 * @property {string} tool solua's tool.
 * @property {string} peerTool
 * @property {object} args
 * @property {"GET" | "POST"} method
 * @property {string} path The gateway's route.
 * @property {unknown} data The `data` field of the gateway's response.
 * @property {unknown} [soluaResult] solua's result, if it differs from `data`. The peers always return `data`.
 * @property {string} marker
 * @property {string} [counter] A number in `args` that differs in each call to solua, which rejects duplicates.
 * @property {number} [connections]
 * @property {Record<string, string>} [env] Extra environment variables for solua.
 */

const walletId = "5ff5ab85-683e-4d3d-a921-6da324fac2cf";
const publicKey = "Gkt7jzPzN1kqAobZh1dYDFpb42v9hTuru2WpL2z7tzCZ";
const destination = "F52qBA1WPLzuW3FtT5Shqk6LJoircTqAUU57VQnEK7om";
const timestamp = "2027-01-04T17:52:49.180Z";
const transfer = {
  walletId,
  type: "transfer_sol",
  protocol: "system-program",
  intent: { destination, lamports: 1_000_000 },
};

/**
 * Returns the gateway's record of a confirmed transfer, about 2 KB as JSON.
 * @param {number} index
 */
const createTransaction = (index) => ({
  id: `c7e4f754-bcf5-4771-ad4c-${String(index).padStart(12, "0")}`,
  ...transfer,
  gasless: false,
  status: "confirmed",
  createdAt: timestamp,
  updatedAt: timestamp,
  programIds: ["1".repeat(32)],
  stageHistory: ["pending", "simulating", "policy_eval", "signing", "submitting", "confirmed"].map((status) => ({
    status,
    at: timestamp,
  })),
  preBalanceLamports: 5_000_000_000,
  unsignedTransaction: "AQAA".repeat(89),
  signedTransaction: "AXIS".repeat(89),
  signature: destination.repeat(2),
  confirmedAt: timestamp,
  postBalanceLamports: 4_998_994_760,
});

/**
 * Returns `record` as solua returns it to an `agent` token: without the serialized transactions.
 * @param {ReturnType<typeof createTransaction>} record
 */
const redactForAgent = ({ signedTransaction, unsignedTransaction, ...record }) => record;

/**
 * Returns the record of a larger transfer, whose balance change proves its success without a node.
 * @param {number} index
 */
const createHistoryRecord = (index) => ({
  ...createTransaction(index),
  intent: { destination, lamports: 5_000_000 },
  deltaGuard: { ok: true, expectedLamportsDelta: -5_000_000, observedLamportsDelta: -5_005_240 },
});

const history = Array.from({ length: Math.ceil(1e6 / JSON.stringify(createHistoryRecord(0)).length) }, (_, index) =>
  createHistoryRecord(index),
);

/** @type {Case} */
const route = {
  title: "a gateway.route tool",
  tool: "wallet.balance",
  peerTool: "balance",
  args: { walletId },
  method: "GET",
  path: `/api/v1/wallets/${walletId}/balance`,
  data: { walletId, publicKey, lamports: 5_250_000_000, sol: 5.25 },
  marker: publicKey,
};

/** @type {Case} */
const large = {
  title: "a 1 MB response, 8 connections",
  tool: "bench.history",
  peerTool: "history",
  args: { walletId },
  method: "GET",
  path: `/api/v1/wallets/${walletId}/transactions`,
  data: history,
  soluaResult: history.map(redactForAgent),
  marker: createTransaction(history.length - 1).id,
  connections: 8,
  env: { SOLUA_MAX_RESULT_BYTES: "0" },
};

/** @type {Record<"route" | "lua" | "write" | "large" | "checked", Case>} */
export const cases = {
  route,
  lua: {
    ...route,
    title: "Lua that reshapes the response",
    tool: "bench.reshape",
    soluaResult: { address: publicKey, sol: "5.25" },
  },
  write: {
    title: "tx.create, against a plain POST",
    tool: "tx.create",
    peerTool: "create",
    args: transfer,
    method: "POST",
    path: "/api/v1/transactions",
    data: createTransaction(1),
    soluaResult: redactForAgent(createTransaction(1)),
    marker: createTransaction(1).id,
    counter: String(transfer.intent.lamports),
  },
  large,
  checked: { ...large, title: "tx.list_by_wallet, which checks 1 MB of records in Lua", tool: "tx.list_by_wallet" },
};

/**
 * Returns the gateway's JSON response body for a case.
 * @param {Case} call
 */
export function buildEnvelope({ data }) {
  return JSON.stringify({
    data,
    status: "success",
    errorCode: null,
    failedAt: null,
    stage: "completed",
    traceId: walletId,
  });
}
