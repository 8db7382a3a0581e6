// The signed-in caller, and the sign-in form.
import { getById, setChildren } from "../dom.js";
import { hasToken, setToken } from "./api.js";
import { needsRender, renderBadge, renderButton } from "./components.js";
import { escapeControlCharacters } from "./format.js";

const REASON_KEY = "solua-sign-in-reason";

export const session = { caller: "", role: "", toolNames: new Set() };

export const isOperator = () => session.role === "operator";

/** @param {string} name */
export const hasTool = (name) => session.toolNames.has(name);

/**
 * Stores `token` and reloads the page, so that no data of the previous role remains.
 * @param {string | null} token
 * @param {string} [reason] Shown on the sign-in form
 */
export function changeToken(token, reason = "") {
  sessionStorage.setItem(REASON_KEY, reason);
  setToken(token);
  location.reload();
}

/** @param {string} [errorMessage] */
export function promptForToken(errorMessage = "") {
  const token = /** @type {HTMLInputElement} */ (getById("token"));
  const reason = sessionStorage.getItem(REASON_KEY);
  sessionStorage.removeItem(REASON_KEY);
  setToken(null);
  Object.assign(getById("sign-in-reason"), { textContent: reason, hidden: !reason });
  getById("sign-in-error").textContent = errorMessage;
  getById("sign-in").hidden = false;
  getById("sign-in").onsubmit = (event) => {
    event.preventDefault();
    changeToken(token.value.trim());
  };
  token.focus();
}

export function showCaller() {
  const { caller, role } = session;
  if (!needsRender(getById("caller"), [caller, role])) return;
  const button = hasToken() ? renderButton("Sign out", () => changeToken(null)) : renderButton("Sign in", () => promptForToken());
  // An anonymous operator does not need to sign in.
  setChildren(getById("caller"), escapeControlCharacters(caller), renderBadge(role), (hasToken() || !isOperator()) && button);
}
