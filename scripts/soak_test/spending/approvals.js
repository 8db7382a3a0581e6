// Random decisions on a payment that solua or the platform holds.
import { fetchResult, sendCall } from "./client.js";

/**
 * Sends one to three concurrent decisions if `payment` is held. The requester may try to approve it too.
 * @param {import("./round.js").Run} run
 * @param {import("./cohort.js").Cohort} cohort
 * @param {import("../random.js").Random} random
 * @param {import("./payments.js").Payment} payment
 */
export async function decidePayment(run, cohort, random, payment) {
  const results = payment.attempts.flatMap(({ data }) => data ?? []);
  const approvalId = results.find((result) => result.approvalId)?.approvalId;
  const txId = results.find(({ status }) => status === "approval_gate")?.id;
  if (!approvalId && !txId) return;
  const [args, approveTool, otherTools] = txId
    ? [{ txId }, "tx.approve", ["tx.reject", "tx.retry"]]
    : [{ approvalId }, "approval.approve", ["approval.reject", "approval.cancel"]];

  async function sendDecision() {
    const token = random.nextBoolean(0.8) ? cohort.operator : payment.token;
    const tool = random.nextBoolean(0.75) ? approveTool : random.chooseItem(otherTools);
    if (tool === approveTool && token === cohort.operator) payment.isApproved = true;
    const { kind } = await sendCall(run, random, { token, tool, args });
    run.countEvent(`${approveTool.split(".")[0]} decision: ${kind}`);
  }
  await Promise.all(Array.from({ length: random.chooseItem([1, 1, 2, 3]) }, sendDecision));
}

/**
 * Rejects every payment that is still held: solua's through solua, and the platform's without its knowledge.
 * @param {import("./round.js").Run} run
 */
export async function rejectHeldPayments(run) {
  const { transfers } = run.net.gateway;
  for (const wallet of run.cohorts.flatMap(({ wallets }) => wallets))
    for (const { id, status } of transfers.list(wallet.id)) if (status === "approval_gate") transfers.reject(id);
  const { approvals } = await fetchResult(run, "approval.list", {});
  for (const { approvalId, status } of approvals)
    if (status === "pending") await fetchResult(run, "approval.reject", { approvalId });
}
