// Links one object file from clang's BPF target into a Solana program (SBPF v3).
// lld does not support BPF relocations, so this applies the two types that the vault needs.

const R_BPF_64_64 = 1; // loads the address of read-only data
const R_BPF_64_32 = 10; // calls a function
const SHT_SYMTAB = 2;
const SHT_REL = 9;
const HEADER_SIZE = 64;
const SEGMENT_HEADER_SIZE = 56;
const CODE_ADDRESS = 1n << 32n;

/**
 * Returns the MurmurHash3 of `name`, which is the number of the system call with that name.
 * @param {string} name
 */
function murmur3(name) {
  /** @type {(value: number, bits: number) => number} */
  const rotate = (value, bits) => (value << bits) | (value >>> (32 - bits));
  const padded = Buffer.from(`${name}\0\0\0`);
  let hash = 0;
  for (let byteOffset = 0; byteOffset < name.length; byteOffset += 4) {
    hash ^= Math.imul(
      rotate(Math.imul(padded.readInt32LE(byteOffset), 0xcc9e2d51), 15),
      0x1b873593,
    );
    if (byteOffset + 4 <= name.length) hash = Math.imul(rotate(hash, 13), 5) + 0xe6546b64;
  }
  hash ^= name.length;
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (hash ^ (hash >>> 16)) >>> 0;
}

/**
 * @param {Buffer} table
 * @param {number} size
 */
const splitRows = (table, size) =>
  Array.from({ length: table.length / size }, (_, i) => table.subarray(i * size, (i + 1) * size));

/** @param {Buffer} object */
function readObject(object) {
  const table = object.subarray(object.readUInt32LE(40)).subarray(0, object.readUInt16LE(60) * 64);
  const contents = splitRows(table, 64).map((row) =>
    object.subarray(row.readUInt32LE(24)).subarray(0, row.readUInt32LE(32)),
  );
  // clang stores section names and symbol names in one string table.
  const names = contents[object.readUInt16LE(62)];
  /** @param {Buffer} row */
  const readName = (row) =>
    names.toString("latin1", row.readUInt32LE(), names.indexOf(0, row.readUInt32LE()));
  const sections = splitRows(table, 64).map((row, i) => ({
    name: readName(row),
    type: row.readUInt32LE(4),
    bytes: contents[i],
  }));
  const symbols = sections
    .filter(({ type }) => type === SHT_SYMTAB)
    .flatMap(({ bytes }) => splitRows(bytes, 24))
    .map((row) => ({
      name: readName(row),
      section: row.readUInt16LE(6),
      value: row.readUInt32LE(8),
    }));
  return { sections, symbols };
}

/**
 * @param {Buffer} data
 * @param {Buffer} code
 * @param {number} entry
 */
function writeProgram(data, code, entry) {
  const headers = Buffer.alloc(HEADER_SIZE + 2 * SEGMENT_HEADER_SIZE);
  headers.write("\x7fELF\x02\x01\x01", "latin1"); // 64 bits, little-endian
  headers.writeUInt16LE(3, 16); // a shared object
  headers.writeUInt16LE(247, 18); // for BPF
  headers.writeUInt32LE(1, 20);
  headers.writeBigUInt64LE(CODE_ADDRESS + BigInt(entry), 24);
  headers.writeUInt32LE(HEADER_SIZE, 32);
  headers.writeUInt32LE(3, 48); // SBPF v3
  [HEADER_SIZE, SEGMENT_HEADER_SIZE, 2, 64].forEach((value, i) =>
    headers.writeUInt16LE(value, 52 + 2 * i),
  );
  const segments = [
    { flags: 4, offset: headers.length, address: 0n, size: data.length },
    { flags: 1, offset: headers.length + data.length, address: CODE_ADDRESS, size: code.length },
  ];
  segments.forEach(({ flags, offset, address, size }, i) => {
    const header = headers.subarray(HEADER_SIZE + i * SEGMENT_HEADER_SIZE);
    header.writeUInt32LE(1); // PT_LOAD
    header.writeUInt32LE(flags, 4);
    [offset, address, address, size, size, 8].forEach((value, j) =>
      header.writeBigUInt64LE(BigInt(value), 8 + 8 * j),
    );
  });
  return Buffer.concat([headers, data, code]);
}

/**
 * Returns the linked program. Throws if `object` has writable globals, pointer tables or calls to
 * non-static functions.
 * @param {Buffer} object
 */
export function link(object) {
  const { sections, symbols } = readObject(object);
  const entry = symbols.find(({ name }) => name === "entrypoint");
  if (!entry) throw new Error("the program has no entrypoint");
  const code = Buffer.from(sections[entry.section].bytes);

  let data = Buffer.alloc(0);
  /** @type {Map<number, number>} The offset in `data` of each read-only section, by section index. */
  const sectionOffsets = new Map();
  sections.forEach(({ name, bytes }, i) => {
    if (!name.startsWith(".rodata")) return;
    sectionOffsets.set(i, data.length);
    data = Buffer.concat([data, bytes, Buffer.alloc(-bytes.length & 7)]);
  });

  for (const { name, bytes } of sections.filter(({ type }) => type === SHT_REL)) {
    if (name !== ".rel.text") throw new Error(`unsupported relocation section ${name}`);
    for (const row of splitRows(bytes, 16)) {
      const instruction = code.subarray(row.readUInt32LE());
      const type = row.readUInt32LE(8);
      const symbol = symbols[row.readUInt32LE(12)];
      const sectionOffset = sectionOffsets.get(symbol.section);
      if (type === R_BPF_64_64 && sectionOffset !== undefined) {
        instruction.writeUInt32LE(sectionOffset + symbol.value + instruction.readUInt32LE(4), 4);
      } else if (type === R_BPF_64_32 && symbol.section === 0) {
        instruction[1] = 0;
        instruction.writeUInt32LE(murmur3(symbol.name), 4);
      } else {
        throw new Error(`cannot link ${symbol.name || sections[symbol.section].name}`);
      }
    }
  }
  return writeProgram(data, code, entry.value);
}
