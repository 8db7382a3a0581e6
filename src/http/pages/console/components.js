// Components that the views share.
import { getById, createElement, setChildren } from "../dom.js";
import { ApiError } from "./api.js";
import { formatJson, formatPlainValue, escapeControlCharacters } from "./format.js";

/**
 * @param {string} text
 * @param {"" | "good" | "warn" | "bad"} [tone]
 */
export const renderBadge = (text, tone = "") => createElement("span", { className: `badge ${tone}` }, text);

/** @param {string} text */
export const renderNote = (text) => createElement("p", { className: "muted" }, text);

/** @param {unknown} value */
export const renderJson = (value) => createElement("pre", { tabIndex: 0 }, formatJson(value));

/**
 * @param {string} title
 * @param {unknown} value
 */
export const renderCollapsible = (title, value) => createElement("details", {}, createElement("summary", {}, title), renderJson(value));

/**
 * @param {unknown} error
 * @param {boolean} [wasWrite]
 */
export function renderError(error, wasWrite = false) {
  const notice = { className: "notice bad stack" };
  if (!(error instanceof ApiError)) {
    const advice = wasWrite ? " The call may have run, so check before trying again." : "";
    return createElement("p", notice, `No response from the server (${error}).${advice}`);
  }
  const { kind, data } = error.details;
  const message = createElement("p", {}, renderBadge(kind, "bad"), " ", escapeControlCharacters(error.message));
  return createElement("div", notice, message, data !== undefined && renderJson(data));
}

/**
 * Renders a definition list. A value that is not a node is shown as text, and omitted if it is absent.
 * @param {Record<string, unknown> | [string, unknown][]} fields
 */
export function renderFields(fields) {
  const rows = (Array.isArray(fields) ? fields : Object.entries(fields))
    .filter(([, value]) => value != null && value !== false && value !== "")
    .flatMap(([name, value]) => [
      createElement("dt", {}, name),
      createElement("dd", {}, value instanceof Node ? value : formatPlainValue(value)),
    ]);
  return createElement("dl", { className: "facts small" }, ...rows);
}

/** @param {unknown} value An address or id; `undefined` is passed through */
export const renderCode = (value) => (value == null ? undefined : createElement("code", {}, formatPlainValue(value)));

/**
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {string} [className]
 */
export const renderButton = (label, onclick, className = "quiet") =>
  createElement("button", { type: "button", className, onclick }, label);

/**
 * Renders a link to a proposal's review page, or nothing if `url` is not one.
 * @param {unknown} url
 */
export function renderReviewLink(url) {
  if (typeof url !== "string" || !/^https?:\/\/\S+\/review\/[\w-]+$/.test(url) || !URL.canParse(url)) return undefined;
  const { host } = new URL(url);
  const label = host === location.host ? "Review and sign" : `Review and sign at ${host}`;
  return createElement("a", { href: url, target: "_blank", rel: "noreferrer", className: "button primary" }, label);
}

/**
 * Prompts for confirmation in a dialog. Enter and Escape both cancel.
 * @param {{title: string, text: string, action?: string}} prompt `action` labels the button
 * @param {...import("../dom.js").Child} details
 * @returns {Promise<boolean>}
 */
export function confirmAction({ title, text, action = "Confirm" }, ...details) {
  const dialog = /** @type {HTMLDialogElement} */ (getById("confirm"));
  if (dialog.open) return Promise.resolve(false); // Never replace a prompt that is being read.
  getById("confirm-title").textContent = escapeControlCharacters(title);
  getById("confirm-text").textContent = escapeControlCharacters(text);
  getById("confirm-yes").textContent = action;
  setChildren(getById("confirm-detail"), ...details);
  dialog.showModal();
  dialog.scrollTop = 0;
  return new Promise((resolve) => {
    /** @param {boolean} isConfirmed */
    const close = (isConfirmed) => {
      dialog.close();
      resolve(isConfirmed);
    };
    getById("confirm-yes").onclick = () => close(true);
    getById("confirm-no").onclick = dialog.oncancel = () => close(false);
  });
}

/**
 * Focuses `element` and scrolls it into view.
 * @param {HTMLElement} element
 */
export function revealElement(element) {
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: "nearest" });
}

/**
 * Shows `errors` in the element `id`, or clears it.
 * @param {string} id
 * @param {...unknown} errors
 */
export function showErrors(id, ...errors) {
  if (needsRender(getById(id), errors.map(String))) setChildren(getById(id), ...errors.map((error) => renderError(error)));
}

/** @type {WeakMap<Element, string>} */
const renderedData = new WeakMap();

/**
 * Records `data`, and returns whether it differs from the last data of `element`. Skipping an
 * unchanged render preserves focus and selection.
 * @param {Element} element
 * @param {unknown} data
 */
export function needsRender(element, data) {
  const text = JSON.stringify(data);
  const stale = renderedData.get(element) !== text;
  renderedData.set(element, text);
  return stale;
}

/**
 * Updates the children of `list`, and keeps those whose item is unchanged, with their focus and state.
 * @template Item
 * @param {HTMLElement} list
 * @param {Item[]} items
 * @param {(item: Item) => string} getKey
 * @param {(item: Item) => HTMLElement} render
 */
export function renderKeyedList(list, items, getKey, render) {
  const previous = new Map([...list.children].map((child) => [child.getAttribute("data-key"), child]));
  const focused = document.activeElement;
  const focusedKey = list.contains(focused) && focused?.closest("[data-key]")?.getAttribute("data-key");
  const children = items.map((item) => {
    const existing = previous.get(getKey(item));
    if (existing && !needsRender(existing, item)) return existing;
    const child = Object.assign(render(item), { tabIndex: -1 });
    child.dataset.key = getKey(item);
    needsRender(child, item);
    return child;
  });
  const retained = new Set(children);
  for (const child of [...list.children]) if (!retained.has(child)) child.remove();
  let next = list.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else list.insertBefore(child, next);
  }
  if (!focusedKey || document.activeElement === focused) return;
  const container = children.find((child) => child.getAttribute("data-key") === focusedKey) ?? list;
  const controls = container === list ? [] : [...container.querySelectorAll("button, a, summary, [tabindex]")];
  list.tabIndex = -1;
  const target = controls.find((control) => control.textContent === focused?.textContent && control.ariaLabel === focused?.ariaLabel) ?? container;
  /** @type {HTMLElement} */ (target).focus({ preventScroll: true });
}
