// The Tools view: a searchable list, and the selected tool's details and form.
import { getById, createElement, setChildren } from "../dom.js";
import { sendRequest } from "./api.js";
import { getToolForm } from "./form.js";
import { renderBadge, renderCollapsible, renderKeyedList, needsRender, renderNote } from "./components.js";
import { getFileKey, getToolUrl, renderSourceSection } from "./source.js";
import { escapeControlCharacters } from "./format.js";

/** @typedef {import("./api.js").Tool} Tool */
/** @typedef {import("./source.js").ToolFile} ToolFile */
/** @typedef {{key: string, tool?: Tool, file?: ToolFile}} Entry */

const TONES = /** @type {const} */ ({ read: "", write: "warn", admin: "bad" });
const search = /** @type {HTMLInputElement} */ (getById("search"));
const list = getById("tool-list");
const pane = getById("tool");

/** @type {Entry[]} */
let entries = [];
let selectedKey = "";
/** Settles when the list shows the matches of the latest query. */
let listUpdate = Promise.resolve();

/** @param {Entry} entry */
const renderEntryBadge = ({ tool, file }) =>
  tool && !file?.error ? renderBadge(tool.effect, TONES[tool.effect]) : renderBadge("does not load", "bad");

/**
 * Returns the matches in the server's order, and then the files that do not load, which it omits.
 * @param {string} query
 */
async function findMatches(query) {
  if (!query) return { matches: entries, status: "" };
  /** @type {{total: number, tools: {name: string}[]}} */
  const { total, tools } = await sendRequest(`console/search?${new URLSearchParams({ query })}`);
  const ranked = tools.flatMap(({ name }) => entries.filter(({ key }) => key === name));
  const matches = [...ranked, ...entries.filter(({ key, tool }) => !tool && key.includes(query))];
  const status = total > tools.length ? `The best ${tools.length} of ${total} matches.` : "";
  return { matches, status: matches.length ? status : "No tool matches." };
}

function markSelected() {
  for (const link of list.querySelectorAll("a"))
    link.ariaCurrent = link.getAttribute("href") === getToolUrl(selectedKey) ? "page" : null;
}

/** @param {Entry} entry */
function renderListItem(entry) {
  const name = createElement("code", {}, escapeControlCharacters(entry.key));
  return createElement("li", {}, createElement("a", { href: getToolUrl(entry.key) }, name, renderEntryBadge(entry)));
}

/** Queues one search after the running one, so that fast typing sends few requests. */
function updateList() {
  const query = search.value;
  listUpdate = listUpdate.then(async () => {
    if (query !== search.value) return;
    const { matches, status } = await findMatches(query.trim()).catch((error) => ({
      matches: [],
      status: `The search failed: ${error.message}`,
    }));
    renderKeyedList(list, matches, ({ key }) => key, renderListItem);
    getById("search-status").textContent = status;
    markSelected();
  });
}

/** @param {Tool} tool */
function renderToolSections(tool) {
  return [
    createElement("p", { className: "prose" }, escapeControlCharacters(tool.description)),
    getToolForm(tool),
    renderCollapsible("Input schema", tool.inputSchema),
    tool.outputSchema && renderCollapsible("Output schema", tool.outputSchema),
  ];
}

function renderPane() {
  const entry = entries.find(({ key }) => key === selectedKey);
  if (!needsRender(pane, entry ?? selectedKey)) return;
  const back = createElement("a", { href: "#tools", className: "back" }, "← All tools");
  if (!entry) {
    const hint = selectedKey
      ? `There is no tool ${escapeControlCharacters(selectedKey)} for this role.`
      : "Choose a tool to read it and try it. Press / to search.";
    setChildren(pane, back, renderNote(hint));
    return;
  }
  const title = createElement("div", { className: "row" }, createElement("h2", {}, escapeControlCharacters(entry.key)), renderEntryBadge(entry));
  const sections = entry.tool ? renderToolSections(entry.tool) : [];
  const source = entry.file && renderSourceSection(entry.file);
  setChildren(pane, back, title, ...(entry.file?.error ? [source, ...sections] : [...sections, source]));
}

/**
 * @param {Tool[]} tools
 * @param {ToolFile[]} files
 */
export function setTools(tools, files) {
  /** @type {Map<string, Entry>} */
  const byKey = new Map(tools.map((tool) => [tool.name, { key: tool.name, tool }]));
  for (const file of files) {
    const key = getFileKey(file);
    if (file.error || byKey.has(key)) byKey.set(key, { ...byKey.get(key), key, file });
  }
  entries = [...byKey.values()].sort((a, b) => (a.key < b.key ? -1 : 1));
  search.placeholder = `Search ${tools.length} tools`;
  updateList();
  renderPane();
}

/** @param {string} key Empty for none */
export function selectTool(key) {
  selectedKey = key;
  getById("view-tools").classList.toggle("selected", key !== "");
  markSelected();
  renderPane();
  listUpdate.then(() => list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" }));
  if (!key) return;
  pane.focus({ preventScroll: true });
  scrollTo(0, 0);
}

search.oninput = updateList;

getById("catalogue").onkeydown = (event) => {
  /** @type {HTMLElement[]} */
  const focusTargets = [search, ...list.querySelectorAll("a")];
  const index = focusTargets.indexOf(/** @type {HTMLElement} */ (event.target));
  if (event.key === "ArrowDown") focusTargets[index + 1]?.focus();
  else if (event.key === "ArrowUp") focusTargets[index - 1]?.focus();
  else if (event.key === "Enter" && index === 0) listUpdate.then(() => list.querySelector("a")?.click());
  else return;
  event.preventDefault();
};

addEventListener("keydown", (event) => {
  const isTyping = /** @type {Element} */ (event.target).matches("input, textarea, select");
  if (event.key !== "/" || isTyping || !search.checkVisibility()) return;
  event.preventDefault();
  search.focus();
  search.select();
});
