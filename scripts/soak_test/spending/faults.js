// The faults that localnet's gateway and RPC node inject.
import { setTimeout as sleep } from "node:timers/promises";
import { findTokenAccounts, TOKEN_PROGRAM } from "../../localnet/chain/tokens.js";
import { buildEnvelope } from "../../localnet/gateway/envelope.js";
import { DROP } from "../../localnet/localnet.js";
import { TIMEOUT_S } from "./cluster.js";
import { MINT } from "./cohort.js";

/**
 * @typedef {import("./cohort.js").Localnet} Localnet
 * @typedef {{net: Localnet, respond: () => any, random: import("../random.js").Random}} Request
 */

const PAYMENT_ROUTE = /^POST \/api\/v1\/(transactions(\/:id\/(approve|retry))?|agents\/:id\/execute)$/;
const DROPPED_REQUEST_PROBABILITY = 0.01;
/** Longer than solua's timeout. */
export const STALL_MS = TIMEOUT_S * 1000 + 300;
const PLAIN_TEXT_ERROR = { status: 500, body: "Internal Server Error" };
/** @type {Map<string, number>} By signature: the time until which requests for its status fail. */
const statusOutages = new Map();

/**
 * Responds with `submit` in place of the chain's `submit`.
 * @param {Request} request
 * @param {(transaction: any, submitToChain: Localnet["chain"]["submit"]) => any} submit
 */
function respondWithSubmit({ net: { chain }, respond }, submit) {
  const submitToChain = chain.submit.bind(chain);
  chain.submit = (transaction) => submit(transaction, submitToChain);
  try {
    return respond();
  } finally {
    Reflect.deleteProperty(chain, "submit");
  }
}

/**
 * Fails the platform's record with `error` during submission, whether or not the transaction lands.
 * @param {Request} request
 * @param {{lands: boolean, error: string}} failure
 */
function failSubmission(request, { lands, error }) {
  const response = respondWithSubmit(request, (transaction, submitToChain) => {
    if (lands) submitToChain(transaction);
    return { err: error };
  });
  const record = response.body.data;
  if (record?.error !== JSON.stringify(error)) return response;
  record.error = record.stageHistory.at(-1).note = error;
  return buildEnvelope({ status: 500, data: record, error }, response.body.traceId);
}

/** @type {Record<string, {weight: number, inject: (request: Request) => any}>} */
const FAULTS = {
  none: { weight: 150, inject: ({ respond }) => respond() },
  delayed: { weight: 15, inject: ({ respond, random }) => sleep(random.nextInt(5, 150)).then(respond) },
  "request lost": { weight: 3, inject: () => DROP },
  "response lost": { weight: 8, inject: ({ respond }) => (respond(), DROP) },
  "stalled before sending": { weight: 2, inject: ({ respond }) => sleep(STALL_MS).then(respond) },
  "stalled after sending": { weight: 2, inject: ({ respond }) => sleep(STALL_MS, respond()) },
  "500 before sending": { weight: 2, inject: () => PLAIN_TEXT_ERROR },
  "500 after sending": { weight: 3, inject: ({ respond }) => (respond(), PLAIN_TEXT_ERROR) },
  queued: {
    weight: 6,
    inject({ net, respond, random }) {
      net.gateway.settings.queueDelayMs = random.nextBoolean(0.7) ? random.nextInt(5, 300) : STALL_MS;
      const response = respond();
      net.gateway.settings.queueDelayMs = 0;
      return response;
    },
  },
  "recorded as failed, and landed": {
    weight: 4,
    inject: (request) =>
      failSubmission(request, { lands: true, error: "confirmTransaction failed after 5 attempts: fetch failed" }),
  },
  "recorded as failed, and never landed": {
    weight: 2,
    inject: (request) =>
      failSubmission(request, { lands: false, error: "sendRawTransaction failed after 5 attempts: fetch failed" }),
  },
  "recorded as confirmed, and failed on chain": {
    weight: 3,
    // The payer's funds are withheld during execution, so the transaction fails and pays only its fee.
    inject: (request) =>
      respondWithSubmit(request, (transaction, submitToChain) => {
        const { net, random } = request;
        const [owner] = transaction.keys;
        const [{ pubkey, account }] = findTokenAccounts(net.chain, TOKEN_PROGRAM, owner);
        const withheld = net.balance(owner) - net.chain.getRentExemptMinimum(0) - 100_000n;
        net.setAccount(owner, { lamports: net.balance(owner) - withheld });
        net.setTokenAccount({ mint: MINT, owner, amount: 0n });
        const execution = submitToChain(transaction);
        net.setAccount(owner, { lamports: net.balance(owner) + withheld });
        net.setAccount(pubkey, account);
        if (random.nextBoolean(0.5)) statusOutages.set(transaction.signatures[0], performance.now() + STALL_MS);
        return execution.lands ? { ...execution, err: null } : execution;
      }),
  },
};

/**
 * Injects faults into the requests to `run.net` until its hook is removed.
 * @param {import("./round.js").Run} run
 * @param {import("../random.js").Random} random
 */
export function injectFaults({ net, countEvent, violations }, random) {
  net.intercept(({ method, params }, respond) => {
    if (method === "getSignatureStatuses" && performance.now() < (statusOutages.get(params[0][0]) ?? 0)) return DROP;
    if (!PAYMENT_ROUTE.test(method)) return random.nextBoolean(DROPPED_REQUEST_PROBABILITY) ? DROP : respond();
    // Localnet cannot execute these, and only limited tokens request them.
    if (params.instructions || params.type === "swap")
      violations.push(`limit: an unbounded payment reached the gateway: ${JSON.stringify(params)}`);
    const [name, { inject }] = random.chooseWeighted(FAULTS);
    countEvent(`gateway fault: ${name}`);
    net.gateway.settings.computeUnitPrice = BigInt(random.nextInt(2000, 200_000));
    return inject({ net, respond, random });
  });
}
