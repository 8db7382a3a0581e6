// Formats values without losing precision or hiding control characters.

export const SOL_DECIMALS = 9;

/** TypeScript's library declares neither `JSON.rawJSON` nor the reviver's `context`. */
const json = /** @type {any} */ (JSON);

/**
 * JSON.parse, but a number that a double would change keeps its text, which `stringify` writes back.
 * @param {string} text
 * @returns {any}
 */
export function parseExact(text) {
  /** @type {(key: string, value: unknown, context: {source: string}) => unknown} */
  const keepDigits = (_key, value, { source }) =>
    typeof value === "number" && String(value) !== source ? json.rawJSON(source) : value;
  return json.parse(text, keepDigits);
}

/**
 * Escapes the characters that could reorder or hide the text around them.
 * @param {string} text
 */
export const escapeControlCharacters = (text) =>
  text.replace(/(?![\n\t])[\p{Cc}\p{Cf}\u2028\u2029]/gu, (match) =>
    match
      .split("")
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
      .join(""),
  );

/** @param {unknown} value */
export const formatJson = (value) => escapeControlCharacters(JSON.stringify(value, null, 2));

/**
 * Formats a string without quotes, and any other `value` as JSON.
 * @param {unknown} value
 */
export const formatPlainValue = (value) => escapeControlCharacters(typeof value === "string" ? value : JSON.stringify(value));

/** @param {number} value */
export const formatNumber = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });

/** @param {number} microseconds */
export const formatDuration = (microseconds) =>
  microseconds < 1e6 ? `${formatNumber(microseconds / 1e3)} ms` : `${formatNumber(microseconds / 1e6)} s`;

/** @param {string} timestamp In ISO 8601 */
export const formatTime = (timestamp) => new Date(timestamp).toLocaleTimeString([], { hour12: false });

/** @param {string} timestamp In ISO 8601 */
export const formatDateTime = (timestamp) =>
  new Date(timestamp).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/**
 * Formats base units as whole tokens, exactly.
 * @param {bigint} units Not negative
 * @param {number} decimals
 */
export function formatUnits(units, decimals) {
  const scale = 10n ** BigInt(decimals);
  const fraction = String(units % scale).padStart(decimals, "0").replace(/0+$/, "");
  return (units / scale).toLocaleString("en") + (fraction && `.${fraction}`);
}

/**
 * Returns the lamports in `text`, or `undefined` unless it is a decimal number of SOL.
 * @param {string} text
 */
export function parseSol(text) {
  const [, sign, whole, fraction = ""] = /^(-?)(\d*)(?:\.(\d{1,9}))?$/.exec(text.trim()) ?? [];
  return whole || fraction ? BigInt(sign + whole + fraction.padEnd(SOL_DECIMALS, "0")) : undefined;
}

/**
 * Abbreviates an address or id. Never use it for a recipient that someone must verify.
 * @param {unknown} value
 */
export function abbreviateId(value) {
  const text = formatPlainValue(value);
  return text.length > 16 ? `${text.slice(0, 6)}…${text.slice(-6)}` : text;
}

/**
 * Formats `amount`, in base units, with its asset. A custom tool may have set any of the values.
 * @param {{amount?: unknown, asset?: unknown, decimals?: unknown}} payment
 */
export function formatAmount({ amount, asset, decimals }) {
  const units = formatPlainValue(amount ?? "");
  const places = asset === "SOL" ? SOL_DECIMALS : decimals;
  const symbol = asset === "SOL" ? "SOL" : `of ${abbreviateId(asset ?? "an unknown asset")}`;
  const isExact = /^\d+$/.test(units) && typeof places === "number" && Number.isInteger(places) && places >= 0 && places <= 255;
  if (isExact) return `${formatUnits(BigInt(units), places)} ${symbol}`;
  return `${units} base units ${asset === "SOL" ? "of SOL" : symbol}`;
}
