// The native programs' instructions and accounts, against the official @solana-program clients.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, describe, it } from "node:test";
import * as lookupTable from "@solana-program/address-lookup-table";
import * as computeBudget from "@solana-program/compute-budget";
import * as loader from "@solana-program/loader-v3";
import * as memo from "@solana-program/memo";
import * as stake from "@solana-program/stake";
import * as system from "@solana-program/system";
import * as token from "@solana-program/token";
import * as token2022 from "@solana-program/token-2022";
import { createNoopSigner, isSignerRole, isWritableRole } from "@solana/kit";
import * as web3 from "@solana/web3.js";
import { createTool } from "../support/helpers.js";
import { startMockRpc } from "../support/mock_rpc.js";
import { createRng } from "../support/rng.js";
import { startSolua } from "../support/solua.js";
import { generateValue } from "./values.js";

const CASES_PER_INSTRUCTION = 8;
const SYSTEM = system.SYSTEM_PROGRAM_ADDRESS;
const STAKE = stake.STAKE_PROGRAM_ADDRESS;
const TOKEN = token.TOKEN_PROGRAM_ADDRESS;

const rpc = await startMockRpc();
const solua = await startSolua({
  env: { SOLANA_RPC_URL: rpc.url, API_BASE_URL: rpc.url },
  tools: {
    "native/build.lua": createTool("read", `local results = {}
      for i, case in ipairs(args.cases) do
        results[i] = require("solana").instruction(args.programId, case.name, case.values)
      end
      return results`),
    "native/decode.lua": createTool("read", `local results = {}
      for i, item in ipairs(args.instructions) do
        local data = require("codec").base64_decode(item.data)
        results[i] = require("solana").decode_instruction(item.programId, data, item.accounts) or false
      end
      return results`),
    "native/account.lua": createTool("read",
      'return { require("solana").decode_account(args.owner, require("codec").base64_decode(args.data)) or false }'),
  },
});
after(() => Promise.all([solua.stop(), rpc.close()]));

const toBase64 = (bytes) => Buffer.from(bytes).toString("base64");
const decodeOne = async (instruction) => (await solua.data("native.decode", { instructions: [instruction] }))[0];
const decodeAccount = async (owner, bytes) => (await solua.data("native.account", { owner, data: toBase64(bytes) }))[0];

const fromKit = ({ programAddress, accounts = [], data }) => ({
  programId: programAddress,
  accounts: accounts.map(({ address, role }) => ({ pubkey: address, isSigner: isSignerRole(role), isWritable: isWritableRole(role) })),
  data: toBase64(data),
});
const fromWeb3 = ({ programId, keys, data }) => ({
  programId: String(programId),
  accounts: keys.map((meta) => ({ ...meta, pubkey: String(meta.pubkey) })),
  data: toBase64(data),
});

function readDescription(name) {
  const file = JSON.parse(readFileSync(new URL(`../../src/idl/native/${name}.json`, import.meta.url), "utf8"));
  const base = file.extends ? readDescription(file.extends) : {};
  return Object.fromEntries(["instructions", "types", "addresses"].map((key) => [key, { ...base[key], ...file[key] }]));
}

/** Returns a random value of `type`, as [solua's form, the client's form]. */
function generatePair(random, types, type) {
  const generate = (inner) => generatePair(random, types, inner);
  const unzip = (pairs) => [0, 1].map((side) => pairs.map((pair) => pair[side]));
  if (types[type]) return generate(types[type]);
  if (type.alias || type.prefix) return generate(type.alias ?? type.prefix[1]);
  if (type.coption) return random.nextInt(3) ? Array(2).fill(random.key()) : [null, null];
  if (type.endsWith?.("?")) return random.nextInt(3) ? generate(type.slice(0, -1)) : [null, null];
  if (type.vec) return unzip([generate(type.vec), ...random.some(3, () => generate(type.vec))]);
  if (type.array) {
    const bytes = random.bytes(type.array[1]);
    return [[...bytes], bytes];
  }
  if (Array.isArray(type.variants)) {
    const index = random.nextInt(type.variants.length);
    return [type.variants[index], index];
  }
  if (type.variants) {
    return random.pick([["name", { __kind: "Name" }], ["symbol", { __kind: "Symbol" }], ["uri", { __kind: "Uri" }],
      [{ key: { name: "é" } }, { __kind: "Key", fields: ["é"] }]]);
  }
  if (type.fields) {
    const pairs = Object.values(type.fields).map(generate);
    return unzip(pairs).map((values) => Object.fromEntries(Object.keys(type.fields).map((name, i) => [name, values[i]])));
  }
  const value = generateValue(random, {}, type);
  return [value, type === "bytes" ? Buffer.from(value, "base64") : /^[iu]64$/.test(type) ? BigInt(value) : value];
}

