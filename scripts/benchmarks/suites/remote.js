// Benchmarks /mcp calls to an HTTPS gateway against MCP Toolbox: infrequent calls and bursts with the
// gateway 40 ms away, and a steady load on loopback.
import { setTimeout as sleep } from "node:timers/promises";
import { createCertificate } from "../../../spec/support/certificate.js";
import {
  createTempDirectory,
  formatDuration,
  isQuickRun,
  measureInterleaved,
  median,
  printRatios,
  printTable,
  startSolua,
  timeOnce,
} from "../lib/index.js";
import { cases } from "../peers/cases.js";
import { compareServers, printResults } from "../peers/compare.js";
import { startDistantProxy } from "../peers/distant-proxy.js";
import { buildPeerMcpRequest, buildSoluaMcpRequest } from "../peers/requests.js";
import { startTlsGateway, startToolbox } from "../peers/servers.js";

/** @typedef {[import("../lib/process.js").Server, import("../lib/load.js").Request]} Target */

const [ROUND_TRIP_MS, CALL_INTERVAL_MS, BURST_SIZE] = [40, 4000, 50];
const certificate = createCertificate(createTempDirectory());
const env = { SSL_CERT_FILE: certificate.certificateFile };
const gateways = {
  "HTTP/1.1": await startTlsGateway(certificate, false),
  "HTTP/2": await startTlsGateway(certificate, true),
};

/** @type {Record<string, (gatewayUrl: string) => Promise<Target>>} */
const SERVERS = {
  async solua(gatewayUrl) {
    const solua = await startSolua({ role: "agent", env: { API_BASE_URL: gatewayUrl, ...env } });
    return [solua, buildSoluaMcpRequest(cases.route, solua.headers)];
  },
  Toolbox: async (gatewayUrl) => [await startToolbox(gatewayUrl, env), buildPeerMcpRequest(cases.route)],
};

/**
 * Starts a server with its own proxy to `gatewayUrl`, and makes a first call.
 * @param {string} name
 * @param {string} gatewayUrl
 */
async function startDistant(name, gatewayUrl) {
  const proxy = await startDistantProxy(gatewayUrl, ROUND_TRIP_MS);
  const [server, { path, headers, body, check }] = await SERVERS[name](proxy.url);
  const timeCall = () =>
    timeOnce(async () => check(await (await fetch(server.url + path, { method: "POST", headers, body })).json()));
  await timeCall();
  return { server, proxy, timeCall };
}

/** @type {({name: string, protocol: string} & Awaited<ReturnType<typeof startDistant>>)[]} */
const distant = [];
for (const [protocol, gateway] of Object.entries(gateways))
  for (const name of Object.keys(SERVERS)) distant.push({ name, protocol, ...(await startDistant(name, gateway.url)) });

// The servers take turns within each interval.
const infrequent = await Promise.all(
  distant.map(async ({ name, protocol, proxy, timeCall }, index) => {
    const durations = [];
    await sleep(index * 250);
    while (durations.length < (isQuickRun ? 1 : 5)) durations.push(await sleep(CALL_INTERVAL_MS).then(timeCall));
    return { name, protocol, duration: median(durations), newConnections: proxy.connectionCount - 1 };
  }),
);
printTable(
  `A call every ${CALL_INTERVAL_MS / 1000} s to an HTTPS gateway ${ROUND_TRIP_MS} ms away`,
  infrequent.map(({ name, protocol, duration, newConnections }) => ({
    Server: name,
    Protocol: protocol,
    Median: formatDuration(duration),
    "New connections": newConnections,
  })),
);

/** @param {(typeof distant)[number]} target */
async function measureBurstP90({ timeCall }) {
  const durations = (await Promise.all(Array.from({ length: BURST_SIZE }, timeCall))).toSorted((a, b) => a - b);
  return durations[BURST_SIZE * 0.9 - 1];
}
const multiplexed = distant.filter(({ protocol }) => protocol === "HTTP/2");
const initialConnectionCounts = multiplexed.map(({ proxy }) => proxy.connectionCount);
const bursts = await measureInterleaved(
  Object.fromEntries(multiplexed.map((target) => [target.name, () => measureBurstP90(target)])),
  isQuickRun ? 1 : 15,
);
printTable(
  `Bursts of ${BURST_SIZE} calls to the same gateway, on HTTP/2`,
  multiplexed.map(({ name, proxy }, index) => ({
    Server: name,
    p90: formatDuration(bursts[name]),
    "New connections": proxy.connectionCount - initialConnectionCounts[index],
  })),
);
for (const { server } of distant) await server.stop();

const ratios = [];
for (const [protocol, gateway] of Object.entries(gateways)) {
  const [solua, toolbox] = infrequent.filter((result) => result.protocol === protocol);
  const steady = await compareServers(
    { solua: await SERVERS.solua(gateway.url), Toolbox: await SERVERS.Toolbox(gateway.url) },
    { seconds: isQuickRun ? 1 : 2 },
  );
  printResults(`Steady HTTPS on ${protocol}`, steady);
  ratios.push(
    { label: `${protocol}: an infrequent call's time`, value: solua.duration / toolbox.duration, atMost: 1 },
    { label: `${protocol}: calls per CPU-second`, value: steady.Toolbox.cpu / steady.solua.cpu, atLeast: 4 },
  );
}
printRatios("solua against Toolbox, with an HTTPS gateway", [
  ...ratios,
  { label: "HTTP/2: p90 of a burst", value: bursts.solua / bursts.Toolbox, atMost: 1 },
]);
process.exit();
