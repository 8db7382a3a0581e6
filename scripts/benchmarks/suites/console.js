// Measures the console in Chromium, on localnet, with many wallets, approvals and journal entries.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { PRACTICE, startLocalnet } from "../../localnet/localnet.js";
import { buildDirectory, createSoluaEnv, isQuickRun, printRatios, runCommand, startSolua, timeOnce } from "../lib/index.js";
import { seedJournal } from "../lib/journal.js";

// A computed specifier, because the tests' helpers and dependencies are not type-checked.
const { launchBrowser, openTab } = await import(import.meta.resolve("../../../spec/support/browser.js"));

const [WALLET_COUNT, APPROVAL_COUNT] = [500, 200];
const ENTRY_COUNT = isQuickRun ? 50_000 : 1_000_000;
const IDLE_MS = isQuickRun ? 3000 : 60_000;

const net = await startLocalnet({ slotMs: 0, vault: false });
const env = createSoluaEnv(net.env);
const solua = await startSolua({ role: "agent", env });
const token = runCommand([`${buildDirectory}/solua`, "token", "add", "ops", "--role", "operator"], { env }).trim();
seedJournal(String(env.SOLUA_STATE), ENTRY_COUNT, PRACTICE.wallet.id);

for (let index = net.gateway.wallets.byId.size; index < WALLET_COUNT; index++) {
  const { id: walletId, publicKey } = net.gateway.wallets.add({ label: `wallet ${index}` });
  if (index < WALLET_COUNT - APPROVAL_COUNT) continue;
  net.airdrop(publicKey, PRACTICE.lamports);
  net.gateway.policies.create({ walletId, name: "ask", rules: [{ type: "spending_limit", requireApprovalAboveLamports: 1 }] });
  const intent = { destination: PRACTICE.signer.address, lamports: 1_000_000 };
  assert.ok((await solua.call("tx.create", { walletId, type: "transfer_sol", protocol: "system-program", intent })).awaitingApproval);
}

const browser = await launchBrowser();
const page = await openTab(browser);
await page.addInitScript(`sessionStorage.setItem("solua-token", ${JSON.stringify(token)})`);
await page.goto(solua.url);
await page.locator("#inbox-count", { hasText: String(APPROVAL_COUNT) }).waitFor();

/**
 * Returns the milliseconds from the start of `action` until `selector` is visible.
 * @param {() => Promise<unknown>} action
 * @param {string} selector
 */
const timeUntilVisible = async (action, selector) =>
  1000 * (await timeOnce(() => action().then(() => page.locator(selector).first().waitFor())));
/** @param {string} view */
const openView = (view) => () => page.evaluate(`location.hash = "${view}"`);

const size = `${ENTRY_COUNT.toLocaleString("en")} entries`;
const durations = {
  [`Opening Spending, with ${size}`]: await timeUntilVisible(openView("spending"), "#entries li"),
  "Filtering it by date": await timeUntilVisible(() => page.locator("[name=until]").fill("2020-01-01"), "#no-entries"),
  "Opening Tokens": await timeUntilVisible(openView("tokens"), ".token"),
  [`Opening a form, with ${WALLET_COUNT} wallets`]: await timeUntilVisible(openView("tools/tx.create"), "#tool select:has(option:nth-child(500))"),
  [`Opening the inbox, with ${APPROVAL_COUNT} approvals`]: await timeUntilVisible(openView("inbox"), `.inbox-item:nth-child(${APPROVAL_COUNT})`),
};

/** @type {string[]} */
const gatewayRequests = [];
net.intercept(({ method }, respond) => {
  if (method.includes("/api/")) gatewayRequests.push(method);
  return respond();
});
await sleep(IDLE_MS);
const idleCount = gatewayRequests.length;
assert.deepEqual(page.errors, []);
await browser.close();
await sleep(IDLE_MS);
const backgroundCount = gatewayRequests.length - idleCount;
await solua.stop();
await net.close();

printRatios("The console", [
  ...Object.entries(durations).map(([label, value]) => ({ label, value, atMost: 1000, unit: " ms" })),
  { label: `Gateway requests in ${IDLE_MS / 1000} s with the console open`, value: idleCount, unit: "" },
  { label: "The same with it closed, for reconciliation", value: backgroundCount, unit: "" },
]);
