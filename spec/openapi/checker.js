// Imports an OpenAPI file, calls each tool against a loopback server, and compares the request that
// arrives with the one that the file describes.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { createTempDirectory, runSolua, startSolua } from "../support/solua.js";
import { buildSample, flattenSchema, resolveReference } from "./samples.js";

const METHODS = ["get", "put", "post", "delete", "patch", "options"];
const FORM = "application/x-www-form-urlencoded";
const SECRET = "secret-value";

const isContainer = (value) => typeof value === "object" && value !== null;
const toText = (value) => (isContainer(value) ? JSON.stringify(value) : String(value));
const getScheme = (document, name) => resolveReference(document, document.components.securitySchemes[name]);
const sortPairs = (pairs) => pairs.toSorted(([a], [b]) => a.localeCompare(b));

function listDeepPairs(name, value) {
  if (!isContainer(value)) return [[name, toText(value ?? "")]];
  return Object.entries(value).flatMap(([key, item]) => listDeepPairs(`${name}[${key}]`, item));
}

/** Returns the decoded name and value pairs of a query parameter, a cookie or a form field. */
function listPairs({ name, style = "form", explode = style === "form", content }, value) {
  if (content) return [[name, JSON.stringify(value)]];
  if (!isContainer(value)) return [[name, toText(value)]];
  if (style === "deepObject") return listDeepPairs(name, value);
  const entries = Object.entries(value).map(([key, item]) => [Array.isArray(value) ? name : key, toText(item)]);
  if (explode || !entries.length) return entries;
  const items = Array.isArray(value) ? value.map(toText) : entries.flat();
  return [[name, items.join({ spaceDelimited: " ", pipeDelimited: "|" }[style] ?? ",")]];
}

/** Expands a path parameter or a header as RFC 6570 does. */
function expandTemplate({ name, style = "simple", explode = false, content }, value, encode) {
  if (content) return encode(JSON.stringify(value));
  const prefix = { simple: "", label: ".", matrix: ";" }[style];
  const label = style === "matrix" ? `${name}=` : "";
  if (!isContainer(value)) return prefix + label + encode(toText(value));
  const entries = Object.entries(value).map((entry) => entry.map((item) => encode(toText(item))));
  if (!explode) return prefix + label + entries.flatMap((entry) => entry.slice(Array.isArray(value) ? 1 : 0)).join();
  return prefix + entries.map(([key, item]) => (Array.isArray(value) ? label : `${key}=`) + item).join(prefix || ",");
}

const encodeSegment = (text) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);

/** Returns the operations whose body is absent, JSON or a form, each with its tool's documented name. */
function listOperations(document) {
  const usedNames = new Set();
  return Object.entries(document.paths).flatMap(([path, reference]) => {
    const pathItem = resolveReference(document, reference);
    return Object.entries(pathItem).flatMap(([method, operation]) => {
      if (![...METHODS, "head", "trace"].includes(method)) return [];
      const stem = (operation.operationId ?? method + path.replace(/[{}]/g, ""))
        .replace(/[^\w-]+/g, "_").replace(/^[_-]+/, "").slice(0, 96).replace(/[_-]+$/, "").replace(/_spec$/, "Spec");
      let name = stem;
      for (let suffix = 2; usedNames.has(name.toLowerCase()); suffix++) name = `${stem}_${suffix}`;
      usedNames.add(name.toLowerCase());
      const body = resolveReference(document, operation.requestBody);
      const mediaTypes = Object.keys(body?.content ?? {});
      const mediaType = [/^application\/json$/, /[/+]json(;|$)/, /urlencoded/]
        .map((pattern) => mediaTypes.find((type) => pattern.test(type))).find(Boolean);
      const parameters = new Map(
        [...(pathItem.parameters ?? []), ...(operation.parameters ?? [])]
          .map((parameter) => resolveReference(document, parameter))
          .map((parameter) => [`${parameter.in} ${parameter.name}`, parameter]),
      );
      const security = operation.security ?? document.security ?? [];
      const isChecked = METHODS.includes(method) && (mediaType || !mediaTypes.length);
      return isChecked ? [{ name, path, method, parameters: [...parameters.values()], body, mediaType, security }] : [];
    });
  });
}

/** Returns the tool's arguments and the expected request. Without `isFull`, only required parameters. */
function buildCase(document, { path, parameters, body, mediaType }, hasArgument, isFull) {
  const args = {};
  const schemes = Object.keys(document.components?.securitySchemes ?? {}).map((name) => getScheme(document, name));
  const [template, query] = path.split("#")[0].split("?");
  const expected = { path: template, query: [...new URLSearchParams(query)], cookie: [], headers: {}, apiKeys: [] };
  const addArgument = (location, name, value) => (args[hasArgument(`${location}_${name}`) ? `${location}_${name}` : name] = value);
  for (const parameter of parameters) {
    const { name, in: location } = parameter;
    const apiKey = schemes.find((scheme) => scheme.in === location && scheme.name === name);
    if (apiKey && parameter.required) expected.apiKeys.push(apiKey);
    if (apiKey) continue;
    if (!isFull && !parameter.required && location !== "path") continue;
    if (location === "header" && /^(accept|content-type|authorization)$/i.test(name)) continue;
    let value = buildSample(document, parameter.schema ?? Object.values(parameter.content)[0].schema, 1, Object.keys(args).length % 2);
    if (location === "header") value = JSON.parse(JSON.stringify(value).replaceAll("é", "e"));
    addArgument(location, name, value);
    if (location === "path") expected.path = expected.path.replaceAll(`{${name}}`, expandTemplate(parameter, value, encodeSegment));
    else if (location === "header") expected.headers[name.toLowerCase()] = expandTemplate(parameter, value, String);
    else expected[location].push(...listPairs(parameter, value));
  }
  if (!mediaType) return { args, expected };
  const { schema, encoding = {} } = body.content[mediaType];
  const value = buildSample(document, schema, isFull ? 0 : 3);
  const isWhole = hasArgument("body") && !flattenSchema(document, schema).properties?.body;
  if (isWhole) args.body = value;
  else for (const [name, member] of Object.entries(value)) addArgument("body", name, member);
  expected.body = value;
  if (mediaType.startsWith(FORM))
    expected.form = Object.entries(value).flatMap(([name, member]) => {
      const hasStyle = encoding[name]?.style || encoding[name]?.explode !== undefined;
      return listPairs({ name, ...encoding[name], content: !hasStyle && isContainer(member) && !Array.isArray(member) }, member);
    });
  return { args, expected };
}

