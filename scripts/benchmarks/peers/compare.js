// Runs the same load test against solua and each peer, and prints the cost per call.
import {
  formatDuration,
  formatMegabytes,
  isQuickRun,
  measureInterleaved,
  printTable,
  runLoadTest,
  startSolua,
} from "../lib/index.js";
import { cases } from "./cases.js";
import { buildGatewayRequest, buildPeerMcpRequest } from "./requests.js";
import { BENCH_TOOLS, startGateway, startProxy, startSdk, startToolbox } from "./servers.js";

/** @typedef {Record<string, Awaited<ReturnType<typeof runLoadTest>>>} Results Measurements by server name. */

const PEERS = {
  Toolbox: { start: startToolbox, buildRequest: buildPeerMcpRequest },
  SDK: { start: startSdk, buildRequest: buildPeerMcpRequest },
  nginx: { start: startProxy, buildRequest: buildGatewayRequest },
};

/**
 * Warms up each server, runs the interleaved load tests, and stops the servers.
 * @param {Record<string, [import("../lib/process.js").Server, import("../lib/load.js").Request]>} targets
 * @param {{connections?: number, seconds?: number}} options
 * @returns {Promise<Results>}
 */
export async function compareServers(targets, options = {}) {
  const rounds = Object.entries(targets).map(
    ([name, [server, request]]) => /** @type {const} */ ([name, () => runLoadTest(server, request, options)]),
  );
  if (!isQuickRun) for (const [, warmUp] of rounds) await warmUp();
  const results = await measureInterleaved(Object.fromEntries(rounds));
  for (const [server] of Object.values(targets)) await server.stop();
  return results;
}

/**
 * @param {string} title
 * @param {Results} results
 */
export function printResults(title, results) {
  const rows = Object.entries(results).map(([name, { cpu, rate, p99, memory }]) => ({
    Server: name,
    "CPU per call": formatDuration(cpu),
    "Calls per second": rate,
    p99: formatDuration(p99),
    "Peak memory": formatMegabytes(memory),
  }));
  printTable(title, rows);
}

/**
 * Benchmarks every case on newly started servers. Calls to solua use an `agent` token, so that they
 * include authentication and authorization.
 * @param {string} title
 * @param {import("./requests.js").RequestBuilder} buildSoluaRequest
 * @param {(keyof typeof PEERS)[]} peers All run the `route` case, and the first runs every case.
 */
export async function compareCases(title, buildSoluaRequest, peers) {
  const gateway = await startGateway();
  /** @type {Record<string, Results>} */
  const results = {};
  for (const [name, benchmarkCase] of Object.entries(cases)) {
    const solua = await startSolua({
      role: "agent",
      env: { API_BASE_URL: gateway.url, SOLANA_RPC_URL: gateway.url, SOLUA_TOOLS: BENCH_TOOLS, ...benchmarkCase.env },
    });
    /** @type {Parameters<typeof compareServers>[0]} */
    const targets = { solua: [solua, buildSoluaRequest(benchmarkCase, solua.headers)] };
    for (const peer of name === "route" ? peers : peers.slice(0, 1))
      targets[peer] = [await PEERS[peer].start(gateway.url), PEERS[peer].buildRequest(benchmarkCase)];
    results[name] = await compareServers(targets, { connections: benchmarkCase.connections });
    printResults(`${title}: ${benchmarkCase.title}`, results[name]);
  }
  await gateway.stop();

  /**
   * Returns solua's calls per CPU-second as a multiple of a peer's.
   * @param {keyof typeof cases} name
   * @param {keyof typeof PEERS} peer
   * @param {number} [atLeast]
   */
  const getEfficiencyRatio = (name, peer, atLeast) => ({
    label: `Calls per CPU-second against ${peer}: ${cases[name].title}`,
    value: results[name][peer].cpu / results[name].solua.cpu,
    atLeast,
  });
  return { route: results.route, getEfficiencyRatio };
}