/** The clients' other names for each argument or account. */
const CLIENT_NAMES = {
  account: "newAccount owned token ata bufferOrProgramDataAccount",
  accountCount: "numTokenAccounts",
  auditorCiphertextHi: "burnAmountAuditorCiphertextHi mintAmountAuditorCiphertextHi transferAmountAuditorCiphertextHi",
  auditorCiphertextLo: "burnAmountAuditorCiphertextLo mintAmountAuditorCiphertextLo transferAmountAuditorCiphertextLo",
  authority: "nonceAuthority stakeAuthority withdrawAuthority owner mintAuthority freezeAuthority rateAuthority updateAuthority "
    + "transferFeeConfigAuthority withdrawWithheldAuthority groupPointerAuthority groupMemberPointerAuthority "
    + "metadataPointerAuthority bufferAuthority currentAuthority",
  authorityType: "arg1 stakeAuthorize",
  baseAccount: "base",
  buffer: "bufferAccount sourceAccount",
  bytes: "accountDataSizeLimit",
  ciphertextValidityProofInstructionOffset: "transferAmountCiphertextValidityProofInstructionOffset",
  ciphertextValidityRecord: "transferAmountCiphertextValidityRecord",
  custodian: "lockupAuthority newAuthority",
  destination: "recipient recipientAccount destinationStake splitStake token destinationToken feeReceiver spillAccount "
    + "destinationAccount destinationAssociatedAccountAddress",
  extensionTypes: "newExtensionTypes",
  lamports: "amount withdrawAmount args",
  lockup: "arg1",
  mint: "nativeMint",
  nestedAccount: "nestedAssociatedAccountAddress",
  nestedMint: "nestedTokenMintAddress",
  newAuthority: "newNonceAuthority arg0 newAuthorizedPubkey newUpdateAuthority",
  newDecryptableAvailableBalance: "newSourceDecryptableAvailableBalance",
  owner: "programAddress fromOwner authorityOwner walletAddress",
  ownerAccount: "ownerAssociatedAccountAddress",
  ownerMint: "ownerTokenMintAddress",
  payer: "payerAccount",
  program: "programAccount",
  programData: "programDataAccount",
  proof: "instructionsSysvarOrContextState",
  seed: "fromSeed authoritySeed",
  source: "payer sourceStake account sourceToken",
  staker: "stakeAuthority",
  table: "address",
  text: "memo",
  threshold: "m",
  withdrawer: "withdrawAuthority",
};

