// Two replicas on one Redis, behind nginx with the configuration that solua ships.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { request } from "node:https";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { after, before, describe, it } from "node:test";
import { SLOW_TEST } from "../support/suite_options.js";
import { retryUntilSuccess } from "../support/wait.js";
import { PRACTICE, randomAddress, startLocalnet } from "../../scripts/localnet/localnet.js";
import { findFreePort, startRedis } from "../support/redis.js";
import { runSolua, startSolua, createTempDirectory } from "../support/solua.js";
import { createTool } from "../support/helpers.js";

const TOOLS = {
  "demo/mark.lua": createTool("write", 'return require("store").update("mark " .. args.id, function(n) return (n or 0) + 1 end)'),
  "demo/marks.lua": createTool("read", 'return require("store").get("mark " .. args.id)'),
};

function startNginx(port, replicaPorts) {
  const directory = createTempDirectory();
  // Under root, nginx's workers are another user.
  for (const path of [directory, dirname(directory)]) chmodSync(path, 0o755);
  const subject = ["-subj", "/CN=solua", "-addext", "subjectAltName=IP:127.0.0.1"];
  const files = ["-keyout", "key.pem", "-out", "fullchain.pem"];
  execFileSync("openssl", ["req", "-x509", "-newkey", "ed25519", "-nodes", ...subject, ...files], { cwd: directory, stdio: "pipe" });
  const site = readFileSync(new URL("../../scripts/packaging/nginx.conf", import.meta.url), "utf8")
    .replace(/:(3008|3009)/g, (_, defaultPort) => `:${replicaPorts[defaultPort - 3008]}`)
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replace(/\/etc\/ssl\/solua|\/var\/log\/nginx/g, directory);
  const paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${name};`);
  const config = `daemon off; pid nginx.pid; events {} http { access_log off; ${paths.join("")}\n${site}}`;
  writeFileSync(join(directory, "nginx.conf"), config);
  const command = ["--pdeathsig=TERM", "nginx", "-p", directory, "-e", "error.log", "-c", "nginx.conf"];
  const child = spawn("setpriv", command, { stdio: "ignore" });
  const ended = once(child, "exit");
  const read = (name) => readFileSync(join(directory, name), "utf8");
  return { read, stop: () => child.kill() && ended };
}

describe("two replicas behind nginx", SLOW_TEST, () => {
  let net, redis, nginx, ca, url, replicas, env, agent;

  before(async () => {
    net = await startLocalnet({ slotMs: 50, vault: false });
    redis = await startRedis();
    const port = await findFreePort();
    url = `https://127.0.0.1:${port}`;
    env = { ...net.env, SOLUA_STORE: redis.url, SOLUA_PUBLIC_URL: url };
    agent = { authorization: `Bearer ${(await runSolua(["token", "add", "trader"], { env, flags: ["--role", "agent", "--any-wallet", "--unlimited"] })).stdout.trim()}` };
    replicas = await Promise.all([0, 1].map(() => startSolua({ env, tools: TOOLS })));
    nginx = startNginx(port, replicas.map((replica) => replica.port));
    ca = nginx.read("fullchain.pem");
    await retryUntilSuccess(() => sendRequest("/ready"));
  });
  after(async () => {
    await Promise.all([nginx.stop(), ...replicas.map((replica) => replica.stop())]);
    await Promise.all([redis.kill(), net.close()]);
  });

  async function sendRequest(path, body, headers = agent) {
    const outgoing = request(url + path, { ca, method: body ? "POST" : "GET", headers });
    const [response] = await once(outgoing.end(JSON.stringify(body)), "response");
    return { status: response.statusCode, text: await text(response) };
  }
  const call = (name, args) => sendRequest("/mcp/call", { tool: name, args });

  async function restart(index) {
    replicas[index] = await replicas[index].restart({ env: { PORT: `${replicas[index].port}` } });
  }

  let marks = 0;
  /** Runs `action` amid reads and writes, each of which must succeed, and take effect once. */
  async function runUnderLoad(action) {
    const failures = [];
    let isRunning = true;
    async function runClient(padding) {
      while (isRunning) {
        const write = await call("demo.mark", { id: `${marks++}`, padding });
        const read = await call("wallet.get", { walletId: PRACTICE.wallet.id });
        if (write.text !== '{"data":1}') failures.push(write);
        if (read.status !== 200) failures.push(read);
      }
    }
    const clients = [0, 0, 0, 0, 0, 0, 30_000, 500_000].map((size) => runClient("x".repeat(size)));
    const waitForMoreCalls = (from = marks) => retryUntilSuccess(() => assert(marks > from + 30));
    try {
      await waitForMoreCalls();
      await action(waitForMoreCalls);
    } finally {
      isRunning = false;
      await Promise.all(clients);
    }
    assert.deepEqual(failures.slice(0, 3), []);
  }

  it("fail no call through a rolling restart", async () => {
    await runUnderLoad(async (waitForMoreCalls) => {
      for (const index of [0, 1, 0, 1]) {
        await restart(index);
        await waitForMoreCalls();
      }
    });
  });

  /** Creates a proposal on the first replica. */
  async function createProposal() {
    const to = randomAddress();
    const args = { signer: PRACTICE.signer.address, to, sol: "1" };
    const { proposalId, reviewUrl } = await replicas[0].data("solana.transfer", args, agent);
    assert(reviewUrl.startsWith(`${url}/review/`));
    const path = reviewUrl.slice(url.length);
    const post = (replica, action, body = {}) =>
      fetch(`${replica.url}${path}/${action}`, { method: "POST", body: JSON.stringify(body) });
    const sign = async (replica) => {
      const transactionBytes = Buffer.from((await (await post(replica, "transaction")).json()).data.transaction, "base64");
      PRACTICE.signer.sign(transactionBytes.subarray(65)).copy(transactionBytes, 1);
      return { transaction: transactionBytes.toString("base64") };
    };
    const waitForConfirmation = () =>
      retryUntilSuccess(async () => assert.equal(JSON.parse((await call("proposal.get", { proposalId })).text).data.status, "confirmed"));
    return { to, path, post, sign, waitForConfirmation };
  }

  it("accept on one replica the signature of a proposal created on the other", async () => {
    await runUnderLoad(async () => {
      const { to, path, post, sign, waitForConfirmation } = await createProposal();
      assert.equal((await sendRequest(`${path}/details`)).status, 200);
      assert.equal((await post(replicas[1], "submit", await sign(replicas[1]))).status, 200);
      await waitForConfirmation();
      assert.equal(net.balance(to), 1_000_000_000n);
      for (const log of [nginx.read("solua.log"), ...replicas.map((replica) => replica.log())])
        assert(!log.includes(path.split("/")[2]));
    });
  });

  it("pay once when two transactions for one proposal reach both replicas concurrently", async () => {
    await runUnderLoad(async () => {
      for (let round = 0; round < 5; round++) {
        const { to, post, sign, waitForConfirmation } = await createProposal();
        const first = await sign(replicas[0]);
        // With different blockhashes, the chain itself would accept both.
        const second = await retryUntilSuccess(async () => {
          const signed = await sign(replicas[1]);
          assert.notEqual(signed.transaction, first.transaction);
          return signed;
        });
        const responses = await Promise.all([first, second].map((signed, index) => post(replicas[index], "submit", signed)));
        assert.deepEqual(responses.map(({ status }) => status).sort(), [200, 400]);
        await waitForConfirmation();
        assert.equal(net.balance(to), 1_000_000_000n);
      }
    });
  });

  it("return 401 for an unauthenticated call of 500 KB", async () => {
    const body = { tool: "demo.mark", args: { padding: "x".repeat(500_000) } };
    for (let n = 0; n < 10; n++) assert.equal((await sendRequest("/mcp/call", body, {})).status, 401);
  });

  it("receive a write once, even if a replica is killed while running it", async () => {
    const receivedWrites = [];
    net.intercept(({ method }, respond) =>
      method === "POST /api/v1/wallets" ? new Promise(() => receivedWrites.push(method)) : respond());
    const write = call("wallet.create", { label: "once" });
    await retryUntilSuccess(() => assert.equal(receivedWrites.length, 1));
    const metrics = await (await fetch(`${replicas[0].url}/metrics`, { headers: agent })).text();
    const index = metrics.includes("\nsolua_calls_in_flight 1") ? 0 : 1;
    await replicas[index].kill();
    assert.equal((await write).status, 502);
    assert.equal((await call("wallet.list")).status, 200);
    assert.equal(receivedWrites.length, 1);
    net.intercept();
    await restart(index);
  });

  it("fail only the calls that need Redis while it is down, and lose no data", async () => {
    await call("demo.mark", { id: "kept" });
    await redis.kill();
    const { status, text: errorBody } = await call("demo.mark", { id: "kept" });
    assert.equal(status, 500);
    assert.match(errorBody, /Redis/);
    assert.equal((await call("wallet.list")).status, 200);
    assert.equal((await fetch(`${replicas[0].url}/mcp/tools`)).status, 401);
    assert.match((await sendRequest("/ready")).text, /"the store","state":"down"/);
    assert.match((await replicas[0].run(["doctor"])).stdout, /FAIL +store .*\n +Fix: start Redis/);

    await redis.start();
    for (const replica of replicas)
      assert.equal(await retryUntilSuccess(() => replica.data("demo.marks", { id: "kept" }, agent)), 1);
  });

  it("have doctor warn when appendfsync is not always", async () => {
    assert.match((await replicas[0].run(["doctor"])).stdout, /ok +store +redis/);
    redis.command("config", "set", "appendfsync", "everysec");
    assert.match((await replicas[0].run(["doctor"])).stdout, /(warn|FAIL) +store .*appendfsync/);
  });
});

it("nginx returns 503 when every replica is full, and 502 when a retried call's replica fails", SLOW_TEST, async (context) => {
  let handle = (response) => response.writeHead(503).end();
  const replicas = [0, 1].map(() => createServer((incoming, response) => incoming.resume().on("end", () => handle(response))).unref());
  await Promise.all(replicas.map((replica) => once(replica.listen(0, "127.0.0.1"), "listening")));
  const port = await findFreePort();
  const nginx = startNginx(port, replicas.map((replica) => replica.address().port));
  context.after(() => nginx.stop());
  async function getStatus() {
    const outgoing = request(`https://127.0.0.1:${port}/mcp/call`, { ca: nginx.read("fullchain.pem"), method: "POST" });
    return (await once(outgoing.end("{}"), "response"))[0].resume().statusCode;
  }
  await retryUntilSuccess(getStatus);
  for (let n = 0; n < 20; n++) assert.equal(await getStatus(), 503);

  let requestCount = 0;
  handle = (response) => (++requestCount === 1 ? response.writeHead(503).end() : response.destroy());
  assert.deepEqual([await getStatus(), requestCount], [502, 2]);
});
