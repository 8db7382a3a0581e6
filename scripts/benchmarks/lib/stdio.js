// A client for an MCP server on stdio, with one request in flight at a time.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { startProcess } from "./process.js";

/**
 * @param {string[]} command
 * @param {import("./process.js").Env} env
 */
export function startStdio(command, env) {
  const server = startProcess(command, { env, piped: true });
  const { stdin, stdout } = server.child;
  assert.ok(stdin && stdout);
  const lines = createInterface(stdout)[Symbol.asyncIterator]();

  /** @param {string} message */
  const sendNotification = (message) => stdin.write(`${message}\n`);

  /** @param {string} message */
  async function sendRequest(message) {
    sendNotification(message);
    const { value } = await lines.next();
    if (!value) throw new Error(`${command[0]} exited without responding:\n${server.readLog()}`);
    return JSON.parse(value);
  }
  return { ...server, sendNotification, sendRequest };
}
