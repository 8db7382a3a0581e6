// Benchmarks 1,000 concurrent /mcp calls to a slow gateway against calling that gateway directly.
import { isQuickRun, printRatios, startSolua } from "../lib/index.js";
import { cases } from "../peers/cases.js";
import { compareServers, printResults } from "../peers/compare.js";
import { buildGatewayRequest, buildSoluaMcpRequest } from "../peers/requests.js";
import { startSlowGateway } from "../peers/servers.js";

const gateway = await startSlowGateway(200);
// Calls to one upstream are limited to three quarters of SOLUA_WORKERS.
const solua = await startSolua({ role: "agent", env: { API_BASE_URL: gateway.url, SOLUA_WORKERS: "1400" } });
const results = await compareServers(
  {
    solua: [solua, buildSoluaMcpRequest(cases.route, solua.headers)],
    gateway: [gateway, buildGatewayRequest(cases.route)],
  },
  { connections: 1000, seconds: isQuickRun ? 2 : 8 },
);

printResults("1,000 calls in flight on a gateway with 200 ms latency", results);
printRatios("solua with 1,000 calls in flight", [
  { label: "p99 against the gateway alone", value: results.solua.p99 / results.gateway.p99, atMost: 1.25 },
  { label: "Calls per second against the gateway alone", value: results.solua.rate / results.gateway.rate },
  { label: "Resident memory", value: results.solua.memory / 1e6, atMost: 150, unit: " MB" },
]);
