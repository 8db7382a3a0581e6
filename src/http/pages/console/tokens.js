// The Tokens view, for operators: each token's scope and usage, and its freeze and revocation.
import { getById, createElement } from "../dom.js";
import { sendRequest } from "./api.js";
import { confirmAction, renderBadge, renderButton, renderCode, renderError, renderFields, renderKeyedList, showErrors } from "./components.js";
import { abbreviateId, formatDateTime, formatPlainValue } from "./format.js";
import { changeFreeze, hasOwnFreeze } from "./freeze.js";
import { isViewVisible, startPolling } from "./polling.js";
import { session } from "./session.js";
import { formatWallet, loadWallets } from "./wallets.js";

/** @typedef {{asset: string, amount: string, period: string, used?: string, remaining?: string, usedBaseUnits?: string}} Limit */
/** @typedef {{name: string, frozen?: boolean, usage: Limit[]}} Identity */
/** @typedef {{name: string, role: string, usage: Limit[], identities?: Identity[]} & Record<string, any>} Token An item of /admin/tokens */
/** @typedef {{token: Token, scope: string, isFrozen: boolean, error: unknown}} Card */

const POLL_MS = 3000;
const WARNING_FRACTION = 0.8;

/** @type {Map<string, unknown>} Why the last revocation failed, by name. */
const revokeErrors = new Map();

/** @param {Token} token */
function formatScope({ role, agent, wallets, anyWallet }) {
  if (agent) return `The agent ${agent}`;
  if (wallets) return wallets.map(formatWallet).join(", ");
  return anyWallet || role === "operator" ? "Every wallet" : "None: it reads every wallet, and cannot pay";
}

/** @param {Limit} limit */
function renderLimit({ asset, amount, period, used, remaining, usedBaseUnits }) {
  const maximum = `${amount} ${abbreviateId(asset)}`;
  if (period === "tx") return createElement("li", {}, `At most ${maximum} for each payment`);
  const label = `${used ?? (usedBaseUnits === "0" ? "0" : `${usedBaseUnits} base units`)} of ${maximum} in the last ${period}`;
  const fraction = Number(used ?? 0) / Number(amount) || 0;
  return createElement(
    "li",
    { className: fraction >= WARNING_FRACTION ? "near-limit" : "" },
    createElement("span", {}, label),
    remaining && createElement("span", { className: "muted" }, `${remaining} remaining`),
    (used ?? usedBaseUnits === "0") && createElement("progress", { value: fraction, ariaHidden: "true" }),
  );
}

/** @param {Limit[]} usage */
const renderUsage = (usage) => usage.length > 0 && createElement("ul", { className: "shares small", ariaLabel: "Limits" }, ...usage.map(renderLimit));

/**
 * @param {string} name
 * @param {boolean} isFrozen
 */
function renderFreezeButton(name, isFrozen) {
  const label = isFrozen ? "Unfreeze…" : "Freeze…";
  const button = renderButton(label, () => changeFreeze(!isFrozen, name).then(refreshTokens));
  return Object.assign(button, { ariaLabel: `${label} ${name}` });
}

/**
 * Each identity of an OIDC grant has its own usage and freeze.
 * @param {Identity} identity
 * @param {string} role
 */
function renderIdentity({ name, frozen = false, usage }, role) {
  const canFreeze = role !== "operator";
  const title = createElement("p", { className: "row" }, renderCode(name), canFreeze && frozen && renderBadge("Frozen", "bad"));
  const header = createElement("div", { className: "row spread" }, title, canFreeze && renderFreezeButton(name, frozen));
  return createElement("div", { className: "stack", role: "group", ariaLabel: name }, header, renderUsage(usage));
}

/** @param {Token} token */
async function revokeToken({ name }) {
  const warning = name === session.caller ? " It is your own token, so you will be signed out." : "";
  const text = `It stops working within a second, on every replica.${warning}`;
  if (!(await confirmAction({ title: `Revoke ${name}?`, text, action: "Revoke" }))) return;
  revokeErrors.delete(name);
  await sendRequest("admin/revoke", { name }).catch((error) => revokeErrors.set(name, error));
  refreshTokens();
}

/** @param {Card} card */
function renderActions({ token, isFrozen }) {
  return createElement(
    "div",
    { className: "row" },
    token.role !== "operator" && renderFreezeButton(token.name, isFrozen),
    renderButton("Revoke…", () => revokeToken(token), "quiet danger"),
  );
}

/** @param {Card} card */
function renderCard(card) {
  const { token, scope, error } = card;
  const { name, role, usage, revokedAt, expiresAt, identities = [] } = token;
  const title = createElement(
    "div",
    { className: "row" },
    createElement("h3", {}, formatPlainValue(name)),
    renderBadge(role),
    revokedAt && renderBadge("Revoked", "bad"),
    token.frozen && renderBadge("Frozen", "bad"),
    token.expired && renderBadge("Expired", "warn"),
    token.unlimited && !revokedAt && renderBadge(token.migrated ? "Migrated with no limit" : "Unlimited", "warn"),
  );
  if (revokedAt) return createElement("li", { className: "card stack token" }, title, renderFields({ Revoked: formatDateTime(revokedAt) }));
  const fields = renderFields({
    Claims: token.oidc?.join(", "),
    Scope: scope,
    Limits: role === "agent" && !usage.length && !token.unlimited && "None: it cannot pay",
    Recipients: token.recipients && renderCode(token.recipients.join(", ")),
    "Approval above": token.approveAbove?.map((/** @type {Limit} */ { amount, asset }) => `${amount} ${abbreviateId(asset)}`).join(", "),
    Signer: renderCode(token.signer),
    Tools: [token.readOnly && "read-only", token.only && `only ${token.only}`, token.exclude && `not ${token.exclude}`].filter(Boolean).join("; "),
    "Calls a minute": token.rate,
    Expires: expiresAt && formatDateTime(expiresAt),
  });
  return createElement(
    "li",
    { className: "card stack token" },
    createElement("div", { className: "row spread" }, title, renderActions(card)),
    Boolean(error) && createElement("div", { role: "alert" }, renderError(error, true)),
    !identities.length && renderUsage(usage),
    fields,
    ...identities.map((identity) => renderIdentity(identity, role)),
  );
}

async function pollTokens() {
  if (!isViewVisible("tokens")) return;
  try {
    /** @type {Token[]} */
    const tokens = await sendRequest("admin/tokens");
    // The active token of a name is first, and its revoked predecessors are omitted.
    const cards = tokens
      .filter(({ name }, index) => name !== tokens[index - 1]?.name)
      .map((token) => ({ token, scope: formatScope(token), isFrozen: hasOwnFreeze(token.name), error: revokeErrors.get(token.name) }));
    renderKeyedList(getById("token-list"), cards, ({ token }) => token.name, renderCard);
    getById("no-tokens").hidden = cards.length > 0;
    showErrors("token-errors");
  } catch (error) {
    showErrors("token-errors", error);
  }
}

const refreshTokens = startPolling(pollTokens, POLL_MS);

export function showTokens() {
  refreshTokens();
  loadWallets().then(refreshTokens);
}
