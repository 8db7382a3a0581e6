// Token metadata accounts for tests.
import { PublicKey } from "@solana/web3.js";

const METAPLEX = new PublicKey("metaqbxxUerdq28cj1RbAWkYQm3ybzjb6a8bt518x1s");

/** Encodes the fields that Metaplex and Token-2022 share: authority, mint, name, symbol and URI. */
export function encodeMetadata(mint, name, symbol) {
  const strings = [name, symbol, ""].map((text) => Buffer.from(text));
  return Buffer.concat([
    Buffer.alloc(32),
    new PublicKey(mint).toBuffer(),
    ...strings.flatMap((bytes) => [Buffer.from(Uint32Array.of(bytes.length).buffer), bytes]),
  ]);
}

/** Writes the Metaplex account of `mint`, and returns its address. */
export function setMetaplexMetadata(net, mint, name, symbol) {
  const seeds = [Buffer.from("metadata"), METAPLEX.toBuffer(), new PublicKey(mint).toBuffer()];
  const address = PublicKey.findProgramAddressSync(seeds, METAPLEX)[0].toBase58();
  const fields = encodeMetadata(mint, name.padEnd(32, "\0"), symbol.padEnd(10, "\0"));
  net.setAccount(address, { owner: METAPLEX.toBase58(), data: Buffer.concat([Buffer.of(4), fields]) });
  return address;
}
