// Identity grants: how claims select one, and what each subject has to itself.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { PRACTICE, randomAddress, startLocalnet } from "../../scripts/localnet/localnet.js";
import { startRedis } from "../support/redis.js";
import { startSolua } from "../support/solua.js";
import { SLOW_TEST } from "../support/suite_options.js";
import { waitUntil } from "../support/wait.js";
import { createKey, startIssuer, toHeaders } from "./issuer.js";

const walletId = PRACTICE.wallet.id;
const tools = {
  "demo/caller.lua": `return { description = "d", effect = "read", run = function(_, ctx) return ctx.caller end }`,
  "demo/write.lua": `return { description = "d", effect = "write", run = function()
    require("store").set("key", 1) return true end }`,
  "demo/held.lua": `return { description = "d", effect = "write", approval = true, run = function(_, ctx) return ctx.caller end }`,
};

describe("an identity grant in SQLite", () => defineTests());
describe("an identity grant in Redis", SLOW_TEST, () => defineTests({ usesRedis: true }));

function defineTests({ usesRedis = false } = {}) {
  let net, issuer, redis, solua, operator;

  const runCommand = async (line) => {
    const { code, stdout, stderr } = await solua.run(line.split(" "));
    assert.equal(code, 0, stderr);
    return stdout;
  };
  const signIn = async (claims) => toHeaders(await issuer.sign(claims));
  const getCaller = (headers) => solua.call("demo.caller", {}, headers);
  const waitForStatus = (headers, status) => waitUntil(async () => (await getCaller(headers)).status === status);
  /** Adds the grant, and returns the headers of an identity with `claims`, once it is accepted. */
  const addGrant = async (line, claims) => {
    assert.equal(await runCommand(`token add ${line}`), "");
    const headers = await signIn(claims);
    await waitForStatus(headers, 200);
    return headers;
  };
  const payLamports = (headers, lamports, destination, idempotencyKey = destination) =>
    solua.call("tx.create", { walletId, type: "transfer_sol", protocol: "system-program", intent: { destination, lamports }, idempotencyKey }, headers);
  const getBalance = async (address) => Number((await solua.data("solana.balance", { address }, operator)).lamports);
  const approve = ({ approvalId }, headers = operator) => solua.call("approval.approve", { approvalId }, headers);

  before(async () => {
    redis = usesRedis ? await startRedis() : undefined;
    net = await startLocalnet({ slotMs: 0 });
    issuer = await startIssuer([await createKey("EdDSA")]);
    solua = await startSolua({ env: { ...net.env, ...issuer.env, SOLUA_STORE: redis?.url }, tools });
    operator = toHeaders((await runCommand("token add ops --role operator")).trim());
    await waitForStatus(operator, 200);
  });
  after(async () => {
    await solua.stop();
    await Promise.all([net.close(), redis?.kill()]);
  });

  it("gives a tool the claims, and names the caller by its subject; a static token has no claims", async () => {
    const { data } = await getCaller(await addGrant("one --role reader --oidc sub=idp|1", { sub: "idp|1", team: ["a"] }));
    assert.deepEqual([data.name, data.role, data.claims.team], ["oidc:idp|1", "reader", ["a"]]);
    assert.equal((await getCaller(operator)).data.claims, undefined);
  });

  it("matches a list item, a scope, a boolean and a nested claim exactly; any other identity gets 403", async () => {
    const claims = { sub: "a/b c", groups: ["x", "all"], scope: "read pay", staff: true, realm: { roles: ["r"] }, "https://a.example/b": 7, email: "a@a.example" };
    const conditions = ["groups=all", "scope=pay", "staff=true", "realm.roles=r", "https://a.example/b=7", "email=a@a.example"];
    const headers = await addGrant(`all --role reader --oidc ${conditions.join(" --oidc ")}`, claims);
    assert.match((await getCaller(headers)).data.name, /^oidc:~[0-9a-f]{64}$/);
    for (const change of [{ groups: "x all" }, { groups: ["ALL"] }, { scope: "payroll" }, { staff: false }, { realm: {} }, { email_verified: false }]) {
      const { status, error } = await getCaller(await signIn({ ...claims, ...change }));
      assert.equal(status, 403, JSON.stringify(change));
      assert.match(error, /sub "a\/b c" has no active grant/);
    }
  });

  it("does not apply beside another match, unless it has all of that one's conditions; revoking it then denies", async () => {
    const headers = await addGrant("wide --role operator --oidc groups=wide", { sub: "two", groups: ["wide", "narrow"] });
    const colleague = await addGrant("narrow --role reader --oidc groups=narrow", { sub: "three", groups: ["narrow"] });
    assert.match((await getCaller(headers)).error, /matches the grants narrow and wide/);
    await runCommand("token add both --role agent --oidc groups=narrow --oidc groups=wide");
    await waitForStatus(headers, 200);
    assert.equal((await getCaller(headers)).data.role, "agent");
    await runCommand("token revoke narrow");
    await waitForStatus(colleague, 403);
    await runCommand("token revoke both");
    await waitForStatus(headers, 403);
    assert.match((await getCaller(headers)).error, /both of this identity has been revoked/);
    assert.equal(await runCommand("token add both --role reader --reuse"), "");
    await waitForStatus(headers, 200);
    assert.equal((await getCaller(headers)).data.role, "reader");
  });

  it("rejects an update of its conditions until each override has an equivalent", async () => {
    const claims = { groups: "staff", scope: "pay" };
    const member = await addGrant("staff --role agent --oidc groups=staff", { ...claims, sub: "member" });
    const excluded = await addGrant("excluded --role reader --oidc groups=staff --oidc sub=x1", { ...claims, sub: "x1" });
    const update = "token update staff --oidc groups=staff --oidc scope=pay";
    assert.match((await solua.run(update.split(" "))).stderr, /The grant excluded overrides this one/);
    await runCommand("token revoke excluded");
    assert.match((await solua.run(update.split(" "))).stderr, /The revoked grant excluded overrides this one/);
    await runCommand("token update staff --rate 1000");
    await runCommand("token add excluded-2 --role reader --oidc sub=x1 --oidc scope=pay --oidc groups=staff");
    await runCommand("token revoke excluded-2");
    await runCommand(update);
    await waitForStatus(await signIn({ sub: "member", groups: "staff" }), 403);
    assert.deepEqual([(await getCaller(member)).status, (await getCaller(excluded)).status], [200, 403]);
  });

  it("does not match a claim with a NUL suffix, or share a name with a static token or another subject", async () => {
    await addGrant("names --role reader --oidc groups=names", { sub: "n", groups: "names" });
    for (const groups of ["names\0", ["names\0x"], [["names"]], { names: "names" }]) assert.equal((await getCaller(await signIn({ sub: "n2", groups }))).status, 403);
    const subjects = ["n", "N", "n\0", "n/", "ops", "oidc:n", "x".repeat(100), "x".repeat(101)];
    const names = await Promise.all(subjects.map(async (sub) => (await getCaller(await signIn({ sub, groups: "names" }))).data.name));
    assert.equal(new Set(names).size, subjects.length);
    for (const name of names) assert.match(name, /^oidc:[\w:~]+$/);
  });

  it("gives each subject its own limit, idempotency keys, journal and proposals, across access tokens", async () => {
    const first = await addGrant(`payers --role agent --oidc groups=payers --wallet ${walletId} --limit SOL=0.015/day`, { sub: "p1", groups: "payers" });
    const second = await signIn({ sub: "p2", groups: "payers" });
    const refreshed = await signIn({ sub: "p1", groups: "payers" });
    const destination = randomAddress();
    for (const headers of [first, second, refreshed]) assert.equal((await payLamports(headers, 1e7, destination)).status, 200);
    assert.equal((await payLamports(refreshed, 1e7, destination, "another-key")).status, 403);
    assert.equal(await getBalance(destination), 2e7);
    const { entries } = await solua.data("journal.list", {}, second);
    assert.deepEqual(entries.map((entry) => entry.caller), ["oidc:p2"]);
    await solua.data("solana.transfer", { signer: PRACTICE.signer.address, to: destination, sol: "0.01" }, first);
    assert.equal((await solua.data("proposal.list", {}, refreshed)).length, 1);
    assert.equal((await solua.data("proposal.list", {}, second)).length, 0);
    assert.match(await runCommand("token show payers"), /--oidc groups=payers\n[^]*Identity oidc:p1\nUsed in the last day: 0\.010.*\nIdentity oidc:p2\nUsed/);
    assert.deepEqual(JSON.parse(await runCommand("token list --json")).find(({ name }) => name === "payers").oidc, ["groups=payers"]);
  });

  it("counts --rate for each subject", async () => {
    const first = await addGrant("limited --role reader --oidc groups=limited --rate 1", { sub: "r1", groups: "limited" });
    assert.equal((await getCaller(first)).status, 429);
    assert.equal((await getCaller(await signIn({ sub: "r2", groups: "limited" }))).status, 200);
  });

  it("is frozen for one subject or for all of them, and follows token update", async () => {
    const first = await addGrant("writers --role agent --oidc groups=writers", { sub: "w1", groups: "writers" });
    const second = await signIn({ sub: "w2", groups: "writers" });
    const getStatuses = () => Promise.all([first, second].map(async (headers) => (await solua.call("demo.write", {}, headers)).status));
    await runCommand("freeze oidc:w1");
    assert.deepEqual(await getStatuses(), [403, 200]);
    await runCommand("unfreeze oidc:w1");
    await runCommand("freeze writers");
    assert.deepEqual(await getStatuses(), [403, 403]);
    assert.equal((await solua.data("caller.get", {}, second)).frozen, true);
    const { data } = await (await fetch(`${solua.url}/console/state`, { headers: second })).json();
    assert.deepEqual(Object.keys(data.freezes), ["writers"]);
    await runCommand("token update writers --oidc sub=w2");
    await waitForStatus(first, 403);
    await runCommand("token update writers --expires 1s");
    await waitForStatus(second, 403);
  });

  it("runs a held call as its subject, who cannot approve it under another grant", async () => {
    const requester = await addGrant("held --role agent --oidc groups=held", { sub: "h1", groups: "held" });
    const hold = await solua.data("demo.held", {}, requester);
    assert.deepEqual(await solua.data("demo.held", {}, await signIn({ sub: "h1", groups: "held" })), hold);
    assert.deepEqual((await solua.data("approval.list", {}, await signIn({ sub: "h2", groups: "held" }))).approvals, []);
    const promoted = await addGrant("approvers --role operator --oidc groups=approvers", { sub: "h1", groups: "approvers" });
    assert.match((await approve(hold, promoted)).error, /another operator must approve it/);
    const { result } = (await approve(hold)).data;
    assert.deepEqual([result.name, result.role, result.claims.groups], ["oidc:h1", "agent", "held"]);
  });

  it("fails a held call after its subject loses the claim, gets another grant, or is revoked", async () => {
    await addGrant("stale --role agent --oidc groups=stale", { sub: "s1", groups: "stale" });
    const createHold = async (sub) => solua.data("demo.held", {}, await signIn({ sub, groups: "stale" }));
    const holds = [await createHold("s1"), await createHold("s2"), await createHold("s3")];
    assert.equal((await getCaller(await signIn({ sub: "s1" }))).status, 403);
    assert.match((await approve(holds[0])).error, /status failed: .*no active grant/);
    await runCommand("token add override --role agent --oidc groups=stale --oidc sub=s2");
    assert.match((await approve(holds[1])).error, /status failed: .*replaced after the request/);
    await runCommand("token revoke stale");
    assert.match((await approve(holds[2])).error, /status failed: .*no active grant/);
  });

  it("sends a payment that the platform held only while the subject's grant allows it", async () => {
    const payer = await addGrant(`large --role agent --oidc sub=l1 --wallet ${walletId} --limit SOL=2/day`, { sub: "l1" });
    const rules = [{ type: "spending_limit", requireApprovalAboveLamports: 5e7 }];
    await solua.data("policy.create", { walletId, name: "approval", active: true, rules }, operator);
    const destination = randomAddress();
    await payLamports(payer, 1e8, destination);
    const [hold] = (await solua.data("approval.list", {}, payer)).approvals;
    await runCommand("token update large --limit SOL=0.05/day");
    assert.match((await approve(hold)).error, /still held/);
    await runCommand("token update large --limit SOL=2/day --oidc sub=l2");
    assert.match((await approve(hold)).error, /still held.*no active grant/);
    assert.equal(await getBalance(destination), 0);
    await runCommand("token update large --oidc sub=l1");
    assert.equal((await approve(hold)).status, 200);
    assert.equal(await getBalance(destination), 1e8);
  });

  it("rejects a command that is malformed, ambiguous or about a secret", async () => {
    await runCommand("token add plain --role reader --oidc a=1 --oidc b=2");
    await runCommand("token add old --role reader --oidc c=1");
    await runCommand("token revoke old");
    for (const [line, message] of [
      ["token add new --role reader --oidc sub", /takes CLAIM=VALUE/],
      ["token add new --role reader --oidc sub=", /takes CLAIM=VALUE/],
      ["token add new --role reader --oidc b=2 --oidc a=1", /plain has the same --oidc conditions/],
      ["token add new --role reader --oidc d=1 --stdin", /omit --stdin/],
      ["token add old --role reader --reuse --oidc c=2", /cannot widen a token: this --oidc/],
      ["token add oidc:p1 --role reader", /A name is/],
      ["token update ops --oidc d=1", /has a secret/],
      ["token update plain --clear oidc", /cannot be cleared/],
      ["token rotate plain", /no secret to rotate/],
      ["freeze oidc:unknown", /No identity named oidc:unknown/],
    ]) {
      const { code, stdout, stderr } = await solua.run(line.split(" "), { input: "a-long-secret" });
      assert.match(stderr, message);
      assert.deepEqual([code > 0, stdout], [true, ""], line);
    }
  });
}
