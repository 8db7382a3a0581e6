// Measures the import of 1,000 operations, and an imported tool's cost against a gateway.route.
import {
  buildDirectory,
  createSoluaEnv,
  createTempDirectory,
  measureInterleaved,
  printRatios,
  runCommand,
  startSolua,
  timeOnce,
} from "../lib/index.js";
import { cases } from "../peers/cases.js";
import { compareServers, printResults } from "../peers/compare.js";
import { buildSoluaRestRequest } from "../peers/requests.js";
import { startGateway } from "../peers/servers.js";

const RESOURCE_COUNT = 250;

/**
 * Imports `paths` and `schemas` as the group `bench`. Returns its directory and the duration in seconds.
 * @param {string} url
 * @param {object} paths
 * @param {object} schemas
 */
async function importDocument(url, paths, schemas = {}) {
  const components = { schemas, securitySchemes: { key: { type: "apiKey", in: "header", name: "x-api-key" } } };
  const document = { openapi: "3.1.0", servers: [{ url }], security: [{ key: [] }], paths, components };
  const file = `${createTempDirectory({ "api.json": JSON.stringify(document) })}/api.json`;
  const directory = createTempDirectory();
  const env = createSoluaEnv({ SOLUA_TOOLS: directory });
  const seconds = await timeOnce(() => {
    const report = runCommand([`${buildDirectory}/solua`, "import", "openapi", file, "--group", "bench"], { env });
    if (report.includes("Not imported")) throw new Error(report);
  });
  return { directory, seconds };
}

const gateway = await startGateway();

/** @type {Record<string, object>} */
const paths = {};
/** @type {Record<string, object>} */
const schemas = {};
for (let index = 0; index < RESOURCE_COUNT; index++) {
  const field = { type: "string", maxLength: 100, description: "A field, with a description of a typical length." };
  const properties = Object.fromEntries(Array.from({ length: 10 }, (_, number) => [`field${number}`, field]));
  schemas[`Item${index}`] = { type: "object", required: ["field0"], properties };
  const schema = { $ref: `#/components/schemas/Item${index}` };
  const requestBody = { required: true, content: { "application/json": { schema } } };
  const parameters = [{ name: "limit", in: "query", schema: { type: "integer", minimum: 1 } }];
  paths[`/items${index}`] = { get: { parameters }, post: { requestBody } };
  paths[`/items${index}/{id}`] = { get: { parameters }, put: { requestBody } };
}
const { importSeconds } = await measureInterleaved({
  importSeconds: async () => (await importDocument(gateway.url, paths, schemas)).seconds,
});

// Both tools send the same request. The imported one returns the envelope, and the route its `data`.
const { route } = cases;
const [[argument, value]] = Object.entries(route.args);
const template = route.path.replace(value, `{${argument}}`);
const { directory } = await importDocument(gateway.url, { [template]: { get: { operationId: "get" } } });
const env = { API_BASE_URL: gateway.url, SOLUA_TOOLS: directory, BENCH_API_KEY: "bench-api-key" };
const [routeServer, importedServer] = [await startSolua({ role: "agent", env }), await startSolua({ role: "agent", env })];
const envelope = await (await fetch(gateway.url + route.path)).json();
const importedCase = { ...route, tool: "bench.get", soluaResult: envelope };
const results = await compareServers({
  "gateway.route": [routeServer, buildSoluaRestRequest(route, routeServer.headers)],
  "Imported tool": [importedServer, buildSoluaRestRequest(importedCase, importedServer.headers)],
});

printResults("An imported tool and a gateway.route", results);
printRatios("solua import openapi", [
  { label: "Importing 1,000 operations", value: importSeconds, atMost: 2, unit: " s" },
  {
    label: "CPU per call of an imported tool against a gateway.route",
    value: results["Imported tool"].cpu / results["gateway.route"].cpu,
    atMost: 1.1,
  },
]);
