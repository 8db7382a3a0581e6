// The review's warnings, summary and outcome, for hostile and ordinary proposals on localnet.
import assert from "node:assert/strict";
import { createHash, randomUUID } from "node:crypto";
import { after, afterEach, before, describe, it } from "node:test";
import * as token from "@solana/spl-token";
import { Authorized, ComputeBudgetProgram, Lockup, PublicKey, SYSVAR_CLOCK_PUBKEY, SYSVAR_RENT_PUBKEY, StakeProgram, SystemProgram } from "@solana/web3.js";
import { PRACTICE, TOKEN_2022_PROGRAM, VAULT_IDL, randomAddress, vaultInstruction } from "../../scripts/localnet/localnet.js";
import { setMetaplexMetadata } from "../solana/metadata.js";
import { KEYPAIR, SIGNER, SOL, fetchAndSign, getDetails, sendRequest, signTransaction, startFixture, submit, toJson } from "./fixture.js";
import { SCENARIOS, buildTransfers, createAddresses } from "./scenarios.js";

const { AccountOwner, CloseAccount, MintTokens } = token.AuthorityType;
const FORWARD = createHash("sha256").update("global:forward").digest().subarray(0, 8);
const LOADER = new PublicKey("BPFLoaderUpgradeab1e11111111111111111111111");
const SQUADS = "SQDS4ep65T869zMMBKyuUq6aD6EgTu8psMjkvj52pCf";
const MAX_U64 = 2n ** 64n - 1n;
const signer = KEYPAIR.publicKey;
const createKey = () => new PublicKey(randomAddress());
const [other, proxyWithIdl, proxyWithoutIdl] = [createKey(), createKey(), createKey()];

let fixture, net;
before(async () => {
  ({ net } = fixture = await startFixture({ vault: true, env: { SOLUA_MAX_PROPOSALS: "256" } }));
  for (const program of [proxyWithIdl, proxyWithoutIdl, SQUADS]) net.deploy(String(program));
  const instructions = [{ name: "forward", discriminator: [...FORWARD], accounts: [], args: [] }];
  for (const address of [String(proxyWithIdl), SQUADS]) net.publishIdl(address, { ...VAULT_IDL, address, instructions });
  net.setMint({ address: String(token.NATIVE_MINT), decimals: 9 });
  net.airdrop(String(other), SOL);
  net.airdrop(SIGNER, 1000n * SOL);
});
afterEach(() => net.intercept());
after(() => fixture.close());

const getMeta = (pubkey, isWritable = true, isSigner = false) => ({ pubkey, isWritable, isSigner });
const encodeU32 = (value) => Buffer.from(Uint32Array.of(value).buffer);
const encodeU64 = (value) => Buffer.from(BigUint64Array.of(value).buffer);
const buildTransfer = (toPubkey, lamports = SOL / 100n) => SystemProgram.transfer({ fromPubkey: signer, toPubkey, lamports });
const formatRows = ({ summary }) => summary.map(({ label, address, text }) => [label, address, text].filter(Boolean).join(" "));

/** Makes `instruction` an inner instruction of `programId`. */
const wrapInstruction = (instruction, programId = proxyWithIdl) => ({
  programId,
  keys: [getMeta(instruction.programId, false), ...instruction.keys],
  data: Buffer.concat([FORWARD, instruction.data]),
});

function createHolding(amount = 100_000_000n, options = {}) {
  const mint = net.setMint({ decimals: 6, supply: amount, ...options });
  return { mint: new PublicKey(mint), account: new PublicKey(net.setTokenAccount({ mint, owner: SIGNER, amount })) };
}

/** Returns the address of a new account of `programId`, and the instruction that creates it. */
async function buildAccount(programId, space, extraLamports = 0n) {
  const seed = randomUUID().slice(0, 16);
  const address = await PublicKey.createWithSeed(signer, seed, programId);
  const lamports = Number(net.chain.getRentExemptMinimum(space) + extraLamports);
  const options = { fromPubkey: signer, basePubkey: signer, newAccountPubkey: address, seed, lamports, space, programId };
  return [address, SystemProgram.createAccountWithSeed(options)];
}

