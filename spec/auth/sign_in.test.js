// The official MCP client signs in at a real authorization server, and pays on localnet.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, before, describe, it } from "node:test";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import { exportJWK } from "jose";
import Provider from "oidc-provider";
import { PRACTICE, randomAddress, startLocalnet } from "../../scripts/localnet/localnet.js";
import { createTempDirectory, runSolua, startSolua } from "../support/solua.js";
import { createKey } from "./issuer.js";

const walletId = PRACTICE.wallet.id;

async function startProvider() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  server.on("connection", (socket) => socket.unref());
  const url = `http://127.0.0.1:${server.address().port}`;
  const provider = new Provider(url, {
    jwks: { keys: [await exportJWK((await createKey("RS256")).privateKey)] },
    scopes: ["openid", "mcp"],
    features: {
      registration: { enabled: true },
      resourceIndicators: { getResourceServerInfo: () => ({ scope: "mcp", accessTokenFormat: "jwt" }) },
    },
  });
  server.on("request", provider.callback());
  return url;
}

/** Submits the provider's login and consent forms, and returns the query of the redirect. */
async function authorizeAs(login, authorizationUrl, redirectUrl) {
  const cookies = new Map();
  let url = authorizationUrl, body;
  while (!url.href.startsWith(redirectUrl)) {
    const headers = { cookie: [...cookies.values()].join("; ") };
    const response = await fetch(url, { method: body ? "POST" : "GET", headers, body, redirect: "manual" });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    const page = await response.text();
    assert(response.status < 400, page);
    const prompt = /name="prompt" value="(\w+)"/.exec(page)?.[1];
    body = prompt && new URLSearchParams({ prompt, login, password: "any" });
    if (!prompt) url = new URL(response.headers.get("location"), url);
  }
  return url.searchParams;
}

describe("the authorization code flow", () => {
  let net, solua, issuerUrl;

  /** Returns a client that has signed in as `login`. It is given only the URL of /mcp. */
  async function connectAs(login) {
    const saved = {};
    const redirectUrl = `${issuerUrl}/callback`;
    const authProvider = {
      redirectUrl,
      clientMetadata: { redirect_uris: [redirectUrl], token_endpoint_auth_method: "none", grant_types: ["authorization_code"] },
      redirectToAuthorization: (url) => (saved.url = url),
    };
    for (const name of ["ClientInformation", "Tokens", "CodeVerifier", "DiscoveryState"]) {
      authProvider[`save${name}`] = (value) => (saved[name] = value);
      authProvider[name[0].toLowerCase() + name.slice(1)] = () => saved[name];
    }
    const createTransport = () => new StreamableHTTPClientTransport(new URL(`${solua.url}/mcp?only=tx.*,caller.*`), { authProvider });
    const createClient = () => new Client({ name: "test", version: "1" });
    const transport = createTransport();
    await assert.rejects(createClient().connect(transport), UnauthorizedError);
    await transport.finishAuth(await authorizeAs(login, saved.url, redirectUrl));
    const client = createClient();
    await client.connect(createTransport());
    return client;
  }

  before(async () => {
    net = await startLocalnet({ slotMs: 0 });
    issuerUrl = await startProvider();
    const options = { env: { ...net.env, SOLUA_OIDC_ISSUER: issuerUrl, SOLUA_OIDC_SCOPES: "mcp" }, state: createTempDirectory() };
    await runSolua(`token add payer --role agent --oidc sub=payer --wallet ${walletId} --limit SOL=0.015/day`.split(" "), options);
    solua = await startSolua(options);
  });
  after(async () => {
    await solua.stop();
    await net.close();
  });

  it("connects an identity, which pays within its limit and is rejected beyond it", async (context) => {
    const client = await connectAs("payer");
    context.after(() => client.close());
    const destination = randomAddress();
    const transfer = { walletId, type: "transfer_sol", protocol: "system-program", intent: { destination, lamports: 1e7 } };
    const pay = (idempotencyKey) => client.callTool({ name: "tx_create", arguments: { ...transfer, idempotencyKey } });
    assert.equal((await pay("first-payment")).structuredContent.status, "confirmed");
    const rejection = await pay("second-payment");
    assert.equal(rejection._meta["solua/errorKind"], "forbidden");
    assert.match(rejection.content[0].text, /0\.015/);
    const { stdout } = await solua.run(["call", "solana.balance", JSON.stringify({ address: destination })]);
    assert.equal(Number(JSON.parse(stdout).lamports), 1e7);
  });

  it("gives 403 to an identity with no grant", () => assert.rejects(connectAs("visitor"), /has no active grant/));
});
