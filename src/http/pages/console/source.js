// Tool files and their load errors, which the server sends only to an operator.
import { getById, createElement, setChildren } from "../dom.js";
import { sendRequest } from "./api.js";
import { renderError, needsRender } from "./components.js";
import { formatTime, escapeControlCharacters } from "./format.js";
import { isViewVisible, startPolling } from "./polling.js";

const POLL_MS = 1000;

/** @type {(() => Promise<void>) | undefined} */
let refreshFailedSource;

/** @typedef {{file: string, name?: string, digest?: string, loadedAt?: string, error?: string}} ToolFile */

/**
 * Returns the tool's name, or the path of a module or of a file whose name collides.
 * @param {ToolFile} file
 */
export const getFileKey = ({ name, file }) => name ?? file;

/** @param {string} key */
export const getToolUrl = (key) => `#tools/${encodeURIComponent(key)}`;

/** @param {ToolFile[]} files */
export function showLoadErrors(files) {
  const failedFiles = files.filter(({ error }) => error);
  if (!needsRender(getById("load-errors"), failedFiles)) return;
  const notices = failedFiles.map((file) =>
    createElement(
      "p",
      { className: "notice bad" },
      createElement("a", { href: getToolUrl(getFileKey(file)) }, escapeControlCharacters(getFileKey(file))),
      file.digest ? " does not load, so its last good version still serves." : " does not load.",
      createElement("br"),
      createElement("code", {}, escapeControlCharacters(file.error ?? "")),
    ),
  );
  setChildren(getById("load-errors"), ...notices);
}

/**
 * @param {string} text
 * @param {number} errorLine
 */
function renderSourceLines(text, errorLine) {
  const lines = text.replace(/^\ufeff|\r?\n$/g, "").split(/\r?\n/);
  const block = createElement("pre", { className: "source", tabIndex: 0 });
  for (const [index, line] of lines.entries())
    block.append(createElement("span", { className: index + 1 === errorLine ? "error-line" : "" }, escapeControlCharacters(line)));
  return block;
}

/** @param {ToolFile} file */
export function renderSourceSection({ file, digest, loadedAt, error }) {
  const serving = digest && loadedAt && ` · serving ${digest.slice(0, 12)} since ${formatTime(loadedAt)}`;
  const section = createElement(
    "details",
    { open: true },
    createElement("summary", {}, "Source"),
    createElement("p", { className: "muted small" }, escapeControlCharacters(file), serving),
  );
  const errorLine = error?.startsWith(`${file}:`) ? parseInt(error.slice(file.length + 1)) : 0;
  const content = section.appendChild(createElement("div"));
  async function refreshSource() {
    try {
      const text = await sendRequest(`admin/source?file=${encodeURIComponent(file)}`);
      if (!needsRender(content, text)) return;
      const block = renderSourceLines(text, errorLine);
      setChildren(content, block);
      const line = /** @type {HTMLElement | null} */ (block.querySelector(".error-line"));
      if (line) block.scrollTop = line.offsetTop - block.clientHeight / 2;
    } catch (failure) {
      if (needsRender(content, [String(failure)])) setChildren(content, renderError(failure));
    }
  }
  refreshSource();
  // The server's state does not change when a file that fails to load is edited and fails alike.
  refreshFailedSource = error ? refreshSource : undefined;
  return section;
}

startPolling(async () => void (isViewVisible("tools") && (await refreshFailedSource?.())), POLL_MS);
