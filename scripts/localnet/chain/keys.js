// Addresses and ed25519 keys. Signing is synchronous, so that request handlers never interleave.
import {
  createHash,
  createPrivateKey,
  createPublicKey,
  randomBytes,
  sign,
  verify,
} from "node:crypto";
import {
  address as toAddress,
  getBase58Decoder,
  getBase58Encoder,
  isOffCurveAddress,
} from "@solana/kit";

/**
 * @typedef {object} Keypair
 * @property {string} address
 * @property {number[]} secretKey Seed and public key, as in a Solana CLI key file.
 * @property {(message: Uint8Array) => Buffer} sign
 */

export const toBase58 = getBase58Decoder().decode;

/** @param {string} text */
export const fromBase58 = (text) => Buffer.from(getBase58Encoder().encode(text));

/** Returns a random address that is on the Ed25519 curve, like a wallet's. */
export const randomAddress = () => createKeypair().address;

/** @param {...(string | Uint8Array)} parts */
export function sha256(...parts) {
  return parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest();
}

/**
 * @param {Uint8Array} [seed] 32 bytes.
 * @returns {Keypair}
 */
export function createKeypair(seed = randomBytes(32)) {
  const key = createPrivateKey({ key: seed, format: "raw-private", asymmetricKeyType: "ed25519" });
  const publicKey = createPublicKey(key).export({ format: "raw-public" });
  return {
    address: toBase58(publicKey),
    secretKey: [...seed, ...publicKey],
    sign: (message) => sign(null, message, key),
  };
}

/**
 * @param {string} signer
 * @param {Uint8Array} message
 * @param {Uint8Array} signature
 */
export function isSignedBy(signer, message, signature) {
  const key = { kty: "OKP", crv: "Ed25519", x: fromBase58(signer).toString("base64url") };
  return verify(null, message, { key, format: "jwk" }, signature);
}

/**
 * Returns the program-derived address (PDA) of `seeds` under `programId`. Unlike kit's, it is synchronous.
 * @param {string} programId
 * @param {(string | Uint8Array)[]} seeds
 * @returns {string}
 */
export function findAddress(programId, seeds) {
  for (let bump = 255; ; bump--) {
    const hash = sha256(...seeds, Buffer.of(bump), fromBase58(programId), "ProgramDerivedAddress");
    const address = toAddress(toBase58(hash));
    if (isOffCurveAddress(address)) return address;
  }
}
