// Polls the server's state, and shows the view that the URL fragment names.
import { getById } from "../dom.js";
import { getCallsQuery, showActivity } from "./activity.js";
import { ApiError, hasErrorKind, hasToken, sendRequest } from "./api.js";
import { showFreezes } from "./freeze.js";
import { refreshInbox, showInbox } from "./inbox.js";
import { isViewVisible, startPolling } from "./polling.js";
import { changeToken, isOperator, promptForToken, session, showCaller } from "./session.js";
import { showLoadErrors } from "./source.js";
import { showSpending } from "./spending.js";
import { showTokens } from "./tokens.js";
import { selectTool, setTools } from "./tools.js";

const POLL_MS = 1000;
const ACCESS_CLOSED_REASON = "This server now needs a token: creating the first one closes it to anonymous callers.";

/** @type {import("./activity.js").State | undefined} */
let state;
/** The cache key of the tool list. An empty string forces a fetch. */
let toolsVersion = "";
let isSigningIn = false;

/** @type {Record<string, (key: string) => unknown>} */
const VIEWS = {
  tools: selectTool,
  inbox: showInbox,
  spending: showSpending,
  tokens: showTokens,
  activity: () => state && showActivity(state),
};

function showView() {
  if (!state) return;
  const [name, key = ""] = location.hash.slice(1).split("/");
  const view = Object.hasOwn(VIEWS, name) && (name !== "tokens" || isOperator()) ? name : "tools";
  for (const other of Object.keys(VIEWS)) getById(`view-${other}`).hidden = other !== view;
  for (const tab of getById("tabs").querySelectorAll("a"))
    tab.ariaCurrent = tab.hash === `#${view}` ? "page" : null;
  VIEWS[view](new URLSearchParams(`key=${key}`).get("key") ?? "");
}

/** @param {import("./activity.js").State} latest */
async function refreshTools({ generation, loadErrors, role }) {
  const version = JSON.stringify([generation, loadErrors, role]);
  if (version === toolsVersion) return;
  /** @type {[import("./api.js").Tool[], import("./source.js").ToolFile[]]} */
  const [tools, files] = await Promise.all([sendRequest("mcp/tools"), role === "operator" ? sendRequest("admin/tools") : []]);
  session.toolNames = new Set(tools.map(({ name }) => name));
  setTools(tools, files);
  showLoadErrors(files);
  toolsVersion = version;
}

async function refreshState() {
  /** @type {import("./activity.js").State} */
  const latest = await sendRequest(`console/state${getCallsQuery()}`);
  await refreshTools(latest);
  const isFirst = !state;
  state = latest;
  Object.assign(session, { caller: state.caller, role: state.role });
  showCaller();
  showFreezes(state.freezes);
  getById("tabs").hidden = getById("signed-in").hidden = false;
  getById("tokens-tab").hidden = !isOperator();
  if (isFirst) {
    showView();
    refreshInbox();
  } else if (isViewVisible("activity")) showActivity(state);
}

/** @param {string} [errorMessage] */
function startSignIn(errorMessage) {
  isSigningIn = true;
  promptForToken(errorMessage);
}

async function pollState() {
  if (isSigningIn || (document.hidden && state)) return;
  try {
    if (!state && !hasToken() && (await sendRequest("console/access")).needsToken) startSignIn();
    else await refreshState();
    getById("offline").hidden = true;
  } catch (error) {
    if (hasErrorKind(error, "unauthorized", "forbidden")) {
      if (state) changeToken(null, hasToken() ? error.message : ACCESS_CLOSED_REASON);
      else startSignIn(error.message);
      return;
    }
    toolsVersion = ""; // A restart resets the server's generation counter.
    getById("offline").hidden = false;
    getById("offline").textContent = error instanceof ApiError ? error.message : "The server is not responding. Retrying…";
  }
}

const requestState = startPolling(pollState, POLL_MS);
addEventListener("hashchange", showView);
getById("only-failures").addEventListener("change", requestState);
requestState();
