// Seeded JSON documents, valid and mutated.
import { createRng } from "../support/rng.js";

const NUMBERS = ["0", "-0", "1.0", "1E5", "1e999", "-1e-999", "0.30000000000000004", "5000000000000001", "9007199254740993", "18446744073709551615", "1000000000000000"];
const CHARACTERS = [...'az 09-e"\\/{}[],:u', "\0", "\x01", "\b", "\t", "\n", "\f", "\r", "\x1f", "\x7f", "\x80", "é", "\u07ff", "\u0800", "\u202e", "\ud7ff", "\ue000", "\ufeff", "\uffff", "😀", "\u{10ffff}", "\\u0000", "plain text, longer than a vector"];
const MUTATIONS = [...'"\\/{}[],:-+.eE019 \t\n\r\f\v\0\x1f\x7fxu', "true", "nul", "NaN", "//", "\\u", "\\ud800", "\\udc00", "\\u0000", "\\u00g0", "\x80", "\xc0\x80", "\xc2", "\xe0\x9f\xbf", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xff", "\xef\xbb\xbf", '"":0,'].map((text) => Buffer.from(text, "latin1"));

export function createGenerator(seed) {
  const { nextInt, pick } = createRng(seed);
  const createList = (maxLength, createItem) => Array.from({ length: nextInt(maxLength + 1) }, createItem);
  const generateDigits = () => nextInt(10) + createList(pick([2, 20, 90]), () => nextInt(10)).join("");
  const generateWhitespace = () => pick(["", "", "", " ", "\r\n", "\t"]);
  const generateText = () => createList(6, () => pick(CHARACTERS)).join("");

  function generateNumber() {
    if (nextInt(4) === 0) return pick(NUMBERS);
    const fraction = nextInt(3) ? "" : `.${generateDigits()}`;
    const exponent = nextInt(4) ? "" : pick(["e", "E", "e+", "E-"]) + generateDigits();
    return pick(["", "-"]) + pick(["0", 1 + nextInt(9) + generateDigits()]) + fraction + exponent;
  }

  function escapeCharacter(character) {
    if (nextInt(3)) return character === "/" ? pick(["/", "\\/"]) : JSON.stringify(character).slice(1, -1);
    const hex = (unit) => unit.charCodeAt(0).toString(16).padStart(4, "0");
    return character.split("").map((unit) => `\\u${pick([hex(unit), hex(unit).toUpperCase()])}`).join("");
  }

  const createLiteral = (text) => ({ text, compact: text });
  const createString = (value) => ({ text: `"${[...value].map(escapeCharacter).join("")}"`, compact: JSON.stringify(value) });
  const createContainer = ([open, close], items) => ({
    text: open + generateWhitespace() + items.map((item) => item.text).join(`,${generateWhitespace()}`) + close,
    compact: open + items.map((item) => item.compact).join(",") + close,
  });

  function generateMember(name, depth) {
    const [key, value] = [createString(name), document(depth)];
    return { text: `${key.text}${generateWhitespace()}:${value.text}`, compact: `${key.compact}:${value.compact}` };
  }

  // Returns { text, compact }: `text` has random spacing and escapes, and `compact` is its minimal
  // serialization.
  function document(depth = 3) {
    const maxLength = nextInt(20) ? 3 : 20;
    const kinds = [
      () => createLiteral(pick(["true", "false", "null"])),
      () => createLiteral(generateNumber()),
      () => createString(generateText()),
      () => createContainer("[]", createList(maxLength, () => document(depth - 1))),
      () => createContainer("{}", [...new Set(createList(maxLength, generateText))].map((name) => generateMember(name, depth - 1))),
    ];
    const { text, compact } = pick(depth === 0 ? kinds.slice(0, 3) : depth === 3 && nextInt(5) ? kinds.slice(3) : kinds)();
    return { text: generateWhitespace() + text + generateWhitespace(), compact };
  }

  function createMutatedDocument() {
    let bytes = Buffer.from(document().text);
    for (let edits = 1 + nextInt(2); edits > 0; edits--) {
      const offset = nextInt(bytes.length + 1);
      const added = pick([pick(MUTATIONS), pick(MUTATIONS), Buffer.of(nextInt(256)), Buffer.of(), bytes.subarray(nextInt(offset), offset)]);
      bytes = Buffer.concat([bytes.subarray(0, offset), added, bytes.subarray(offset + pick([0, 0, 0, 1, 1, 2, bytes.length]))]);
    }
    return bytes;
  }

  return { document, createMutatedDocument };
}
