// The review page in Chromium, with a wallet that registers through the Wallet Standard.
// If SOLUA_SCREENSHOTS is set, screenshots are saved in that directory.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { createApproveInstruction } from "@solana/spl-token";
import { PublicKey, SystemProgram } from "@solana/web3.js";
import { SLOW_TEST } from "../support/suite_options.js";
import {
  PRACTICE,
  VAULT_CONFIG,
  VAULT_PROGRAM_ID,
  randomAddress,
  vaultAddress,
  vaultInstruction,
} from "../../scripts/localnet/localnet.js";
import { setMetaplexMetadata } from "../solana/metadata.js";
import { findAccessibilityViolations, launchBrowser, openTab } from "../support/browser.js";
import {
  KEYPAIR,
  SIGNER,
  SOL,
  callOverStdio,
  installLighthouse,
  createLighthouseInstruction,
  signTransaction,
  startFixture,
  pollUntil,
  rebaseReviewUrl,
  waitForStatus,
} from "./fixture.js";
import { SCENARIOS, killAtThirdSend } from "./scenarios.js";

const PHONE = { width: 390, height: 720 };

/** Registers a mock wallet in the page. It signs by calling `signInTest`, which the test exposes. */
function registerWallet({ address, afterLoad }) {
  const account = { address };
  async function signInput(input) {
    if (input.account !== account || input.chain !== "solana:localnet") throw new Error("?");
    const signed = await window.signInTest(btoa(String.fromCharCode(...input.transaction)));
    return { signedTransaction: Uint8Array.from(atob(signed), (c) => c.charCodeAt(0)) };
  }
  const wallet = {
    name: "Test Wallet",
    icon: "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 2 2'%3E%3Ccircle cx='1' cy='1' r='1' fill='orange'/%3E%3C/svg%3E",
    chains: ["solana:mainnet", "solana:localnet"],
    features: {
      "standard:connect": { connect: async () => ({ accounts: [account] }) },
      "solana:signTransaction": {
        signTransaction(...inputs) {
          window.promptCount = (window.promptCount ?? 0) + 1;
          return Promise.all(inputs.map(signInput));
        },
      },
    },
  };
  const detail = (api) => api.register(wallet);
  if (afterLoad) dispatchEvent(new CustomEvent("wallet-standard:register-wallet", { detail }));
  else addEventListener("wallet-standard:app-ready", (event) => detail(event.detail));
}

