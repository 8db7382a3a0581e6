// A mock gateway that counts each write, then responds with the behaviour named in the request's id.
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { constants, createSecureServer } from "node:http2";
import { setTimeout as sleep } from "node:timers/promises";
import { createCertificate } from "../../spec/support/certificate.js";
import { createTempDirectory, listenOnFreePort } from "../benchmarks/lib/index.js";

/** @typedef {import("node:http").ServerResponse} Response */

const PADDING = "x".repeat(40_000);

/** @param {object} data */
const buildSuccessBody = (data) => JSON.stringify({ status: "success", data });

/** @param {string} body */
const buildHttpResponse = (body) => `HTTP/1.1 200 OK\r\ncontent-length: ${body.length}\r\n\r\n${body}`;

/**
 * Each behaviour's relative frequency, and the outcome that the call must report. Without
 * `expectedOutcome`, the call must fail.
 * @type {Record<string, {weight: number, expectedOutcome?: "ok" | "rejected", respond: (response: Response, id: string) => unknown}>}
 */
export const BEHAVIOURS = {
  plain: { weight: 1700, expectedOutcome: "ok", respond: (response, id) => response.end(buildSuccessBody({ id })) },
  large: {
    weight: 20,
    expectedOutcome: "ok",
    respond: (response, id) => response.end(buildSuccessBody({ id, PADDING })),
  },
  slow: {
    weight: 40,
    expectedOutcome: "ok",
    respond: (response, id) => setTimeout(() => response.end(buildSuccessBody({ id })), 20),
  },
  closing: {
    weight: 20,
    expectedOutcome: "ok",
    respond: (response, id) => response.setHeader("connection", "close").end(buildSuccessBody({ id })),
  },
  // Sends two responses. The next call on this connection must not receive the second.
  duplicated: {
    weight: 10,
    expectedOutcome: "ok",
    respond: (response, id) =>
      response.socket?.write(
        buildHttpResponse(buildSuccessBody({ id })) + buildHttpResponse(buildSuccessBody({ id: "stray" })),
      ),
  },
  rejecting: {
    weight: 40,
    expectedOutcome: "rejected",
    respond: (response, id) =>
      response.writeHead(403).end(JSON.stringify({ status: "failure", errorMessage: `Rejected ${id}.` })),
  },
  resetting: { weight: 20, respond: (response) => response.socket?.resetAndDestroy() },
  disconnecting: { weight: 20, respond: (response) => response.socket?.end() },
  truncated: {
    weight: 10,
    respond: (response, id) => response.socket?.end(buildHttpResponse(buildSuccessBody({ id })).slice(0, -5)),
  },
  invalidHttp: { weight: 10, respond: (response) => response.socket?.end(Buffer.from([0, 255, 13, 10, 13, 10, 200])) },
  invalidJson: { weight: 10, respond: (response) => response.end('{"data":[\0') },
  badGateway: { weight: 10, respond: (response) => response.writeHead(502).end("<h1>Bad Gateway</h1>") },
  // Responds after the call has timed out.
  timingOut: {
    weight: 1,
    respond: (response, id) => setTimeout(() => response.end(buildSuccessBody({ id })), 2500).unref(),
  },
};

/**
 * The HTTP/2 equivalents of the behaviours that act on an HTTP/1.1 socket.
 * @type {Record<string, (response: import("node:http2").Http2ServerResponse, id: string) => unknown>}
 */
const HTTP2_RESPONDERS = {
  closing: (response, id) => (response.stream.session?.close(), response.end(buildSuccessBody({ id }))),
  duplicated: (response, id) => (response.stream.session?.ping(() => {}), response.end(buildSuccessBody({ id }))),
  resetting: (response) => response.stream.close(constants.NGHTTP2_INTERNAL_ERROR),
  disconnecting: (response) => response.stream.close(constants.NGHTTP2_REFUSED_STREAM),
  truncated: (response, id) =>
    response.write(buildSuccessBody({ id }).slice(0, -5), () => response.stream.close(constants.NGHTTP2_CANCEL)),
  invalidHttp: (response) => response.stream.close(constants.NGHTTP2_PROTOCOL_ERROR),
};

/**
 * @param {number} callCount
 * @param {boolean} isHttp2 Serve HTTP/2 over TLS instead of plain HTTP/1.1.
 */
export async function startUpstream(callCount, isHttp2) {
  // A random loopback address, so that no other process binds the port during an outage.
  const host = `127.${randomInt(1, 255)}.${randomInt(255)}.${randomInt(1, 255)}`;
  const writeCounts = new Uint8Array(callCount);
  /** @type {(request: any, response: any) => void} */
  function handleRequest(request, response) {
    const id = String(request.url?.split("/").at(-1));
    const [behaviour, callNumber] = id.split("-");
    const respond = (isHttp2 && HTTP2_RESPONDERS[behaviour]) || BEHAVIOURS[behaviour].respond;
    if (request.method === "POST") writeCounts[Number(callNumber)]++;
    request.resume().on("end", () => respond(response, id));
  }
  const certificate = isHttp2 ? createCertificate(createTempDirectory(), host) : undefined;
  const server = certificate ? createSecureServer(certificate, handleRequest) : createServer(handleRequest);
  /** @type {Set<import("node:net").Socket>} */
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  /** @type {Map<import("node:http2").Http2Session, number>} The number of open streams. */
  const sessions = new Map();
  server.on("session", (/** @type {import("node:http2").Http2Session} */ session) => {
    const addStreams = (/** @type {number} */ count) =>
      sessions.has(session) && sessions.set(session, Number(sessions.get(session)) + count);
    sessions.set(session, 0);
    session.on("close", () => sessions.delete(session));
    session.on("stream", (stream) => addStreams(1) && stream.on("close", () => addStreams(-1)));
  });
  const port = await listenOnFreePort(server, host);

  const upstream = {
    /** @type {Record<string, string>} solua's settings for this upstream. */
    env: certificate
      ? { API_BASE_URL: `https://${host}:${port}`, SSL_CERT_FILE: certificate.certificateFile }
      : { API_BASE_URL: `http://${host}:${port}` },
    /** By call number: how many times the write was received. */
    writeCounts,
    /** Incremented at the start and at the end of each outage, so odd during one. */
    outageEpoch: 0,

    /** Closes all connections, including active ones, and refuses new ones for 20 ms. */
    async simulateOutage() {
      upstream.outageEpoch++;
      server.close();
      for (const socket of sockets) socket.destroy();
      await sleep(20);
      await once(server.listen(port, host), "listening");
      upstream.outageEpoch++;
    },

    /** Closes idle HTTP/2 connections. Counts as an outage, as a request may be on its way. */
    async closeIdleConnections() {
      upstream.outageEpoch++;
      const idleSessions = [...sessions].filter(([, streamCount]) => !streamCount).map(([session]) => session);
      await Promise.all(idleSessions.map((session) => new Promise((resolve) => session.once("close", resolve).destroy())));
      upstream.outageEpoch++;
    },
  };
  return upstream;
}
