// The console, in Chromium. With SOLUA_SCREENSHOTS set to a directory, screenshots are saved there.
import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import { SLOW_TEST } from "../support/suite_options.js";
import { retryUntilSuccess, waitUntil } from "../support/wait.js";
import { PRACTICE, createKeypair, randomAddress, startLocalnet } from "../../scripts/localnet/localnet.js";
import { getIntentVariants } from "../../src/http/pages/console/intents.js";
import { createKey, startIssuer, toHeaders } from "../auth/issuer.js";
import { findAccessibilityViolations, launchBrowser, openTab } from "../support/browser.js";
import { startSolua } from "../support/solua.js";
import { createTool } from "../support/helpers.js";

const MARKUP = '<img src=x onerror="document.title=1">';
const GREET = `local s = require "schema"

return {
  description = "Greet someone by name.",
  effect = "read",
  input = s.object {
    name = s.string():describe "Whom to greet.",
    times = s.integer { min = 1 }:default(1),
  },
  run = function(args)
    return { greeting = ("Hello, " .. args.name .. "! "):rep(args.times) }
  end,
}
`;
const TOOLS = {
  "demo/markup.lua": createTool("read", `error([[${MARKUP}\u202e]], 0)`).replace('"For a test."', `[[${MARKUP}]]`),
  "demo/pay.lua": `local s = require "schema"
    return {
      description = "Gives back its arguments.",
      input = s.object {
        lamports = s.number(), speed = s.enum { "slow", "fast" }, dry = s.boolean():optional(),
        memo = s.string():optional(), extra = s.any():optional(),
      },
      run = function(args) return args end,
    }`,
  "demo/fail.lua": createTool("write", `error({ kind = args.kind or "invalid", message = args.message }, 0)`),
};

let net, solua, treasury;
const tokens = {};
const buildAuthHeader = (role) => ({ authorization: `Bearer ${tokens[role]}` });
const get = (path, role) => fetch(solua.url + path, { headers: role ? buildAuthHeader(role) : {} });
const getData = async (path, role) => (await (await get(path, role)).json()).data;
const getState = (role) => getData("/console/state", role);
const post = (path, body, role) => fetch(solua.url + path, { method: "POST", headers: buildAuthHeader(role), body: JSON.stringify(body) });

const RECIPIENT = PRACTICE.recipient.keypair.address;
const buildTransfer = (walletId, lamports, destination = RECIPIENT) => ({ walletId, type: "transfer_sol", protocol: "system-program", intent: { destination, lamports } });
const pay = (role, ...transfer) => solua.call("tx.create", buildTransfer(...transfer), buildAuthHeader(role));

/** Creates the token `name`, and stores its secret in `tokens[key]` once the server accepts it. */
async function addToken(key, name, options) {
  tokens[key] = (await solua.run(["token", "add", name, ...options.split(" ")])).stdout.trim();
  await retryUntilSuccess(async () => assert.equal((await get("/console/state", key)).status, 200));
}

before(async () => {
  net = await startLocalnet({ slotMs: 0, vault: false });
  solua = await startSolua({ env: net.env, tools: TOOLS });
  treasury = net.gateway.wallets.add({ label: "treasury" });
  net.airdrop(treasury.publicKey, PRACTICE.lamports);
  await Promise.all([
    addToken("reader", "dashboard", "--role reader"),
    addToken("agent", "trader", "--role agent --any-wallet --unlimited"),
    addToken("operator", "ops", "--role operator"),
    addToken("shopper", "shopper", `--role agent --wallet ${PRACTICE.wallet.id} --limit SOL=10/day --limit SOL=5/tx --approve-above SOL=1`),
    addToken("limited", "limited", "--role operator --rate 1"),
    addToken("auditor", "auditor", "--role operator --read-only"),
    addToken("metrics", "metrics", "--role operator --exclude *"),
  ]);
});
after(() => Promise.all([solua.stop(), net.close()]));

