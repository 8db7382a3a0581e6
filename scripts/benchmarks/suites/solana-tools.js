// Measures the solana tools end to end, for wallets with 10 and 10,000 token accounts. A caching proxy
// in front of localnet keeps the RPC node's time out of the measurement. Then counts each tool's RPC
// round trips.
import assert from "node:assert/strict";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fromBase58 } from "../../localnet/chain/keys.js";
import { createTokenTransferInstructions } from "../../localnet/chain/tokens.js";
import {
  buildTransaction,
  createKeypair,
  PRACTICE,
  randomAddress,
  startLocalnet,
  TOKEN_2022_PROGRAM,
  TOKEN_PROGRAM,
} from "../../localnet/localnet.js";
import {
  formatDuration,
  listenOnFreePort,
  measureInterleaved,
  printTable,
  startSolua,
  timeFunction,
} from "../lib/index.js";

const net = await startLocalnet({ slotMs: 0, vault: false });
const wallets = [];
for (const count of [10, 10_000]) {
  const owner = randomAddress();
  let mint = "";
  for (let i = 0; i < count; i++) {
    mint = net.setMint({ programId: i % 2 ? TOKEN_PROGRAM : TOKEN_2022_PROGRAM });
    await net.setTokenAccount({ mint, owner, amount: 7n, address: randomAddress() });
  }
  wallets.push({ count, owner, mint, signature: net.airdrop(owner, 1_000_000_000n) });
}

/** @type {Map<string, Buffer>} */
const responseCache = new Map();
const proxy = createServer(async (request, response) => {
  const body = await text(request);
  if (!responseCache.has(body)) {
    const headers = { "content-type": "application/json" };
    const rpcResponse = await fetch(net.rpcUrl, { method: "POST", headers, body });
    responseCache.set(body, Buffer.from(await rpcResponse.arrayBuffer()));
  }
  response.end(responseCache.get(body));
});
const port = await listenOnFreePort(proxy);
const solua = await startSolua({ env: { SOLANA_RPC_URL: `http://127.0.0.1:${port}` } });

/** @type {Record<string, Record<string, string>>} */
const rows = {};
for (const { count, owner, mint, signature } of wallets) {
  /** @type {[string, string, object, (result: any) => boolean][]} */
  const cases = [
    ["solana.tokens, the first page", "tokens", { owner }, ({ total }) => total === count],
    ["solana.tokens, all", "tokens", { owner, limit: count }, ({ tokens }) => tokens.length === count],
    ["solana.token_balance", "token_balance", { owner, mint }, ({ amount }) => amount === "7"],
    ["solana.balance", "balance", { address: owner }, ({ sol }) => sol === "1"],
    ["solana.transaction", "transaction", { signature }, ({ status }) => status === "succeeded"],
  ];
  for (const [label, tool, args, isExpected] of cases) {
    const call = async () => assert(isExpected(await solua.call(`solana.${tool}`, args)), label);
    await call();
    const seconds = await measureInterleaved({ solua: () => timeFunction(call) });
    rows[label] ??= { "": label };
    rows[label][`${count.toLocaleString("en")} token accounts`] = formatDuration(seconds.solua);
  }
}
printTable("The solana tools over REST, time per call", Object.values(rows));
proxy.close().closeAllConnections();
await net.close();

/** A round trip ends when no request has arrived for this long. */
const IDLE_MS = 250;
const STAKE_PROGRAM = "Stake11111111111111111111111111111111111111";
const node = await startLocalnet({ slotMs: 0, vault: false });
let [roundTripCount, requestCount] = [0, 0];
/** @type {Promise<void> | undefined} */
let roundTrip;

async function waitUntilIdle() {
  let previousCount;
  do {
    previousCount = requestCount;
    await sleep(IDLE_MS);
  } while (requestCount !== previousCount);
  roundTripCount++;
  roundTrip = undefined;
}

// Holds the requests that are sent together, and responds to all of them at once.
node.intercept(async (_, respond) => {
  requestCount++;
  await (roundTrip ??= waitUntilIdle());
  return respond();
});

const owner = PRACTICE.signer.address;
const createWallet = () => createKeypair().address;
const mint = node.setMint({ authority: owner });
await node.setTokenAccount({ mint, owner, amount: 1_000_000_000n });
const createPayment = () => createTokenTransferInstructions({ mint, owner, destination: createWallet(), amount: 1n });
const signature = node.send(createPayment(), [PRACTICE.signer]);
const draft = { payer: owner, ...node.chain.getLatestBlockhash(), instructions: createPayment(), signers: [] };
const transaction = buildTransaction(draft).serialized.toString("base64");

const createPayments = () => Array.from({ length: 40 }, () => ({ to: createWallet(), amount: "1" }));
await node.setTokenAccount({ mint: node.setMint(), owner, amount: 0n });
await node.setTokenAccount({ mint: "So11111111111111111111111111111111111111112", owner, amount: 0n });
// An initialized stake account, with `owner` as its staker and withdrawer.
const stakeAccount = randomAddress();
const stakeData = Buffer.concat([Buffer.of(1), Buffer.alloc(11), fromBase58(owner), fromBase58(owner)], 200);
node.setAccount(stakeAccount, { owner: STAKE_PROGRAM, data: stakeData, lamports: 2_000_000_000n });

/** @type {[string, object, string?][]} Each has a tool, its arguments, and a label. */
const roundTripCases = [
  ["account", { address: mint }],
  ["accounts", { addresses: Array.from({ length: 250 }, randomAddress) }, "250 addresses"],
  ["airdrop", { address: createWallet(), sol: "1" }],
  ["balance", { address: owner }],
  ["cluster", {}],
  ["decode_transaction", { transaction }],
  ["fees", {}],
  ["mint", { mint }],
  ["rent", { size: 0 }],
  ["resolve_name", { name: "example.sol" }],
  ["signatures", { address: owner }],
  ["simulate", { transaction }],
  ["status", { signature }],
  ["token_address", { owner, mint }],
  ["token_balance", { owner, mint }],
  ["tokens", { owner }],
  ["transaction", { signature }],
  ["transfer", { to: createWallet(), sol: "1" }],
  ["transfer_token", { to: createWallet(), mint, amount: "1" }],
  ["transfer_many", { payments: createPayments(), mint }, "40 token payments"],
  ["transfer_many", { payments: createPayments() }, "40 SOL payments"],
  ["propose", { transaction }],
  ["wrap_sol", { sol: "1" }],
  ["unwrap_sol", {}],
  ["close_token_accounts", {}],
  ["create_mint", {}],
  ["mint_to", { mint, amount: "1" }],
  ["stake", { sol: "2", voteAccount: PRACTICE.voteAccount }],
  ["stake_accounts", { owner }],
  ["withdraw_stake", { stakeAccount }],
];
const roundTripRows = [];
for (const [tool, args, label] of roundTripCases) {
  const server = await startSolua({ env: { SOLANA_RPC_URL: node.rpcUrl, SOLUA_SIGNER: owner } });
  [roundTripCount, requestCount] = [0, 0];
  await server.call(`solana.${tool}`, args);
  roundTripRows.push({
    "": `solana.${tool}${label ? `, ${label}` : ""}`,
    "round trips": `${roundTripCount}`,
    requests: `${requestCount}`,
  });
  await server.stop();
}
printTable("RPC use of a new process's first call, including the node check", roundTripRows);
await node.close();
