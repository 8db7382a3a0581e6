// Seeded schemas, numbers and patterns, against Ajv, BigInt and V8.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import Ajv from "ajv";
import Ajv2020 from "ajv/dist/2020.js";
import { createRng } from "../support/rng.js";
import { exact, sendRequests } from "./driver.js";

const { nextInt, pick } = createRng("schemas");
const times = (length, createItem) => Array.from({ length }, createItem);
const createList = (maxLength, createItem) => times(nextInt(maxLength + 1), createItem);

function assertMatchesReference(requests, createValidator) {
  const counts = [0, 0];
  sendRequests("validate", requests).forEach((results, index) => {
    const [schema, ...values] = requests[index];
    assert.equal(results.compileError, undefined, JSON.stringify(schema));
    const isValid = createValidator(schema);
    values.forEach((value, valueIndex) => {
      assert.equal(results[valueIndex] === null, isValid(value), JSON.stringify({ schema, value, result: results[valueIndex] }));
      counts[Number(results[valueIndex] === null)]++;
    });
  });
  assert.ok(Math.min(...counts) > Math.max(...counts) / 20, `unbalanced invalid and valid counts: ${counts}`);
}

const generateName = () => pick(["a", "b", "ab", "type"]);
const generateNames = () => [...new Set(createList(2, generateName))];
const generateObject = (createItem) => Object.fromEntries(createList(3, () => [generateName(), createItem()]));
const generateNumber = () => pick([-1, 0, 0.5, 1, 2, 2.5, 4]);

function generateValue(depth = 2) {
  const kinds = [() => pick([null, true, false]), generateNumber, () => pick(["", "a", "b", "ab", "😀", "\0b"])];
  return pick(depth ? [...kinds, () => createList(3, () => generateValue(depth - 1)), () => generateObject(() => generateValue(depth - 1)), () => generateObject(() => generateValue(depth - 1))] : kinds)();
}

