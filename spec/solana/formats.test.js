// Compares the codec and solana modules with web3.js, kit and spl-token.
import assert from "node:assert/strict";
import { after, describe, it } from "node:test";
import * as kit from "@solana/kit";
import * as token from "@solana/spl-token";
import * as web3 from "@solana/web3.js";
import { startSolua } from "../support/solua.js";
import { startMockRpc } from "../support/mock_rpc.js";
import { SEED } from "../support/rng.js";
import { encodeBase58, createGenerators } from "./random.js";

const PROBE = `
local codec, solana = require "codec", require "solana"
local hex, unhex = codec.hex_encode, codec.hex_decode
local probes = {}
function probes.base58(bytes, text)
  return { codec.base58_encode(unhex(bytes)), hex(codec.base58_decode(text)) }
end
function probes.base64_encode(bytes) return codec.base64_encode(unhex(bytes)) end
function probes.base64_decode(text) return hex(codec.base64_decode(unhex(text))) end
function probes.pda(program, seeds)
  for index, seed in ipairs(seeds) do seeds[index] = unhex(seed) end
  return { solana.pda(program, seeds) }
end
function probes.decode_transaction(bytes, loaded)
  local transaction = solana.decode_transaction(unhex(bytes), loaded)
  transaction.message = hex(transaction.message)
  return transaction
end
function probes.build_transaction(parts) return hex(solana.build_transaction(parts)) end
function probes.decode(kind, program, data) return solana["decode_" .. kind](program, unhex(data)) end
return {
  description = "Runs a function on each list of arguments.",
  effect = "read",
  input = { type = "object" },
  run = function(args)
    for index, case in ipairs(args.cases) do
      local ok, result = pcall(probes[args.name] or solana[args.name], table.unpack(case))
      args.cases[index] = not ok and { error = result.message or result } or result or false
    end
    return args.cases
  end,
}`;

const node = await startMockRpc();
const solua = await startSolua({
  env: { API_BASE_URL: node.url, SOLANA_RPC_URL: node.url, SOLUA_LUA_MS: "60000" },
  tools: { "spec/probe.lua": PROBE },
});
after(() => solua.stop().finally(node.close));

const callProbe = (name, cases) => solua.data("spec.probe", { name, cases });
const toHex = (bytes) => Buffer.from(bytes).toString("hex");
const toPublicKey = (address) => new web3.PublicKey(address);

/** Each case is [arguments, expected]. */
async function assertMatchesReference(name, cases) {
  const results = await callProbe(
    name,
    cases.map(([args]) => args),
  );
  assert.equal(results.length, cases.length);
  cases.forEach(([args, expected], i) => assert.deepEqual([args, results[i]], [args, expected]));
}

describe(`base64 (seed ${SEED})`, () => {
  const { bytes, nextInt, pick, times } = createGenerators("base64");
  const samples = times(2000, () => bytes(nextInt(40)));

  it("encodes random bytes as Node does", () =>
    assertMatchesReference(
      "base64_encode",
      samples.map((sample) => [[toHex(sample)], sample.toString("base64")]),
    ));

  it("decodes only the canonical encoding", async () => {
    const createMutations = (text) => [
      text,
      text.subarray(0, nextInt(text.length + 1)),
      text.with(text.length - 1 - nextInt(Math.min(4, text.length)), pick([61, nextInt(256)])),
      text.with(nextInt(text.length), pick([61, nextInt(256)])),
    ];
    const texts = samples.map((sample) => Buffer.from(sample.toString("base64") || "===="));
    const getExpected = (text) => {
      const decoded = Buffer.from(text, "base64");
      if (decoded.toString("base64") === text) return toHex(decoded);
      return { error: "The text must be base64, with its padding" };
    };
    await assertMatchesReference(
      "base64_decode",
      texts.flatMap(createMutations).map((text) => [[toHex(text)], getExpected(Buffer.from(text).toString())]),
    );
  });
});