describe("the console's routes", () => {
  it("serve the page without a token, and return 401 for its data", async () => {
    assert.match((await get("/")).headers.get("content-security-policy"), /default-src 'none'/);
    for (const path of ["/console/state", "/console/upstreams", "/console/search", "/admin/source", "/admin/tokens"])
      assert.equal((await get(path)).status, 401);
  });

  it("show a caller below operator its own calls and nothing else", async () => {
    await solua.call("wallet.list", {}, buildAuthHeader("agent"));
    await solua.call("demo.none", {}, buildAuthHeader("reader"));
    const { calls, ...rest } = await getState("agent");
    assert.deepEqual(calls.map(({ what, caller }) => [what, caller]), [["wallet.list", "trader"]]);
    assert.deepEqual(Object.keys(rest).sort(), ["caller", "freezes", "generation", "role"]);
    const all = await getState("operator");
    assert.deepEqual(all.calls.slice(0, 2).map(({ caller }) => caller), ["dashboard", "trader"]);
  });

  it("return the latest 128 of 140 calls, and count all of them", async () => {
    const countCalls = ({ history }) => history.steps.reduce((sum, step) => sum + step.calls, 0);
    const initialCount = countCalls(await getState("operator"));
    for (let n = 0; n < 140; n++) await solua.call("demo.pay", {}, { ...buildAuthHeader("agent"), "x-trace-id": `t${n}` });
    const state = await getState("operator");
    assert.deepEqual([state.calls.length, state.calls[0].traceId, state.calls[127].traceId], [128, "t139", "t12"]);
    assert.equal(countCalls(state), initialCount + 140);
  });

  it("keep a failure after 130 later successes", async () => {
    await solua.call("demo.markup", {}, buildAuthHeader("reader"));
    for (let n = 0; n < 130; n++) await solua.data("caller.get", {}, buildAuthHeader("reader"));
    assert.ok((await getState("reader")).calls.every(({ outcome }) => outcome === "ok"));
    assert.equal((await getData("/console/state?failures=true", "reader")).calls[0].what, "demo.markup");
  });

  for (const [query, expected, builder] of [
    ["send SOL", "tx.create"],
    ["transfer", "solana.transfer"],
    ["transfer_sol", "tx.create"],
    ["swap tokens", "tx.create", "protocol.swap"],
    ["staking", "solana.stake", "protocol.stake"],
    ["spending limit", "policy.create"],
    ["list wallets", "wallet.list"],
    ["protocol.swap", "protocol.swap"],
    ["airdr", "solana.airdrop"],
  ]) {
    it(`rank ${expected} in the first three for "${query}", as search_tools does`, async () => {
      const names = (await getData(`/console/search?${new URLSearchParams({ query })}`, "operator")).tools.map(({ name }) => name);
      assert.ok(names.slice(0, 3).includes(expected), names.join());
      if (builder) assert.ok(!names.slice(0, names.indexOf(expected)).includes(builder), names.join());
      const response = await fetch(`${solua.url}/mcp?compact`, {
        method: "POST",
        headers: { ...buildAuthHeader("operator"), "content-type": "application/json", accept: "application/json" },
        body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "search_tools", arguments: { query } } }),
      });
      const { tools } = JSON.parse((await response.json()).result.content[0].text);
      assert.deepEqual(tools.map(({ name }) => name), names.map((name) => name.replaceAll(".", "_")));
    });
  }

  it("have a schema for each field that the form shows for an intent type", async () => {
    const tools = await getData("/mcp/tools", "operator");
    for (const tool of ["tx.create", "agent.execute"]) {
      const { inputSchema } = tools.find(({ name }) => name === tool);
      for (const [type, { properties }] of getIntentVariants(inputSchema))
        for (const name of Object.keys(properties.intent?.properties ?? {})) assert.ok(name in inputSchema.properties.intent.properties, `${type}.${name}`);
    }
  });

  it("reject a change from another site's page, also with an operator's token", async () => {
    for (const origin of ["https://other.example", "null"]) {
      const response = await fetch(`${solua.url}/admin/freeze`, { method: "POST", headers: { ...buildAuthHeader("operator"), origin }, body: "{}" });
      assert.equal(response.status, 403);
    }
    assert.deepEqual((await getState("operator")).freezes, {});
  });

  it("reject a change from an agent or an operator with a tool filter, and a misspelt or unknown name", async () => {
    for (const path of ["/admin/freeze", "/admin/unfreeze", "/admin/revoke"]) {
      for (const role of ["agent", "auditor", "metrics"]) assert.equal((await post(path, { name: "shopper" }, role)).status, 403);
      for (const body of [{ nam: "shopper" }, { name: 1 }, { name: "nobody" }, []]) assert.equal((await post(path, body, "operator")).status, 400);
    }
    assert.equal((await post("/admin/revoke", {}, "operator")).status, 400);
    assert.deepEqual((await getState("operator")).freezes, {});
    assert.equal((await get("/admin/tokens", "agent")).status, 403);
    assert.doesNotMatch(await (await get("/admin/tokens", "operator")).text(), /sha256|revokedAt/);
  });

  it("run only the console's own reads in the background, and count an agent's gateway reads against its --rate", async () => {
    await addToken("slow", "slow", "--role agent --rate 1");
    const read = async (tool) => (await post(`/console/read/${tool}`, {}, "slow")).status;
    assert.equal(await read("demo.pay"), 404);
    for (const tool of ["journal.list", "approval.list", "proposal.list", "wallet.list"]) assert.equal(await read(tool), 200, tool);
    assert.equal(await read("wallet.list"), 429);
  });

  it("return a tool's source to an operator only, and 404 for any other file", async () => {
    const getSource = (file, role) => get(`/admin/source?file=${encodeURIComponent(file)}`, role);
    const file = join(solua.tools, "demo/pay.lua");
    assert.equal((await (await getSource(file, "operator")).json()).data, TOOLS["demo/pay.lua"]);
    assert.equal((await getSource(file, "agent")).status, 403);
    writeFileSync(join(solua.tools, "notes.txt"), "private");
    for (const other of [`${solua.tools}/notes.txt`, `${solua.tools}/demo/../notes.txt`, ""])
      assert.equal((await getSource(other, "operator")).status, 404);
  });
});

