// solana.resolve_name. The literal addresses are the derivation vectors of the name service's SDK.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { after, afterEach, it } from "node:test";
import { PublicKey } from "@solana/web3.js";
import { createKeypair, randomAddress, startLocalnet } from "../../scripts/localnet/localnet.js";
import { MAINNET } from "../support/mock_rpc.js";
import { startSolua } from "../support/solua.js";

const NAME_PROGRAM = "namesLPneVptA9Z5rqUDD9tMTWEJwofgaYwp8cawRkX";
const TOKENIZER_PROGRAM = "nftD3vbNkNqfj2Sd3HZwbpw4BxxKWr4AjGb9X38JeZk";
const SRS_PROGRAM = "srsWjm76StJucL7atFyPSdXFaVLNPFqEt1uFEDPrZsn";
const SRS_CLASS = "Dqc9TrYg1AZLEa6UkZUqCDrr9zsHQveo1szGTE1BTW5";
const [DOMAIN, SUBDOMAIN] = ["Crf8hzfthWGbGbLTVCiqRqV5MVnbpHB1L9KQMd6gsinb", "HoFfFXqFHAC8RP3duuQNzag1ieUwJRBv1HtRNiWFq4Qu"];
const [SRS_NAME, SRS_RECORD] = ["sns-ip-5-wallet-1.sol", "5aJnvSs3K5J1eFS1cemYHWnUeWp3QjKThWh5mWbGBgkt"];
const CUTOFF_SLOT = 452_825_395;

const net = await startLocalnet({ slotMs: 0, vault: false, genesisHash: MAINNET });
const solua = await startSolua({ env: net.env });
after(() => solua.stop().finally(net.close));

const toBytes = (address) => new PublicKey(address).toBuffer();
const findAddress = (program, ...seeds) => `${PublicKey.findProgramAddressSync(seeds.map((seed) => Buffer.from(seed)), new PublicKey(program))[0]}`;
const deriveRecord = (label, classBytes) => findAddress(NAME_PROGRAM, createHash("sha256").update(`SPL Name Service${label}`).digest(), classBytes, toBytes(DOMAIN));
const RECORD_V1 = deriveRecord("\x01SOL", Buffer.alloc(32));
const RECORDS_PROGRAM = "HP3D4D1ZCmohQGFVms2SS4LCANgJyksBf5s1F77FuFjZ";
const RECORD_V2 = deriveRecord("\x02SOL", toBytes(findAddress(RECORDS_PROGRAM, toBytes(RECORDS_PROGRAM))));
const TOKEN_RECORD = findAddress(TOKENIZER_PROGRAM, "nft_record", toBytes(DOMAIN));
const [owner, target, thirdParty] = [createKeypair(), createKeypair(), createKeypair()];

afterEach(() => {
  net.intercept((_, respond) => respond());
  for (const address of [DOMAIN, RECORD_V1, RECORD_V2, TOKEN_RECORD, SRS_RECORD]) net.setAccount(address, { lamports: 0n });
});

const setNameAccount = (address, ownerAddress, ...content) =>
  net.setAccount(address, { owner: NAME_PROGRAM, data: Buffer.concat([Buffer.alloc(32), toBytes(ownerAddress), Buffer.alloc(32), ...content]) });

function setRecordV1(signer) {
  const message = Buffer.concat([toBytes(target.address), toBytes(RECORD_V1)]).toString("hex");
  setNameAccount(RECORD_V1, owner.address, toBytes(target.address), signer.sign(Buffer.from(message)));
}

const setRecordV2 = (signedOwner, signedTarget, validation = 1) =>
  setNameAccount(RECORD_V2, owner.address, Buffer.of(1, 0, validation, 0, 32, 0, 0, 0), ...[signedOwner, signedTarget, target].map(({ address }) => toBytes(address)));

function setSrsRecord(ownerAddress, { ownerType = 0, expiry = 0n, recordClass = SRS_CLASS } = {}) {
  const data = Buffer.concat([Buffer.of(2), toBytes(recordClass), Buffer.of(ownerType), toBytes(ownerAddress), Buffer.of(0), Buffer.from(BigInt64Array.of(expiry).buffer)]);
  net.setAccount(SRS_RECORD, { owner: SRS_PROGRAM, data });
}

async function setTokenHolder(mint, amount) {
  net.setMint({ address: mint, decimals: 0, supply: 1n });
  const address = await net.setTokenAccount({ mint, owner: thirdParty.address, amount });
  net.intercept(({ method, params }, respond) => (method === "getTokenLargestAccounts" ? { result: { value: params[0] === mint ? [{ address }] : [] } } : respond()));
}

