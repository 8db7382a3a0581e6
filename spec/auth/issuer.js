// A minimal issuer on loopback, for tokens and faults that a real one does not produce.
import { once } from "node:events";
import { createServer } from "node:http";
import { SignJWT, exportJWK, generateKeyPair } from "jose";

export const AUDIENCE = "https://solua.example/mcp";

/** Returns a key pair for `alg`, with its public JWK. */
export async function createKey(alg, kid = alg) {
  const pair = await generateKeyPair(alg, { extractable: true });
  return { ...pair, alg, kid, jwk: { ...(await exportJWK(pair.publicKey)), kid } };
}

/** Change `keys`, `metadata`, `metadataPath` or `isDown` to change its responses. */
export async function startIssuer(keys, path = "") {
  const server = createServer((request, response) => {
    issuer.requests.push(request.url);
    if (issuer.isDown) return request.socket.destroy();
    if (request.url === issuer.metadataPath) return response.end(JSON.stringify(issuer.metadata));
    if (request.url === "/keys") return response.end(JSON.stringify({ keys: issuer.keys.map((key) => key.jwk) }));
    return response.writeHead(404).end();
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  server.on("connection", (socket) => socket.unref());
  const origin = `http://127.0.0.1:${server.address().port}`;
  const url = origin + path;
  const issuer = {
    url,
    keys,
    requests: [],
    isDown: false,
    metadataPath: `${path}/.well-known/openid-configuration`,
    metadata: { issuer: url, jwks_uri: `${origin}/keys` },
    env: { SOLUA_OIDC_ISSUER: url, SOLUA_OIDC_AUDIENCE: AUDIENCE },
    sign(claims, key = issuer.keys[0], header = {}) {
      const now = Math.floor(Date.now() / 1000);
      return new SignJWT({ iss: url, aud: AUDIENCE, iat: now, exp: now + 3600, jti: crypto.randomUUID(), ...claims })
        .setProtectedHeader({ alg: key.alg, kid: key.kid, typ: "at+jwt", ...header })
        .sign(key.privateKey, { crit: { extension: true } });
    },
  };
  return issuer;
}

export const toHeaders = (token) => ({ authorization: `Bearer ${token}` });
