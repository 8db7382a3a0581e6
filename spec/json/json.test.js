import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { describe, it } from "node:test";
import { createGenerator } from "./documents.js";

const SEED = Number(process.env.SOLUA_SEED ?? 1);
const DRIVER = `${process.env.SOLUA_BUILD ?? "build"}/drivers/json`;
const utf8 = new TextDecoder("utf-8", { fatal: true });

// Returns { text } or { error } for each document.
function runDriver(mode, documents) {
  const input = documents.map((document) => `${mode} ${Buffer.from(document).toString("hex")}\n`).join("");
  const lines = execFileSync(DRIVER, { input, maxBuffer: 1 << 28, encoding: "latin1" }).split("\n").slice(0, -1);
  assert.equal(lines.length, documents.length);
  return lines.map((line) => ({ [line.startsWith("ok") ? "text" : "error"]: utf8.decode(Buffer.from(line.slice(3), "hex")) }));
}

// The reference parser: a strict UTF-8 decoder, then JSON.parse.
function parseStrictly(document) {
  try {
    const text = utf8.decode(document);
    return { text, value: JSON.parse(text) };
  } catch {
    return null;
  }
}

// Detects the constructs in `text` that JSON.parse accepts but a request must not contain.
function getEdgeCases(text) {
  const edgeCases = { hasDuplicateKey: false, hasLoneSurrogate: false };
  const scopes = [];
  for (const [token, string, colon] of text.matchAll(/("(?:[^"\\]|\\.)*")(\s*:)?|[{}]/g)) {
    if (token === "{") scopes.push(new Set());
    else if (token === "}") scopes.pop();
    else {
      const value = JSON.parse(string);
      edgeCases.hasLoneSurrogate ||= !value.isWellFormed();
      if (!colon) continue;
      edgeCases.hasDuplicateKey ||= scopes.at(-1).has(value);
      scopes.at(-1).add(value);
    }
  }
  return edgeCases;
}

// Returns the minimal serialization of the valid JSON `text`, with its numbers unchanged.
function compactJson(text) {
  return text.replace(/"(?:[^"\\]|\\.)*"|\s+/g, (token) => (token[0] === '"' ? JSON.stringify(JSON.parse(token).toWellFormed()) : ""));
}

describe(`generated JSON (seed ${SEED})`, () => {
  const { document } = createGenerator(SEED);
  const documents = Array.from({ length: 3000 }, () => document());
  const texts = documents.map(({ text }) => text);

  for (const mode of ["request", "response", "copy"]) {
    it(`round-trips to its compact form in mode ${mode}`, () => {
      runDriver(mode, texts).forEach((result, i) => assert.deepEqual(result, { text: documents[i].compact }, texts[i]));
    });
  }

  it("round-trips to the same value when indented", () => {
    runDriver("readable", texts).forEach(({ text }, i) => assert.equal(compactJson(text), documents[i].compact));
  });
});

describe(`mutated JSON (seed ${SEED})`, () => {
  const { createMutatedDocument } = createGenerator(SEED);
  const documents = Array.from({ length: 12000 }, createMutatedDocument);
  const references = documents.map(parseStrictly);

  function assertMatchesReference(mode, accepts) {
    let acceptedCount = 0;
    runDriver(mode, documents).forEach(({ text }, i) => {
      const expected = references[i] && accepts(references[i]) ? compactJson(references[i].text) : undefined;
      assert.equal(text && compactJson(text), expected, `${mode} ${documents[i].toString("hex")}`);
      if (text) acceptedCount++;
    });
    assert.ok(acceptedCount > 200 && acceptedCount < documents.length - 200, `${acceptedCount} accepted`);
  }

  it("is accepted in a response exactly if JSON.parse accepts it", () => assertMatchesReference("response", () => true));

  it("is also rejected in a request for a duplicate key or a lone surrogate", () =>
    assertMatchesReference("request", ({ text }) => !Object.values(getEdgeCases(text)).includes(true)));

  it("is accepted by the array scanner exactly if JSON.parse returns an array", () => assertMatchesReference("array", ({ value }) => Array.isArray(value)));

  it("is accepted by the object scanner exactly if JSON.parse returns an object", () => assertMatchesReference("object", ({ text }) => text.trimStart().startsWith("{")));
});