describe(`addresses (seed ${SEED})`, () => {
  it("writes and reads base58 as kit does, leading zeros included", async () => {
    const { bytes, nextInt, times } = createGenerators("base58");
    const samples = [
      ...times(2000, () => Buffer.concat([Buffer.alloc(nextInt(4)), bytes(nextInt(70))])),
      ...[0, 1, 4, 5, 32, 64, 1232].flatMap((size) => [0, 255].map((b) => Buffer.alloc(size, b))),
    ];
    await assertMatchesReference(
      "base58",
      samples.map((sample) => [
        [toHex(sample), encodeBase58(sample)],
        [encodeBase58(sample), toHex(sample)],
      ]),
    );
  });

  it("derives the same 10,000 PDAs as web3.js and kit, half with each", async () => {
    const { address, bytes, nextInt, times } = createGenerators("pda");
    const cases = Array.from({ length: 10_000 }, async (_, i) => {
      const programAddress = address();
      const seeds = times(nextInt(i % 50 ? 4 : 16), () => bytes(nextInt(33)));
      const [derived, bump] =
        i % 2
          ? web3.PublicKey.findProgramAddressSync(seeds, toPublicKey(programAddress))
          : await kit.getProgramDerivedAddress({ programAddress, seeds });
      return [
        [programAddress, seeds.map(toHex)],
        [`${derived}`, bump],
      ];
    });
    await assertMatchesReference("pda", await Promise.all(cases));
  });

  it("matches the reference for seeded addresses, associated addresses and the curve check", async () => {
    const { address, bytes, nextInt, pick, times } = createGenerators("derived");
    const programs = [token.TOKEN_PROGRAM_ID, token.TOKEN_2022_PROGRAM_ID];
    const triples = times(200, () => [address(), address(), pick(programs)]);
    await assertMatchesReference(
      "token_address",
      triples.map(([owner, mint, program]) => [
        [owner, mint, program],
        `${token.getAssociatedTokenAddressSync(toPublicKey(mint), toPublicKey(owner), true, program)}`,
      ]),
    );
    const seeded = triples.map(async ([base, owner]) => {
      const seed = toHex(bytes(nextInt(17)));
      const derived = await web3.PublicKey.createWithSeed(toPublicKey(base), seed, toPublicKey(owner));
      return [[base, seed, owner], `${derived}`];
    });
    await assertMatchesReference("seeded_address", await Promise.all(seeded));
    await assertMatchesReference(
      "is_on_curve",
      triples.map(([owner]) => [[owner], web3.PublicKey.isOnCurve(owner)]),
    );
  });
});

