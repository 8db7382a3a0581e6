// Builds a value for an OpenAPI schema, with every optional property near the top. It shares no code
// with the importer.

const FULL_DEPTH = 3;
const STRINGS_BY_FORMAT = { date: "2026-02-28", "date-time": "2026-02-28T10:00:00+02:00", byte: "+/8=" };
/** Has a character that is reserved in each part of a request, but no list delimiter. */
const RESERVED_TEXT = "a&b=c/d?e#f%g+é";

export function resolveReference(document, value) {
  if (typeof value?.$ref !== "string") return value;
  const { $ref, ...siblings } = value;
  const tokens = decodeURIComponent($ref).split("/").slice(1);
  const target = tokens.reduce((parent, token) => parent[token.replaceAll("~1", "/").replaceAll("~0", "~")], document);
  return { ...resolveReference(document, target), ...siblings };
}

/** Merges `schema` with its `allOf`, and with the first branch of each union that is not null. */
export function flattenSchema(document, schema, depth = 0) {
  const { allOf = [], oneOf, anyOf, ...own } = resolveReference(document, schema) ?? {};
  const branches = [oneOf, anyOf].map((union) => union?.find((branch) => branch.type !== "null")).filter(Boolean);
  const parts = depth > 8 ? [] : [...allOf, ...branches].map((part) => flattenSchema(document, part, depth + 1));
  return [...parts, own].reduce((merged, part) => {
    const properties = { ...merged.properties };
    for (const [name, property] of Object.entries(part.properties ?? {}))
      properties[name] = Object.hasOwn(properties, name) ? { allOf: [properties[name], property] } : property;
    return {
      ...merged,
      ...(part.enum?.length && { const: undefined }),
      ...part,
      ...((merged.properties || part.properties) && { properties }),
      required: [merged.required, part.required].filter(Array.isArray).flat(),
    };
  }, {});
}

/** Returns a match of a simple regular expression, with `repetitions` of each unbounded atom. */
function buildMatch(pattern, repetitions) {
  const token = /(\\.|\[(?:\\.|[^\]])*\]|\((?:\\.|\[[^\]]*\]|[^()]|\([^()]*\))*\)|.)(?:\{(\d+)(,)?\d*\}|([*+?]))?/gsu;
  let text = "";
  for (const [, atom, count, , quantifier] of pattern.matchAll(token)) {
    if (atom === "|") break;
    if (atom === "^" || atom === "$" || /^\(\?[=!<]/.test(atom)) continue;
    if (atom === "?") continue; // a lazy quantifier
    const character = atom.startsWith("(")
      ? buildMatch(atom.slice(1, -1).replace(/^\?:/, ""), repetitions)
      : ([..."b7Z-_.:/@+ "].find((candidate) => new RegExp(`^${atom}$`).test(candidate)) ?? atom.replace(/^\[?\\?(.).*/, "$1"));
    text += character.repeat(count ? Math.max(count, 1) : quantifier && quantifier !== "?" ? repetitions : 1);
  }
  return text;
}

function buildString(schema, index) {
  const { pattern, minLength = 0, maxLength = Infinity } = schema;
  if (STRINGS_BY_FORMAT[schema.format]) return STRINGS_BY_FORMAT[schema.format];
  if (!pattern) return (index + RESERVED_TEXT).padEnd(minLength, "x").slice(0, maxLength);
  const match = buildMatch(pattern, 1);
  const candidates = [match.replace(/\d$/, index + 1), match, buildMatch(pattern, minLength), schema.example, ...(schema.examples ?? [])];
  const isValid = (text) => typeof text === "string" && text.length >= minLength && new RegExp(pattern).test(text);
  return candidates.find(isValid) ?? candidates[0];
}

export function buildSample(document, reference, depth = 0, index = 0) {
  const schema = flattenSchema(document, reference);
  const type = [schema.type].flat().find((name) => name !== "null") ?? (schema.properties ? "object" : schema.items && "array");
  const values = (schema.const === undefined ? schema.enum : [schema.const])?.filter((value) => value !== null);
  if (values?.length && type !== "array") {
    const value = values[index % values.length];
    return type === "string" ? String(value) : value;
  }
  if (schema.type === "null") return null;
  if (type === "boolean") return index % 2 === 1;
  if (type === "integer" || type === "number") {
    const lowest = Math.max(schema.minimum ?? 0, Number(schema.exclusiveMinimum ?? 0), 0) + 1 + index;
    const highest = typeof schema.exclusiveMaximum === "number" ? schema.exclusiveMaximum - 0.5 : schema.maximum;
    return Math.min(Math.ceil(lowest / (schema.multipleOf ?? 1)) * (schema.multipleOf ?? 1), highest ?? Infinity);
  }
  if (type === "array") {
    const length = Math.max(schema.minItems ?? 0, depth > FULL_DEPTH ? 0 : Math.min(2, schema.maxItems ?? 2));
    const items = Array.from({ length }, (_, item) => buildSample(document, schema.items, depth + 1, item));
    return schema.uniqueItems ? [...new Map(items.map((item) => [JSON.stringify(item), item])).values()] : items;
  }
  if (type !== "object") return buildString(schema, index);
  const properties = { ...Object.fromEntries(schema.required.map((name) => [name, {}])), ...schema.properties };
  return Object.fromEntries(
    Object.entries(properties)
      .filter(([name]) => depth < FULL_DEPTH || schema.required.includes(name))
      .filter(([, property]) => property !== false && !flattenSchema(document, property).readOnly)
      .map(([name, property]) => [name, buildSample(document, property, depth + 1)]),
  );
}
