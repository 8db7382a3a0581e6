// The vault program, deployed under a program id that publishes an IDL and no Web3MCP config.
import assert from "node:assert/strict";
import { it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { findAddress, fromBase58, toBase58 } from "../../scripts/localnet/chain/keys.js";
import { PRACTICE, randomAddress } from "../../scripts/localnet/localnet.js";
import { VAULT_IDL } from "../../scripts/localnet/vault/interface.js";
import { buildAccountData, buildIdl, instruction, struct } from "../idl/idls.js";
import { discriminator } from "../idl/legacy.js";
import { BUILD_TOOL, SIGNER, startFixture } from "./fixture.js";

const programId = randomAddress();
const TOP_UP = `
  local amount, anchor, s = require "amount", require "anchor", require "schema"
  return {
    description = "Deposits SOL.",
    input = s.object { sol = s.string() },
    run = function(args)
      local lamports = amount.parse(args.sol, 9)
      return anchor.prepare { programId = "${programId}", instruction = "deposit", args = { amount = lamports } }
    end,
  }`;
const { net, solua, publish, getErrorMessage } = await startFixture({ vault: true, tools: { ...BUILD_TOOL, "demo/top_up.lua": TOP_UP } });
net.deploy(programId);
await net.publishIdl(programId, VAULT_IDL, "metadata");
const vault = await findAddress(programId, ["vault", fromBase58(SIGNER)]);

const prepare = (name, args) => solua.data("anchor.prepare", { programId, instruction: name, args });

// Sends the review page's `action` request for a proposal, and returns the parsed response.
async function sendReviewRequest({ reviewUrl }, action, body) {
  const response = await fetch(`${reviewUrl}/${action}`, body && { method: "POST", body: JSON.stringify(body) });
  return response.json();
}

async function approve(proposal) {
  const serialized = Buffer.from((await sendReviewRequest(proposal, "transaction", {})).data.transaction, "base64");
  PRACTICE.signer.sign(serialized.subarray(65)).copy(serialized, 1);
  assert.ifError((await sendReviewRequest(proposal, "submit", { transaction: serialized.toString("base64") })).error);
  for (; ; await sleep(20)) {
    const { status, signature } = await solua.data("proposal.get", { proposalId: proposal.proposalId });
    if (status === "submitted") continue;
    assert.equal(status, "confirmed");
    return { signature, transaction: serialized.toString("base64") };
  }
}

async function simulate(name, args) {
  return solua.data("solana.simulate", { instructions: [await solua.data("test.build", { programId, instruction: name, args })] });
}

it("suggests anchor.describe when web3mcp.discover finds only an IDL", async () => {
  assert.match(await getErrorMessage("web3mcp.discover", { programId }), /anchor\.describe/);
});

it("confirms an approved deposit, and decodes its instruction and event with the IDL's names", async () => {
  await approve(await prepare("initialize"));
  const proposal = await prepare("deposit", { amount: 5000 });
  const detailsJson = JSON.stringify((await sendReviewRequest(proposal, "details")).data);
  for (const text of ["deposit", "amount", "vault", "Anchor IDL"]) assert(detailsJson.includes(text), text);
  const { signature, transaction } = await approve(proposal);
  const { account, data } = await solua.data("anchor.read", { address: vault });
  assert.deepEqual([account, data.owner, data.balance], ["Vault", SIGNER, "5000"]);

  const landed = await solua.data("solana.transaction", { signature });
  assert.deepEqual(landed.events, [{ programId, name: "BalanceChanged", data: { owner: SIGNER, previous: "0", balance: "5000" } }]);
  for (const report of [landed, await solua.data("solana.decode_transaction", { transaction })]) {
    const { idl, name, args, accounts } = report.instructions.at(-1);
    assert.deepEqual([idl, name, args], ["vault", "deposit", { amount: "5000" }]);
    assert.deepEqual(accounts.map((account) => account.name), ["owner", "vault", "system_program"]);
    assert.match(report.idlNotice, /publisher's claim/);
  }
});

it("names the program's errors, but not those of a program that it calls", async () => {
  const { error } = await simulate("withdraw", { amount: "999999" });
  assert.deepEqual([error.code, error.name, error.claim], [6001, "InsufficientFunds", "The vault holds less than that"]);
  assert.match(JSON.stringify((await prepare("deposit", { amount: "0" })).simulation), /ZeroAmount/);

  await net.publishIdl(programId, { ...VAULT_IDL, errors: [{ code: 1, name: "NotMine" }] }, "metadata");
  const inner = (await simulate("deposit", { amount: "999000000000000" })).error;
  await net.publishIdl(programId, VAULT_IDL, "metadata");
  assert.deepEqual([inner.code, inner.name], [1, undefined]);
});

it("attributes an event only to the program that emitted it", async (t) => {
  const events = [{ name: "Paid", discriminator: discriminator("account:Paid") }];
  const [publishedProgramId, innerProgramId] = [await publish(buildIdl([struct("Paid", { n: "u8" })], [], { events })), randomAddress()];
  const formatEventLog = (n) => `Program data: ${buildAccountData("Paid", n).toString("base64")}`;
  const logs = [`Program ${publishedProgramId} invoke [1]`, `Program ${innerProgramId} invoke [2]`, `Program log: Program ${innerProgramId} success`, formatEventLog("01"), `Program ${innerProgramId} success`, formatEventLog("02")];
  const data = toBase58(Buffer.concat([Buffer.from("e445a52e51cb9a1d", "hex"), buildAccountData("Paid", "03")]));
  const innerInstructions = [{ index: 0, instructions: [{ programId: innerProgramId, data }, { programId: publishedProgramId, data }, null] }];
  net.intercept(({ method }, respond) => (method === "simulateTransaction" ? { result: { context: { slot: 1 }, value: { err: null, logs, innerInstructions } } } : respond()));
  t.after(() => net.intercept((_, respond) => respond()));
  const report = await simulate("initialize");
  assert.deepEqual(report.events, [2, 3].map((n) => ({ programId: publishedProgramId, name: "Paid", data: { n } })));
});

it("reports a transaction whose program has an invalid or mismatched IDL", async () => {
  for (const [idl, expectedName, expectedExtraBytes] of [["{"], [buildIdl([], [instruction("go", { n: "bool" })]), "go", 1]]) {
    const data = Buffer.from([...instruction("go").discriminator, 2]).toString("base64");
    const report = await solua.data("solana.simulate", { instructions: [{ programId: await publish(idl), accounts: [], data }] });
    const [{ data: reportedData, name, args, extraBytes }] = report.instructions;
    assert.deepEqual([reportedData, name, args, extraBytes], [data, expectedName, undefined, expectedExtraBytes]);
    assert.equal("idlNotice" in report, Boolean(expectedName));
  }
});

it("builds the same instructions from a Lua tool as from anchor.prepare", async () => {
  const [fromLuaTool, fromPrepare] = [await solua.data("demo.top_up", { sol: "0.5" }), await prepare("deposit", { amount: "500000000" })];
  assert.deepEqual(fromLuaTool.instructions, fromPrepare.instructions);
});

it("serves chosen instructions as tools, until the IDL changes or they are unregistered", async () => {
  const registration = { programId, as: "bank", instructions: ["deposit"] };
  assert.match(await getErrorMessage("anchor.register", { ...registration, instructions: ["depost"] }), /did you mean deposit/);
  assert.deepEqual((await solua.data("anchor.register", registration)).tools, ["bank.deposit"]);
  const listed = (await (await fetch(`${solua.url}/mcp/tools`)).json()).data.filter(({ name }) => name.startsWith("bank."));
  assert.deepEqual(listed.map(({ effect, inputSchema }) => [effect, inputSchema.required]), [["write", ["amount"]]]);
  assert.match(listed[0].description, /publisher's claim.*Moves SOL/);
  const pending = await solua.data("bank.deposit", { amount: 7, signer: SIGNER });
  assert.deepEqual(pending.instructions, (await prepare("deposit", { amount: "7" })).instructions);

  const keyed = { amount: "8", idempotencyKey: "deposit-8" };
  const { proposalId } = await solua.data("bank.deposit", keyed);

  await net.publishIdl(programId, { ...VAULT_IDL, docs: ["Changed"] }, "metadata");
  assert.equal((await solua.data("bank.deposit", keyed)).proposalId, proposalId);
  assert.match(await getErrorMessage("bank.deposit", { amount: "7" }), /has changed/);
  assert.equal((await sendReviewRequest(pending, "transaction", {})).data?.transaction, undefined);
  await solua.data("anchor.unregister", { as: "bank" });
  assert.equal((await solua.call("bank.deposit", { amount: "7" })).status, 404);
});

it("renames a registered tool's conflicting arguments, and preserves nulls", async () => {
  const optionalAccount = { name: "spare", optional: true, pda: { seeds: [] } };
  const otherProgramId = await publish(buildIdl([], [instruction("go", { signer: "u8", limit: { option: "u64" } }, [{ name: "pool" }, optionalAccount])]));
  await solua.data("anchor.register", { programId: otherProgramId, as: "other", instructions: ["go"] });
  const { instructions } = await solua.data("other.go", { signer: 4, signer_: SIGNER, limit: null, accounts: { pool: vault, spare: null } });
  assert.deepEqual(instructions[0].accounts.map(({ pubkey }) => pubkey), [vault, otherProgramId]);
  assert.deepEqual([...Buffer.from(instructions[0].data, "base64").subarray(8)], [4, 0]);
});