describe(`transactions (seed ${SEED})`, () => {
  const { address, bytes, nextInt, pick, times, instructions } = createGenerators("transactions");

  function generateDraft() {
    const keys = times(8, address);
    return { keys, payer: keys[0], blockhash: address(), instructions: instructions(keys) };
  }

  const toWeb3 = ({ programId, accounts, data }) => ({
    programId: toPublicKey(programId),
    keys: accounts.map((meta) => ({ ...meta, pubkey: toPublicKey(meta.pubkey) })),
    data: Buffer.from(data, "base64"),
  });

  /** Returns a draft's instructions, with each account's flags merged across the transaction. */
  function mergeAccountFlags({ payer, instructions: list }) {
    const metas = list.flatMap(({ accounts }) => accounts);
    const hasFlag = (pubkey, flag) =>
      pubkey === payer || metas.some((meta) => meta.pubkey === pubkey && meta[flag]);
    return list.map((instruction) => ({
      ...instruction,
      accounts: instruction.accounts.map(({ pubkey }) => ({
        pubkey,
        isSigner: hasFlag(pubkey, "isSigner"),
        isWritable: hasFlag(pubkey, "isWritable"),
      })),
    }));
  }

  function buildWithWeb3(version) {
    const parts = generateDraft();
    const table = (addresses) => ({ key: toPublicKey(address()), state: { addresses } });
    const tables = [parts.keys.slice(2, 5), parts.keys.slice(4, 7)].map((a) => table(a.map(toPublicKey)));
    const transactionMessage = new web3.TransactionMessage({
      payerKey: toPublicKey(parts.payer),
      recentBlockhash: parts.blockhash,
      instructions: parts.instructions.map(toWeb3),
    });
    const message =
      version === "v0" ? transactionMessage.compileToV0Message(tables) : transactionMessage.compileToLegacyMessage();
    const transaction = new web3.VersionedTransaction(message);
    transaction.signatures = transaction.signatures.map((blank) => (nextInt(3) ? bytes(64) : blank));
    const accountKeys = message.getAccountKeys({ addressLookupTableAccounts: tables });
    const expected = {
      version,
      blockhash: parts.blockhash,
      message: toHex(message.serialize()),
      signatures: transaction.signatures.map((signature) => signature.some(Boolean) && encodeBase58(signature)),
      accounts: accountKeys
        .keySegments()
        .flat()
        .map((pubkey, i) => ({
          pubkey: `${pubkey}`,
          isSigner: message.isAccountSigner(i),
          isWritable: message.isAccountWritable(i),
        })),
      instructions: mergeAccountFlags(parts),
    };
    if (version === "v0") {
      expected.lookups = message.addressTableLookups.map((lookup) => ({
        table: `${lookup.accountKey}`,
        writable: lookup.writableIndexes,
        readonly: lookup.readonlyIndexes,
      }));
    }
    return [[toHex(transaction.serialize()), accountKeys.accountKeysFromLookups ?? {}], expected];
  }

  function buildWithKit(version) {
    const parts = generateDraft();
    const settings = {
      priorityFeeLamports: bytes(8).readBigUInt64LE(),
      computeUnitLimit: nextInt(1_400_000),
      loadedAccountsDataSizeLimit: nextInt(2 ** 26),
      heapSize: 32768 + 1024 * nextInt(200),
    };
    const config = Object.fromEntries(Object.entries(settings).filter(() => nextInt(2)));
    const transaction = kit.compileTransaction({
      version,
      config,
      feePayer: { address: parts.payer },
      lifetimeConstraint: { blockhash: parts.blockhash, lastValidBlockHeight: 0n },
      instructions: parts.instructions.map(({ programId, accounts, data }) => ({
        programAddress: programId,
        accounts: accounts.map((meta) => ({
          address: meta.pubkey,
          role: 2 * meta.isSigner + meta.isWritable,
        })),
        data: Buffer.from(data, "base64"),
      })),
    });
    const signatures = Object.fromEntries(
      Object.keys(transaction.signatures).map((signer) => [signer, bytes(64)]),
    );
    const serialized = kit.getTransactionEncoder().encode({ ...transaction, signatures });
    if (config.priorityFeeLamports) config.priorityFeeLamports = `${config.priorityFeeLamports}`;
    return {
      wire: serialized,
      expected: {
        version: version === "legacy" ? version : `v${version}`,
        blockhash: parts.blockhash,
        message: toHex(transaction.messageBytes),
        signatures: Object.values(signatures).map((signature) => encodeBase58(signature)),
        instructions: mergeAccountFlags(parts),
        config: version === 1 ? config : undefined,
      },
    };
  }

  for (const version of ["legacy", "v0"]) {
    it(`decodes ${version} as serialized by web3.js`, () =>
      assertMatchesReference(
        "decode_transaction",
        times(200, () => buildWithWeb3(version)),
      ));
  }

  for (const version of ["legacy", 0, 1]) {
    it(`decodes version ${version} as serialized by kit`, async () => {
      const generated = times(150, () => buildWithKit(version));
      const decoded = await callProbe(
        "decode_transaction",
        generated.map(({ wire: serialized }) => [toHex(serialized)]),
      );
      generated.forEach(({ expected }, i) => {
        for (const name of Object.keys(expected))
          assert.deepEqual(decoded[i][name], expected[name], name);
      });
    });

    it(`rejects version ${version} truncated at any offset, or with a trailing byte`, async () => {
      const serialized = toHex(buildWithKit(version).wire);
      const truncations = Array.from({ length: serialized.length / 2 }, (_, size) => [
        [serialized.slice(0, size * 2)],
        { error: "transaction is truncated" },
      ]);
      const withTrailingByte = [[`${serialized}00`], { error: "transaction has bytes after its end" }];
      await assertMatchesReference("decode_transaction", [...truncations, withTrailingByte]);
    });
  }

  it("rejects a corrupted transaction, or decodes it without losing a byte", async () => {
    const valid = times(30, () => buildWithKit(pick(["legacy", 0, 1])).wire);
    const corrupted = times(1500, () => {
      const serialized = Buffer.from(pick(valid));
      const fields = [nextInt(44), 65 + nextInt(6), 129 + nextInt(6), serialized.length - 1 - nextInt(150)];
      times(1 + nextInt(2), () => (serialized[pick(fields)] = pick([0, 1, 127, 128, 255, nextInt(256)])));
      return serialized;
    });
    const results = await callProbe(
      "decode_transaction",
      corrupted.map((serialized) => [toHex(serialized)]),
    );
    results.forEach((result, i) => {
      if (result.error) return assert.match(result.error, /^transaction /);
      assert.equal(result.message, toHex(kit.getTransactionDecoder().decode(corrupted[i]).messageBytes));
    });
    assert(results.some((result) => result.error) && results.some((result) => result.message));
  });

  it("builds the bytes that web3.js builds", () =>
    assertMatchesReference(
      "build_transaction",
      times(200, generateDraft).map(({ payer, blockhash, instructions: list }) => {
        const message = web3.Message.compile({
          payerKey: toPublicKey(payer),
          recentBlockhash: blockhash,
          instructions: list.map(toWeb3),
        });
        const serialized = new web3.VersionedTransaction(message).serialize();
        return [[{ payer, blockhash, instructions: list }], toHex(serialized)];
      }),
    ));
});

