// Verification of OAuth access tokens, which `jose` signs, and the cache of the issuer's keys.
import assert from "node:assert/strict";
import { generateKeyPairSync, sign } from "node:crypto";
import { after, before, describe, it } from "node:test";
import { exportSPKI } from "jose";
import { startGateway } from "../mcp/fixture.js";
import { createTempDirectory, runSolua, startSolua } from "../support/solua.js";
import { waitUntil } from "../support/wait.js";
import { AUDIENCE, createKey, startIssuer, toHeaders } from "./issuer.js";

const gateway = await startGateway();
const keys = await Promise.all(["ES256", "RS256", "EdDSA"].map((alg) => createKey(alg)));
const state = createTempDirectory();
await runSolua(["token", "add", "alice", "--role", "reader", "--oidc", "sub=alice"], { env: gateway.env, state });

const sub = "alice";
const encodePart = (value) => Buffer.from(typeof value === "string" ? value : JSON.stringify(value)).toString("base64url");
const getTime = (offsetSeconds) => Math.floor(Date.now() / 1000) + offsetSeconds;
/** Returns a URL that reaches the same local server, by an address that is not loopback. */
const toNonLoopback = (url) => url.replace("127.0.0.1", "0.0.0.0");
const startServer = (issuer, env) => startSolua({ env: { ...gateway.env, ...issuer.env, ...env }, state });
const requestTools = (solua, token) => fetch(`${solua.url}/mcp/tools`, { headers: token ? toHeaders(token) : {} });
const getStatus = async (solua, token) => (await solua.call("caller.get", {}, toHeaders(await token))).status;

