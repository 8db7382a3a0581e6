// A TCP proxy that makes a loopback server appear to be one round trip away.
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { listenOnFreePort } from "../lib/index.js";

/**
 * Delays each direction by half of `roundTripMs`, and a new connection by one round trip, as TCP's
 * handshake does.
 * @param {string} targetUrl
 * @param {number} roundTripMs
 */
export async function startDistantProxy(targetUrl, roundTripMs) {
  const url = new URL(targetUrl);
  const targetPort = Number(url.port);
  const proxy = { url: "", connectionCount: 0 };
  /** @type {(source: import("node:net").Socket, destination: import("node:net").Socket) => void} */
  const forward = (source, destination) => {
    source.on("data", (bytes) => setTimeout(() => destination.write(bytes), roundTripMs / 2));
    source.on("close", () => setTimeout(() => destination.end(), roundTripMs / 2));
  };
  const server = createServer({ noDelay: true }, async (client) => {
    proxy.connectionCount++;
    client.on("error", () => {});
    await sleep(roundTripMs);
    const target = connect({ port: targetPort, host: url.hostname, noDelay: true }).on("error", () => {});
    forward(client, target);
    forward(target, client);
  });
  url.port = String(await listenOnFreePort(server));
  proxy.url = url.origin;
  return proxy;
}