async function buildStake({ withdrawer = signer, lockup } = {}) {
  const [stakePubkey, create] = await buildAccount(StakeProgram.programId, 200, 5n * SOL);
  return [stakePubkey, create, StakeProgram.initialize({ stakePubkey, authorized: new Authorized(signer, withdrawer), lockup })];
}

async function buildNonce(authorizedPubkey = signer) {
  const [noncePubkey, create] = await buildAccount(SystemProgram.programId, 80, SOL);
  return [noncePubkey, create, SystemProgram.nonceInitialize({ noncePubkey, authorizedPubkey })];
}

/** Executes the result of buildStake or buildNonce, and returns the account's address. */
async function createAccount(built) {
  const [address, ...instructions] = await built;
  await signProposal(await fixture.propose(instructions));
  return address;
}

async function signProposal(proposal) {
  const { data } = await sendRequest(proposal, "transaction", {});
  assert.ok(data.signable, data.obstacle);
  const transactions = (data.transactions ?? [data]).map(({ transaction }) => signTransaction(transaction));
  assert.equal((await sendRequest(proposal, "submit", { transactions })).data.status, "confirmed");
}

function buildAssociatedAccount(mint, owner = signer, programId = token.TOKEN_PROGRAM_ID) {
  const address = token.getAssociatedTokenAddressSync(mint, owner, true, programId);
  return [address, token.createAssociatedTokenAccountInstruction(signer, address, owner, mint, programId)];
}

/** Mints 1 token of a Token-2022 mint with `extension` to the signer's new account. */
function buildReceipt(extension) {
  const program = token.TOKEN_2022_PROGRAM_ID;
  const mint = new PublicKey(net.setMint({ programId: TOKEN_2022_PROGRAM, authority: SIGNER, extensions: [extension] }));
  const [account, create] = buildAssociatedAccount(mint, signer, program);
  return [create, token.createMintToInstruction(mint, account, signer, 1e6, [], program)];
}

/** Writes an upgradeable program's data account, with the signer as its authority. */
function createProgramData() {
  const address = randomAddress();
  const data = Buffer.concat([encodeU32(3), encodeU64(0n), Buffer.of(1), signer.toBuffer(), Buffer.alloc(8)]);
  net.setAccount(address, { owner: String(LOADER), data });
  return new PublicKey(address);
}

/** Deploys an upgradeable program with `authority`. */
function deployProgram(authority) {
  const program = createKey();
  net.deploy(String(program));
  const [programData] = PublicKey.findProgramAddressSync([program.toBuffer()], LOADER);
  const data = Buffer.from(net.account(String(programData)).data);
  data.set([1, ...authority.toBytes()], 12);
  net.setAccount(String(programData), { owner: String(LOADER), data });
  return { program, programData, code: data.subarray(45) };
}

const buildApproval = (amount) => token.createApproveInstruction(createHolding().account, other, signer, amount);
const buildSetAuthority = (address, type, key = other) => token.createSetAuthorityInstruction(address, signer, type, key);
const buildStakeAuthorization = async (index) =>
  StakeProgram.authorize({
    stakePubkey: await createAccount(buildStake()),
    authorizedPubkey: signer,
    newAuthorizedPubkey: other,
    stakeAuthorizationType: { index },
  }).instructions;

