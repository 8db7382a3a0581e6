// Token names and symbols: canonical mints, Metaplex and Token-2022 metadata, and imitations.
import assert from "node:assert/strict";
import { after, describe, it } from "node:test";
import { NATIVE_MINT, NATIVE_MINT_2022 } from "@solana/spl-token";
import { TOKEN_2022_PROGRAM, randomAddress, startLocalnet } from "../../scripts/localnet/localnet.js";
import { MAINNET } from "../support/mock_rpc.js";
import { startSolua } from "../support/solua.js";
import { encodeMetadata, setMetaplexMetadata } from "./metadata.js";

const USDC = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v";
const DEVNET_USDC = "4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU";

const net = await startLocalnet({ slotMs: 0, vault: false, genesisHash: MAINNET });
const solua = await startSolua({ env: net.env });
after(() => Promise.all([solua.stop(), net.close()]));

const pickIdentity = ({ name, symbol, identity, imitates }) =>
  JSON.parse(JSON.stringify({ name, symbol, identity, imitates }));
const getIdentity = async (mint) => pickIdentity(await solua.data("solana.mint", { mint }));

function createMetaplexMint(name, symbol, address) {
  const mint = net.setMint({ address });
  setMetaplexMetadata(net, mint, name, symbol);
  return mint;
}

function createToken2022Mint(name, symbol) {
  const address = randomAddress();
  const extensions = [{ type: 19, data: encodeMetadata(address, name, symbol) }];
  return net.setMint({ address, programId: TOKEN_2022_PROGRAM, extensions });
}

describe("token identity", () => {
  it("is the issuer's claim for Metaplex and Token-2022 metadata, in all three tools", async () => {
    const expected = { name: "Pebble", symbol: "PEB", identity: "issuer_claim" };
    for (const mint of [createMetaplexMint("Pebble", "PEB"), createToken2022Mint("Pebble", "PEB")]) {
      const owner = randomAddress();
      await net.setTokenAccount({ mint, owner, amount: 5n });
      assert.deepEqual(await getIdentity(mint), expected);
      assert.deepEqual(pickIdentity(await solua.data("solana.token_balance", { owner, mint })), expected);
      assert.deepEqual((await solua.data("solana.tokens", { owner })).tokens.map(pickIdentity), [expected]);
    }
  });

  it("is canonical for USDC and wrapped SOL, whatever their metadata says", async () => {
    assert.deepEqual(await getIdentity(createMetaplexMint("Other", "OTHER", USDC)), { name: "USD Coin", symbol: "USDC", identity: "canonical" });
    for (const mint of [NATIVE_MINT, NATIVE_MINT_2022])
      assert.deepEqual(await getIdentity(net.setMint({ address: mint.toBase58() })), { name: "Wrapped SOL", symbol: "SOL", identity: "canonical" });
  });

  it("is not canonical for devnet's USDC address on mainnet", async () => {
    const { identity, imitates } = await getIdentity(createMetaplexMint("Coin", "USDC", DEVNET_USDC));
    assert.deepEqual([identity, imitates], ["issuer_claim", "USDC"]);
  });

  it("flags a symbol that differs from a canonical one by case, punctuation or look-alikes", async () => {
    const imitations = {
      USDC: ["USDC", "usdc", " USDC ", "$USDC", "U$DC", "U5DC", "U.S.D.C", "USD\u0421", "USD\u03f9", "U\u0405DC", "US\u200bDC", "USDC\u3164", "ＵＳＤＣ", "𝐔𝐒𝐃𝐂", "ÚSDÇ", "ᴜꜱᴅᴄ", "USDC✅"],
      SOL: ["S0L", "SOl", "soI", "wSOL", "S\u039fL"],
      USDT: ["USD₮"],
    };
    for (const [expected, symbols] of Object.entries(imitations))
      for (const symbol of symbols) {
        const result = await solua.data("solana.mint", { mint: createToken2022Mint("Coin", symbol) });
        assert.equal(result.imitates, expected, symbol);
        assert.match(result.warning, new RegExp(`is not ${expected}`));
      }
    for (const symbol of ["USD", "USDS", "bSOL", "SOLO", "狗狗币", "SOL币", "$", ""])
      assert.equal((await getIdentity(createToken2022Mint("Coin", symbol))).imitates, undefined, symbol);
  });

  it("flags a canonical name, and a Metaplex symbol that Token-2022 metadata overrides", async () => {
    assert.equal((await getIdentity(createMetaplexMint("USD Coin", "X"))).imitates, "USDC");
    const mint = createToken2022Mint("Pebble", "PEB");
    setMetaplexMetadata(net, mint, "Coin", "USDT");
    assert.deepEqual(await getIdentity(mint), { name: "Pebble", symbol: "PEB", identity: "issuer_claim", imitates: "USDT" });
  });

  it("escapes control characters and invalid UTF-8, and truncates a long name", async () => {
    const { name, symbol } = await getIdentity(createToken2022Mint("a\n\u202e" + "b".repeat(500), Buffer.of(65, 0xff)));
    assert.equal(name, `a\\u000a\\u202e${"b".repeat(59)}…`);
    assert.equal(symbol, "A\\xff");
  });

  it("is absent for metadata that is truncated, of another mint, or of another program", async () => {
    for (const corrupt of [
      (account) => ({ ...account, data: account.data.subarray(0, 80) }),
      (account) => ({ ...account, data: Buffer.from(account.data).fill(1, 33, 65) }),
      (account) => ({ ...account, owner: randomAddress() }),
    ]) {
      const mint = net.setMint();
      const address = setMetaplexMetadata(net, mint, "Pebble", "PEB");
      net.setAccount(address, corrupt(net.account(address)));
      assert.deepEqual(await getIdentity(mint), {});
    }
  });
});
