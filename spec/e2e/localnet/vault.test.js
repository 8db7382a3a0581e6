import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { after, describe, it } from "node:test";
import anchor from "@coral-xyz/anchor";
import { Connection, Keypair, PublicKey } from "@solana/web3.js";
import {
  VAULT_CONFIG,
  VAULT_IDL,
  VAULT_PROGRAM_ID,
  createKeypair,
  startLocalnet,
  vaultAddress,
  vaultInstruction,
} from "../../../scripts/localnet/localnet.js";

const SOL = 1_000_000_000n;
const net = await startLocalnet({ slotMs: 0 });
const connection = new Connection(net.rpcUrl, "confirmed");
after(net.close);

function createFundedKeypair() {
  const owner = createKeypair();
  net.airdrop(owner.address, 10n * SOL);
  return owner;
}
const sendInstruction = async (name, owner, amount) =>
  net.send([await vaultInstruction(name, owner.address, amount)], [owner]);
const hasErrorCode = (number) => (error) => error.cause.err.InstructionError[1].Custom === number;
/** Matches an error that the IDL lists, by the number, name and message that the program logs. */
const hasIdlError = (name) => (error) => {
  const { code, msg } = VAULT_IDL.errors.find((entry) => entry.name === name);
  const logged = anchor.AnchorError.parse(error.cause.logs).error;
  assert.deepEqual([logged.errorCode, logged.errorMessage], [{ code: name, number: code }, msg]);
  return hasErrorCode(code)(error);
};

describe("the vault", { skip: !net.vaultProgramId && "needs clang" }, () => {
  it("is driven by Anchor's client from its on-chain IDL alone", async () => {
    const owner = Keypair.fromSecretKey(Uint8Array.from(createFundedKeypair().secretKey));
    const program = await anchor.Program.at(VAULT_PROGRAM_ID, {
      connection,
      publicKey: owner.publicKey,
    });
    const { initialize, deposit, withdraw } = program.methods;
    let signature;
    for (const method of [
      initialize(),
      deposit(new anchor.BN(5e9)),
      withdraw(new anchor.BN(2e9)),
    ]) {
      signature = await connection.sendTransaction(await method.transaction(), [owner]);
    }
    const address = await vaultAddress(`${owner.publicKey}`);
    const vault = await program.account.vault.fetch(address);
    assert.deepEqual([`${vault.owner}`, `${vault.balance}`], [`${owner.publicKey}`, "3000000000"]);
    assert.equal(net.balance(address), 3n * SOL + net.chain.getRentExemptMinimum(49));

    const { meta } = await connection.getTransaction(signature);
    const events = [
      ...new anchor.EventParser(program.programId, program.coder).parseLogs(meta.logMessages),
    ];
    assert.deepEqual(
      events.map(({ name, data }) => [name, `${data.previous}`, `${data.balance}`]),
      [["balanceChanged", "5000000000", "3000000000"]],
    );
  });

  it("allows a withdrawal of the whole deposit, and rejects one lamport more", async () => {
    const owner = createFundedKeypair();
    await assert.rejects(sendInstruction("deposit", owner, SOL), hasErrorCode(3012));
    await sendInstruction("initialize", owner);
    await assert.rejects(sendInstruction("initialize", owner), hasIdlError("AlreadyInitialized"));
    await assert.rejects(sendInstruction("deposit", owner, 0n), hasIdlError("ZeroAmount"));
    await assert.rejects(sendInstruction("deposit", owner), hasErrorCode(102));
    await assert.rejects(sendInstruction("close", owner), hasErrorCode(101));
    await sendInstruction("deposit", owner, SOL);
    await assert.rejects(sendInstruction("withdraw", owner, SOL + 1n), hasIdlError("InsufficientFunds"));
    await sendInstruction("withdraw", owner, SOL);
    assert.equal(net.balance(owner.address), 10n * SOL - net.chain.getRentExemptMinimum(49) - 3n * 5000n);
  });

  it("pays only its owner, and only when they sign", async () => {
    const [owner, other] = [createFundedKeypair(), createFundedKeypair()];
    await sendInstruction("initialize", owner);
    await sendInstruction("deposit", owner, SOL);
    const withdrawal = await vaultInstruction("withdraw", owner.address, SOL);
    const [signer, vault, system] = withdrawal.accounts;
    const attempt =
      (...accounts) =>
      () =>
        net.send([{ ...withdrawal, accounts }], [other]);
    const otherSigner = { ...signer, pubkey: other.address };
    assert.throws(attempt({ ...signer, isSigner: false }, vault, system), hasErrorCode(3010));
    assert.throws(attempt(otherSigner, vault, system), hasErrorCode(2006));
    assert.throws(attempt(otherSigner, otherSigner, system), hasErrorCode(2006));
    assert.throws(attempt(otherSigner, vault), hasErrorCode(3005));
  });

  it("initializes at an address that already has a balance", async () => {
    const owner = createFundedKeypair();
    const address = await vaultAddress(owner.address);
    net.airdrop(address, SOL);
    await sendInstruction("initialize", owner);
    assert.equal(net.account(address).owner, VAULT_PROGRAM_ID);
  });

  it("publishes its Web3MCP config", async () => {
    const { owner, data } = await connection.getAccountInfo(
      new PublicKey("3KXsRFy9vStHfs24d6nbqhPPso2yCYyYqynZ5NzBEhUA"),
    );
    const payload = data.subarray(81);
    assert.deepEqual(
      [`${owner}`, data.toString("hex", 0, 8), data[40]],
      [VAULT_PROGRAM_ID, "991dc793e1358b35", 2],
    );
    assert.deepEqual(
      [data.readUInt32LE(41), data.readUInt32LE(77)],
      [payload.length, payload.length],
    );
    assert.deepEqual(data.subarray(45, 77), createHash("sha256").update(payload).digest());
    assert.deepEqual(JSON.parse(payload), VAULT_CONFIG);
  });

  it("records a new slot when it is deployed again", () => {
    const programData = `${new PublicKey(net.account(VAULT_PROGRAM_ID).data.subarray(4))}`;
    const getDeploymentSlot = () => net.account(programData).data.readBigUInt64LE(4);
    const before = getDeploymentSlot();
    net.deploy(VAULT_PROGRAM_ID);
    assert.ok(getDeploymentSlot() > before);
  });
});

it("publishes an IDL for any program, in the legacy or the metadata account", async () => {
  const orca = "whirLbMiicVdio4qvUfM5KAg6Ct8VwpYzGff3uctyCc";
  assert.equal(await net.publishIdl(orca, {}), "2KFqE4RWoPVbvodo8vbggCFeHPS8TDvgpwp79ALMrcyn");
  assert.equal(
    await net.publishIdl(orca, {}, "metadata"),
    "9fQgUeE2BpGXLHopvZhDKTskXV2druezgX6hpmscbya5",
  );
});
