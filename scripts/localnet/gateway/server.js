// The test gateway's routes.
import { randomUUID } from "node:crypto";
import { parseJson, startHttpServer } from "../http.js";
import { Agents } from "./agents.js";
import { buildEnvelope, createNotImplementedError, GatewayError } from "./envelope.js";
import { Policies } from "./policies.js";
import { Transfers } from "./transfers.js";
import { Wallets } from "./wallets.js";

/**
 * @typedef {import("./envelope.js").RouteResult} RouteResult
 * @typedef {ReturnType<typeof createGateway>} Gateway
 * @typedef {(request: {id: string, body: unknown, query: URLSearchParams}) => RouteResult} Route
 * @typedef {object} Settings
 * @property {boolean} enforcesControls If false, idempotency keys and agents' status, intents and budgets are ignored.
 * @property {bigint} computeUnitPrice In micro-lamports. The platform uses 2,000 to 200,000.
 * @property {number} queueDelayMs If positive, a new transfer is reported as queued, and runs after this delay.
 */

/** @param {unknown} data */
const respondOk = (data) => ({ status: 200, data });
/** @param {unknown} data */
const respondCreated = (data) => ({ status: 201, data });

/** @param {import("../chain/chain.js").Chain} chain */
export function createGateway(chain) {
  /** @type {Settings} */
  const settings = { enforcesControls: true, computeUnitPrice: 2000n, queueDelayMs: 0 };
  const wallets = new Wallets(chain);
  const policies = new Policies();
  const transfers = new Transfers(wallets, policies, settings);
  const agents = new Agents(wallets, transfers, settings);
  return { settings, wallets, policies, transfers, agents };
}

/**
 * @param {Gateway} gateway
 * @returns {Record<string, Route>}
 */
function createRoutes({ wallets, policies, transfers, agents }) {
  return {
    "POST /api/v1/wallets": ({ body }) => respondCreated(wallets.create(body)),
    "GET /api/v1/wallets": ({ query }) => respondOk(wallets.list(query.get("publicKey"))),
    "GET /api/v1/wallets/:id": ({ id }) => respondOk(wallets.get(id)),
    "GET /api/v1/wallets/:id/balance": ({ id }) => respondOk(wallets.getBalance(id)),
    "GET /api/v1/wallets/:id/tokens": ({ id }) => respondOk(wallets.listTokens(id)),
    "GET /api/v1/wallets/:id/transactions": ({ id }) => respondOk(transfers.list(id)),
    "GET /api/v1/wallets/:id/pending-approvals": ({ id }) =>
      respondOk(transfers.listPendingApprovals(id)),
    "GET /api/v1/wallets/:id/policies": ({ id }) => respondOk(policies.list(id)),
    "POST /api/v1/transactions": ({ body }) => transfers.create(body),
    "GET /api/v1/transactions/:id": ({ id }) => respondOk(transfers.get(id).record),
    "POST /api/v1/transactions/:id/retry": ({ id }) => transfers.retry(id),
    "POST /api/v1/transactions/:id/approve": ({ id }) => transfers.approve(id),
    "POST /api/v1/transactions/:id/reject": ({ id }) => respondOk(transfers.reject(id)),
    "POST /api/v1/policies": ({ body }) => respondCreated(policies.create(body)),
    "GET /api/v1/policies/:id/versions": ({ id }) => respondOk(policies.listVersions(id)),
    "PUT /api/v1/policies/:id": ({ id, body }) => respondOk(policies.update(id, body)),
    "POST /api/v1/evaluate": ({ body }) => respondOk(policies.evaluate(body)),
    "POST /api/v1/agents": ({ body }) => respondCreated(agents.create(body)),
    "GET /api/v1/agents": () => respondOk(agents.list()),
    "GET /api/v1/agents/:id": ({ id }) => ({ ...respondOk(agents.get(id)), heartbeats: [] }),
    "GET /api/v1/agents/:id/budget": ({ id }) => respondOk(agents.getBudget(id)),
    "PUT /api/v1/agents/:id/capabilities": ({ id, body }) =>
      respondOk(agents.updateCapabilities(id, body)),
    "POST /api/v1/agents/:id/start": ({ id }) =>
      respondOk(agents.update(id, { status: "running" })),
    "POST /api/v1/agents/:id/stop": ({ id }) => respondOk(agents.update(id, { status: "stopped" })),
    "POST /api/v1/agents/:id/pause": ({ id, body }) => respondOk(agents.pause(id, body)),
    "POST /api/v1/agents/:id/resume": ({ id }) =>
      respondOk(agents.update(id, { status: "running", pausedReason: undefined })),
    "POST /api/v1/agents/:id/execute": ({ id, body }) => agents.execute(id, body),
  };
}

/**
 * @param {Gateway} gateway
 * @param {import("../http.js").RequestInterceptor} interceptor
 * @param {{port: number, apiKey: string}} options
 */
export function serveGateway(gateway, interceptor, { port, apiKey }) {
  const routes = createRoutes(gateway);
  return startHttpServer(port, async ({ method, url = "", headers }, bytes) => {
    const { pathname, searchParams: query } = new URL(url, "http://localhost");
    if (pathname === "/health")
      return { status: 200, body: { status: "ok", service: "practice-gateway" } };
    if (!pathname.startsWith("/api/")) return { status: 404, body: "404 Not Found" };
    // The platform fails on these headers, so reproduce that.
    if (headers["transfer-encoding"] || headers.expect)
      return { status: 500, body: "Internal Server Error" };

    const segments = pathname.split("/");
    const id = segments[4];
    const routeName = `${method} ${segments.map((segment, i) => (i === 4 ? ":id" : segment)).join("/")}`;
    const body = parseJson(bytes) ?? {};
    const traceId = String(headers["x-trace-id"] ?? randomUUID());
    return interceptor.intercept({ method: routeName, params: body }, () => {
      try {
        if (headers["x-api-key"] !== apiKey)
          throw new GatewayError(401, "Unauthorized: missing or invalid x-api-key");
        if (!routes[routeName]) throw createNotImplementedError(`${method} ${pathname}`);
        return buildEnvelope(routes[routeName]({ id, body, query }), traceId);
      } catch (error) {
        if (!(error instanceof GatewayError)) throw error;
        return buildEnvelope({ status: error.status, error: error.message }, traceId);
      }
    });
  });
}