async function assertResolves(name, expected, expectedSource, options) {
  const { address, source } = await solua.data("solana.resolve_name", { name, ...options });
  assert.deepEqual([address, source], [expected, expectedSource]);
}

async function assertRejected(name, pattern) {
  const { status, error, text } = await solua.call("solana.resolve_name", { name });
  assert.equal(status, 400, text);
  assert.match(error, pattern);
}

it("resolves a domain and a subdomain to their owners, in any case", async () => {
  setNameAccount(DOMAIN, owner.address);
  setNameAccount(SUBDOMAIN, target.address);
  await assertResolves(" Bonfida.SNS ", owner.address, "owner");
  await assertResolves("dex.bonfida.sns", target.address, "owner");
});

it("returns exists false for an unregistered name, even if its address holds SOL", async () => {
  net.airdrop(DOMAIN, 1_000_000_000n);
  assert.deepEqual(await solua.data("solana.resolve_name", { name: "bonfida.sol" }), { name: "bonfida.sol", exists: false, cluster: "mainnet" });
});

it("rejects a malformed name", async () => {
  for (const name of ["bonfida", "a.com", ".sol", "a..sol", "a.b.c.sol", "a b.sol", "\u0001SOL.a.sol"]) await assertRejected(name, /^name must end in/);
});

it("uses a SOL record only if the current owner signed it", async () => {
  setNameAccount(DOMAIN, owner.address);
  for (const setRecord of [setRecordV1, (signer) => setRecordV2(signer, target)]) {
    setRecord(owner);
    await assertResolves("bonfida.sns", target.address, "record");
    setRecord(thirdParty);
    await assertResolves("bonfida.sns", owner.address, "owner");
  }
});

it("rejects a SOL record that is not validated, or that its target did not sign", async () => {
  setNameAccount(DOMAIN, owner.address);
  setRecordV2(owner, target, 3);
  await assertRejected("bonfida.sns", /not validated/);
  setRecordV2(owner, thirdParty);
  await assertRejected("bonfida.sns", /has not signed/);
});

it("resolves a tokenized name to its holder, and rejects one with no holder", async () => {
  setNameAccount(DOMAIN, owner.address);
  setRecordV2(owner, target);
  net.setAccount(TOKEN_RECORD, { owner: TOKENIZER_PROGRAM, data: Buffer.alloc(98, 2) });
  const mint = findAddress(TOKENIZER_PROGRAM, "tokenized_name", toBytes(DOMAIN));
  await setTokenHolder(mint, 1n);
  await assertResolves("bonfida.sns", thirdParty.address, "token_holder");
  await setTokenHolder(mint, 0n);
  await assertRejected("bonfida.sns", /no single holder/);
});

it("rejects an owner off the curve unless allowOffCurve is true, and a reserved address", async () => {
  setNameAccount(DOMAIN, TOKEN_RECORD);
  await assertRejected("bonfida.sns", /held by a program/);
  await assertResolves("bonfida.sns", TOKEN_RECORD, "owner", { allowOffCurve: true });
  setNameAccount(DOMAIN, "1".repeat(32));
  await assertRejected("bonfida.sns", /no one can sign/);
});

it("resolves .sol by its record, and rejects one that is expired or malformed", async () => {
  setSrsRecord(owner.address);
  await assertResolves(SRS_NAME, owner.address, "owner");
  const mint = findAddress(SRS_PROGRAM, "mint", toBytes(SRS_RECORD));
  setSrsRecord(mint, { ownerType: 1 });
  await setTokenHolder(mint, 1n);
  await assertResolves(SRS_NAME, thirdParty.address, "token_holder");
  for (const [options, pattern] of [[{ expiry: 1n }, /expired/], [{ recordClass: randomAddress() }, /malformed/], [{ ownerType: 1 }, /wrong token/]]) {
    setSrsRecord(owner.address, options);
    await assertRejected(SRS_NAME, pattern);
  }
});

it("resolves .sol by the old registry only before mainnet's cutoff slot", async () => {
  setNameAccount(DOMAIN, owner.address);
  const setSlot = (slot) =>
    net.intercept(({ method }, respond) => (method === "getMultipleAccounts" ? { result: { ...respond().result, context: { slot } } } : respond()));
  setSlot(CUTOFF_SLOT - 1);
  await assertResolves("bonfida.sol", owner.address, "owner");
  setSlot(CUTOFF_SLOT);
  await assertRejected("bonfida.sol", /no \.sol record/);
});
