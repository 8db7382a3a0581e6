// Held payments through the bundled tools, judged by balances on localnet.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { PRACTICE, randomAddress, startLocalnet } from "../../scripts/localnet/localnet.js";
import { startSolua } from "../support/solua.js";
import { waitUntil } from "../support/wait.js";

const walletId = PRACTICE.wallet.id;
const LAMPORTS = 1_500_000_000;

describe("a payment over --approve-above", () => {
  let net, solua, operator, agent;

  const createToken = async (...args) => {
    const { stdout } = await solua.run(["token", "add", ...args]);
    const headers = { authorization: `Bearer ${stdout.match(/\S+/)[0]}` };
    await waitUntil(async () => (await fetch(`${solua.url}/mcp/tools`, { headers })).ok);
    return headers;
  };
  const buildTransfer = (destination) => ({
    type: "transfer_sol",
    protocol: "system-program",
    intent: { destination, lamports: LAMPORTS },
    idempotencyKey: `key-${destination}`,
  });
  const getBalance = async (address) => Number((await solua.data("solana.balance", { address }, operator)).lamports);
  const approve = ({ approvalId }) => solua.data("approval.approve", { approvalId }, operator);

  before(async () => {
    net = await startLocalnet({ slotMs: 0 });
    solua = await startSolua({ env: net.env });
    operator = await createToken("ops", "--role", "operator");
    agent = await createToken("bot", "--role", "agent", "--agent", PRACTICE.agent.id, "--limit", "SOL=10/day", "--approve-above", "SOL=1");
  });
  after(async () => {
    await solua.stop();
    await net.close();
  });

  it("pays once after approval, and replays its key afterwards", async () => {
    const destination = randomAddress();
    const args = { agentId: PRACTICE.agent.id, ...buildTransfer(destination) };
    const hold = await solua.data("agent.execute", args, agent);
    assert.deepEqual(await solua.data("agent.execute", args, agent), hold);
    assert.equal(await getBalance(destination), 0);
    const { result } = await approve(hold);
    assert.equal((await solua.data("agent.execute", args, agent)).id, result.id);
    assert.equal(await getBalance(destination), LAMPORTS);
    const { entries } = await solua.data("journal.list", {}, agent);
    assert.deepEqual(entries.filter((entry) => entry.amount).map((entry) => entry.approvalId), [hold.approvalId]);
  });

  it("is listed again if the platform's policy also holds it, and pays after that approval", async () => {
    const rules = [{ type: "spending_limit", requireApprovalAboveLamports: 1000 }];
    await solua.data("policy.create", { walletId, name: "approval", active: true, rules }, operator);
    const destination = randomAddress();
    await approve(await solua.data("agent.execute", { agentId: PRACTICE.agent.id, ...buildTransfer(destination) }, agent));
    assert.equal(await getBalance(destination), 0);
    const { approvals, errors } = await solua.data("approval.list", {}, agent);
    assert.deepEqual(errors, []);
    assert.deepEqual(
      approvals.map(({ source, caller, amount, recipient }) => [source, caller, amount, recipient]),
      [["platform", "bot", String(LAMPORTS), destination]],
    );
    assert.equal((await approve(approvals[0])).status, "succeeded");
    assert.equal(await getBalance(destination), LAMPORTS);
    assert.equal((await solua.data("approval.get", { approvalId: approvals[0].approvalId }, agent)).status, "succeeded");
    assert.deepEqual((await solua.data("approval.list", {}, operator)).approvals, []);
  });
});
