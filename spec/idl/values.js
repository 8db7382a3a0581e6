// Seeded random values of IDL types, in solua's form.

/** @typedef {import("../support/rng.js").Random} Random */

/**
 * Returns [name, type] for each of `fields`. Tuple fields are named "0", "1" and so on.
 * @param {any[]} [fields]
 * @returns {[string, any][]}
 */
export const listFields = (fields = []) =>
  fields.map((field, index) => (field.name ? [field.name, field.type] : [String(index), field]));

/** @type {(idl: any, type: any) => any} */
export const getTypeBody = (idl, type) =>
  type.defined ? idl.types.find((/** @type {any} */ { name }) => name === type.defined.name).type : type;

/** @type {(random: Random, type: string) => string | number} */
function generateInteger(random, type) {
  const bits = Number(type.slice(1));
  const signBit = 1n << BigInt(bits - 1);
  const randomBits = BigInt(`0x${random.bytes(bits / 8).toString("hex")}`);
  const raw = random.pick([0n, -1n, signBit, signBit - 1n, randomBits >> BigInt(random.nextInt(bits)), randomBits, randomBits]);
  const value = type[0] === "i" ? BigInt.asIntN(bits, raw) : BigInt.asUintN(bits, raw);
  return bits < 64 ? Number(value) : String(value);
}

/** @type {Record<string, (random: Random) => unknown>} */
const PRIMITIVES = {
  bool: (random) => random.nextInt(2) === 1,
  f32: (random) => Math.fround((random.nextInt(2e9) - 1e9) * 10 ** (random.nextInt(50) - 30)),
  f64: (random) => (random.nextInt(2e9) - 1e9) * 10 ** (random.nextInt(500) - 250),
  string: (random) => random.some(6, () => random.pick([..."ab\"\\\n\0é€😀"])).join(""),
  bytes: (random) => random.bytes(random.nextInt(12)).toString("base64"),
  pubkey: (random) => (random.nextInt(8) ? random.key() : "1".repeat(32)),
};

/**
 * @param {Random} random
 * @param {any} idl An IDL in the current format, with no generics
 * @param {any} type A type, or the body of a definition
 * @returns {any}
 */
export function generateValue(random, idl, type) {
  if (typeof type === "string") return PRIMITIVES[type]?.(random) ?? generateInteger(random, type);
  /** @param {any} inner */
  const generate = (inner) => generateValue(random, idl, inner);
  const body = getTypeBody(idl, type);
  if (body.alias) return generate(body.alias);
  if (body.option) return random.nextInt(3) ? generate(body.option) : null;
  if (body.vec) return random.some(3, () => generate(body.vec));
  if (body.array) return Array.from({ length: body.array[1] }, () => generate(body.array[0]));
  if (body.variants) {
    /** @type {any} */
    const { name, fields } = random.pick(body.variants);
    return { [name]: generate({ fields }) };
  }
  return Object.fromEntries(listFields(body.fields).map(([name, inner]) => [name, generate(inner)]));
}