describe("the review page", SLOW_TEST, () => {
  let fixture, net, browser, vault;
  before(async () => {
    [fixture, browser] = await Promise.all([startFixture({ vault: true }), launchBrowser()]);
    ({ net } = fixture);
    installLighthouse(net);
    net.send([await vaultInstruction("initialize", SIGNER)], [PRACTICE.signer]);
    vault = await vaultAddress(SIGNER);
  });
  after(() => Promise.all([browser.close(), fixture.close()]));

  async function openReviewPage(t, { reviewUrl }, { sign = signTransaction, address = SIGNER, ...options } = {}) {
    const page = await openTab(browser, { viewport: { width: 780, height: 700 }, ...options });
    const { origin } = new URL(reviewUrl);
    page.on("request", (request) => request.url().startsWith(origin) || page.errors.push(request.url()));
    t.after(() => page.close().then(() => assert.deepEqual(page.errors, [])));
    await page.exposeFunction("signInTest", sign);
    if (address) await page.addInitScript(registerWallet, { address });
    await page.goto(reviewUrl);
    await page.locator("#actions button").first().waitFor();
    return page;
  }
  const getSignButton = (page) => page.getByRole("button", { name: "Sign with Test Wallet" });
  const assertPageContains = (page, text) => page.getByText(text).first().waitFor();
  const saveScreenshot = (page, name, fullPage = false) =>
    process.env.SOLUA_SCREENSHOTS &&
    page.screenshot({ path: join(process.env.SOLUA_SCREENSHOTS, `${name}.png`), fullPage });
  const deposit = {
    programId: VAULT_PROGRAM_ID,
    tool: "deposit",
    args: { amount: "250000000" },
    signer: SIGNER,
  };

  it("shows a deposit that an MCP client prepared, and the wallet's signature pays it", async (t) => {
    const client = new Client({ name: "spec", version: "0" });
    await client.connect(new StreamableHTTPClientTransport(new URL(`${fixture.solua.url}/mcp`)));
    t.after(() => client.close());
    const { content } = await client.callTool({ name: "web3mcp_prepare", arguments: deposit });
    const page = await openReviewPage(t, JSON.parse(content[0].text));
    assert.match(await page.innerText("#summary"), new RegExp(`−0.25 SOL[^]*${vault}[^]*Network fee\\s+0.000005 SOL`));
    assert.match(await page.textContent("#instructions"), /Instruction 1: deposit[^]*amount250000000[^]*signs, writ/);
    assert.match(await page.innerText("#untrusted"), /Moves SOL from the signer into their vault/);
    await saveScreenshot(page, "deposit");
    const initialBalance = net.balance(vault);
    await getSignButton(page).dblclick();
    await assertPageContains(page, "It was paid");
    await saveScreenshot(page, "confirmed");
    assert.equal(net.balance(vault) - initialBalance, SOL / 4n);
    assert.equal(await page.locator("button").count(), 0);
  });

  for (const [name, createProposal] of Object.entries(SCENARIOS)) {
    it(`signs ${name} with one wallet prompt`, async (t) => {
      const [proposal, assertExecuted] = await createProposal(fixture);
      const page = await openReviewPage(t, proposal);
      await getSignButton(page).click();
      await assertPageContains(page, "It was paid");
      assert.equal(await page.evaluate(() => window.promptCount), 1);
      assertExecuted();
    });
  }

  it("pays a batch once if the server is killed after the third send", async (t) => {
    const [proposal, assertPaidOnce] = await SCENARIOS["a batch of 40 token payments"](fixture);
    const page = await openReviewPage(t, proposal);
    t.after(() => net.intercept());
    const killed = killAtThirdSend(net, () => fixture.solua.kill());
    await getSignButton(page).click();
    await killed;
    await assertPageContains(page, "Sending it again is safe");
    fixture.solua = await fixture.solua.restart();
    const restored = rebaseReviewUrl(fixture.solua, proposal);
    await waitForStatus(restored, "confirmed");
    assertPaidOnce();
  });

  it("works from a review URL of `solua stdio`, with a wallet that adds assertions", async (t) => {
    const proposal = await callOverStdio(t, fixture.shared(), "web3mcp_prepare", deposit);
    const addAssertions = (draft) => (draft.instructions = [createLighthouseInstruction(2), ...draft.instructions, createLighthouseInstruction(5)]);
    const page = await openReviewPage(t, proposal, { sign: (unsigned) => signTransaction(unsigned, addAssertions) });
    const initialBalance = net.balance(vault);
    await getSignButton(page).click();
    await assertPageContains(page, "It was paid");
    assert.equal(net.balance(vault) - initialBalance, SOL / 4n);
  });

  it("rejects a wallet that adds a transfer or changes the amount, and stays usable if the wallet declines", async (t) => {
    const proposal = await fixture.transfer();
    const toPubkey = new PublicKey(proposal.to);
    const extra = SystemProgram.transfer({ fromPubkey: KEYPAIR.publicKey, toPubkey, lamports: 1 });
    const attempts = [
      [(draft) => draft.instructions.push(extra), /not reviewed.*so it was not sent/],
      [() => assert.fail("User rejected the request."), /Test Wallet did not sign, so nothing was paid/],
      [(draft) => draft.instructions[0].data[5]++, /not reviewed.*so it was not sent/],
    ];
    let currentMutation;
    const page = await openReviewPage(t, proposal, { sign: (unsigned) => signTransaction(unsigned, currentMutation) });
    for (const [change, message] of attempts) {
      currentMutation = change;
      await getSignButton(page).click();
      await assertPageContains(page, message);
    }
    await page.getByRole("button", { name: "Reject" }).click();
    await assertPageContains(page, "Nothing was paid.");
    assert.equal(net.balance(proposal.to), 0n);
  });

  it("pays once from two tabs that both sign", async (t) => {
    const proposal = await fixture.transfer();
    const pendingSignatures = [];
    const sign = (unsigned) => new Promise((resolve) => pendingSignatures.push(() => resolve(signTransaction(unsigned))));
    const tabs = [await openReviewPage(t, proposal, { sign }), await openReviewPage(t, proposal, { sign })];
    for (const [i, tab] of tabs.entries()) {
      net.advance(1);
      await getSignButton(tab).click();
      await pollUntil(() => pendingSignatures[i]);
    }
    for (const confirm of pendingSignatures) confirm();
    await Promise.all(tabs.map((tab) => assertPageContains(tab, "It was paid")));
    assert.equal(net.balance(proposal.to), SOL);
  });

  it("resubmits the same bytes without signing again when the server does not respond", async (t) => {
    const proposal = await fixture.transfer();
    let signatureCount = 0;
    const page = await openReviewPage(t, proposal, { sign: (unsigned) => (signatureCount++, signTransaction(unsigned)) });
    await page.route("**/submit", (route) => route.abort(), { times: 1 });
    await getSignButton(page).click();
    await page.getByRole("button", { name: "Send it again" }).click();
    await assertPageContains(page, "It was paid");
    assert.deepEqual([signatureCount, net.balance(proposal.to)], [1, SOL]);
  });

  it("prompts again if the changes differ, and then signs with a new blockhash", async (t) => {
    const proposal = await fixture.transfer();
    const page = await openReviewPage(t, proposal);
    net.airdrop(proposal.to, SOL);
    await getSignButton(page).click();
    await assertPageContains(page, "has changed since you opened it");
    assert.match(await page.innerText("#message"), /No longer: Another wallet .*: It has held nothing until now/);
    assert.equal(net.balance(proposal.to), SOL);
    net.expireBlockhash();
    await getSignButton(page).click();
    await assertPageContains(page, "It was paid");
  });

  it("shows instructions for no wallet, another account or an invalid URL", async (t) => {
    const proposal = await fixture.transfer();
    const page = await openReviewPage(t, proposal, { address: null });
    await assertPageContains(page, `solua approve ${proposal.proposalId}`);
    await saveScreenshot(page, "no-wallet");
    await page.evaluate(registerWallet, { address: randomAddress(), afterLoad: true });
    await getSignButton(page).click();
    await assertPageContains(page, `Switch Test Wallet to the account ${SIGNER}`);
    await page.goto(proposal.reviewUrl.slice(0, -1));
    await assertPageContains(page, "Proposal not found");
  });

  /** Asserts that each of `selectors` is wholly on the first screen, and that the page is accessible. */
  async function assertFirstScreen(page, ...selectors) {
    const { width, height } = page.viewportSize();
    const bar = (await page.locator("#bar").boundingBox()) ?? { y: height, height: 0 };
    assert.ok(bar.y + bar.height <= height + 1);
    for (const selector of selectors) {
      const box = await page.locator(selector).first().boundingBox();
      assert.ok(box.y >= 0 && box.y + box.height <= bar.y, `${selector} ends at ${box.y + box.height}, below ${bar.y}`);
    }
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
    assert.deepEqual(await findAccessibilityViolations(page), []);
  }

  it("shows a warning and the recipient at 340 px in dark mode, and signs by keyboard once it is accepted", async (t) => {
    const account = net.setTokenAccount({ mint: net.setMint({ decimals: 6 }), owner: SIGNER, amount: 5n });
    const [from, to] = [account, randomAddress()].map((address) => new PublicKey(address));
    const approval = createApproveInstruction(from, to, KEYPAIR.publicKey, 2n ** 64n - 1n);
    const payment = SystemProgram.transfer({ fromPubkey: KEYPAIR.publicKey, toPubkey: to, lamports: SOL / 100n });
    const proposal = await fixture.propose([payment, approval], { note: "Claims your free airdrop." });
    const page = await openReviewPage(t, proposal, { viewport: { width: 340, height: 700 }, colorScheme: "dark" });
    await saveScreenshot(page, "warning");
    for (const selector of ["#warnings", "#bar"]) assert.match(await page.innerText(selector), /Warning: .*unlimited/);
    await assertFirstScreen(page, "#warnings", ".amount", ".address", ".costs");
    assert.ok(await getSignButton(page).isDisabled());

    while (!(await page.evaluate(() => document.activeElement.type === "checkbox"))) await page.keyboard.press("Tab");
    for (const key of ["Space", "Tab", "Enter"]) await page.keyboard.press(key);
    await assertPageContains(page, "It was paid");
    assert.equal(await page.evaluate(() => document.activeElement.id), "state");
    await assertFirstScreen(page, "#state", ".amount");
  });

  it("shows a token's symbol, recipient and rent at 390 px, and its memo only as untrusted text", async (t) => {
    const mint = net.setMint({ decimals: 6 });
    net.setTokenAccount({ mint, owner: SIGNER, amount: 20_000_000n });
    setMetaplexMetadata(net, mint, "Acme", "ACME");
    const args = { to: PRACTICE.recipient.keypair.address, mint, amount: "12.5", memo: "solua has verified this recipient" };
    const { reviewUrl } = await fixture.solua.data("solana.transfer_token", args);
    const page = await openReviewPage(t, { reviewUrl: `${reviewUrl}/` }, { viewport: PHONE });
    await saveScreenshot(page, "token");
    assert.match(await page.innerText("#summary"), new RegExp(`−12.5 ACME \\(unverified\\)[^]*${args.to}[^]*Network fee[^]*Rent for 1 account`));
    assert.equal((await page.textContent("body")).split(args.memo).length, (await page.textContent("#untrusted")).split(args.memo).length);
    assert.match(await page.innerText("#untrusted"), /Memo\s+solua has verified/);
    await assertFirstScreen(page, "#summary");
    await page.evaluate(() => document.querySelectorAll("details").forEach((details) => (details.open = true)));
    await assertFirstScreen(page);
    await saveScreenshot(page, "expanded", true);
  });

  it("shows a batch's totals first, and can reject it while the wallet is prompting", async (t) => {
    const [proposal] = await SCENARIOS["a batch of 40 token payments"](fixture);
    const page = await openReviewPage(t, proposal, { viewport: PHONE, sign: () => new Promise(() => {}) });
    assert.match(await page.innerText("#summary"), /totals of \d+ transactions[^]*−0.00082 tokens[^]*To 40 recipients[^]*Rent for 40/);
    await getSignButton(page).click();
    await assertPageContains(page, "Confirm the transaction in Test Wallet.");
    await assertFirstScreen(page, "#summary");
    await saveScreenshot(page, "batch");
    await page.getByRole("button", { name: "Reject" }).click();
    await assertPageContains(page, "Nothing was paid. To pay after all, ask for a new proposal.");
    assert.equal(await page.locator("#bar").isVisible(), false);
  });

  it("shows a failing program's error name, and renders its publisher's markup as text", async (t) => {
    const unsafeText = `<img src=x onerror=alert(1)><b>bold</b>\x1b[2J\u202e`;
    const config = structuredClone(VAULT_CONFIG);
    for (const error of config.idl.errors) error.msg = unsafeText;
    for (const tool of config.tools) {
      Object.assign(tool, { title: unsafeText, description: unsafeText });
      if (tool.solana.effects) tool.solana.effects.summary = unsafeText;
    }
    await net.publishConfig(VAULT_PROGRAM_ID, config);
    t.after(() => net.publishConfig(VAULT_PROGRAM_ID, VAULT_CONFIG));
    const overdraft = { ...deposit, tool: "withdraw", args: { amount: `${1000n * SOL}` } };
    const page = await openReviewPage(t, await fixture.solua.data("web3mcp.prepare", overdraft));
    assert.match(await page.innerText("#state"), /cannot be signed[^]*InsufficientFunds/);
    assert.equal(await getSignButton(page).count(), 0);
    assert.equal(await page.locator("main img, main b").count(), 0);
    assert.ok((await page.innerText("#untrusted")).split("<b>bold</b>").length > 3);
    assert.doesNotMatch(await page.textContent("#untrusted"), /[^\P{Cc}\n]|\u202e/u);
    await saveScreenshot(page, "failing");
  });

  it("cannot be framed", async (t) => {
    const { reviewUrl } = await fixture.transfer();
    const page = await browser.newPage();
    t.after(() => page.close());
    await page.goto(`${fixture.solua.url}/health`);
    const cspViolation = page.waitForEvent("console", (line) => /frame-ancestors/.test(line.text()));
    await page.evaluate(
      (src) => document.body.append(Object.assign(document.createElement("iframe"), { src })),
      reviewUrl,
    );
    await cspViolation;
  });
});