describe("an access token #threads", () => {
  const weakKey = generateKeyPairSync("rsa", { modulusLength: 1024 });
  let issuer, solua, encryptionKey;

  before(async () => {
    encryptionKey = await createKey("ES256", "encryption");
    encryptionKey.jwk.use = "enc";
    const weakJwk = { ...weakKey.publicKey.export({ format: "jwk" }), kid: "weak" };
    issuer = await startIssuer([...keys, encryptionKey, { jwk: weakJwk }, { jwk: { kty: "EC", x: 1 } }, { jwk: null }]);
    solua = await startServer(issuer, {
      SOLUA_PUBLIC_URL: "https://solua.example",
      SOLUA_OIDC_AUDIENCE: undefined,
      SOLUA_OIDC_SCOPES: "mcp groups",
      SOLUA_ORIGINS: "https://app.example",
    });
  });
  after(() => solua.stop());

  it("is accepted with RS256, ES256 or EdDSA, with or without kid and typ, and in a list of audiences", async () => {
    for (const key of keys) {
      assert.equal(await getStatus(solua, issuer.sign({ sub }, key)), 200, key.alg);
      const token = issuer.sign({ sub, aud: ["other", AUDIENCE] }, key, { kid: undefined, typ: undefined });
      assert.equal(await getStatus(solua, token), 200, key.alg);
    }
  });

  it("is requested by a 401 that points to the metadata, and that CORS exposes", async () => {
    const response = await fetch(`${solua.url}/mcp`, { method: "POST", headers: { origin: "https://app.example" } });
    assert.equal(response.status, 401);
    assert.equal(
      response.headers.get("www-authenticate"),
      'Bearer realm="solua", resource_metadata="https://solua.example/.well-known/oauth-protected-resource/mcp", scope="mcp groups"',
    );
    assert.match(response.headers.get("access-control-expose-headers"), /WWW-Authenticate/);
    for (const suffix of ["", "/mcp"]) {
      const metadata = await (await fetch(`${solua.url}/.well-known/oauth-protected-resource${suffix}`)).json();
      assert.deepEqual([metadata.resource, metadata.authorization_servers, metadata.scopes_supported], [AUDIENCE, [issuer.url], ["mcp", "groups"]]);
    }
  });

  it("gets 401 with invalid_token and the reason if it is invalid, and is not logged", async () => {
    const [header, payload, signature] = (await issuer.sign({ sub })).split(".");
    const weakInput = `${encodePart({ alg: "RS256", kid: "weak" })}.${payload}`;
    const publicKeyAsSecret = { alg: "HS256", kid: "RS256", privateKey: Buffer.from(await exportSPKI(keys[1].publicKey)) };
    const otherPayload = (await issuer.sign({ sub })).split(".")[1];
    const cases = [
      [issuer.sign({ sub, exp: getTime(-1) }), /has expired/],
      [issuer.sign({ sub, exp: undefined }), /no exp/],
      [issuer.sign({ sub, nbf: getTime(600) }), /in the future/],
      [issuer.sign({ sub, iat: getTime(600) }), /in the future/],
      [issuer.sign({ sub, aud: `${AUDIENCE}/other` }), /aud does not include/],
      [issuer.sign({ sub, aud: undefined }), /aud does not include/],
      [issuer.sign({ sub, iss: `${issuer.url}/` }), /iss is not/],
      [issuer.sign({ sub: "" }), /no sub/],
      [issuer.sign({ sub, cnf: { jkt: "thumbprint" } }), /not a bearer token/],
      [issuer.sign({ sub, padding: "x".repeat(8000) }), /the limit is 8192/],
      [issuer.sign({ sub }, keys[0], { typ: "logout+jwt" }), /typ is not/],
      [issuer.sign({ sub }, keys[0], { crit: ["extension"], extension: 1 }), /crit/],
      [issuer.sign({ sub }, publicKeyAsSecret), /alg is not/],
      [`${encodePart({ alg: "none" })}.${payload}.`, /alg is not/],
      [`${header}.${payload}.`, /signature/],
      [`${header}.${otherPayload}.${signature}`, /signature/],
      [`${header}.${payload}.${encodePart("\0".repeat(64))}`, /signature/],
      [issuer.sign({ sub }, keys[0], { kid: "RS256" }), /signature/],
      [issuer.sign({ sub }, encryptionKey), /signature/],
      [issuer.sign({ sub }, await createKey("ES256")), /signature/],
      [`${weakInput}.${sign("sha256", Buffer.from(weakInput), weakKey.privateKey).toString("base64url")}`, /signature/],
      [`${header}.${encodePart('{"sub":"a","sub":"b"}')}.${signature}`, /well-formed/],
      [`${header}.${payload}.${signature}=`, /well-formed/],
      ["..", /well-formed/],
      ["opaque", /neither a signed JWT/],
    ];
    for (const [token, reason] of cases) {
      const response = await requestTools(solua, await token);
      assert.match((await response.json()).error, reason);
      assert.equal(response.status, 401, String(reason));
      assert.match(response.headers.get("www-authenticate"), /error="invalid_token", resource_metadata=/);
    }
    assert(!solua.log().includes(payload));
  });

  it("gets 401 once it expires, though it is cached", async () => {
    const token = await waitUntil(async () => {
      const candidate = await issuer.sign({ sub, exp: Date.now() / 1000 + 1 });
      return (await getStatus(solua, candidate)) === 200 && candidate;
    });
    await waitUntil(async () => (await getStatus(solua, token)) === 401, { intervalMs: 100 });
  });

  it("is not passed to the gateway", async () => {
    const token = await issuer.sign({ sub });
    await solua.call("wallet.balance", { walletId: "w" }, toHeaders(token));
    assert(!JSON.stringify(gateway.requests.at(-1).headers).includes(token.split(".")[2]));
  });
});

