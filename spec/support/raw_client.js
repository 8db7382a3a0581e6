// A raw MCP client for both transports. With SOLUA_SUITES set, every message that solua sends
// is checked against the published schema of its revision.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import Ajv from "ajv";
import Ajv2020 from "ajv/dist/2020.js";
import { waitUntil } from "./wait.js";
import { spawnSolua } from "./solua.js";

/** The newest protocol revision. */
export const MODERN = "2026-07-28";
export const META_PREFIX = "io.modelcontextprotocol/";
const RESULTS = {
  initialize: "InitializeResult",
  "server/discover": "DiscoverResult",
  "tools/list": "ListToolsResult",
  "tools/call": "CallToolResult",
  "prompts/list": "ListPromptsResult",
  "prompts/get": "GetPromptResult",
  "resources/list": "ListResourcesResult",
  "resources/templates/list": "ListResourceTemplatesResult",
  "resources/read": "ReadResourceResult",
  "completion/complete": "CompleteResult",
  "subscriptions/listen": "SubscriptionsListenResult",
};
const validators = new Map();

function assertMatchesSchema(revision, type, value) {
  if (!validators.has(revision)) {
    const schema = JSON.parse(readFileSync(`${process.env.SOLUA_SUITES}/suites/mcp/${revision}.json`, "utf8"));
    const ajv = new (schema.$defs ? Ajv2020 : Ajv)({ strict: false, validateFormats: false }).addSchema(schema, "mcp");
    validators.set(revision, (name) => ajv.getSchema(`mcp#/${schema.$defs ? "$defs" : "definitions"}/${name}`));
  }
  const validate = validators.get(revision)(type);
  assert(validate(value), `not a ${type} of ${revision}: ${JSON.stringify(validate.errors)}`);
}

function validateMessage(message, revision, method) {
  if (!process.env.SOLUA_SUITES) return message;
  // SOLUA_SUITES has no schema for 2024-11-05. Its messages are a subset of 2025-03-26's.
  if (revision === "2024-11-05") revision = "2025-03-26";
  assertMatchesSchema(revision, "JSONRPCMessage", message);
  if (message.method) assertMatchesSchema(revision, "ServerNotification", message);
  if (message.result && RESULTS[method]) assertMatchesSchema(revision, RESULTS[method], message.result);
  return message;
}

export function buildRequest(revision, method, params = {}, id = 1) {
  const meta = revision === MODERN && { [`${META_PREFIX}protocolVersion`]: MODERN, [`${META_PREFIX}clientCapabilities`]: {} };
  return { jsonrpc: "2.0", id, method, params: meta ? { ...params, _meta: { ...meta, ...params._meta } } : params };
}

/** Starts a POST. A header set to undefined is omitted. */
export function startPost(url, revision, message, headers = {}, signal = undefined) {
  const allHeaders = {
    accept: "application/json, text/event-stream",
    "mcp-protocol-version": revision,
    ...(revision === MODERN && { "mcp-method": message.method, "mcp-name": message.params?.name ?? message.params?.uri }),
    ...headers,
  };
  const body = typeof message === "string" ? message : JSON.stringify(message);
  return fetch(url, { method: "POST", signal, body, headers: Object.entries(allHeaders).filter(([, value]) => value) });
}

/** Yields the messages of an event stream as they arrive. */
export async function* readEvents(response, revision, method) {
  let text = "";
  for await (const part of response.body.pipeThrough(new TextDecoderStream())) {
    const completeEvents = (text + part).split("\n\n");
    text = completeEvents.pop();
    for (const event of completeEvents) if (event !== ":") yield validateMessage(JSON.parse(event.replace("event: message\ndata: ", "")), revision, method);
  }
}

/** Returns {status, type, text, messages}, and the members of the last message. */
export async function post(url, revision, message, headers) {
  const response = await startPost(url, revision, message, headers);
  const [type, schemaRevision, messages] = [response.headers.get("content-type"), revision ?? "2025-03-26", []];
  let text = "";
  if (type === "text/event-stream") for await (const event of readEvents(response, schemaRevision, message.method)) messages.push(event);
  else if ((text = await response.text())) messages.push(validateMessage(JSON.parse(text), schemaRevision, message.method));
  return { status: response.status, type, text, messages, ...messages.at(-1) };
}

export function startStdio(options, revision) {
  const { child, output, ended } = spawnSolua(["stdio"], options);
  const messages = () => output.stdout.split("\n").slice(0, -1).map((line) => JSON.parse(line));
  const send = (message) => child.stdin.write(typeof message === "string" ? message : `${JSON.stringify(message)}\n`);
  const receive = async (matches, method) => validateMessage(await waitUntil(() => messages().find(matches)), revision, method);
  const sendRequest = (message) => (send(message), receive(({ id }) => id === message.id, message.method));
  return { child, output, ended, messages, send, receive, sendRequest, end: () => (child.stdin.end(), ended) };
}
