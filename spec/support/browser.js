// Chromium, for the tests of pages: the one in SOLUA_CHROMIUM, or on PATH.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

function findChromium() {
  const found = process.env.PATH.split(delimiter)
    .flatMap((directory) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(directory, name)))
    .find(existsSync);
  if (!found) throw new Error("Chromium is not on PATH; install it, or set SOLUA_CHROMIUM");
  return found;
}

/** Playwright's browser. Close it when done. */
export async function launchBrowser() {
  const { chromium } = await import("playwright-core");
  return chromium.launch({
    executablePath: process.env.SOLUA_CHROMIUM ?? findChromium(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
}

/**
 * A tab with its own storage. `page.errors` collects uncaught errors and violations of the content
 * policy. The options are those of Playwright's `newContext`, such as `viewport` and `colorScheme`.
 */
export async function openTab(browser, options = {}) {
  const page = await browser.newPage(options);
  page.errors = [];
  page.on("pageerror", (error) => page.errors.push(error.message));
  page.on("console", (message) => {
    if (/Content.Security.Policy/i.test(message.text())) page.errors.push(message.text());
  });
  return page;
}

/** Returns the serious and critical findings of axe-core in `page`, as text. */
export async function findAccessibilityViolations(page) {
  const { default: axe } = await import("axe-core");
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  return violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .flatMap(({ id, nodes }) => nodes.map(({ target, failureSummary }) => `${id} at ${target}: ${failureSummary}`));
}
