// Webhook events, verified with the Standard Webhooks reference library.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { after, before, beforeEach, describe, it } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { Webhook } from "standardwebhooks";
import { PRACTICE, randomAddress, startLocalnet } from "../../scripts/localnet/localnet.js";
import { startSolua } from "../support/solua.js";
import { waitUntil } from "../support/wait.js";

const SECRET = `whsec_${randomBytes(32).toString("base64")}`;
const createTool = (body, fields = "") =>
  `return { description = "For a spec.", input = { type = "object" }, ${fields}
     run = function(args, ctx) ${body} end }`;
const TOOLS = {
  "held.lua": createTool(
    `require("approval").require { reason = args.reason, details = args.details } return { done = true }`,
    `output = { type = "object", required = { "done" } },`,
  ),
  "pay.lua": createTool(`require("spending").reserve({ asset = "SOL", amount = args.lamports }, ctx) return {}`),
  "lost.lua": createTool(`error { kind = "outcome_unknown", message = "No response" }`),
  "record.lua": createTool(
    `local spending = require "spending"
     spending.record { status = "awaiting_approval", txId = "tx-1" } return { id = spending.get_entry_id() }`,
  ),
  "resolve.lua": createTool(`return require("journal").update(args.id, { status = "succeeded" })`),
  "propose.lua": createTool(`return require("proposal").create(args)`),
};