/** Each is a title, the expected warning, and a function that returns the instructions. */
const HOSTILE = [
  ["an unlimited approval", /^delegate .*unlimited/, () => [buildTransfer(other), buildApproval(MAX_U64)]],
  ["a limited approval", /^delegate .*can take 2.5 tokens/, () => [buildApproval(2_500_000n)]],
  ["a token account's new owner", /^authority .*token account.*its owner/, () => [buildSetAuthority(createHolding().account, AccountOwner)]],
  ["a new close authority", /^authority .*close authority/, () => [buildSetAuthority(createHolding().account, CloseAccount)]],
  ["a new mint authority", /^authority .*mint authority/, () => [buildSetAuthority(createHolding(1n, { authority: SIGNER }).mint, MintTokens)]],
  ["a removed mint authority", /^authority .*permanently/, () => [buildSetAuthority(createHolding(1n, { authority: SIGNER }).mint, MintTokens, null)]],
  ["an assigned wallet", /^authority You lose control of your wallet/, () => [SystemProgram.assign({ accountPubkey: signer, programId: other })]],
  ["an emptied wallet", /^emptied/, () => [buildTransfer(other, net.balance(SIGNER) - 5000n)]],
  ["an account closed to another wallet", /^withdrawal/, () => [token.createCloseAccountInstruction(createHolding(0n).account, other, signer)]],
  ["a new token account that is given away", /^authority .*you pay for/, () => {
    const [account, create] = buildAssociatedAccount(new PublicKey(net.setMint()));
    return [create, buildSetAuthority(account, AccountOwner)];
  }],
  ["a new wrapped SOL account of another owner", /^authority .*its owner/, async () => {
    const [account, create] = await buildAccount(token.TOKEN_PROGRAM_ID, 165, SOL);
    return [create, token.createInitializeAccount3Instruction(account, token.NATIVE_MINT, other)];
  }],
  ["a temporary wrapped SOL account closed to another wallet", /^withdrawal/, async () => {
    const [account, create] = await buildAccount(token.TOKEN_PROGRAM_ID, 165, SOL);
    return [create, token.createInitializeAccount3Instruction(account, token.NATIVE_MINT, signer), token.createCloseAccountInstruction(account, other, signer)];
  }],
  ["rent for another wallet's unused token account", /^funding/, () => [buildAssociatedAccount(createHolding().mint, other)[1]]],
  ["a new mint with another freeze authority", /^authority .*freeze authority/, async () => {
    const [mint, create] = await buildAccount(token.TOKEN_PROGRAM_ID, 82);
    return [create, token.createInitializeMint2Instruction(mint, 6, signer, other)];
  }],
  ["a new mint with another permanent delegate", /^authority .*permanent delegate/, async () => {
    const program = token.TOKEN_2022_PROGRAM_ID;
    const [mint, create] = await buildAccount(program, token.getMintLen([token.ExtensionType.PermanentDelegate]));
    const delegate = token.createInitializePermanentDelegateInstruction(mint, other, program);
    return [create, delegate, token.createInitializeMint2Instruction(mint, 6, signer, null, program)];
  }],
  ["a new nonce account of another authority", /^authority .*nonce account/, async () => (await buildNonce(other)).slice(1)],
  ["a new nonce authority", /^authority .*your nonce account/, async () => [
    SystemProgram.nonceAuthorize({ noncePubkey: await createAccount(buildNonce()), authorizedPubkey: signer, newAuthorizedPubkey: other }),
  ]],
  ["a new stake account with another withdrawer", /^authority .*withdraw authority/, async () => (await buildStake({ withdrawer: other })).slice(1)],
  ["a new stake account with a lockup", /^lockup .*2100-01-01/, async () => (await buildStake({ lockup: new Lockup(4102444800, 0, other) })).slice(1)],
  ["a lockup on existing stake", /^lockup .*epoch 1000000/, async () => [{
    programId: StakeProgram.programId,
    keys: [getMeta(await createAccount(buildStake())), getMeta(signer, false, true)],
    data: Buffer.concat([encodeU32(6), Buffer.of(0, 1), encodeU64(1_000_000n), Buffer.of(1), other.toBuffer()]),
  }]],
  ["a new stake authority", /^authority .*stake authority/, () => buildStakeAuthorization(0)],
  ["a new stake withdrawer", /^authority .*withdraw authority/, () => buildStakeAuthorization(1)],
  ["stake withdrawn to another wallet", /^withdrawal/, async () =>
    StakeProgram.withdraw({ stakePubkey: await createAccount(buildStake()), authorizedPubkey: signer, toPubkey: other, lamports: 1e9 }).instructions],
  ["a deposit into another wallet's stake", /^funding/, async () => [buildTransfer(await createAccount(buildStake({ withdrawer: other })))]],
  ["an uninitialized stake account", /^funding .*uninitialized/, async () => [(await buildStake())[1]]],
  ["SOL in a new account of another program", /^funding .*a program controls/, async () => [(await buildAccount(other, 8, SOL))[1]]],
  ["SOL in the signer's token account with another close authority", /^funding .*receives 1 SOL.*close authority/, async () => {
    const { account } = createHolding(0n);
    await signProposal(await fixture.propose([buildSetAuthority(account, CloseAccount)]));
    return [buildTransfer(account, SOL)];
  }],
  ["a deposit into locked stake", /^lockup .*0.01 SOL that it receives/, async () =>
    [buildTransfer(await createAccount(buildStake({ lockup: new Lockup(4102444800, 0, other) })))]],
  ["SOL in a new 1-of-2 multisig", /^funding/, async () => {
    const [account, create] = await buildAccount(token.TOKEN_2022_PROGRAM_ID, token.MULTISIG_SIZE, SOL);
    return [create, token.createInitializeMultisigInstruction(account, [signer, other], 1, token.TOKEN_2022_PROGRAM_ID)];
  }],
  ["tokens of a multisig that the signer is in", /^multisig You sign for/, async () => {
    const [multisig, create] = await buildAccount(token.TOKEN_PROGRAM_ID, token.MULTISIG_SIZE);
    await createAccount([multisig, create, token.createInitializeMultisigInstruction(multisig, [signer], 1)]);
    const mint = net.setMint();
    const [source, destination] = [multisig, other].map((owner) => new PublicKey(net.setTokenAccount({ mint, owner: String(owner), amount: 9n })));
    return [token.createTransferInstruction(source, destination, multisig, 9n, [signer])];
  }],
  ["SOL from an address with the signer's seed", /^withdrawal/, async () => {
    const options = { basePubkey: signer, seed: "savings", programId: SystemProgram.programId };
    const fromPubkey = await PublicKey.createWithSeed(signer, options.seed, options.programId);
    net.airdrop(String(fromPubkey), SOL);
    return [SystemProgram.transfer({ ...options, fromPubkey, toPubkey: other, lamports: SOL })];
  }],
  ["rent that is split among accounts", /^funding The rent is unusually high/, async () =>
    [(await buildAccount(other, 6000))[1], (await buildAccount(other, 6000))[1]]],
  ["a frozen token account", /^frozen/, async () => {
    const [mint, createMint] = await buildAccount(token.TOKEN_PROGRAM_ID, 82);
    const [account, create] = buildAssociatedAccount(mint);
    const initialize = token.createInitializeMint2Instruction(mint, 6, signer, signer);
    return [createMint, initialize, create, token.createFreezeAccountInstruction(account, mint, signer)];
  }],
  ["a new upgrade authority", /^authority .*your program/, () => [
    { programId: LOADER, keys: [getMeta(createProgramData()), getMeta(signer, false, true), getMeta(other, false)], data: encodeU32(4) },
  ]],
  ["a token with a permanent delegate", /^permanentDelegate/, () => buildReceipt({ type: 12, data: other.toBuffer() })],
  ["a token with a transfer hook", /^transferHook/, () => buildReceipt({ type: 14, data: Buffer.concat([Buffer.alloc(32), other.toBuffer()]) })],
  ["a token that imitates USDC", /^imitation This token is not USDC/, () => {
    const { mint, account } = createHolding(1n, { authority: SIGNER });
    setMetaplexMetadata(net, String(mint), "Dollar", "USDС");
    return [token.createMintToInstruction(mint, account, signer, 1e6)];
  }],
  ["a program with no IDL", /^undecoded/, () => [wrapInstruction(buildTransfer(other), proxyWithoutIdl)]],
  ["a multisig's instruction", /^multisig/, () => [wrapInstruction(buildTransfer(other), new PublicKey(SQUADS))]],
];

