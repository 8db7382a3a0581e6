// An MCP server built on the official TypeScript SDK. Serves stateless HTTP if its argument is a port,
// otherwise stdio. If LISTING is the path of a tools/list result, returns that result unchanged.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";

const listing = process.env.LISTING && JSON.parse(readFileSync(process.env.LISTING, "utf8"));
const walletSchema = z.object({ walletId: z.string().min(1) });
const transactionSchema = walletSchema.extend({
  type: z.string(),
  protocol: z.string(),
  intent: z.record(z.string(), z.unknown()),
});

/**
 * @param {string} path
 * @param {object} [body]
 */
async function callGateway(path, body) {
  const response = await fetch(`${process.env.API_BASE_URL}/api/v1${path}`, {
    method: body ? "POST" : "GET",
    headers: { "x-api-key": "dev-api-key", "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  return { isError: !response.ok, content: [{ type: /** @type {const} */ ("text"), text: await response.text() }] };
}

function createMcpServer() {
  const server = new McpServer({ name: "peer", version: "1" });
  for (const [name, resource] of Object.entries({ balance: "balance", history: "transactions" })) {
    server.registerTool(name, { inputSchema: walletSchema }, ({ walletId }) =>
      callGateway(`/wallets/${encodeURIComponent(walletId)}/${resource}`),
    );
  }
  server.registerTool("create", { inputSchema: transactionSchema }, (args) => callGateway("/transactions", args));
  if (listing) server.server.setRequestHandler(ListToolsRequestSchema, () => listing);
  return server;
}

const port = process.argv[2];
if (port) {
  const { StreamableHTTPServerTransport } = await import("@modelcontextprotocol/sdk/server/streamableHttp.js");
  // Without sessions, the SDK requires a new server and transport for each request.
  const httpServer = createServer(async (request, response) => {
    const server = createMcpServer();
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true });
    response.on("close", () => server.close());
    await server.connect(transport);
    await transport.handleRequest(request, response);
  });
  httpServer.listen(Number(port), "127.0.0.1");
} else {
  const { StdioServerTransport } = await import("@modelcontextprotocol/sdk/server/stdio.js");
  await createMcpServer().connect(new StdioServerTransport());
}
