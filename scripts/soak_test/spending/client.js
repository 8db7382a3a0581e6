// Calls a tool on a random replica, through a random front end.
import { once } from "node:events";
import { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { FRONT_ENDS, sendRequest } from "../clients.js";

/**
 * @typedef {import("../clients.js").Outcome} Outcome
 * @typedef {{token: import("./cohort.js").Token, tool: string, args: object}} Call
 */

/** The kind of an outcome that the client did not receive. */
export const NO_RESPONSE = "no response";
const DISCONNECT_PROBABILITY = 0.06;

/** @param {import("./cohort.js").Token} token */
const buildHeaders = ({ secret }) => ({ authorization: `Bearer ${secret}`, "content-type": "application/json" });

/**
 * Sends `call`. Sometimes closes the connection without waiting for the response.
 * @param {import("./round.js").Run} run
 * @param {import("../random.js").Random} random
 * @param {Call} call
 * @returns {Promise<Outcome>}
 */
export async function sendCall(run, random, { token, tool, args }) {
  const callNumber = run.callCount++;
  const [, frontEnd] = random.chooseWeighted(FRONT_ENDS);
  const message = frontEnd.buildRequest(tool, args, callNumber);
  const server = { url: random.chooseItem(run.cluster.replicas).url, headers: buildHeaders(token) };
  if (random.nextBoolean(DISCONNECT_PROBABILITY)) {
    const headers = { ...server.headers, ...message.headers };
    const clientRequest = request(server.url + message.path, { method: "POST", agent: false, headers });
    await once(clientRequest.on("error", () => {}).end(message.body), "finish").catch(() => {});
    await sleep(random.nextInt(0, 40));
    clientRequest.destroy();
    return { kind: NO_RESPONSE };
  }
  const response = await sendRequest(server, message).catch(() => undefined);
  return response ? frontEnd.parseResponse(response.text, callNumber) : { kind: NO_RESPONSE };
}

/**
 * Calls a tool over REST as an operator, and returns its result. Throws if it fails.
 * @param {import("./round.js").Run} run
 * @param {string} tool
 * @param {object} args
 */
export async function fetchResult({ cluster, cohorts }, tool, args) {
  const server = { url: cluster.replicas[0].url, headers: buildHeaders(cohorts[0].operator) };
  const { status, text } = await sendRequest(server, FRONT_ENDS.REST.buildRequest(tool, args, 0));
  if (status !== 200) throw new Error(`${tool} responded with status ${status}: ${text}`);
  return JSON.parse(text).data;
}