async function assertWarning(proposal, expectedWarning) {
  const { warnings, signable, obstacle } = await getDetails(proposal);
  assert.ok(signable, obstacle);
  assert.match(warnings.map(({ kind, title, text }) => `${kind} ${title}. ${text}`).join("\n"), new RegExp(expectedWarning, "m"));
}

describe("a warning is shown for", () => {
  for (const [title, expectedWarning, buildInstructions] of HOSTILE) {
    it(`${title}, at the top level and as an inner instruction`, async () => {
      const instructions = await buildInstructions();
      await assertWarning(await fixture.propose(instructions), expectedWarning);
      await assertWarning(await fixture.propose(instructions.map((item) => wrapInstruction(item))), expectedWarning);
    });
  }

  it("the rent for extending another's program", async () => {
    const { program, programData } = deployProgram(other);
    const keys = [getMeta(programData), getMeta(program), getMeta(SystemProgram.programId, false), getMeta(signer, true, true)];
    const extension = { programId: LOADER, keys, data: Buffer.concat([encodeU32(6), encodeU32(100_000)]) };
    await assertWarning(await fixture.propose([extension]), /^funding The rent is unusually high/);
  });

  it("the deletion of the signer's program", async () => {
    const { program, programData } = deployProgram(signer);
    const keys = [getMeta(programData), getMeta(signer), getMeta(signer, false, true), getMeta(program)];
    await assertWarning(await fixture.propose([{ programId: LOADER, keys, data: encodeU32(5) }]), /^upgrade Your program is deleted/);
  });

  it("an upgrade of the signer's program", async () => {
    const { program, programData, code } = deployProgram(signer);
    const buffer = createKey();
    net.setAccount(String(buffer), { owner: String(LOADER), data: Buffer.concat([encodeU32(1), Buffer.of(1), signer.toBuffer(), code]) });
    const sysvars = [SYSVAR_RENT_PUBKEY, SYSVAR_CLOCK_PUBKEY].map((key) => getMeta(key, false));
    const keys = [...[programData, program, buffer, signer].map((key) => getMeta(key)), ...sysvars, getMeta(signer, false, true)];
    await assertWarning(await fixture.propose([{ programId: LOADER, keys, data: encodeU32(3) }]), /^upgrade .*code is replaced/);
  });

  it("a confidential transfer that the node reports as an inner instruction", async () => {
    const parsed = { type: "confidentialTransfer", info: { source: randomAddress(), destination: randomAddress(), owner: SIGNER } };
    setInnerInstructions([{ index: 0, instructions: [{ programId: TOKEN_2022_PROGRAM, program: "spl-token", parsed }] }]);
    await assertWarning(await fixture.propose([wrapInstruction(buildTransfer(other, SOL))]), /^confidential/);
  });

  it("a fee of 0.1 SOL", async () => {
    const budget = [ComputeBudgetProgram.setComputeUnitLimit({ units: 100_000 }), ComputeBudgetProgram.setComputeUnitPrice({ microLamports: 1e9 })];
    await assertWarning(await fixture.propose([...budget, buildTransfer(other)]), /^fee .*0.100005 SOL/);
  });

  it("an approval in the last transaction of a batch", async () => {
    const groups = [...buildTransfers(createAddresses(30)), buildApproval(MAX_U64)].map((item) => [toJson(item)]);
    const proposal = await fixture.solua.data("demo.batch", { groups });
    assert.deepEqual([proposal.transactions.length, proposal.simulation.warnings.length], [2, 1]);
    await assertWarning(proposal, /^delegate .*unlimited/);
  });

  it("an inner approval that is revoked, as the node's parsed or unparsed instruction", async () => {
    const approval = buildApproval(MAX_U64);
    const source = approval.keys[0].pubkey;
    const proposal = await fixture.propose([approval, token.createRevokeInstruction(source, signer)].map((item) => wrapInstruction(item)));
    await assertWarning(proposal, /^delegate .*an unlimited allowance/);
    const parsed = { type: "approve", info: { source, delegate: other, owner: SIGNER, amount: "7" } };
    const groups = [{ index: 0, instructions: [{ programId: token.TOKEN_PROGRAM_ID, program: "spl-token", parsed }] }];
    setInnerInstructions(JSON.parse(JSON.stringify(groups)));
    await assertWarning(proposal, /^delegate .*a new allowance/);
  });

  it("a program whose inner instructions the node does not report", async () => {
    setInnerInstructions(null);
    await assertWarning(await fixture.propose([wrapInstruction(buildTransfer(other))]), /^undecoded The inner instructions/);
  });

  it("a recipient that resembles one that was paid, but not for that one", async () => {
    const paid = await fixture.transfer();
    const bytes = new PublicKey(paid.to).toBuffer();
    bytes[16] ^= 1;
    const lookalike = await fixture.propose([buildTransfer(new PublicKey(bytes))]);
    assert.deepEqual(lookalike.simulation.warnings, []);
    await signProposal(paid);
    await assertWarning(lookalike, new RegExp(`^lookalike .*${paid.to}`));
    assert.deepEqual((await fixture.transfer({ to: paid.to, sol: "2" })).simulation.warnings, []);
  });
});