describe("the issuer's keys #threads", () => {
  it("follow a rotation, and 200 unknown key ids cause a bounded number of requests", async (context) => {
    const issuer = await startIssuer([keys[0]]);
    const solua = await startServer(issuer);
    context.after(() => solua.stop());
    const oldToken = await issuer.sign({ sub });
    await waitUntil(() => issuer.requests.includes("/keys"));
    assert.equal(await getStatus(solua, oldToken), 200);

    issuer.keys = [keys[2]];
    const newTokens = await Promise.all(Array.from({ length: 8 }, () => issuer.sign({ sub })));
    assert.deepEqual(await Promise.all(newTokens.map((token) => getStatus(solua, token))), Array(8).fill(200));
    assert.equal(await getStatus(solua, oldToken), 401);

    const startedMs = Date.now();
    issuer.requests = [];
    for (let round = 0; round < 10; round++) {
      const tokens = Array.from({ length: 20 }, () => issuer.sign({ sub }, keys[0], { kid: crypto.randomUUID() }));
      assert.deepEqual(await Promise.all(tokens.map((token) => getStatus(solua, token))), Array(20).fill(401));
    }
    // A burst of three, and then one in each 10 s.
    assert(issuer.requests.filter((url) => url === "/keys").length <= 3 + (Date.now() - startedMs) / 10_000);
  });

  it("are retained after a failed refresh; before any are fetched, a token gets 503", async (context) => {
    const issuer = await startIssuer([keys[0]]);
    const solua = await startServer(issuer);
    context.after(() => solua.stop());
    assert.equal(await getStatus(solua, issuer.sign({ sub })), 200);
    issuer.isDown = true;
    assert.equal(await getStatus(solua, issuer.sign({ sub }, keys[2])), 401);
    await waitUntil(() => solua.log().includes("cannot fetch the identity provider's keys"));
    assert.equal(await getStatus(solua, issuer.sign({ sub })), 200);

    const replica = await startServer(issuer);
    context.after(() => replica.stop());
    assert.equal(await getStatus(replica, issuer.sign({ sub })), 503);
    assert.equal((await requestTools(replica)).status, 401);
    issuer.isDown = false;
    assert.equal(await getStatus(replica, issuer.sign({ sub })), 200);
  });
});

describe("the issuer's settings", () => {
  it("stop start-up if the issuer is not HTTPS, or if no client could sign in", async () => {
    const issuer = await startIssuer(keys);
    for (const [env, message] of [
      [{ SOLUA_OIDC_ISSUER: toNonLoopback(issuer.url) }, /must be an https:/],
      [{ SOLUA_OIDC_ISSUER: new URL(issuer.url).host }, /must be an https:/],
      [{ ...issuer.env, SOLUA_ALLOW_ANONYMOUS: "reader" }, /cannot be combined/],
      [{ ...issuer.env, SOLUA_BIND: "0.0.0.0" }, /needs SOLUA_PUBLIC_URL/],
      [{ ...issuer.env, SOLUA_OIDC_SCOPES: "a,b" }, /separated by spaces/],
      [{ SOLUA_OIDC_AUDIENCE: AUDIENCE }, /need SOLUA_OIDC_ISSUER/],
    ]) {
      const { code, stderr } = await runSolua(["serve"], { env: { ...gateway.env, ...env } });
      assert.match(stderr, message);
      assert.equal(code, 1);
    }
  });

  it("are checked by doctor: RFC 8414 metadata, another issuer, a plain jwks_uri, no usable key, no issuer", async () => {
    const issuer = await startIssuer(keys, "/tenant");
    const runDoctor = async (env = issuer.env) => (await runSolua(["doctor"], { env: { ...gateway.env, ...env }, state })).stdout;
    issuer.metadataPath = "/.well-known/oauth-authorization-server/tenant";
    assert.match(await runDoctor(), /ok +sign-in .* usable keys: 3/);
    issuer.keys = [];
    assert.match(await runDoctor(), /FAIL +sign-in .* no key for RS256/);
    issuer.metadata.jwks_uri = toNonLoopback(issuer.metadata.jwks_uri);
    assert.match(await runDoctor(), /FAIL +sign-in .* jwks_uri/);
    issuer.metadata.issuer += "/";
    assert.match(await runDoctor(), /FAIL +sign-in .*tenant\/", and SOLUA_OIDC_ISSUER must equal it/);
    assert.match(await runDoctor({}), /warn +tokens +alice is an identity grant/);
  });
});
