// Calls to every other write and admin tool, with the required arguments from its schema.
import { PRACTICE } from "../../localnet/localnet.js";
import { sendCall } from "./client.js";
import { MINT } from "./cohort.js";

/** @typedef {{name: string, effect: string, inputSchema: {required?: string[]}}} Tool */

const PAYMENT_TOOLS = ["tx.create", "agent.execute"];
const UNKNOWN_ID = "00000000-0000-4000-8000-000000000000";

/**
 * Returns the tools that write, other than those that `runPayment` calls.
 * @param {import("./cluster.js").Cluster} cluster
 * @returns {Promise<Tool[]>}
 */
export async function listWriteTools(cluster) {
  /** @type {Tool[]} */
  const tools = JSON.parse(await cluster.runCommand(["list", "--json"]));
  return tools.filter(({ name, effect }) => effect !== "read" && !PAYMENT_TOOLS.includes(name));
}

/**
 * Returns a value for each argument name. The default is an id that does not exist.
 * @param {import("./cohort.js").Wallet} wallet
 * @param {string | undefined} txId
 * @returns {Record<string, unknown>}
 */
function buildArgumentValues({ id: walletId, agentId }, txId) {
  const { address } = PRACTICE.signer;
  const intent = { type: "transfer_sol", protocol: "system-program" };
  return {
    ...{ walletId, agentId, txId, sourceAgentId: agentId, targetAgentId: PRACTICE.agent.id },
    ...{ ...intent, allowedIntents: [intent.type], allowedProtocols: [intent.protocol] },
    ...{ address, to: PRACTICE.recipient.keypair.address, programId: address, mint: MINT },
    ...{ sol: "0.01", amount: "1", lamports: 1, targetVersion: 2, message: "AAAA", transaction: "AAAA" },
    ...{ name: "name", as: "prefix", tool: "deposit", instruction: "deposit", instructions: ["deposit"] },
    ...{ path: "/api/v1/wallets", steps: [{ ...intent, timestamp: "2026-01-01T00:00:00Z" }] },
  };
}

/**
 * Calls the next tool of `run.writeTools` with a random token, on a random wallet of the cohort.
 * @param {import("./round.js").Run} run
 * @param {import("./cohort.js").Cohort} cohort
 * @param {import("../random.js").Random} random
 */
export async function runWrite(run, cohort, random) {
  const { name: tool, effect, inputSchema } = run.writeTools[run.writeCount++ % run.writeTools.length];
  const token = random.nextBoolean(effect === "admin" ? 0.5 : 0) ? cohort.operator : random.chooseItem(cohort.tokens);
  const wallet = random.chooseItem(cohort.wallets);
  const values = buildArgumentValues(wallet, run.net.gateway.transfers.list(wallet.id).at(-1)?.id);
  const args = Object.fromEntries(inputSchema.required?.map((name) => [name, values[name] ?? UNKNOWN_ID]) ?? []);
  const { kind } = await sendCall(run, random, { token, tool, args });
  run.countEvent(`other write: ${kind}`);

  const isOutOfScope = !token.wallets.includes(wallet) && ["walletId", "agentId", "txId"].some((name) => name in args);
  if (kind === "ok" && token.role !== "operator" && (effect === "admin" || isOutOfScope))
    run.violations.push(`scope: ${token.name} called ${tool} with ${JSON.stringify(args)}`);
}
