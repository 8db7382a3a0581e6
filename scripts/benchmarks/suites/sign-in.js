// Benchmarks a call with an access token that was already verified against one with a static token,
// and a call with tracing on against one with tracing off.
import { generateKeyPairSync, sign } from "node:crypto";
import { createServer } from "node:http";
import { buildDirectory, createSoluaEnv, listenOnFreePort, printRatios, runCommand, startSolua } from "../lib/index.js";
import { cases } from "../peers/cases.js";
import { compareServers, printResults } from "../peers/compare.js";
import { buildSoluaMcpRequest } from "../peers/requests.js";
import { BENCH_TOOLS, startGateway } from "../peers/servers.js";

const AUDIENCE = "https://solua.example/mcp";
const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

// One response serves as the discovery document, the key set and the collector's acknowledgement.
const server = createServer((request, response) => {
  request.resume().on("end", () => response.end(JSON.stringify(issuerDocument)));
});
const url = `http://127.0.0.1:${await listenOnFreePort(server)}`;
const issuerDocument = { issuer: url, jwks_uri: url, keys: [publicKey.export({ format: "jwk" })] };

const now = Math.floor(Date.now() / 1000);
const claims = { iss: url, aud: AUDIENCE, sub: crypto.randomUUID(), jti: crypto.randomUUID(), client_id: "bench", scope: "mcp", groups: ["bench"], iat: now, exp: now + 3600 };
const signedText = [{ alg: "RS256", typ: "at+jwt" }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
const jwt = `${signedText}.${sign("sha256", Buffer.from(signedText), privateKey).toString("base64url")}`;

const gateway = await startGateway();
const ratios = [];
for (const benchmarkCase of [cases.route, cases.lua]) {
  const env = { API_BASE_URL: gateway.url, SOLUA_TOOLS: BENCH_TOOLS };
  const oidcEnv = createSoluaEnv({ ...env, SOLUA_OIDC_ISSUER: url, SOLUA_OIDC_AUDIENCE: AUDIENCE });
  runCommand([`${buildDirectory}/solua`, "token", "add", "team", "--role", "reader", "--oidc", "groups=bench"], { env: oidcEnv });
  const solua = await startSolua({ role: "reader", env: oidcEnv });
  const traced = await startSolua({ role: "reader", env: { ...env, OTEL_EXPORTER_OTLP_ENDPOINT: url } });
  const results = await compareServers({
    "static token": [solua, buildSoluaMcpRequest(benchmarkCase, solua.headers)],
    JWT: [solua, buildSoluaMcpRequest(benchmarkCase, { authorization: `Bearer ${jwt}` })],
    traced: [traced, buildSoluaMcpRequest(benchmarkCase, traced.headers)],
  });
  printResults(benchmarkCase.title, results);
  const baseline = results["static token"].cpu;
  ratios.push(
    { label: `${benchmarkCase.title}: a JWT already seen`, value: results.JWT.cpu / baseline, atMost: 1.1 },
    { label: `${benchmarkCase.title}: every call traced`, value: results.traced.cpu / baseline },
  );
}
printRatios("CPU per call against a static token with no tracing", ratios);
server.close();
