// Localnet's responses against the schemas of github.com/solana-rpc/specs. SOLUA_RPC_SPECS names a
// checkout of that repository.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { it } from "node:test";

const directory = process.env.SOLUA_RPC_SPECS;

it("returns what the specification describes for each method", { skip: !directory && "needs SOLUA_RPC_SPECS" }, async (t) => {
  const [{ Ajv }, { parse }, web3, localnet, { METHODS }] = await Promise.all([
    import("ajv"),
    import("yaml"),
    import("@solana/web3.js"),
    import("../../scripts/localnet/localnet.js"),
    import("../../scripts/localnet/rpc/server.js"),
  ]);
  const { createTokenTransferInstructions } = await import("../../scripts/localnet/chain/tokens.js");
  const { PRACTICE, TOKEN_PROGRAM, buildTransaction, randomAddress, transferInstruction } = localnet;
  const readYaml = (...path) => parse(readFileSync(join(directory, ...path), "utf8"));
  const schemas = Object.fromEntries(readdirSync(join(directory, "schemas")).map((file) => [basename(file, ".yaml"), readYaml("schemas", file)]));
  const specifiedMethods = readdirSync(join(directory, "methods/http")).map((file) => basename(file, ".yaml"));
  const errorCodes = Object.values(readYaml("errors/codes.yaml")).map(({ code }) => code);
  const ajv = new Ajv({ strict: false, validateFormats: false });

  const net = await localnet.startLocalnet({ slotMs: 0, vault: false });
  t.after(net.close);
  const owner = PRACTICE.signer.address;
  const mint = net.setMint();
  const tokenAccount = await net.setTokenAccount({ mint, owner, amount: 9n });
  const build = (instructions) => buildTransaction({ payer: owner, ...net.chain.getLatestBlockhash(), instructions, signers: [PRACTICE.signer] });
  const buildTransfer = () => [
    ...createTokenTransferInstructions({ mint, owner, destination: randomAddress(), amount: 1n }),
    { programId: "MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr", accounts: [], data: Buffer.from("hi") },
  ];
  const [succeeding, failing] = [build(buildTransfer()), build([transferInstruction(owner, randomAddress(), 10n ** 15n)])];
  const signatures = [net.send(buildTransfer(), [PRACTICE.signer]), failing.signatures[0]];
  net.chain.submit(failing);
  const unknownSignature = succeeding.signatures[0];
  const { slot } = net.chain;
  const encoding = "base64";
  const message = Buffer.from(web3.VersionedTransaction.deserialize(succeeding.serialized).message.serialize());

  const paramsByMethod = {
    getAccountInfo: [[mint], [mint, { encoding }], [mint, { encoding: "base58" }], [randomAddress()]],
    getBalance: [[owner], [owner, { minContextSlot: slot + 99 }], ["x"]],
    getBlock: [[slot, { transactionDetails: "none" }], [1, { transactionDetails: "none" }]],
    getBlocks: [[slot - 1]],
    getFeeForMessage: [[message.toString(encoding)]],
    getMinimumBalanceForRentExemption: [[82]],
    getMultipleAccounts: [[[mint, randomAddress()]]],
    getProgramAccounts: [[TOKEN_PROGRAM, { encoding }], [TOKEN_PROGRAM, { encoding, withContext: true }]],
    getSignatureStatuses: [[[...signatures, unknownSignature]]],
    getSignaturesForAddress: [[owner], [owner, { before: unknownSignature }]],
    getTokenAccountBalance: [[tokenAccount]],
    getTokenAccountsByOwner: [[owner, { mint }, { encoding }]],
    getTransaction: [...signatures, unknownSignature].flatMap((id) => [[id], [id, { encoding, maxSupportedTransactionVersion: 0 }]]),
    isBlockhashValid: [[net.chain.getLatestBlockhash().blockhash]],
    requestAirdrop: [[randomAddress(), 1e9]],
    simulateTransaction: [succeeding, failing].flatMap(({ serialized }) => [
      [serialized.toString(encoding), { encoding }],
      [serialized.toString(encoding), { encoding, replaceRecentBlockhash: true, innerInstructions: true, accounts: { addresses: [owner] } }],
    ]),
  };
  const problems = [];
  const methods = [...METHODS.keys()].filter((method) => specifiedMethods.includes(method));
  for (const method of methods) {
    const validate = ajv.compile({ ...readYaml("methods/http", `${method}.yaml`).result.schema, components: { schemas } });
    for (const [index, params] of (paramsByMethod[method] ?? [[]]).entries()) {
      const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
      const response = await fetch(net.rpcUrl, { method: "POST", headers: { "content-type": "application/json" }, body });
      const { result, error } = await response.json();
      if (error ? index === 0 || !errorCodes.includes(error.code) : !validate(result))
        problems.push(`${method}, case ${index}: ${error?.message ?? ajv.errorsText(validate.errors)}`);
    }
  }
  assert.deepEqual(problems, []);
  assert.deepEqual([...METHODS.keys()].filter((method) => !methods.includes(method)), ["sendTransaction"]);
});