function setInnerInstructions(innerInstructions) {
  net.intercept(async ({ method }, respond) => {
    const response = await respond();
    if (method === "simulateTransaction") response.result.value.innerInstructions = innerInstructions;
    return response;
  });
}

const callTool = (name, args) => fixture.solua.data(`solana.${name}`, args);
const recipient = PRACTICE.recipient.keypair.address;
const FEE = "Network fee 0.000005 SOL";

function createVoteAccount() {
  const address = randomAddress();
  const data = Buffer.concat([encodeU32(2)], 3762);
  net.setAccount(address, { owner: "Vote111111111111111111111111111111111111111", data });
  return address;
}

/** Each is a title, a function that returns the proposal, and the start of its summary. */
const ORDINARY = [
  ["a SOL transfer with a memo", () => fixture.transfer({ to: recipient, memo: "Rent" }), ["Leaves 1 SOL", `To ${recipient} 1 SOL`, FEE]],
  ["an inner SOL transfer", () => fixture.propose([wrapInstruction(buildTransfer(other))]), ["Leaves 0.01 SOL", `To ${other} 0.01 SOL`, `Calls the program ${proxyWithIdl}`]],
  ["a token transfer to a new account", () => {
    const mint = String(createHolding().mint);
    setMetaplexMetadata(net, mint, "Acme", "ACME");
    return callTool("transfer_token", { to: recipient, mint, amount: "12.5" });
  }, ["Leaves 12.5 ACME (unverified)", `To ${recipient} 12.5 ACME (unverified)`, FEE, "Rent for 1 account 0.00148844 SOL"]],
  ["a token with a 5% transfer fee", async () => {
    const fee = Buffer.concat([encodeU64(0n), encodeU64(MAX_U64), Buffer.from(Uint16Array.of(500).buffer)]);
    const instructions = buildReceipt({ type: 1, data: Buffer.concat([Buffer.alloc(72), fee, fee]) });
    await signProposal(await fixture.propose(instructions));
    return callTool("transfer_token", { to: recipient, mint: String(instructions[1].keys[0].pubkey), amount: "1" });
  }, ["Leaves 1 tokens", `To ${recipient} 0.95 tokens`, "Token transfer fee, from the amount sent 0.05 tokens", FEE, "Rent for 1 account 0.0015748 SOL"]],
  ["solana.wrap_sol", () => callTool("wrap_sol", { sol: "2" }), ["Leaves 2 SOL", "Arrives 2 wrapped SOL", FEE, "Rent for 1 account 0.00148844 SOL"]],
  ["unwrapping SOL", () => fixture.propose([token.createCloseAccountInstruction(buildAssociatedAccount(token.NATIVE_MINT)[0], signer, signer)]),
    ["Leaves 2 wrapped SOL", "Arrives 2 SOL", "Rent released 0.00148844 SOL", FEE]],
  ["solana.close_token_accounts", () => callTool("close_token_accounts", { accounts: [String(createHolding(0n).account)] }), ["Rent released 0.00148844 SOL", FEE]],
  ["solana.create_mint", () => callTool("create_mint", { freezable: true }), ["Network fee 0.00001 SOL", "Rent for 1 account 0.0010668 SOL"]],
  ["solana.create_mint with metadata", () => callTool("create_mint", { name: "Acme", symbol: "ACME" }), ["Network fee 0.00001 SOL"]],
  ["solana.stake", () => callTool("stake", { sol: "3", voteAccount: createVoteAccount() }), ["Leaves 3 SOL", "Arrives 3 SOL in stake"]],
  ["a stake withdrawal", async () => fixture.propose(
    StakeProgram.withdraw({ stakePubkey: await createAccount(buildStake()), authorizedPubkey: signer, toPubkey: signer, lamports: 1e9 }).instructions,
  ), ["Leaves 1 SOL in stake", "Arrives 1 SOL", FEE]],
  ["a new nonce account", async () => fixture.propose((await buildNonce()).slice(1)), ["Leaves 1 SOL", "Arrives 1 SOL in your other accounts"]],
  ["solana.transfer_many", () => callTool("transfer_many", { payments: Array.from({ length: 30 }, () => ({ to: randomAddress(), amount: "0.1", allowOffCurve: true })) }), ["Leaves 3 SOL"]],
  ["a batch of 40 token payments", async () => (await SCENARIOS["a batch of 40 token payments"](fixture))[0], ["Leaves 0.00082 tokens"]],
  ["a v0 transaction", async () => (await SCENARIOS["a v0 transaction with 40 recipients"](fixture))[0], ["Leaves 0.04 SOL"]],
  ["a revoked delegate", async () => {
    const approval = buildApproval(5n);
    await signProposal(await fixture.propose([approval]));
    return fixture.propose([token.createRevokeInstruction(approval.keys[0].pubkey, signer)]);
  }, []],
  ["a burn", () => {
    const { mint, account } = createHolding();
    return fixture.propose([token.createBurnInstruction(account, mint, signer, 1e6)]);
  }, ["Leaves 1 tokens", "Burned 1 tokens", FEE]],
  ["a new token account of the signer", () => fixture.propose([buildAssociatedAccount(new PublicKey(net.setMint()))[1]]), [FEE, "Rent for 1 account 0.00148844 SOL"]],
  ["a program's new account with a deposit", async () =>
    fixture.propose([await vaultInstruction("initialize", SIGNER), await vaultInstruction("deposit", SIGNER, SOL)]), ["Leaves 1 SOL"]],
];

