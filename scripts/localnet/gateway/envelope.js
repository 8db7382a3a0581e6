// The platform's response envelope and request errors.

/** @typedef {{status: number, data?: any, error?: string} & Record<string, unknown>} RouteResult A route's return value. */

/** The platform derives `errorCode` from the HTTP status and the error message. The first match wins. */
const ERROR_CODE_RULES = [
  { status: 401, errorCode: "PIPELINE_ERROR", stage: "gateway" },
  {
    status: 400,
    pattern: /validation|invalid|zod/i,
    errorCode: "VALIDATION_ERROR",
    stage: "validation",
  },
  {
    pattern: /policy|not permitted|allowlist|budget/i,
    errorCode: "POLICY_VIOLATION",
    stage: "policy",
  },
  { pattern: /confirm/i, errorCode: "CONFIRMATION_FAILED", stage: "confirm" },
];
const DEFAULT_ERROR_CODE = { errorCode: "PIPELINE_ERROR", stage: "build" };

/** @type {Record<string, string>} */
const STAGES = { pending: "build", approval_gate: "policy", confirmed: "confirm" };

export class GatewayError extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} feature */
export function createNotImplementedError(feature) {
  return new GatewayError(
    501,
    `This is localnet's test gateway, and ${feature} needs the real Agentic Wallet platform: set API_BASE_URL to it`,
  );
}

/**
 * Returns `body` parsed by `schema`, or throws a 400 error. Like the platform's, it does not name the field.
 * @template T
 * @param {import("zod").ZodType<T>} schema
 * @param {unknown} body
 */
export function parseBody(schema, body) {
  const result = schema.safeParse(body);
  if (!result.success) throw new GatewayError(400, "Request failed");
  return result.data;
}

/**
 * @param {RouteResult} routeResult
 * @param {string} traceId
 */
export function buildEnvelope({ status, ...fields }, traceId) {
  if (status < 300 && fields.data?.status !== "failed") {
    const stage = STAGES[fields.data?.status] ?? "completed";
    return {
      status,
      body: { ...fields, status: "success", errorCode: null, failedAt: null, stage, traceId },
    };
  }
  const error = fields.error ?? `Request failed (${status})`;
  const matchedRule =
    status === 501
      ? undefined
      : ERROR_CODE_RULES.find((rule) => rule.status === status || rule.pattern?.test(error));
  const { errorCode, stage } = matchedRule ?? DEFAULT_ERROR_CODE;
  return {
    status,
    body: {
      ...fields,
      error,
      status: "failure",
      errorCode,
      failedAt: stage,
      stage,
      traceId,
      errorMessage: error,
    },
  };
}

export const getTimestamp = () => new Date().toISOString();