describe(`token state (seed ${SEED})`, () => {
  const { address, bytes, nextInt, pick, times } = createGenerators("tokens");
  const programs = [token.TOKEN_PROGRAM_ID, token.TOKEN_2022_PROGRAM_ID];
  const generateU64 = () => bytes(8).readBigUInt64LE();
  const generateKey = () => toPublicKey(address());
  const toPlainJson = (value) =>
    JSON.parse(JSON.stringify(value, (_, member) => (typeof member === "bigint" ? `${member}` : member)));

  function encode(layout, fields) {
    const data = Buffer.alloc(layout.span);
    layout.encode(fields, data);
    return data;
  }

  const generateMintData = () =>
    encode(token.MintLayout, {
      mintAuthorityOption: nextInt(2),
      mintAuthority: generateKey(),
      supply: generateU64(),
      decimals: nextInt(256),
      isInitialized: true,
      freezeAuthorityOption: nextInt(2),
      freezeAuthority: generateKey(),
    });

  it("reads mints as spl-token does", () =>
    assertMatchesReference(
      "decode",
      times(200, () => {
        const [owner, data] = [pick(programs), generateMintData()];
        const mint = token.unpackMint(generateKey(), { owner, data }, owner);
        const expected = {
          programId: owner,
          supply: mint.supply,
          decimals: mint.decimals,
          mintAuthority: mint.mintAuthority ?? undefined,
          freezeAuthority: mint.freezeAuthority ?? undefined,
        };
        return [["mint", owner, toHex(data)], toPlainJson(expected)];
      }),
    ));

  it("reads token accounts as spl-token does", () =>
    assertMatchesReference(
      "decode",
      times(200, () => {
        const owner = pick(programs);
        const data = encode(token.AccountLayout, {
          mint: generateKey(),
          owner: generateKey(),
          amount: generateU64(),
          delegateOption: nextInt(2),
          delegate: generateKey(),
          state: 1 + nextInt(2),
          isNativeOption: nextInt(2),
          isNative: generateU64(),
          delegatedAmount: generateU64(),
          closeAuthorityOption: nextInt(2),
          closeAuthority: generateKey(),
        });
        const account = token.unpackAccount(generateKey(), { owner, data }, owner);
        const expected = {
          programId: owner,
          mint: account.mint,
          owner: account.owner,
          amount: account.amount,
          frozen: account.isFrozen,
          native: account.isNative,
          delegate: account.delegate ?? undefined,
          delegatedAmount: account.delegate ? account.delegatedAmount : undefined,
          closeAuthority: account.closeAuthority ?? undefined,
        };
        return [["token_account", owner, toHex(data)], toPlainJson(expected)];
      }),
    ));

  const withExtensions = (...entries) =>
    toHex(Buffer.concat([generateMintData(), Buffer.alloc(83), Buffer.of(1), ...entries]));
  const buildTlvEntry = (type, value) =>
    Buffer.concat([Buffer.from(Uint16Array.of(type, value.length).buffer), value]);

  it("reads the extensions that spl-token writes", async () => {
    const { ExtensionType: Type } = token;
    const fee = (epoch) => ({ epoch, maximumFee: generateU64(), transferFeeBasisPoints: nextInt(10_001) });
    const fees = {
      transferFeeConfigAuthority: generateKey(),
      withdrawWithheldAuthority: generateKey(),
      withheldAmount: generateU64(),
      olderTransferFee: fee(3n),
      newerTransferFee: fee(5n),
    };
    const hook = { authority: generateKey(), programId: generateKey() };
    const pausable = { authority: generateKey(), paused: true };
    const scale = { authority: generateKey(), multiplier: 1.1, newMultiplier: 0.1 + 0.2 };
    const rates = { rateAuthority: generateKey(), preUpdateAverageRate: -5, currentRate: 300 };
    const interest = { ...rates, initializationTimestamp: 7, lastUpdateTimestamp: 9 };
    const data = withExtensions(
      buildTlvEntry(Type.TransferFeeConfig, encode(token.TransferFeeConfigLayout, fees)),
      buildTlvEntry(Type.TransferHook, encode(token.TransferHookLayout, hook)),
      buildTlvEntry(Type.PausableConfig, encode(token.PausableConfigLayout, pausable)),
      buildTlvEntry(
        Type.ScaledUiAmountConfig,
        encode(token.ScaledUiAmountConfigLayout, { ...scale, newMultiplierEffectiveTimestamp: 4n }),
      ),
      buildTlvEntry(
        Type.InterestBearingConfig,
        encode(token.InterestBearingMintConfigStateLayout, interest),
      ),
      buildTlvEntry(Type.PermanentDelegate, Buffer.alloc(32)),
      buildTlvEntry(Type.DefaultAccountState, Buffer.of(token.AccountState.Frozen)),
      buildTlvEntry(Type.NonTransferable, Buffer.of()),
      buildTlvEntry(Type.MetadataPointer, Buffer.of(1)),
      buildTlvEntry(999, Buffer.of(1, 2, 3)),
      Buffer.alloc(7),
    );
    const [{ extensions }] = await callProbe("decode", [["mint", programs[1], data]]);
    [fees.olderTransferFee.epoch, fees.newerTransferFee.epoch] = [3, 5];
    const multipliers = { multiplier: "1.1", newMultiplier: "0.30000000000000004" };
    const expected = {
      transferFeeConfig: fees,
      transferHook: hook,
      pausableConfig: pausable,
      scaledUiAmountConfig: { ...scale, ...multipliers, newMultiplierEffectiveTimestamp: 4 },
      interestBearingConfig: interest,
      permanentDelegate: { delegate: null },
      defaultAccountState: { accountState: "frozen" },
      nonTransferable: {},
      metadataPointer: { data: "AQ==" },
      unknown999: { data: "AQID" },
    };
    assert.deepEqual(extensions, toPlainJson(expected));
  });

  it("returns nil for data that is not a mint or a token account", async () => {
    const extended = withExtensions(buildTlvEntry(9, Buffer.of()));
    const cases = [
      ["mint", address(), toHex(generateMintData())],
      ["mint", programs[0], extended],
      ["mint", programs[0], toHex(Buffer.alloc(82))],
      ["mint", programs[1], withExtensions(buildTlvEntry(1, Buffer.alloc(108)).subarray(0, 50))],
      ["mint", programs[1], extended.padEnd(355 * 2, "0")],
      ["token_account", programs[0], toHex(generateMintData())],
      ["token_account", programs[0], toHex(Buffer.alloc(165))],
      ["token_account", programs[1], extended],
    ];
    await assertMatchesReference(
      "decode",
      cases.map((args) => [args, false]),
    );
  });
});
