// Benchmarks the Lua functions for PDAs, base58 and transactions against web3.js and kit.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import * as kit from "@solana/kit";
import * as web3 from "@solana/web3.js";
import { createTempDirectory, formatDuration, measureInterleaved, printRatios, printTable } from "../lib/index.js";
import { startSolua, timeFunction } from "../lib/index.js";

const LOOP_TOOL_SOURCE = `
local codec, solana = require "codec", require "solana"
local operations = {}
function operations.pda(key) return solana.pda(solana.TOKEN_PROGRAM, { "vault", key }) end
operations.encode, operations.decode = codec.base58_encode, codec.base58_decode
function work.transaction(bytes) return solana.decode_transaction(bytes).accounts[12].pubkey end
return {
  description = "Runs a function on each input, for the given number of rounds.",
  effect = "read",
  input = { type = "object" },
  run = function(args)
    local run, inputs, last = operations[args.name], args.inputs, nil
    for index, input in ipairs(inputs) do inputs[index] = codec.hex_decode(input) end
    for _ = 1, args.rounds do
      for index = 1, #inputs do last = run(inputs[index]) end
    end
    return codec.hex_encode(last)
  end,
}`;

/** 256 distinct keys, to defeat string caches and branch prediction. */
const keys = Array.from({ length: 256 }, (_, i) => createHash("sha256").update(`${i}`).digest());
const publicKeys = keys.map((key) => new web3.PublicKey(key));
const addresses = publicKeys.map(String);
const program = new web3.PublicKey("TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA");
const programAddress = kit.address(`${program}`);
const vault = Buffer.from("vault");

/** Each transaction has one signature, 12 accounts and 3 instructions. */
const transactions = keys.map((data, i) => {
  const accountKeys = Array.from({ length: 12 }, (_, k) => publicKeys[(i * 12 + k) % keys.length]);
  const instructions = [1, 3, 5].map((start) => ({
    programId: accountKeys[11],
    keys: accountKeys.slice(start, start + 6).map((pubkey) => ({ pubkey, isSigner: false, isWritable: true })),
    data: data.subarray(0, 16),
  }));
  const messageFields = { payerKey: accountKeys[0], recentBlockhash: addresses[i], instructions };
  const message = new web3.TransactionMessage(messageFields).compileToV0Message();
  return new web3.VersionedTransaction(message, [Buffer.concat([data, data])]).serialize();
});

const [toBase58, fromBase58] = [kit.getBase58Decoder(), kit.getBase58Encoder()];
const [transactionDecoder, messageDecoder] = [kit.getTransactionDecoder(), kit.getCompiledTransactionMessageDecoder()];

/**
 * Each peer function returns the same value as the Lua function, with addresses as base58 strings.
 * @type {{label: string, name: string, inputs: any[], rounds: number, atLeast: number,
 *   peers: Record<string, (input: any) => any>}[]}
 */
const CASES = [
  {
    label: "Find a PDA",
    name: "pda",
    inputs: keys,
    rounds: 16,
    atLeast: 10,
    peers: {
      "web3.js": (key) => `${web3.PublicKey.findProgramAddressSync([vault, key], program)[0]}`,
      kit: async (key) => (await kit.getProgramDerivedAddress({ programAddress, seeds: [vault, key] }))[0],
    },
  },
  {
    label: "Encode a key in base58",
    name: "encode",
    inputs: keys,
    rounds: 1000,
    atLeast: 5,
    peers: { "web3.js": (key) => new web3.PublicKey(key).toBase58(), kit: toBase58.decode },
  },
  {
    label: "Decode a key from base58",
    name: "decode",
    inputs: addresses,
    rounds: 1000,
    atLeast: 5,
    peers: { "web3.js": (text) => new web3.PublicKey(text).toBytes(), kit: fromBase58.encode },
  },
  {
    label: "Decode a transaction",
    name: "transaction",
    inputs: transactions,
    rounds: 50,
    atLeast: 5,
    peers: {
      "web3.js": (bytes) => web3.VersionedTransaction.deserialize(bytes).message.staticAccountKeys.map(String)[11],
      kit: (bytes) => messageDecoder.decode(transactionDecoder.decode(bytes).messageBytes).staticAccounts[11],
    },
  },
];

/** @param {string | Uint8Array} value */
const toHex = (value) => Buffer.from(value).toString("hex");
const solua = await startSolua({ env: { SOLUA_TOOLS: createTempDirectory({ "bench/loop.lua": LOOP_TOOL_SOURCE }) } });
const rows = [];
const ratios = [];
for (const { label, name, inputs, rounds, atLeast, peers } of CASES) {
  const args = { name, rounds, inputs: inputs.map(toHex) };
  const lastResult = await solua.call("bench.loop", args);
  for (const peer of Object.values(peers)) assert.equal(toHex(await peer(inputs.at(-1))), lastResult);
  /** @param {string} peer */
  const createPeerTimer = (peer) => () => timeFunction((i) => peers[peer](inputs[i % inputs.length]));
  const seconds = await measureInterleaved({
    solua: async () => (await timeFunction(() => solua.call("bench.loop", args))) / rounds / inputs.length,
    "web3.js": createPeerTimer("web3.js"),
    kit: createPeerTimer("kit"),
  });
  const times = Object.entries(seconds).map(([candidate, elapsed]) => [candidate, formatDuration(elapsed)]);
  rows.push({ "": label, ...Object.fromEntries(times) });
  ratios.push({ label, value: Math.min(seconds["web3.js"], seconds.kit) / seconds.solua, atLeast });
}
printTable("Solana encodings, time per operation", rows);
printRatios("From Lua, against the faster of web3.js and kit", ratios);