describe("the webhook", () => {
  let net, receiver, options, solua, operator, agent, deliveries, respond;

  const createToken = async (name, ...flags) => {
    const { stdout } = await solua.run(["token", "add", name, ...flags]);
    const headers = { authorization: `Bearer ${stdout.match(/\S+/)[0]}` };
    await waitUntil(async () => (await fetch(`${solua.url}/mcp/tools`, { headers })).ok);
    return headers;
  };
  const findEvents = (type) =>
    deliveries.map(({ body, headers }) => new Webhook(SECRET).verify(body, headers)).filter((event) => event.type === type);
  const waitForEvent = async (type, count = 1) => {
    await waitUntil(() => findEvents(type).length >= count, { seconds: 30 });
    return findEvents(type)[count - 1];
  };

  before(async () => {
    receiver = createServer(async (request, response) => {
      deliveries.push({ headers: request.headers, body: await text(request) });
      respond(response);
    });
    await once(receiver.listen(0, "127.0.0.1"), "listening");
    net = await startLocalnet({ slotMs: 0 });
    const env = {
      ...net.env,
      SOLUA_SIGNER: PRACTICE.signer.address,
      SOLUA_WEBHOOK_URL: `http://127.0.0.1:${receiver.address().port}/hook?key=confidential`,
      SOLUA_WEBHOOK_SECRET: SECRET,
    };
    solua = await startSolua({ env, tools: TOOLS });
    options = { env, tools: solua.tools, state: solua.state };
    operator = await createToken("ops", "--role", "operator");
    agent = await createToken("bot", "--role", "agent", "--any-wallet", "--limit", "SOL=1/day");
  });
  beforeEach(() => {
    deliveries = [];
    respond = (response) => response.end();
  });
  after(async () => {
    await solua.stop();
    await net.close();
    receiver.closeAllConnections();
    receiver.close();
  });

  it("signs approval events, with escaped text and without arguments or opaque data", async () => {
    const opaque = randomBytes(24).toString("hex");
    const reason = `<!channel> & <http://a.invalid|b>\n\u001b[2J ${opaque}`;
    const details = { asset: "SOL", amount: "1500000000", decimals: 9, recipient: "Bob", extra: "private" };
    const { approvalId } = await solua.data("held", { reason, details, password: "private" }, agent);
    const pending = await waitForEvent("approval.pending");
    assert.match(pending.text, /held by bot \(1\.5 SOL to Bob\): &lt;!channel&gt; &amp; &lt;/);
    assert.doesNotMatch(pending.text, /[<>\p{Cc}]/u);
    await solua.data("approval.approve", { approvalId }, operator);
    const { data } = await waitForEvent("approval.ended");
    assert.deepEqual([data.approvalId, data.status, data.decidedBy], [approvalId, "succeeded", "ops"]);
    for (const { body } of deliveries) assert.doesNotMatch(body, new RegExp(`private|${opaque}`));
    const { body, headers } = deliveries[0];
    assert.throws(() => new Webhook(SECRET).verify(body.replace("bot", "bit"), headers));
  });

  it("reports a call with an output schema that the official MCP client sees held", async () => {
    const client = new Client({ name: "spec", version: "1" });
    await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", solua.url), { requestInit: { headers: agent } }));
    await client.listTools();
    const { content } = await client.callTool({ name: "held", arguments: { reason: "Why" } });
    await client.close();
    assert.equal((await waitForEvent("approval.pending")).data.approvalId, JSON.parse(content[0].text).approvalId);
  });

  it("reports the start and end of a platform hold, and an unknown outcome", async () => {
    const { id } = await solua.data("record", {}, agent);
    assert.equal((await waitForEvent("approval.pending")).data.approvalId, "tx-1");
    await solua.data("resolve", { id }, operator);
    assert.equal((await waitForEvent("approval.ended")).data.status, "succeeded");
    await solua.call("lost", {}, agent);
    assert.equal((await waitForEvent("call.outcome_unknown")).data.tool, "lost");
  });

  it("reports a proposal and its cancellation without the review secret", async () => {
    const { proposalId, reviewUrl } = await solua.data("solana.transfer", { to: randomAddress(), sol: "1" }, agent);
    await solua.data("proposal.cancel", { proposalId }, agent);
    assert.equal((await waitForEvent("proposal.pending")).data.proposalId, proposalId);
    assert.equal((await waitForEvent("proposal.ended")).data.status, "rejected");
    for (const { body } of deliveries) assert(!body.includes(reviewUrl.match(/[0-9a-f]{48}/)[0]));
  });

  it("reports the expiry of a proposal that no caller reads", async () => {
    const memo = { programId: "MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr", accounts: [], data: btoa("Memo") };
    await solua.data("propose", { instructions: [memo], ttl: 1 }, agent);
    assert.equal((await waitForEvent("proposal.ended")).data.status, "expired");
  });

  it("sends one event for 10 rejections by a limit, and a freeze by a command without the setting", async () => {
    for (let index = 0; index < 10; index++)
      assert.equal((await solua.call("pay", { lamports: 2e9 + index }, agent)).status, 403);
    for (const command of ["freeze", "unfreeze"])
      await solua.run([command, "bot"], { env: { SOLUA_WEBHOOK_URL: undefined, SOLUA_WEBHOOK_SECRET: undefined } });
    await waitForEvent("freeze.ended");
    assert.deepEqual(findEvents("freeze.started").map(({ data }) => data), [{ caller: "bot" }]);
    assert.deepEqual(findEvents("limit.reached").map(({ data }) => data.limit), ["1"]);
  });

  it("retries after a 500 with the same id, and keeps the URL out of the log", async () => {
    respond = (response) => response.writeHead(deliveries.length < 3 ? 500 : 200).end();
    await solua.call("lost", {}, agent);
    await waitForEvent("call.outcome_unknown", 3);
    assert.equal(new Set(deliveries.map(({ headers }) => headers["webhook-id"])).size, 1);
    assert.match(solua.log(), /HTTP status 500/);
    assert.doesNotMatch(solua.log(), /confidential/);
  });

  it("delivers each of 40 events once from two replicas", async () => {
    const replica = await startSolua(options);
    await Promise.all(Array.from({ length: 40 }, (_, index) => (index % 2 ? solua : replica).call("lost", {}, agent)));
    await waitForEvent("call.outcome_unknown", 40);
    await replica.stop();
    assert.equal(new Set(deliveries.map(({ headers }) => headers["webhook-id"])).size, deliveries.length);
  });

  it("serves calls while the receiver hangs, and delivers again after kill -9", async () => {
    respond = () => {};
    await solua.call("lost", {}, agent);
    const { data } = await waitForEvent("call.outcome_unknown");
    await solua.data("held", { reason: "During the stall" }, agent);
    await solua.kill();
    respond = (response) => response.end();
    solua = await startSolua(options);
    await waitForEvent("approval.pending");
    assert.equal((await waitForEvent("call.outcome_unknown", 2)).data.id, data.id);
  });

  it("rejects a missing or short secret and an invalid URL at start-up", async () => {
    for (const env of [{ SOLUA_WEBHOOK_SECRET: undefined }, { SOLUA_WEBHOOK_SECRET: "whsec_YWJj" }, { SOLUA_WEBHOOK_URL: "hook" }]) {
      const { code, stderr } = await solua.run(["serve"], { env });
      assert.equal(code, 1);
      assert.match(stderr, new RegExp(Object.keys(env)[0]));
    }
  });
});