/** `renamed` has the client's name for an instruction, or null if the client lacks it. */
const PROGRAMS = [
  { file: "system", client: system, programId: SYSTEM, renamed: {
    transfer: "transferSol", transferWithSeed: "transferSolWithSeed", advanceNonce: "advanceNonceAccount",
    withdrawNonce: "withdrawNonceAccount", initializeNonce: "initializeNonceAccount",
    authorizeNonce: "authorizeNonceAccount", upgradeNonce: "upgradeNonceAccount" } },
  { file: "token", client: token, programId: TOKEN, renamed: { batch: null } },
  { file: "token_2022", client: token2022, programId: token2022.TOKEN_2022_PROGRAM_ADDRESS, renamed: { batch: null } },
  { file: "associated_token", client: token, programId: token.ASSOCIATED_TOKEN_PROGRAM_ADDRESS, renamed: {
    create: "createAssociatedToken", createIdempotent: "createAssociatedTokenIdempotent", recoverNested: "recoverNestedAssociatedToken" } },
  { file: "stake", client: stake, programId: STAKE, renamed: { redelegate: null } },
  { file: "lookup_table", client: lookupTable, programId: lookupTable.ADDRESS_LOOKUP_TABLE_PROGRAM_ADDRESS },
  { file: "upgradeable_loader", client: loader, programId: "BPFLoaderUpgradeab1e11111111111111111111111",
    renamed: { migrate: null, extendProgramChecked: null } },
  { file: "compute_budget", client: computeBudget, programId: computeBudget.COMPUTE_BUDGET_PROGRAM_ADDRESS },
  ...["Memo1UhkJRfHyvLMcVucJwxXeuD728EqVDDwQDxFMNo", "MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr", "Memo4c2pN8afCj432Lb7RMVKi9PbQnnW7ewFFaV3oAH"]
    .map((programId) => ({ file: "memo", client: memo, programId, renamed: { memo: "addMemo" } })),
];

/** Returns random `args` and `accounts` for solua, and the same as the client's `input`. */
function generateCase(random, { instructions, types, addresses }, name) {
  const { args: fields = {}, accounts: accountList } = instructions[name];
  const [args, input] = generatePair(random, types, { fields });
  const accounts = {};
  for (const [accountName, flags = ""] of accountList?.split(" ").map((word) => word.split(":")) ?? []) {
    if (accountName === "systemProgram") input.systemProgram = SYSTEM;
    if (addresses[accountName]) continue;
    accounts[accountName] = random.key();
    input[accountName] = flags.includes("s") ? createNoopSigner(accounts[accountName]) : accounts[accountName];
  }
  // The client's getAccountDataSize takes no extension types.
  if (name === "getAccountDataSize") args.extensionTypes = [];
  const aliases = Object.entries(input).flatMap(([key, value]) => CLIENT_NAMES[key]?.split(" ").map((alias) => [alias, value]) ?? []);
  const defaults = { arg0: { staker: input.staker, withdrawer: input.withdrawer }, signers: [], sources: [] };
  return { name, args, accounts, input: { ...defaults, ...Object.fromEntries(aliases), ...input } };
}

