// Benchmarks loading an IDL and decoding accounts to JSON against @coral-xyz/anchor, using IDLs
// published on npm. Both sides start from data in memory, and must produce equal results.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import anchor from "@coral-xyz/anchor";
import { convertLegacyIdl } from "../../../spec/idl/legacy.js";
import { fetchIdl, REAL_IDLS } from "../../../spec/idl/packages.js";
import { generateValue } from "../../../spec/idl/values.js";
import { createRng } from "../../../spec/support/rng.js";
import {
  buildDirectory,
  formatDuration,
  isQuickRun,
  measureInterleaved,
  printRatios,
  printTable,
  timeFunction,
} from "../lib/index.js";

const seconds = isQuickRun ? 0.05 : 0.4;
const random = createRng("benchmark");

/** @type {(idl: string, requests: object[]) => any[]} */
function runIdlDriver(idl, requests) {
  const input = [{ load: idl }, ...requests].map((request) => `${JSON.stringify(request)}\n`).join("");
  const output = execFileSync(join(buildDirectory, "drivers/idl"), { input, encoding: "utf8", maxBuffer: 1 << 30 });
  const responses = output
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  for (const response of responses) assert.ifError(response.error);
  return responses.slice(1).map((response) => response.data);
}

/**
 * A JSON.stringify replacer that writes a BN in decimal, as solua does. The library's default is hex.
 * @this {any}
 * @param {string} key
 * @param {unknown} value
 */
function replaceBigNumber(key, value) {
  return anchor.BN.isBN(this[key]) ? this[key].toString() : value;
}

/** @type {(publishedIdl: any, loadWithLibrary: (idl: any) => unknown) => Record<string, () => any>} */
function createLoadCandidates(publishedIdl, loadWithLibrary) {
  const text = JSON.stringify(publishedIdl);
  // The library cannot read the legacy format, so it receives a converted IDL. solua's time includes
  // the conversion.
  const converted = JSON.stringify({ ...convertLegacyIdl(publishedIdl), address: random.key() });
  return {
    solua: () => runIdlDriver(text, [{ load: text, seconds }])[0],
    anchor: () => timeFunction(() => loadWithLibrary(JSON.parse(converted))),
  };
}

/** @type {(publishedIdl: any, name: string, count: number) => Record<string, () => any>} */
function createDecodeCandidates(publishedIdl, name, count) {
  const [text, idl] = [JSON.stringify(publishedIdl), convertLegacyIdl(publishedIdl)];
  const values = Array.from({ length: Math.min(count, 100) }, () => generateValue(random, idl, { defined: { name } }));
  const distinct = runIdlDriver(
    text,
    values.map((encode) => ({ in: "accounts", name, encode })),
  );
  const decode = Array.from({ length: count }, (_, index) => distinct[index % distinct.length]);
  const buffers = decode.map((data) => Buffer.from(data, "base64"));
  const coder = new anchor.BorshAccountsCoder(idl);
  const decodeWithLibrary = () =>
    JSON.stringify(
      buffers.map((data) => coder.decode(name, data)),
      replaceBigNumber,
    );
  assert.deepEqual(runIdlDriver(text, [{ in: "accounts", decode }])[0], JSON.parse(decodeWithLibrary()));
  return {
    solua: () => runIdlDriver(text, [{ in: "accounts", decode, seconds }])[0],
    anchor: () => timeFunction(decodeWithLibrary),
  };
}

const [drift, orca] = [REAL_IDLS.drift, REAL_IDLS.orca].map(fetchIdl);
/** @type {any} */
const provider = { connection: {} };
const cases = {
  "Load Drift's IDL, against new Program": createLoadCandidates(drift, (idl) => new anchor.Program(idl, provider)),
  "Load Drift's IDL, against new BorshCoder": createLoadCandidates(drift, (idl) => new anchor.BorshCoder(idl)),
  "Decode a small account: Orca's Position": createDecodeCandidates(orca, "Position", 1),
  "Decode a large account: Orca's TickArray": createDecodeCandidates(orca, "TickArray", 1),
  "Decode 10,000 Positions": createDecodeCandidates(orca, "Position", 10_000),
};
const results = [];
for (const [label, candidates] of Object.entries(cases))
  results.push({ label, times: await measureInterleaved(candidates) });

printTable(
  "Anchor IDLs",
  results.map(({ label, times }) => ({
    "": label,
    solua: formatDuration(times.solua),
    "@coral-xyz/anchor": formatDuration(times.anchor),
  })),
);
printRatios(
  "Speed against @coral-xyz/anchor",
  results.map(({ label, times }) => ({ label, value: times.anchor / times.solua, atLeast: 5 })),
);
