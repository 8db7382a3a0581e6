// Form controls for single values. The server validates the values; these only parse them.
import { createElement } from "../dom.js";
import { escapeControlCharacters, formatPlainValue, parseExact, parseSol } from "./format.js";
import { loadWallets, setWalletOptions } from "./wallets.js";

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */
/**
 * @typedef {object} Editor
 * @property {HTMLElement} element
 * @property {() => any} getValue Returns `undefined` for an empty or invalid value
 */

const TEXT_PROPERTIES = { spellcheck: false, autocomplete: /** @type {const} */ ("off"), autocapitalize: "off" };

/**
 * Returns the JSON types that `schema` allows.
 * @param {any} schema
 * @returns {unknown[]}
 */
const getTypes = (schema) => (schema.anyOf ? schema.anyOf.flatMap(getTypes) : [schema.type].flat());

/**
 * @param {{name: string, hint?: string, description?: unknown, isRequired: boolean}} field
 * @param {Control} control
 * @param {(text: string) => unknown} parse Throws for invalid text
 * @param {string} [errorMessage]
 * @returns {Editor}
 */
function createField({ name, hint, description, isRequired }, control, parse, errorMessage = "") {
  control.required = isRequired;
  control.dataset.field = name; // A `name` could shadow a member of the form element.
  const hints = [hint, !isRequired && "optional"].filter(Boolean).join(", ");
  const element = createElement(
    "label",
    { className: "field" },
    createElement("span", {}, createElement("code", {}, escapeControlCharacters(name)), " ", createElement("span", { className: "muted small" }, hints)),
    control,
    Boolean(description) && createElement("span", { className: "muted small" }, formatPlainValue(description)),
  );
  function getValue() {
    control.setCustomValidity("");
    try {
      return control.value === "" ? undefined : parse(control.value);
    } catch {
      control.setCustomValidity(errorMessage);
    }
  }
  return { element, getValue };
}

/**
 * An amount that is typed in SOL and sent in lamports.
 * @param {string} name
 * @param {any} schema
 * @param {boolean} isRequired
 */
function createSolField(name, schema, isRequired) {
  const label = `${name.replace(/lamports/i, "") || "amount"} (SOL)`;
  const input = createElement("input", { ...TEXT_PROPERTIES, inputMode: "decimal" });
  /** @param {string} text */
  const parse = (text) => {
    const digits = String(parseSol(text));
    const lamports = parseExact(digits);
    return schema.type === "string" ? digits : lamports;
  };
  const editor = createField({ name: label, description: schema.description, isRequired }, input, parse, "Enter SOL with at most 9 decimals, such as 0.25.");
  const conversion = createElement("span", { className: "muted small" });
  input.after(conversion);
  input.oninput = () => {
    const lamports = parseSol(input.value);
    conversion.textContent = lamports === undefined ? "" : `Sent as ${name}: ${lamports.toLocaleString("en")}`;
  };
  return editor;
}

/**
 * A list of the wallets by label, or a text input if none can be listed.
 * @param {string} name
 * @param {boolean} isRequired
 * @returns {Editor}
 */
function createWalletField(name, isRequired) {
  const select = createElement("select");
  let editor = createField({ name, isRequired }, select, String);
  const element = createElement("div", {}, editor.element);
  /** @param {number} [maxAgeMs] */
  async function refreshOptions(maxAgeMs) {
    const wallets = await loadWallets(maxAgeMs);
    if (wallets.length) {
      if (wallets.length !== select.length - 1) setWalletOptions(select, wallets, "");
      return;
    }
    editor = createField({ name, hint: "string", isRequired }, createElement("input", TEXT_PROPERTIES), String);
    element.replaceChildren(editor.element);
  }
  refreshOptions();
  select.onfocus = () => refreshOptions(10_000); // A wallet may have been created since.
  return { element, getValue: () => editor.getValue() };
}

/**
 * @param {string} name
 * @param {any} schema
 * @param {boolean} isRequired
 * @returns {Editor}
 */
export function createValueEditor(name, schema, isRequired) {
  const field = { name, description: schema.description, isRequired };
  const choices = schema.enum ?? (schema.type === "boolean" ? [true, false] : undefined);
  if (choices) {
    const select = createElement("select");
    if (!isRequired || !("default" in schema)) select.add(new Option());
    for (const choice of choices) select.add(new Option(formatPlainValue(choice), JSON.stringify(choice), false, isRequired && choice === schema.default));
    return createField(field, select, parseExact);
  }
  const types = getTypes(schema).filter((type) => type !== "null");
  const placeholder = "default" in schema ? formatPlainValue(schema.default) : "";
  if (!types.length || !types.every((type) => ["string", "integer", "number"].includes(String(type)))) {
    const textarea = createElement("textarea", { spellcheck: false, placeholder, rows: 3 });
    return createField({ ...field, hint: "JSON" }, textarea, parseExact, 'Enter JSON, such as {"a": 1} or "text".');
  }
  if (name === "walletId" && schema.type === "string") return createWalletField(name, isRequired);
  if (schema.isLamports || /(?<!micro)lamports/i.test(name)) return createSolField(name, schema, isRequired);
  const input = createElement("input", { ...TEXT_PROPERTIES, placeholder });
  return createField({ ...field, hint: types.join(" or ") }, input, types.includes("string") ? String : parseExact, "Enter a number.");
}