describe("solana.instruction and solana.decode_instruction", () => {
  for (const { file, client, programId, renamed = {} } of PROGRAMS) {
    it(`build the client's bytes and accounts for random ${file} instructions of ${programId}, and decode them`, async () => {
      const random = createRng(file);
      const description = readDescription(file);
      // The original Token program has only the first four authority types.
      if (programId === TOKEN) description.types.AuthorityType.variants.length = 4;
      const cases = Object.keys(description.instructions).filter((name) => renamed[name] !== null)
        .flatMap((name) => Array.from({ length: CASES_PER_INSTRUCTION }, () => generateCase(random, description, name)));
      const expected = cases.map(({ name, input }) => {
        const clientName = (renamed[name] ?? name).replace(/^./, (letter) => letter.toUpperCase());
        return fromKit(client[`get${clientName}Instruction`](input, { programAddress: programId }));
      });
      const requests = cases.map(({ name, args, accounts }) => ({ name, values: { ...args, ...accounts } }));
      const built = await solua.data("native.build", { programId, cases: requests });
      const decoded = await solua.data("native.decode", { instructions: expected });
      for (const [i, { name, args, accounts }] of cases.entries()) {
        // The loader rejects a read-only program in `close`, which is what its client builds.
        if (name === "close") expected[i].accounts[3].isWritable = true;
        assert.deepEqual(built[i], expected[i], name);
        delete decoded[i].args.sol;
        assert.deepEqual([decoded[i].name, decoded[i].args, decoded[i].extraBytes], [name, args, undefined]);
        for (const [index, accountName] of decoded[i].accounts.entries()) {
          if (accounts[accountName]) assert.equal(expected[i].accounts[index].pubkey, accounts[accountName], name);
        }
      }
    });
  }

  it("describe every instruction that a client can parse", () => {
    const clientNames = PROGRAMS.flatMap(({ client }) => Object.keys(client))
      .flatMap((name) => /^get(\w+)InstructionDataDecoder$/.exec(name)?.[1].toLowerCase() ?? []);
    const described = PROGRAMS.flatMap(({ file, renamed }) =>
      Object.keys(readDescription(file).instructions).map((name) => (renamed?.[name] ?? name).toLowerCase()));
    assert.ok(clientNames.length > 100);
    assert.deepEqual(new Set(clientNames).difference(new Set(described)), new Set());
  });

  const random = createRng("native");
  const [a, b, c, d] = Array.from({ length: 4 }, () => random.key());

  it("name and build the accounts of Stake instructions that have sysvars", async () => {
    const [stakePubkey, authorizedPubkey, other] = [a, b, c].map((key) => new web3.PublicKey(key));
    const { StakeProgram, StakeAuthorizationLayout } = web3;
    const keys = { stakePubkey, authorizedPubkey };
    for (const [transaction, name, values, expectedNames] of [
      [StakeProgram.delegate({ ...keys, votePubkey: other }), "delegateStake", { vote: c },
        "stake vote clockSysvar stakeHistorySysvar stakeConfig authority"],
      [StakeProgram.withdraw({ ...keys, toPubkey: other, lamports: 5 }), "withdraw", { destination: c, lamports: 5 },
        "stake destination clockSysvar stakeHistorySysvar authority custodian"],
      [StakeProgram.authorize({ ...keys, newAuthorizedPubkey: other, stakeAuthorizationType: StakeAuthorizationLayout.Withdrawer }),
        "authorize", { newAuthority: c, authorityType: "withdrawer" }, "stake clockSysvar authority custodian"],
    ]) {
      const expected = fromWeb3(transaction.instructions[0]);
      assert.equal((await decodeOne(expected)).accounts.join(" "), expectedNames);
      const cases = [{ name, values: { stake: a, authority: b, clockSysvar: true, ...values } }];
      const [built] = await solua.data("native.build", { programId: STAKE, cases });
      const getKeys = ({ accounts, data }) => [accounts.map(({ pubkey }) => pubkey), data];
      assert.deepEqual(getKeys(built), getKeys(expected));
    }
  });

  it("omit the Stake sysvars for clockSysvar false", async () => {
    const cases = [{ name: "deactivate", values: { stake: a, authority: b, clockSysvar: false } }];
    const [{ accounts }] = await solua.data("native.build", { programId: STAKE, cases });
    assert.deepEqual(accounts.map(({ pubkey }) => pubkey), [a, b]);
  });

  it("name no Stake account after one whose address is unresolved", async () => {
    const instruction = { programId: STAKE, data: toBase64([5, 0, 0, 0]), accounts: [{ pubkey: a }, {}, { pubkey: b }] };
    assert.deepEqual((await decodeOne(instruction)).accounts, ["stake"]);
  });

  it("put multisigSigners after a token authority, which then does not sign", async () => {
    const values = { source: a, destination: b, authority: c, amount: 1 };
    const cases = [{ name: "transfer", values: { ...values, multisigSigners: [d] } }];
    const expected = token.getTransferInstruction({ ...values, multiSigners: [createNoopSigner(d)] });
    assert.deepEqual(await solua.data("native.build", { programId: TOKEN, cases }), [fromKit(expected)]);
  });

  it("decode each item of a token batch", async () => {
    const batch = token.getBatchInstruction([
      token.getTransferInstruction({ source: a, destination: b, authority: c, amount: 7 }),
      token.getSetAuthorityInstruction({ owned: a, owner: c, authorityType: token.AuthorityType.AccountOwner, newAuthority: d }),
    ]);
    assert.deepEqual((await decodeOne(fromKit(batch))).args.instructions, [
      { name: "transfer", args: { amount: "7" }, accounts: ["source", "destination", "authority"], accountCount: 3 },
      { name: "setAuthority", args: { authorityType: "accountOwner", newAuthority: d }, accounts: ["account", "authority"], accountCount: 2 },
    ]);
  });

  it("decode nothing from an unknown tag, truncated data, an oversized length or a memo that is not UTF-8", async () => {
    for (const [programId, hex] of [
      [SYSTEM, ""], [SYSTEM, "63000000"], [SYSTEM, "0200000001"], [TOKEN, "1a01"], [a, "00"], [memo.MEMO_PROGRAM_ADDRESS, "ff"],
      [lookupTable.ADDRESS_LOOKUP_TABLE_PROGRAM_ADDRESS, "020000000000000000000008"],
    ]) {
      assert.equal(await decodeOne({ programId, data: toBase64(Buffer.from(hex, "hex")) }), false, hex);
    }
  });

  it("reject an unknown program, instruction or value, naming it", async () => {
    const transfer = { source: a, destination: b, lamports: 1 };
    for (const [programId, name, values, expectedError] of [
      [a, "transfer", transfer, /is not a native program/],
      [SYSTEM, "transfre", transfer, /System program has no instruction "transfre"; did you mean transfer\?/],
      [SYSTEM, "transfer", { source: a, lamports: 1 }, /transfer.destination is required/],
      [SYSTEM, "transfer", { ...transfer, source: "nope" }, /transfer.source /],
      [SYSTEM, "transfer", { ...transfer, lamports: -1 }, /transfer.lamports must be an integer from 0/],
      [SYSTEM, "transfer", { ...transfer, amount: 1 }, /transfer.amount is not a known name/],
      [SYSTEM, "transfer", { ...transfer, multisigSigners: [c] }, /multisigSigners must be/],
    ]) {
      const { status, error } = await solua.call("native.build", { programId, cases: [{ name, values }] });
      assert.equal(status, 400);
      assert.match(error, expectedError);
    }
  });
});

