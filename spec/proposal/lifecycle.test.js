// #threads
// Proposal ownership, limits, retention and review URLs.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { randomAddress, transferInstruction } from "../../scripts/localnet/localnet.js";
import { createTempDirectory } from "../support/solua.js";
import {
  SIGNER,
  SOL,
  sendRequest,
  rebaseReviewUrl,
  callOverStdio,
  getDetails,
  fetchAndSign,
  waitForStatus,
  startFixture,
  submit,
  toJson,
  pollUntil,
} from "./fixture.js";

const createPayment = () => transferInstruction(SIGNER, randomAddress(), SOL);

describe("callers", () => {
  let fixture;
  const headersByCaller = {};
  before(async () => {
    fixture = await startFixture({ env: { SOLUA_MAX_PROPOSALS: "3", SOLUA_LOG_LEVEL: "debug" } });
    const roles = { ann: "agent", ben: "agent", cy: "agent", dee: "agent", root: "operator" };
    for (const [name, role] of Object.entries(roles)) {
      const { stdout } = await fixture.solua.run(["token", "add", name, "--role", role]);
      headersByCaller[name] = { authorization: `Bearer ${stdout.trim()}` };
    }
    fixture.solua = await fixture.solua.restart();
  });
  after(() => fixture.close());
  const listProposalIds = async (headers, args) =>
    (await fixture.solua.data("proposal.list", args, headers)).map(({ proposalId }) => proposalId);

  it("cannot get, list or cancel another caller's proposal, unless they are operators", async () => {
    const { proposalId } = await fixture.transfer({}, headersByCaller.ann);
    const missing = "0".repeat(32);
    for (const tool of ["proposal.get", "proposal.cancel"]) {
      const otherCallerResponse = await fixture.solua.call(tool, { proposalId }, headersByCaller.ben);
      const missingResponse = await fixture.solua.call(tool, { proposalId: missing }, headersByCaller.ben);
      assert.match(otherCallerResponse.error, /no proposal .* on localnet/);
      assert.equal(otherCallerResponse.text.replace(proposalId, missing), missingResponse.text);
    }
    assert.deepEqual(await listProposalIds(headersByCaller.ben), []);
    assert.deepEqual(await listProposalIds(headersByCaller.ann), [proposalId]);
    assert.deepEqual(await listProposalIds(headersByCaller.root, { status: "pending" }), [proposalId]);
    const { status, error } = await fixture.solua.data("proposal.cancel", { proposalId }, headersByCaller.root);
    assert.deepEqual([status, error], ["rejected", "Cancelled by root"]);
    assert.deepEqual(await listProposalIds(headersByCaller.ann, { status: "pending" }), []);
  });

  it("are limited to SOLUA_MAX_PROPOSALS pending proposals under concurrent calls", async () => {
    const propose = (headers) =>
      fixture.solua.call("solana.transfer", { to: randomAddress(), sol: "1" }, headers);
    const responses = await Promise.all(Array.from({ length: 12 }, () => propose(headersByCaller.cy)));
    const created = responses.filter(({ data }) => data).map(({ data }) => data);
    assert.equal(created.length, 3);
    assert.match(responses.find(({ status }) => status === 429).error, /SOLUA_MAX_PROPOSALS/);
    assert.equal((await propose(headersByCaller.ben)).status, 200);
    await sendRequest(created[0], "reject", {});
    await submit(created[1], await fetchAndSign(created[1]));
    const statuses = [await propose(headersByCaller.cy), await propose(headersByCaller.cy), await propose(headersByCaller.cy)];
    assert.deepEqual(
      statuses.map(({ status }) => status),
      [200, 200, 429],
    );
  });

  it("have their oldest unsigned proposals evicted, and never a signed one", async () => {
    const args = { instructions: [toJson(createPayment())] };
    const createProposal = () => fixture.solua.data("demo.propose", args, headersByCaller.dee);
    const paid = await createProposal();
    await submit(paid, await fetchAndSign(paid));
    const rejected = [];
    for (let i = 0; i < 258; i++) {
      rejected.push(await createProposal());
      await sendRequest(rejected[i], "reject", {});
    }
    assert.equal((await sendRequest(rejected[0], "status")).status, 404);
    assert.equal((await sendRequest(rejected[1], "status")).data.status, "rejected");
    assert.equal((await sendRequest(paid, "status")).data.status, "confirmed");
  });

  it("need no credential for a review URL, whose secret is not the id and is never logged", async () => {
    const proposal = await fixture.transfer({}, headersByCaller.ann);
    const secret = proposal.reviewUrl.split("/").at(-1);
    const page = await fetch(proposal.reviewUrl);
    assert.match(page.headers.get("content-security-policy"), /^default-src 'none'.*ancestors 'none'/);
    for (const invalidSecret of [proposal.proposalId, secret.slice(0, -1), "0".repeat(secret.length)]) {
      const reviewUrl = `${fixture.solua.url}/review/${invalidSecret}`;
      assert.equal((await sendRequest({ reviewUrl }, "details")).status, 404);
    }
    assert.equal((await sendRequest(proposal, "reject")).status, 404, "a GET changes nothing");
    const crossOrigin = { method: "POST", headers: { origin: "https://example.com" } };
    assert.equal((await fetch(`${proposal.reviewUrl}/reject`, crossOrigin)).status, 403);
    await submit(proposal, "AAAA");
    await submit(proposal, await fetchAndSign(proposal));
    await pollUntil(() => fixture.solua.log().match(`proposal ended.*${proposal.proposalId}`));
    assert.match(fixture.solua.log(), /proposal signed.*"traceId"/);
    assert.ok(!fixture.solua.log().includes(secret));
  });
});