function createSchema(isDraft2020, depth) {
  const generateSubschema = () => (nextInt(8) ? createSchema(isDraft2020, depth - 1) : nextInt(2) === 0);
  const generateChild = () => (nextInt(8) ? generateSubschema() : { $ref: "#" });
  const createNonEmptyList = (createItem) => times(1 + nextInt(3), createItem);
  const generateBranch = () => ({ properties: { ...generateObject(generateChild), type: { const: pick(["a", "b", "ab"]) } }, required: generateNames() });
  const simpleKeywords = [
    () => ({ type: [...new Set(createNonEmptyList(() => pick(["object", "array", "string", "number", "integer", "boolean", "null"])))] }),
    () => pick([{ const: generateValue(1) }, { enum: createNonEmptyList(() => generateValue(1)) }]),
    () => ({ [pick(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"])]: generateNumber() }),
    () => ({ [pick(["min", "max"]) + pick(["Length", "Items", "Properties"])]: nextInt(3) }),
    () => pick([{ multipleOf: pick([0.5, 2]) }, { pattern: pick(["^a", "b$", "^.$"]) }, { uniqueItems: true }, { required: generateNames() }]),
  ];
  const nestingKeywords = [
    () => ({ properties: generateObject(generateChild) }),
    () => ({ patternProperties: { [pick(["^a", "b"])]: generateChild() } }),
    () => ({ [pick(["additionalProperties", "propertyNames", "items"])]: generateChild() }),
    () => ({ [pick(["allOf", "anyOf", "oneOf"])]: createNonEmptyList(generateSubschema) }),
    () => ({ [pick(["anyOf", "oneOf"])]: createNonEmptyList(generateBranch) }),
    () => pick([{ not: generateSubschema() }, { if: generateSubschema(), then: generateSubschema(), else: generateSubschema() }]),
    () => (isDraft2020 ? { prefixItems: createNonEmptyList(generateChild) } : { items: createNonEmptyList(generateChild), additionalItems: generateChild() }),
    () => (isDraft2020 ? { dependentRequired: generateObject(generateNames), dependentSchemas: generateObject(generateSubschema) } : { dependencies: generateObject(pick([generateNames, generateSubschema])) }),
  ];
  return Object.assign({}, ...times(1 + nextInt(2), () => pick(depth ? [...simpleKeywords, ...nestingKeywords] : simpleKeywords)()));
}

describe("validation of seeded input", () => {
  for (const [$schema, Validator] of [["http://json-schema.org/draft-07/schema#", Ajv], ["https://json-schema.org/draft/2020-12/schema", Ajv2020]]) {
    it(`matches Ajv for ${$schema}`, () => {
      const ajv = new Validator({ strict: false, validateSchema: false, allErrors: true, code: { optimize: false } });
      // Ajv's tracking for unevaluatedProperties, which no test here uses, throws on some schemas.
      ajv.opts.unevaluated = false;
      const requests = times(600, () => [{ $schema, ...createSchema(Validator === Ajv2020, 3) }, ...times(30, () => generateValue())]);
      assertMatchesReference(requests, (schema) => ajv.removeSchema().compile(schema));
    });
  }

  it("compares and divides numbers as BigInt does", () => {
    const generateDigits = () => createList(pick([1, 3, 25]), () => pick([0, 0, 1, 5, 9])).join("");
    const generateDecimal = () => exact(pick(["", "-"]) + pick(["0", `1${generateDigits()}`]) + pick(["", `.${generateDigits()}0`]) + pick(["", `e${nextInt(9) - 4}`]));
    function toScaledBigInt(text) {
      const [, integerPart, fraction = "", exponent = 0] = /(-?\d+)(?:\.(\d+))?(?:e(.+))?$/.exec(text);
      return BigInt(integerPart + fraction) * 10n ** BigInt(40 - fraction.length + Number(exponent));
    }
    const rules = { minimum: (a, b) => a >= b, exclusiveMaximum: (a, b) => a < b, const: (a, b) => a === b, multipleOf: (a, b) => a % b === 0n };
    const generateDivisor = () => exact(pick(["1", "0.01", "2.5", "3", "16e-3", "50.0", "9999999999999999999"]));
    const requests = Object.keys(rules).flatMap((keyword) => times(300, () => [{ [keyword]: keyword === "multipleOf" ? generateDivisor() : generateDecimal() }, ...times(30, generateDecimal)]));
    assertMatchesReference(requests, (schema) => (input) => Object.entries(schema).every(([keyword, bound]) => rules[keyword](toScaledBigInt(input), toScaledBigInt(bound))));
  });

  it("matches patterns as V8 does", () => {
    const sets = ["a", "é", "😀", "\\s", "\\S", "\\d", "\\D", "\\w", "\\W", "\\v", "\\n", "\\u00a0", "\\ud83d\\ude00", "\\u{1F600}", "\\p{L}", "\\x00", ":", ".", "\\]"];
    const generateAtom = () => (nextInt(3) ? pick(sets) : `[${pick(["", "^"])}${createList(3, () => pick([...sets, "[", "a-z"])).join("")}]`);
    const generateTerm = () => pick([generateAtom, generateAtom, () => `(${generateAtom()}|${generateAtom()})`])() + pick(["", "", "*", "+?", "{1,2}"]);
    const generatePattern = () => pick(["", "^", "\\b", `(?!${generateAtom()})`]) + times(1 + nextInt(2), generateTerm).join("") + pick(["", "$"]);
    const generateSubject = () => createList(3, () => pick([..."aZ7_é😀 \t\n\r\v\0:.[]\x85\xa0\u0663\u180e\u2028\u3000\ufeff"])).join("");
    // V8 also tries an empty match between the halves of a surrogate pair, which its standard does not.
    const isValid = (schema) => (input) => new RegExp(`^[^]*?(?:${schema.pattern})`, "u").test(input);
    assertMatchesReference(times(2000, () => [{ pattern: generatePattern() }, ...times(20, generateSubject)]), isValid);
  });
});
