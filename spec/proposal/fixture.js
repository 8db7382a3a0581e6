// Shared by the proposal specs: localnet, a solua server, and a wallet built on web3.js.
import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import {
  Keypair,
  PublicKey,
  TransactionInstruction,
  TransactionMessage,
  VersionedTransaction,
} from "@solana/web3.js";
import { waitUntil } from "../support/wait.js";
import { PRACTICE, randomAddress, startLocalnet } from "../../scripts/localnet/localnet.js";
import { BINARY, startSolua } from "../support/solua.js";

export const SIGNER = PRACTICE.signer.address;
export const KEYPAIR = Keypair.fromSecretKey(Uint8Array.from(PRACTICE.signer.secretKey));
export const SOL = 1_000_000_000n;
const LIGHTHOUSE = "L2TExMFKdjpN9kozasaurPirfHy9P8sbXoAN1qA3S95";
const MEMO = "MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr";

const buildProposalTool = (effect, functionName = "create") => `
  local s = require "schema"
  return {
    description = "Proposes what it is given.",
    effect = "${effect}",
    input = s.object({}, { open = true }),
    run = function(args) return require("proposal").${functionName}(args) end,
  }`;
const CREATE_ACCOUNT_TOOL = `
  local codec, proposal, s, solana = require "codec", require "proposal", require "schema", require "solana"
  return {
    description = "Proposes instructions, with a one-time key in place of an address.",
    effect = "write",
    input = s.object({}, { open = true }),
    run = function(args)
      local address, instructions = proposal.new_account(), {}
      for i, instruction in ipairs(args.instructions) do
        local accounts, data = {}, codec.base64_decode(instruction.data)
        for j, meta in ipairs(instruction.accounts) do
          local pubkey = meta.pubkey == args.placeholder and address or meta.pubkey
          accounts[j] = { pubkey = pubkey, isSigner = meta.isSigner, isWritable = meta.isWritable }
        end
        local first, last = data:find(solana.key(args.placeholder), 1, true)
        data = first and data:sub(1, first - 1) .. solana.key(address) .. data:sub(last + 1) or data
        instructions[i] = { programId = instruction.programId, accounts = accounts, data = codec.base64_encode(data) }
      end
      return proposal.create { instructions = instructions, newAccounts = { address }, idempotencyKey = args.idempotencyKey }
    end,
  }`;
const TOOLS = {
  "demo/propose.lua": buildProposalTool("write"),
  "demo/peek.lua": buildProposalTool("read"),
  "demo/batch.lua": buildProposalTool("write", "create_batch"),
  "demo/create_account.lua": CREATE_ACCOUNT_TOOL,
};

const RECORD = "WHERE space = 'proposals' AND key = ?";
const openStore = ({ state }) => new DatabaseSync(join(state, "store.db"), { timeout: 5000 });

/** Starts localnet and solua. A test may replace `fixture.solua` after a restart; `close` stops the current
 * one. */
export async function startFixture({ env = {}, tools = {}, vault = false } = {}) {
  const net = await startLocalnet({ slotMs: 0, vault });
  const options = { env: { ...net.env, SOLUA_SIGNER: SIGNER, ...env }, tools: { ...TOOLS, ...tools } };
  const fixture = {
    net,
    solua: await startSolua(options),

    /** Returns the options for another process to share this server's store. */
    shared: () => ({ ...options, state: fixture.solua.state }),

    /** Proposes a transfer of 1 SOL to a new address, and returns the proposal with that address as `to`. */
    async transfer(overrides = {}, headers = {}) {
      const args = { to: randomAddress(), sol: "1", ...overrides };
      return { ...(await fixture.solua.data("solana.transfer", args, headers)), to: args.to };
    },

    /** Proposes `instructions`, in web3.js or localnet format, from a Lua tool. */
    propose: (instructions, overrides = {}) =>
      fixture.solua.data("demo.propose", { instructions: instructions.map(toJson), ...overrides }),

    get: ({ proposalId }) => fixture.solua.data("proposal.get", { proposalId }),

    readRecord({ proposalId }) {
      using database = openStore(fixture.solua);
      return JSON.parse(Buffer.from(database.prepare(`SELECT value FROM entries ${RECORD}`).get(proposalId).value));
    },

    writeRecord({ proposalId }, record) {
      using database = openStore(fixture.solua);
      database.prepare(`UPDATE entries SET value = ? ${RECORD}`).run(Buffer.from(JSON.stringify(record)), proposalId);
    },

    async close() {
      await fixture.solua.stop();
      await net.close();
    },
  };
  return fixture;
}