describe("a proposal", () => {
  let fixture;
  before(async () => (fixture = await startFixture()));
  after(() => fixture.close());

  it("is rejected, with the reason, if it could never be signed", async () => {
    const second = randomAddress();
    const instruction = toJson(createPayment());
    for (const [args, expectedError] of [
      [{ instructions: [] }, /at least one instruction/],
      [{ instructions: [toJson(transferInstruction(second, SIGNER, 1n))] }, `a second: ${second}`],
      [{ instructions: [{ ...instruction, data: "AAAA".repeat(400) }] }, /1232/],
      [{ instructions: [{ ...instruction, data: "?" }] }, /instructions\[0\]\.data/],
      [{ instructions: [instruction], ttl: 86401 }, /at most 86400 seconds/],
    ]) {
      const response = await fixture.solua.call("demo.propose", args);
      assert.equal(response.status, 400, response.text);
      assert.match(response.error, new RegExp(expectedError));
    }
    const { error } = await fixture.solua.call("demo.peek", { instructions: [instruction] });
    assert.match(error, /has the effect "read"/);
    assert.deepEqual(await fixture.solua.data("proposal.list"), []);
  });

  it("is signable after a blockhash expires, but not after expiresAt", async () => {
    const longLived = await fixture.transfer();
    fixture.net.expireBlockhash();
    assert.equal((await submit(longLived, await fetchAndSign(longLived))).data.status, "confirmed");
    const shortLived = await fixture.propose([createPayment()], { ttl: 1 });
    await waitForStatus(shortLived, "expired");
    assert.equal((await sendRequest(shortLived, "transaction", {})).data.transaction, undefined);
  });

  it("from `solua call` prints signing instructions, and is served by any server on the store", async () => {
    const commandArguments = ["call", "solana.transfer", `to=${randomAddress()}`, "sol=1"];
    const { stdout, stderr } = await fixture.solua.run(commandArguments, { env: { PORT: `${fixture.solua.port}` } });
    assert.match(stderr, /solua approve/);
    assert.equal((await getDetails(JSON.parse(stdout))).signable, true);
    const env = { SOLUA_PUBLIC_URL: "https://pay.example.com/solua/" };
    const { reviewUrl } = JSON.parse((await fixture.solua.run(commandArguments, { env })).stdout);
    assert.match(reviewUrl, /^https:\/\/pay\.example\.com\/solua\/review\/[0-9a-f]{48}$/);
  });

  it("from `solua stdio` has a working review URL, on a port that serves nothing else", async (t) => {
    const options = { ...fixture.shared(), state: createTempDirectory() };
    const to = randomAddress();
    const proposal = await callOverStdio(t, options, "solana_transfer", { to, sol: "1" });
    const { origin } = new URL(proposal.reviewUrl);
    assert.match(origin, /^http:\/\/127\.0\.0\.1:/);
    for (const path of ["/mcp/tools", "/mcp", "/admin/tools", "/metrics", "/"]) {
      assert.equal((await fetch(origin + path)).status, 404, path);
    }
    assert.equal((await fetch(`${origin}/assets/review.js`)).status, 200);

    // The first process still listens on its port, so the second must use another.
    const reloaded = await callOverStdio(t, options, "proposal_get", { proposalId: proposal.proposalId });
    assert.notEqual(new URL(reloaded.reviewUrl).origin, origin);
    assert.equal((await submit(reloaded, await fetchAndSign(reloaded))).data.status, "confirmed");
    assert.equal(fixture.net.balance(to), SOL);
    assert.equal((await sendRequest(rebaseReviewUrl(fixture.solua, proposal), "status")).status, 404);
  });
});