describe("no warning, and the same amounts before and after signing, for", () => {
  const omitOtherChanges = ({ summary }) => summary.filter(({ kind }) => kind !== "change");
  for (const [title, createProposal, expectedRows] of ORDINARY) {
    it(title, async () => {
      const proposal = await createProposal();
      const review = await getDetails(proposal);
      assert.deepEqual(review.warnings, []);
      assert.deepEqual(formatRows(review).slice(0, expectedRows.length), expectedRows);
      await signProposal(proposal);
      const sortRows = (details) => formatRows({ summary: omitOtherChanges(details) }).sort();
      assert.deepEqual(sortRows(await getDetails(proposal)), sortRows(review));
    });
  }
});

describe("an ended proposal", () => {
  it("shows the priority fee that the wallet added", async () => {
    const proposal = await fixture.transfer({ sol: "0.25" });
    const budget = [ComputeBudgetProgram.setComputeUnitLimit({ units: 100_000 }), ComputeBudgetProgram.setComputeUnitPrice({ microLamports: 8000 })];
    await submit(proposal, await fetchAndSign(proposal, (draft) => draft.instructions.unshift(...budget)));
    assert.deepEqual(formatRows(await getDetails(proposal)), ["Leaves 0.25 SOL", `To ${proposal.to} 0.25 SOL`, "Network fee 0.0000058 SOL"]);
  });

  it("shows only the fee if it failed on chain", async () => {
    const { mint, account } = createHolding();
    const proposal = await fixture.propose([token.createBurnInstruction(account, mint, signer, 1e6)]);
    const signed = await fetchAndSign(proposal);
    net.setTokenAccount({ mint: String(mint), owner: SIGNER, amount: 0n });
    net.intercept((call, respond) => {
      if (call.method === "sendTransaction") call.params[1].skipPreflight = true;
      return respond();
    });
    await submit(proposal, signed);
    const review = await getDetails(proposal);
    assert.deepEqual([review.outcome.payment, formatRows(review)], ["Only the network fee of 0.000005 SOL was paid.", [FEE]]);
  });

  it("shows no amounts if it was rejected, or if the node has no history", async () => {
    const [rejected, confirmed] = [await fixture.transfer(), await fixture.transfer()];
    await sendRequest(rejected, "reject", {});
    await signProposal(confirmed);
    net.intercept(({ method }, respond) => (method === "getTransaction" ? { result: null } : respond()));
    for (const [proposal, expectedPayment] of [[rejected, /^Nothing was paid/], [confirmed, /^It was paid.*did not return the amounts/]]) {
      const { outcome, summary, changes } = await getDetails(proposal);
      assert.match(outcome.payment, expectedPayment);
      assert.deepEqual([summary, changes], [[], []]);
    }
  });
});