/** Calls a tool of a new `solua stdio`, which runs until the test ends. */
export async function callOverStdio(t, { env, state }, name, args) {
  const client = new Client({ name: "spec", version: "0" });
  const server = { command: BINARY, args: ["stdio"], env: { ...env, SOLUA_STATE: state } };
  await client.connect(new StdioClientTransport({ ...server, stderr: "ignore" }));
  t.after(() => client.close());
  return JSON.parse((await client.callTool({ name, arguments: args })).content[0].text);
}

export const toJson = ({ programId, keys, accounts = keys, data }) => ({
  programId: String(programId),
  accounts: accounts.map((meta) => ({ ...meta, pubkey: String(meta.pubkey) })),
  data: Buffer.from(data).toString("base64"),
});

/** Sends the review page's `action` request, as a POST if there is a `body`. */
export async function sendRequest({ reviewUrl }, action, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`${reviewUrl}/${action}`, options);
  return { status: response.status, ...(await response.json()) };
}

export const getDetails = async (proposal) => (await sendRequest(proposal, "details")).data;
export const submit = (proposal, transaction) => sendRequest(proposal, "submit", { transaction });

/**
 * Signs `unsigned` as a wallet does. `mutate` may first modify the decompiled message, or return a compiled
 * message to use instead.
 */
export function signTransaction(unsigned, mutate, signers = [KEYPAIR]) {
  let { message } = VersionedTransaction.deserialize(Buffer.from(unsigned, "base64"));
  if (mutate) {
    const draft = TransactionMessage.decompile(message);
    const compiled = mutate(draft);
    message = compiled?.header ? compiled : draft.compileToLegacyMessage();
  }
  const transaction = new VersionedTransaction(message);
  transaction.sign(signers);
  return Buffer.from(transaction.serialize()).toString("base64");
}

export async function fetchAndSign(proposal, mutate, signers) {
  const { data } = await sendRequest(proposal, "transaction", {});
  assert.ok(data.transaction, data.obstacle);
  return signTransaction(data.transaction, mutate, signers);
}

export const createLighthouseInstruction = (kind, keys = [{ pubkey: KEYPAIR.publicKey, isSigner: true }]) =>
  new TransactionInstruction({
    programId: new PublicKey(LIGHTHOUSE),
    keys: keys.map((meta) => ({ isSigner: false, isWritable: false, ...meta })),
    data: Buffer.of(kind, 0, 1),
  });

/** Deploys the Memo program's code, which accepts any short text, as a mock at Lighthouse's address. */
export function installLighthouse(net) {
  net.svm.addProgram(LIGHTHOUSE, net.account(MEMO).data);
}

/** Polls `predicate` for up to 30 s, which is long enough for a blockhash to expire. */
export const pollUntil = (predicate) => waitUntil(predicate, { seconds: 30, intervalMs: 50 });

/** Returns `proposal` with its review URL on the current port of `solua`. */
export const rebaseReviewUrl = (solua, proposal) => ({
  ...proposal,
  reviewUrl: solua.url + new URL(proposal.reviewUrl).pathname,
});

/** Waits for `status` with the review page's status request, which reads only the store. */
export const waitForStatus = (proposal, status) =>
  pollUntil(async () => {
    const { data } = await sendRequest(proposal, "status");
    return data.status === status && data;
  });
