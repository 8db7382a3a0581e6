// Starts the mock gateway, and the peer servers that forward to it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createTempDirectory, startServer } from "../lib/index.js";
import { buildEnvelope, cases } from "./cases.js";

/** @param {string} path */
const resolvePath = (path) => join(import.meta.dirname, path);

export const BENCH_TOOLS = resolvePath("../tools");
export const SDK_SERVER = [process.execPath, resolvePath("sdk-server.js")];

/**
 * Starts nginx as a single process, so that one pid accounts for all its CPU time and memory.
 * @param {string} locations
 * @param {string} upstreams
 * @param {string} listenOptions
 */
function startNginx(locations, upstreams = "", listenOptions = "") {
  const buildConfig = (/** @type {string} */ port) => `
    daemon off; master_process off; pid pid;
    events { worker_connections 4096; }
    http {
      access_log off; default_type application/json; keepalive_requests 1000000000;
      sendfile on; open_file_cache max=16;
      ${["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`).join(" ")}
      ${upstreams}
      server { listen 127.0.0.1:${port} backlog=4096 ${listenOptions}; ${locations} }
    }`;
  return startServer((port) => [
    "nginx",
    "-e",
    "stderr",
    "-p",
    createTempDirectory({ "nginx.conf": buildConfig(port) }),
    "-c",
    "nginx.conf",
  ]);
}

/**
 * Starts a mock gateway that responds to each case immediately. Its root is a mock Solana node that
 * reports any signature as confirmed, as solua checks each payment on chain.
 */
export function startGateway() {
  const { route, write, large } = cases;
  const status = { slot: 1, confirmations: 1, err: null, confirmationStatus: "confirmed" };
  const statuses = { jsonrpc: "2.0", id: 1, result: { context: { slot: 2 }, value: [status] } };
  return startNginx(`
    location = / { return 200 '${JSON.stringify(statuses)}'; }
    location = ${route.path} { return 200 '${buildEnvelope(route)}'; }
    location = ${write.path} { return 201 '${buildEnvelope(write)}'; }
    location = ${large.path} { alias ${createTempDirectory({ response: buildEnvelope(large) })}/response; }`);
}

/**
 * Starts a mock gateway that serves the `route` case over HTTPS.
 * @param {{certificateFile: string, keyFile: string}} certificate
 * @param {boolean} hasHttp2
 */
export async function startTlsGateway({ certificateFile, keyFile }, hasHttp2) {
  const server = await startNginx(
    `ssl_certificate ${certificateFile}; ssl_certificate_key ${keyFile}; ssl_protocols TLSv1.3;
     location = ${cases.route.path} { return 200 '${buildEnvelope(cases.route)}'; }`,
    "",
    hasHttp2 ? "ssl http2" : "ssl",
  );
  return { ...server, url: server.url.replace("http", "https") };
}

/** @param {number} delayMs */
export function startSlowGateway(delayMs) {
  return startServer((port) => [process.execPath, resolvePath("slow-gateway.js"), port, String(delayMs)]);
}

/** @param {string} gatewayUrl */
export function startProxy(gatewayUrl) {
  return startNginx(
    `location / {
       proxy_pass http://gateway; proxy_http_version 1.1; proxy_set_header Connection "";
       proxy_buffers 32 64k; proxy_max_temp_file_size 0;
     }`,
    `upstream gateway { server ${new URL(gatewayUrl).host}; keepalive 128; keepalive_requests 1000000000; }`,
  );
}

/**
 * @param {string} gatewayUrl
 * @param {Record<string, string>} [env]
 */
export function startToolbox(gatewayUrl, env) {
  const program = resolvePath(`../node_modules/@toolbox-sdk/server-linux-${process.arch}/bin/toolbox`);
  if (!existsSync(program)) throw new Error(`npm installed no MCP Toolbox for Linux on ${process.arch}`);
  return startServer(
    (port) => [program, "--disable-version-check", "--config", resolvePath("toolbox.yaml"), "--port", port],
    {
      API_BASE_URL: gatewayUrl,
      HOME: createTempDirectory(),
      ...env,
    },
  );
}

/**
 * @param {string} gatewayUrl
 * @param {Record<string, string>} [env]
 */
export function startSdk(gatewayUrl, env) {
  return startServer((port) => [...SDK_SERVER, port], { API_BASE_URL: gatewayUrl, ...env });
}
