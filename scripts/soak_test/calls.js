// The weighted mix of calls, and the assertions on each response.
import assert from "node:assert/strict";
import { disconnectEarly, FRONT_ENDS, sendRequest } from "./clients.js";
import { createRandom } from "./random.js";
import { BEHAVIOURS } from "./upstream.js";

/**
 * @typedef {object} Run
 * @property {import("./clients.js").Server} server
 * @property {Awaited<ReturnType<typeof import("./upstream.js").startUpstream>>} upstream
 * @property {Uint8Array} reportedWrites By call number: whether solua's response implies that the write reached the upstream.
 */

export const TIMEOUT_S = 2;
export const [UNKNOWN, ARRIVED, NOT_SENT] = [0, 1, 2];

const TOOLS = {
  route_read: { weight: 8 },
  route_write: { weight: 6 },
  lua_read: { weight: 3 },
  lua_write: { weight: 2 },
};
const MALFORMED_BODIES = [
  "",
  "{",
  "[]",
  "null",
  '{"tool":1}',
  '{"tool":"a","tool":"b"}',
  "[".repeat(5000),
  '{"tool":"\\ud800"}',
  "\0\0\0",
];

const { nextFloat, chooseWeighted } = createRandom("calls");

/**
 * Chooses the tool, the front end and the upstream behaviour for a call.
 * @param {number} callNumber
 */
function planCall(callNumber) {
  const [[tool], [, frontEnd]] = [chooseWeighted(TOOLS), chooseWeighted(FRONT_ENDS)];
  // The first calls use each behaviour 8 times, so that a short run also covers the rare ones.
  const [behaviour, { expectedOutcome }] = Object.entries(BEHAVIOURS)[callNumber >> 3] ?? chooseWeighted(BEHAVIOURS);
  const id = `${behaviour}-${callNumber}`;
  return {
    id,
    expectedOutcome,
    frontEnd,
    isWrite: tool.endsWith("write"),
    message: frontEnd.buildRequest(`soak.${tool}`, { id }, callNumber),
  };
}

/** @param {boolean} slowly */
const createToolCall =
  (slowly) =>
  async (/** @type {Run} */ { server, upstream, reportedWrites }, /** @type {number} */ callNumber) => {
    const { id, expectedOutcome, frontEnd, isWrite, message } = planCall(callNumber);
    const [outageEpoch, started] = [upstream.outageEpoch, performance.now()];
    const { kind, data, error } = frontEnd.parseResponse((await sendRequest(server, message, slowly)).text, callNumber);
    const responseId = data?.id ?? error?.match(/^Rejected (.*?)\./)?.[1];
    const failureMessage = `${message.body} returned ${kind}: ${error}`;
    if (kind === "ok" || responseId) assert.equal(responseId, id, "the response belongs to another call");

    const hadOutageOrTimeout =
      outageEpoch % 2 || upstream.outageEpoch !== outageEpoch || performance.now() - started >= TIMEOUT_S * 1000;
    if (!hadOutageOrTimeout)
      assert.equal(kind === "ok" ? "ok" : responseId && "rejected", expectedOutcome, failureMessage);
    assert.match(
      kind,
      isWrite ? /^(ok|upstream|unreachable|timeout|outcome_unknown)$/ : /^(ok|upstream|unreachable|timeout)$/,
      failureMessage,
    );
    if (isWrite && kind !== "outcome_unknown") reportedWrites[callNumber] = responseId ? ARRIVED : NOT_SENT;
    return `${isWrite ? "write" : "read"}: ${kind}`;
  };

/** @type {(tool: string, buildArgs: (callNumber: number) => object, expected: RegExp) => (run: Run, callNumber: number) => Promise<string>} */
const createFailingCall =
  (tool, buildArgs, expected) =>
  async ({ server, reportedWrites }, callNumber) => {
    const [, frontEnd] = chooseWeighted(FRONT_ENDS);
    const { kind, error } = frontEnd.parseResponse(
      (await sendRequest(server, frontEnd.buildRequest(tool, buildArgs(callNumber), callNumber))).text,
      callNumber,
    );
    assert.match(kind, expected, `${tool} returned ${kind}: ${error}`);
    reportedWrites[callNumber] = NOT_SENT;
    return `bad call: ${kind}`;
  };

/** @type {Record<string, {weight: number, execute: (run: Run, callNumber: number) => Promise<string>}>} */
const CALLS = {
  plain: { weight: 18000, execute: createToolCall(false) },
  slow: { weight: 100, execute: createToolCall(true) },
  invalid: {
    weight: 400,
    execute: createFailingCall(
      "soak.route_write",
      (callNumber) => ({ id: `plain-${callNumber}`, extra: 1 }),
      /^invalid$/,
    ),
  },
  unknown: { weight: 100, execute: createFailingCall("soak.missing", () => ({}), /^unknown_tool$/) },
  forbidden: { weight: 100, execute: createFailingCall("tx.approve", () => ({ txId: "t" }), /^forbidden$/) },
  raising: { weight: 100, execute: createFailingCall("soak.break", () => ({ mode: "raise" }), /^tool_error$/) },
  overMemoryLimit: { weight: 20, execute: createFailingCall("soak.break", () => ({ mode: "allocate" }), /^limit$/) },
  overTimeLimit: { weight: 2, execute: createFailingCall("soak.break", () => ({ mode: "spin" }), /^(limit|timeout)$/) },
  malformed: {
    weight: 400,
    async execute({ server }, callNumber) {
      const body = MALFORMED_BODIES[callNumber % MALFORMED_BODIES.length];
      const { status, text } = await sendRequest(server, { path: nextFloat() < 0.5 ? "/mcp" : "/mcp/call", body });
      assert.equal(status, 400, `${body.slice(0, 40)} returned ${text}`);
      return "bad call: malformed";
    },
  },
  disconnecting: {
    weight: 300,
    async execute({ server, reportedWrites }, callNumber) {
      const fraction = Math.min(1, nextFloat() * 2);
      await disconnectEarly(server, planCall(callNumber).message, fraction);
      if (fraction < 1) reportedWrites[callNumber] = NOT_SENT;
      return fraction < 1 ? "disconnected during the request" : "disconnected before the response";
    },
  },
  streaming: {
    weight: 10,
    async execute({ server }) {
      await disconnectEarly(
        server,
        { method: "GET", path: "/mcp", body: "", headers: { accept: "text/event-stream" } },
        1,
      );
      return "disconnected from an event stream";
    },
  },
};

/**
 * Runs one randomly chosen call and returns a label for its outcome. Throws if the response is incorrect.
 * @param {Run} run
 * @param {number} callNumber
 */
export const runRandomCall = (run, callNumber) => chooseWeighted(CALLS)[1].execute(run, callNumber);