function hasCredential(request, scheme) {
  const { authorization = "" } = request.headers;
  if (scheme.type !== "apiKey")
    return /basic/i.test(scheme.scheme) ? authorization === `Basic ${btoa(`${SECRET}:${SECRET}`)}` : authorization === `Bearer ${SECRET}`;
  if (scheme.in === "header") return request.headers[scheme.name.toLowerCase()] === SECRET;
  return request[scheme.in].some(([name, value]) => name === scheme.name && value === SECRET);
}

function assertRequest(document, operation, expected, request) {
  const isSatisfied = (requirement) => Object.keys(requirement).every((name) => hasCredential(request, getScheme(document, name)));
  assert.ok(!operation.security.length || operation.security.some(isSatisfied), "no credential");
  assert.ok(expected.apiKeys.every((scheme) => hasCredential(request, scheme)), "no API key");
  const listArguments = (pairs) => sortPairs(pairs.filter(([, value]) => value !== SECRET));
  assert.equal(`${request.method} ${request.path}`, `${operation.method.toUpperCase()} /base${expected.path}`);
  assert.deepEqual(listArguments(request.query), sortPairs(expected.query));
  assert.deepEqual(listArguments(request.cookie), sortPairs(expected.cookie));
  for (const [name, value] of Object.entries(expected.headers)) assert.equal(request.headers[name], value);
  const isEmpty = expected.body === undefined || (JSON.stringify(expected.body) === "{}" && !operation.body.required);
  if (isEmpty && !request.body) return;
  assert.equal(request.headers["content-type"], operation.mediaType);
  if (expected.form) assert.deepEqual(sortPairs([...new URLSearchParams(request.body)]), sortPairs(expected.form));
  else assert.deepEqual(JSON.parse(request.body), expected.body);
}

async function startApi() {
  const api = createServer(async (request, response) => {
    const [path, query] = request.url.split("?");
    const cookie = (request.headers.cookie?.split("; ") ?? []).map((pair) => pair.split("=").map(decodeURIComponent));
    const { method, headers } = request;
    api.lastRequest = { method, path, headers, cookie, query: [...new URLSearchParams(query)], body: await readText(request) };
    response.end(JSON.stringify(path === "/token" ? { access_token: SECRET } : { ok: true }));
  });
  await once(api.listen(0, "127.0.0.1"), "listening");
  return Object.assign(api, { url: `http://127.0.0.1:${api.address().port}` });
}

/** Returns the number of operations in the file `path`, and a message for each one that fails. */
export async function checkFile(path) {
  const { parse: parseYaml } = await import("yaml"); // a devDependency
  const text = readFileSync(path, "utf8");
  const document = path.endsWith(".json") ? JSON.parse(text) : parseYaml(text, { merge: true, maxAliasCount: -1, uniqueKeys: false });
  await using api = await startApi();
  const options = { tools: createTempDirectory(), env: { API_BASE_URL: api.url, SOLANA_RPC_URL: api.url, SOLUA_LUA_MS: "60000" } };
  const result = await runSolua(["import", "openapi", path, "--group", "demo", "--base-url", `${api.url}/base`], options);
  assert.equal(result.code, 0, result.stderr);
  for (const [name] of readFileSync(`${options.tools}/_lib/demo/api.lua`, "utf8").matchAll(/DEMO_(?!API_URL)\w+/g))
    options.env[name] = name.includes("TOKEN_URL") ? `${api.url}/token` : SECRET;

  const listing = JSON.parse((await runSolua(["list", "--json", "--only", "demo.*"], options)).stdout);
  const inputs = new Map(listing.map((tool) => [tool.name, tool.inputSchema]));
  const solua = await startSolua(options);
  const operations = listOperations(document);
  const failures = [];
  for (const operation of operations) {
    const tool = `demo.${operation.name}`;
    try {
      assert.ok(inputs.has(tool), "not imported");
      for (const isFull of [true, false]) {
        const { args, expected } = buildCase(document, operation, (name) => name in inputs.get(tool).properties, isFull);
        assert.deepEqual(await solua.data(tool, args), { ok: true });
        assertRequest(document, operation, expected, api.lastRequest);
      }
    } catch (error) {
      failures.push(`${operation.name}: ${error.message.slice(0, 500)}`);
    }
  }
  await solua.stop();
  return { operationCount: operations.length, failures };
}
