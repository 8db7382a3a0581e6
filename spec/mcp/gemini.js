// The fields of the Gemini API's Schema type. It rejects a request that has any other.
const FIELDS = new Set(
  "anyOf default description enum example format items maxItems maxLength maxProperties maximum minItems minLength minProperties minimum nullable pattern properties propertyOrdering required title type".split(" "),
);

/** The paths of the keywords in `schema` that Gemini or its SDK rejects. */
export function findRejectedKeywords(schema, path = "") {
  if (typeof schema !== "object" || Array.isArray(schema)) return [path];
  const rejected = Object.keys(schema).filter((name) => !FIELDS.has(name));
  if (Array.isArray(schema.type) || (schema.type && schema.anyOf)) rejected.push("type");
  if (schema.enum?.some((value) => typeof value !== "string")) rejected.push("enum");
  if (schema.format && schema.format !== "date-time") rejected.push("format");
  const children = [...Object.entries(schema.properties ?? {}), ...Object.entries(schema.anyOf ?? []), ...("items" in schema ? [["items", schema.items]] : [])];
  return [...rejected.map((name) => `${path}.${name}`), ...children.flatMap(([name, child]) => findRejectedKeywords(child, `${path}.${name}`))];
}
