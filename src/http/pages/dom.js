// Builds DOM nodes, so that untrusted text is never parsed as HTML.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * Creates an element. Strings become text nodes; `false`, `null`, `undefined` and `""` are omitted.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function createElement(tag, properties = {}, ...children) {
  return setChildren(Object.assign(document.createElement(tag), properties), ...children);
}

/**
 * Replaces the children of `parent`, omitting falsy values, and returns `parent`.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {...Child} children
 */
export function setChildren(parent, ...children) {
  parent.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
  return parent;
}

/** @param {string} id */
export const getById = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