describe("solana.decode_account", () => {
  const random = createRng("native accounts");
  const [staker, withdrawer, custodian, voter] = Array.from({ length: 4 }, () => random.key());

  it("decodes a stake account in each state", async () => {
    const lockup = { unixTimestamp: -5n, epoch: 9n, custodian };
    const meta = { rentExemptReserve: 2282880n, authorized: { staker, withdrawer }, lockup };
    const delegation = { voterPubkey: voter, stake: 7n, activationEpoch: 3n, deactivationEpoch: 2n ** 64n - 1n, reserved: Array(8).fill(1) };
    const decode = (state) => decodeAccount(STAKE, Buffer.concat([stake.getStakeStateV2Encoder().encode(state)], 200));
    const expected = { type: "stake", rentExemptReserve: "2282880", staker, withdrawer, lockup: { unixTimestamp: "-5", epoch: "9", custodian } };
    assert.deepEqual(await decode({ __kind: "Uninitialized" }), { type: "stake", state: "uninitialized" });
    assert.deepEqual(await decode({ __kind: "Initialized", fields: [meta] }), { ...expected, state: "initialized" });
    assert.deepEqual(await decode({ __kind: "Stake", fields: [meta, { delegation, creditsObserved: 11n }, { bits: 0 }] }), {
      ...expected, state: "delegated", creditsObserved: "11",
      delegation: { voter, stake: "7", activationEpoch: "3", deactivationEpoch: "18446744073709551615" },
    });
  });

  it("decodes a nonce account, and no other account of the System program", async () => {
    const bytes = system.getNonceEncoder().encode({ version: 1, state: 1, authority: staker, blockhash: voter, lamportsPerSignature: 5000n });
    assert.deepEqual(await decodeAccount(SYSTEM, bytes),
      { type: "nonce", version: "current", state: "initialized", authority: staker, nonce: voter, lamportsPerSignature: "5000" });
    assert.equal(await decodeAccount(SYSTEM, Buffer.concat([bytes], 81)), false);
    assert.equal(await decodeAccount(TOKEN, bytes), false);
  });
});
