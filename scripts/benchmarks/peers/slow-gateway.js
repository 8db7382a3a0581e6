// A mock gateway that responds to every request with a wallet's balance. Arguments: PORT DELAY_MS.
import { createServer } from "node:http";
import { buildEnvelope, cases } from "./cases.js";

const [port, delayMs] = process.argv.slice(2).map(Number);
const responseBody = buildEnvelope(cases.route);

createServer({ keepAliveTimeout: 60_000 }, (_, response) => {
  setTimeout(() => response.setHeader("content-type", "application/json").end(responseBody), delayMs);
}).listen({ port, host: "127.0.0.1", backlog: 4096 });