describe("the console", SLOW_TEST, () => {
  let browser, page;
  before(async () => (browser = await launchBrowser()));
  after(() => browser.close());
  afterEach(async () => {
    assert.deepEqual(page.errors, []);
    await page.close();
  });

  async function openConsole(role, hash = "", options = {}) {
    page = await openTab(browser, { viewport: { width: 1200, height: 760 }, ...options });
    page.on("request", (request) => request.url().replace(/^blob:/, "").startsWith(solua.url) || page.errors.push(request.url()));
    // Signing in loads the page twice, so only the test of that does it.
    if (role) await page.addInitScript((token) => sessionStorage.setItem("solua-token", token), tokens[role]);
    await page.goto(`${solua.url}/#${hash}`);
  }
  async function signIn(token) {
    await page.getByLabel("Token", { exact: true }).fill(token);
    await page.keyboard.press("Enter");
  }
  const waitForText = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
  const clickButton = (name) => page.getByRole("button", { name, exact: true }).click();
  const saveScreenshot = (name) =>
    process.env.SOLUA_SCREENSHOTS && page.screenshot({ path: join(process.env.SOLUA_SCREENSHOTS, `${name}.png`) });

  const getCard = (hasText) => page.locator(".cards > li", { hasText });
  async function decide(card, verb) {
    await card.getByRole("button", { name: `${verb}…` }).press("Enter");
    await page.locator("dialog").getByRole("button", { name: verb }).press("Enter");
  }
  const isInViewport = (locator) =>
    locator.evaluate((node) => {
      const { top, bottom } = node.getBoundingClientRect();
      return top >= 0 && bottom <= innerHeight;
    });
  const assertAccessible = async () => assert.deepEqual(await findAccessibilityViolations(page), []);

  it("lists holds of solua and the platform and a proposal as they arrive, and shows each decision in view on a phone", async () => {
    const rules = [{ type: "spending_limit", requireApprovalAboveLamports: 1e9, maxLamportsPerTx: 9e9 }];
    await solua.data("policy.create", { walletId: treasury.id, name: "ask", rules }, buildAuthHeader("operator"));
    net.gateway.transfers.create(buildTransfer(treasury.id, 4e9));
    await openConsole("operator", "inbox");
    await waitForText(".inbox-item", /^4 SOL.*treasury.*outside solua/);
    // A hold whose details cannot be read is still listed.
    await page.route("**/console/read/approval.get", (route) => route.abort());
    await pay("shopper", PRACTICE.wallet.id, 1.5e9);
    await pay("agent", treasury.id, 2.5e9);
    const { reviewUrl } = await solua.data("solana.transfer", { signer: PRACTICE.signer.address, to: RECIPIENT, sol: "1" }, buildAuthHeader("agent"));
    await waitForText("#inbox-count", "4");
    await waitForText(".inbox-item", new RegExp(`^1.5 SOL.*${RECIPIENT}.*practice.*shopper.*Held because.*approve-above`));
    await waitForText(".inbox-item", new RegExp(`^2.5 SOL.*${RECIPIENT}.*treasury.*trader`));
    await waitForText(".inbox-item", new RegExp(`^−1 SOL.*Proposal.*${RECIPIENT}.*trader`));
    assert.equal(await page.getByRole("link", { name: "Review and sign" }).getAttribute("href"), reviewUrl);
    await saveScreenshot("inbox");
    await assertAccessible();

    await page.setViewportSize({ width: 390, height: 720 });
    const held = getCard(/^2.5 SOL/);
    await decide(held, "Approve");
    await held.getByText("Approved and paid").waitFor();
    assert.ok(await isInViewport(held.locator(".outcome:focus")));
    await saveScreenshot("phone-decision");
    await decide(getCard(/^1.5 SOL/), "Approve");
    await getCard(/^1.5 SOL/).getByText("Approved and paid").waitFor();
    await decide(getCard(/^4 SOL/), "Reject");
    await waitForText(".outcome", "Rejected. Nothing was sent.");
    await waitForText("#inbox-count", "1");
    assert.equal(net.balance(RECIPIENT), 4_000_000_000n);
  });

  it("lists a batch with its total, its first recipients and its warning", async (t) => {
    const { address: signer } = createKeypair();
    net.airdrop(signer, 3_000_010_000n);
    const payments = Array.from({ length: 30 }, () => ({ to: createKeypair().address, amount: "0.1" }));
    const { proposalId } = await solua.data("solana.transfer_many", { signer, payments }, buildAuthHeader("agent"));
    t.after(() => solua.data("proposal.cancel", { proposalId }, buildAuthHeader("agent")));
    await openConsole("operator", "inbox");
    await waitForText(".inbox-item", new RegExp(`^−3 SOL.*Has a warning.*Your wallet is emptied.*${payments[0].to} 0.1 SOL.*27 more recipients`));
  });

  it("charts and filters spending, lists an unknown outcome first, and exports formulas as text", async () => {
    const formula = '=HYPERLINK("x");@SUM(1)';
    await solua.call("demo.fail", { kind: "outcome_unknown", message: MARKUP }, buildAuthHeader("agent"));
    await solua.call("demo.fail", { message: formula }, { ...buildAuthHeader("agent"), "x-trace-id": "-1+1" });
    await pay("shopper", PRACTICE.wallet.id, 2.5e8);
    const denial = await pay("agent", treasury.id, 10e9);
    await openConsole("operator", "spending");
    await waitForText("#unknown-entries li", MARKUP);
    await waitForText("#entries li", "exceeds maxLamportsPerTx 9000000000");
    await waitForText(".shares li", /shopper1\.750\d+ SOL/);
    await waitForText(".shares li", /trader2\.500\d+ SOL/);
    await waitForText("#entries li", new RegExp(`0.25 SOLshopperpractice.*Succeeded.*${RECIPIENT}.*Signature`));
    assert.equal(await page.locator(".entries li", { hasText: MARKUP }).count(), 1);
    assert.equal(await page.locator("main img").count(), 0);
    await saveScreenshot("spending");

    const waitForRows = (count) => waitUntil(async () => (await page.locator(".entries li").count()) === count);
    await clickButton("Show older entries");
    await waitUntil(async () => (await page.locator("#entries li").count()) > 90);
    const [download] = await Promise.all([page.waitForEvent("download"), clickButton("Export CSV")]);
    const csv = readFileSync(await download.path(), "utf8");
    assert.ok(csv.split("\r\n").length > 140);
    assert.ok(csv.includes(`'=HYPERLINK(""x"");'@SUM(1)"`) && csv.includes(`"'-1+1"`), csv.slice(0, 2000));
    assert.match(csv, /"shopper","tx.create","succeeded",,"[\w-]+","practice","SOL","0.25","250000000"/);

    await page.getByLabel("Wallet").selectOption(treasury.id);
    await page.getByLabel("Caller", { exact: true }).fill("trader");
    await waitForRows(2);
    await assertAccessible();
    await page.getByLabel("Status").selectOption("Failed");
    await waitForRows(1);
    await page.getByLabel("To (UTC)").fill("2020-01-01");
    await waitForRows(0);

    await page.getByRole("link", { name: "Activity" }).click();
    await waitForText("#call-rows tr", /tx.create.*shopper.*ok 0.25 SOL/);
    await page.getByLabel("Failures only").check();
    await waitForText("#call-rows tr", denial.error);
    await assertAccessible();
  });

  it("shows a token's usage, and freezes, unfreezes and revokes it", async () => {
    await openConsole("operator", "tokens");
    const card = getCard("shopper");
    await card.getByText(/1\.750\d+ of 10 SOL in the last day/).waitFor();
    await card.getByText("practice (").waitFor();
    await decide(page.locator("header"), "Freeze");
    await waitForText("#alerts:focus .banner", "No caller below operator");
    assert.equal((await pay("shopper", PRACTICE.wallet.id, 1e6)).status, 403);
    await card.getByText("Frozen").waitFor();
    await saveScreenshot("tokens");
    await assertAccessible();
    await decide(page.locator(".banner"), "Unfreeze");
    await page.locator(".banner").waitFor({ state: "hidden" });

    await decide(card, "Freeze");
    await waitForText(".banner", "shopper cannot");
    assert.match((await solua.run(["token", "list"])).stdout, /shopper.*FROZEN/);
    assert.deepEqual((await getState("agent")).freezes, {});
    await decide(card, "Revoke");
    await card.getByText("Revoked").first().waitFor();
    await retryUntilSuccess(async () => assert.equal((await get("/console/state", "shopper")).status, 401));
    await waitUntil(() => /"what":"\/admin\/revoke","name":"shopper","caller":"ops"/.test(solua.log()));
  });

  it("shows each identity's usage under its grant, and freezes one identity", async (test) => {
    const issuer = await startIssuer([await createKey("EdDSA")]);
    const server = await startSolua({ env: { ...net.env, ...issuer.env } });
    test.after(() => server.stop());
    await server.run("token add finance --role agent --oidc groups=finance --any-wallet --limit SOL=2/day".split(" "));
    await server.run("token add admins --role operator --oidc groups=admins".split(" "));
    const operatorToken = await issuer.sign({ sub: "admin", groups: "admins" });
    await retryUntilSuccess(() => server.data("caller.get", {}, toHeaders(operatorToken)));
    const payAs = async (sub, lamports) =>
      (await server.call("tx.create", buildTransfer(PRACTICE.wallet.id, lamports, randomAddress()), toHeaders(await issuer.sign({ sub, groups: "finance" })))).status;
    assert.deepEqual([await payAs("first", 1e8), await payAs("second", 2e8)], [200, 200]);

    page = await openTab(browser);
    await page.addInitScript((token) => sessionStorage.setItem("solua-token", token), operatorToken);
    await page.goto(`${server.url}/#tokens`);
    const [first, second] = ["oidc:first", "oidc:second"].map((name) => page.getByRole("group", { name }));
    await first.getByText(/^0\.100\d+ of 2 SOL/).waitFor();
    await second.getByText(/^0\.200\d+ of 2 SOL/).waitFor();
    await decide(first, "Freeze");
    await first.getByText("Frozen").waitFor();
    await saveScreenshot("identities");
    await second.getByRole("button").focus();
    assert.deepEqual([await payAs("first", 1e7), await payAs("second", 1e7)], [403, 200]);
    await second.getByText(/^0\.210\d+ of 2 SOL/).waitFor();
    assert.equal(await page.locator(":focus").getAttribute("aria-label"), "Freeze… oidc:second");
  });

  it("pays from fields in SOL, and keeps the form and its result across navigation during the call", async () => {
    const destination = randomAddress();
    await openConsole("agent", "tools/tx.create");
    await page.locator("[data-field=walletId]").selectOption({ label: "practice (000000…000001)" });
    await page.locator("[data-field=type]").selectOption({ label: "transfer_sol" });
    await page.getByLabel("destination").fill(destination);
    await page.getByLabel("amount (SOL)").fill("0,3");
    await clickButton("Edit as JSON");
    assert.match(await page.getByLabel("amount (SOL)").evaluate((input) => input.validationMessage), /Enter SOL/);
    await page.getByLabel("amount (SOL)").fill("0.3");
    await saveScreenshot("form");

    const { promise: released, resolve: release } = Promise.withResolvers();
    await page.route("**/mcp/call", (route) => released.then(() => route.continue()));
    await clickButton("Call…");
    await waitForText("dialog", /practice.*amount \(SOL\)0.3.*"lamports": 300000000/s);
    await assertAccessible();
    await clickButton("Confirm");
    await page.locator("#tool-list a", { hasText: "wallet.list" }).click();
    await waitForText("#tool h2", "wallet.list");
    await page.goBack();
    await waitForText(".outcome", "Waiting for the result");
    release();
    await waitForText(".outcome pre", '"status": "confirmed"');
    assert.equal(await page.getByLabel("destination").inputValue(), destination);
    assert.equal(net.balance(destination), 300_000_000n);

    await page.getByLabel("amount (SOL)").fill("0.4");
    await page.getByText("result of the previous call").waitFor();
    assert.equal(await page.locator(".outcome .badge").isVisible(), false);
  });

  it("builds a policy from its rule's fields, and links a proposal's review page", async () => {
    await openConsole("operator");
    await page.getByLabel("Search tools").fill("spending limit");
    await page.keyboard.press("Enter");
    await waitForText("#tool h2", "policy.create");
    await page.locator("[data-field=walletId]").selectOption(PRACTICE.recipient.id);
    await page.locator("[data-field=name]").fill("cap");
    await clickButton("Add to rules");
    await page.locator("[data-field=type]").selectOption({ label: "spending_limit" });
    await page.getByLabel("maxPerDay (SOL)").fill("2");
    await saveScreenshot("policy");
    await clickButton("Call…");
    await clickButton("Confirm");
    await waitForText(".outcome pre", '"maxLamportsPerDay": 2000000000');

    await page.locator("#search").fill("send SOL");
    await page.locator("#tool-list a", { hasText: /^solana.transferwrite/ }).click();
    for (const [name, value] of Object.entries({ sol: "0.5", to: RECIPIENT, signer: PRACTICE.signer.address })) await page.locator(`[data-field=${name}]`).fill(value);
    await clickButton("Call…");
    await clickButton("Confirm");
    assert.match(await page.getByRole("link", { name: "Review and sign" }).getAttribute("href"), /\/review\//);
  });

  it("uses none of a token's rate limit, and adds no recent call, in any view", async () => {
    await openConsole("limited");
    for (const [view, selector] of [["Inbox", ".inbox-item"], ["Spending", "#entries li"], ["Tokens", ".token"], ["Activity", "#upstreams li"]]) {
      await page.getByRole("link", { name: new RegExp(`^${view}`) }).click();
      await waitForText(selector);
    }
    assert.ok((await getState("operator")).calls.every(({ caller }) => caller !== "limited"));
    assert.equal((await solua.call("caller.get", {}, buildAuthHeader("limited"))).status, 200);
    assert.equal((await solua.call("caller.get", {}, buildAuthHeader("limited"))).status, 429);
  });

  it("explains the sign-in form that the first token causes, and logs no rejection for a visit to it", async (test) => {
    const server = await startSolua({ env: net.env });
    test.after(() => server.stop());
    page = await openTab(browser);
    await page.goto(server.url);
    await waitForText("#tool-list a");
    await server.run(["token", "add", "first", "--role", "operator"]);
    await waitForText("#sign-in-reason", "first one");
    const statuses = [];
    page.on("response", (response) => statuses.push(response.status()));
    await page.reload();
    await waitForText("#sign-in");
    assert.ok(!statuses.includes(401));
  });

  it("shows a new tool file, its call, and the line of its load error", async () => {
    const file = join(solua.tools, "demo/greet.lua");
    await openConsole("operator");
    await waitForText("#tool-list a", "demo.pay");
    writeFileSync(file, GREET);
    await page.locator("#tool-list a", { hasText: "demo.greet" }).click();
    await page.locator("[data-field=name]").fill("Solana");
    await clickButton("Call");
    await waitForText(".outcome pre", "Hello, Solana!");

    writeFileSync(file, GREET.replace("args.name ..", "args.name .. .."));
    await waitForText("#load-errors", /last good version.*greet\.lua:11: /);
    await waitForText(".source .error-line", "args.name .. ..");
    assert.equal(await page.locator("[data-field=name]").inputValue(), "Solana");
    writeFileSync(file, GREET.replace("args.name ..", "args.name .. ..").replace("Whom to greet", "An edit"));
    await waitForText(".source", "An edit");

    await page.getByRole("link", { name: "Activity" }).click();
    await waitForText("#call-rows tr", /demo\.greet.*ops.*ok.* ms.*[\da-f-]{36}/);
    await waitForText("#upstreams li", /up Solana RPC localnet/);
    await waitForText("#charts rect");
    rmSync(file);
    await page.locator("#load-errors").waitFor({ state: "hidden" });
    await saveScreenshot("activity");
  });

  it("confirms a write and preserves a u64, with only the keyboard", async () => {
    const countWrites = async () => (await getState("agent")).calls.filter((call) => call.what === "demo.pay" && call.outcome === "ok").length;
    await openConsole("agent");
    await waitForText("#tool-list a");
    await page.keyboard.type("/demo pay\n");
    await waitForText("#tool h2", "demo.pay");
    await page.keyboard.press("Tab");
    await page.keyboard.type("18446744073.709551615");
    await page.keyboard.press("Tab");
    await page.keyboard.type("f");
    await page.keyboard.press("Shift+Tab");

    await page.keyboard.press("Enter");
    await waitForText("dialog", '"lamports": 18446744073709551615');
    await saveScreenshot("confirm");
    await page.keyboard.press("Enter");
    await page.locator("dialog").waitFor({ state: "hidden" });
    assert.equal(await countWrites(), 0);

    for (const key of ["Enter", "Tab", "Enter"]) await page.keyboard.press(key);
    await waitForText(".outcome pre", /"lamports": 18446744073709551615,\s+"speed": "fast"\s+}/);
    assert.equal(await countWrites(), 1);
  });

  it("rejects a wrong token, and shows a reader only what it may call", async () => {
    await openConsole();
    await signIn("wrong");
    await waitForText("#sign-in-error", "not known");
    await assertAccessible();
    await saveScreenshot("sign-in");
    await signIn(tokens.reader);
    await page.locator("#tool-list a", { hasText: "wallet.balance" }).click();
    await waitForText("#tool summary", "Input schema");
    assert.equal(await page.locator("#tool-list .badge", { hasNotText: "read" }).count(), 0);
    assert.equal(await page.getByText("Source", { exact: true }).count(), 0);
    await clickButton("Sign out");
    await waitForText("#sign-in");
  });

  it("shows a tool's and a caller's text as text", async () => {
    await solua.call(MARKUP, {}, { ...buildAuthHeader("agent"), "x-trace-id": MARKUP });
    await openConsole("operator", "tools/demo.markup");
    await clickButton("Call");
    for (const selector of [".prose", ".source", ".outcome"]) await waitForText(selector, MARKUP);
    await waitForText(".outcome", "\\u202e");
    await page.getByRole("link", { name: "Activity" }).click();
    await waitForText("#call-rows code", MARKUP);
    assert.equal(await page.locator("main img").count(), 0);
  });

  it("has no horizontal overflow and no serious axe-core finding at 360 px in dark mode", async () => {
    await openConsole("operator", "", { viewport: { width: 360, height: 740 }, colorScheme: "dark" });
    for (const [hash, selector] of [
      ["tools", "#tool-list a"],
      ["tools/tx.create", ".source"],
      ["activity", "#upstreams li"],
      ["inbox", ".inbox-item"],
      ["spending", ".asset-chart"],
      ["tokens", ".token"],
    ]) {
      await waitForText("#tabs");
      await page.evaluate((to) => (location.hash = to), hash);
      await waitForText(selector);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, hash);
      await saveScreenshot(`phone-${hash.replace("/", "-")}`);
      // The two long lists are slow to check, and use the same colors.
      if (!["tools", "activity"].includes(hash)) await assertAccessible();
    }
    await page.getByRole("link", { name: "Tools", exact: true }).click();
    await page.locator("#tool-list a", { hasText: "wallet.tokens" }).click();
    await waitForText("#tool h2", "wallet.tokens");
    assert.ok(await isInViewport(page.locator("#tool h2")));
  });
});

// This is last, because it exhausts a limit that the tests above need.
it("rejects some of 26 wallet scans from two operators' consoles, but not an ordinary call", async () => {
  const statuses = [];
  for (let n = 0; n < 26; n++)
    statuses.push((await post("/console/read/tx.pending_approvals", { walletId: treasury.id }, n % 2 ? "operator" : "auditor")).status);
  assert.ok(statuses.every((status) => [200, 429].includes(status)) && statuses.includes(429));
  assert.equal((await solua.call("tx.pending_approvals", { walletId: treasury.id }, buildAuthHeader("operator"))).status, 200);
});
