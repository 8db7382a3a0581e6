// A tool's form, with the result of its last call. Both are retained until the page is closed.
import { createElement, setChildren } from "../dom.js";
import { callTool } from "./api.js";
import { confirmAction, renderBadge, renderButton, renderError, renderFields, renderJson, renderReviewLink, revealElement } from "./components.js";
import { createValueEditor } from "./controls.js";
import { createArgumentsEditor } from "./editors.js";
import { formatDuration, formatJson } from "./format.js";

/** @typedef {import("./api.js").Tool} Tool */
/** @typedef {import("./controls.js").Control} Control */

/** @type {Map<string, ToolForm>} */
const formsByName = new Map();

/**
 * @param {any} result
 * @param {number} elapsedMs
 */
function renderResult(result, elapsedMs) {
  const reviewLink = renderReviewLink(result?.reviewUrl);
  let badge = renderBadge("ok", "good");
  if (result?.awaitingApproval) badge = renderBadge("awaiting approval: nothing has been sent", "warn");
  else if (result?.queued) badge = renderBadge("queued", "warn");
  return [
    createElement(
      "p",
      { className: "row muted small" },
      badge,
      formatDuration(elapsedMs * 1000),
      result?.awaitingApproval && createElement("a", { href: "#inbox" }, "Open the inbox"),
    ),
    reviewLink && createElement("div", {}, reviewLink),
    renderJson(result),
  ];
}

class ToolForm {
  /** @type {Tool} */
  #tool;
  #editor = { element: /** @type {HTMLElement} */ (createElement("div")), getValue: () => /** @type {unknown} */ ({}) };
  #isJsonMode = false;
  /** The arguments of the call whose result is shown, as JSON. */
  #calledArguments = "";
  isBusy = false;

  #submitButton = createElement("button", { className: "primary" });
  #modeButton = renderButton("", () => (this.#isJsonMode ? this.#showFields() : this.#showJson()));
  #staleNote = createElement("p", { className: "muted small", hidden: true }, "The form has changed. This is the result of the previous call:");
  #outcome = createElement("div", { className: "outcome stack", role: "status", tabIndex: -1 });
  element = createElement(
    "form",
    { className: "stack" },
    this.#editor.element,
    createElement("div", { className: "row spread" }, this.#submitButton, this.#modeButton),
    this.#staleNote,
    this.#outcome,
  );

  /** @param {Tool} tool */
  constructor(tool) {
    this.#tool = tool;
    this.#showFields();
    this.element.oninput = () => this.#markStaleResult();
    this.element.onsubmit = (event) => {
      event.preventDefault();
      this.#submit();
    };
    // A control in a closed <details> cannot show its validation message.
    this.element.addEventListener("invalid", ({ target }) => /** @type {Element} */ (target).closest("details")?.toggleAttribute("open", true), true);
  }

  /** @param {Tool} tool Its fields are rebuilt only if its schema has changed. */
  setTool(tool) {
    const hasChanged = JSON.stringify(tool.inputSchema) !== JSON.stringify(this.#tool.inputSchema);
    this.#tool = tool;
    this.#submitButton.textContent = tool.effect === "read" ? "Call" : "Call…";
    if (hasChanged && !this.#isJsonMode) this.#showFields();
  }

  /**
   * @param {import("./controls.js").Editor} editor
   * @param {boolean} isJsonMode
   */
  #setEditor(editor, isJsonMode) {
    this.#editor.element.replaceWith(editor.element);
    this.#editor = editor;
    this.#isJsonMode = isJsonMode;
    this.#modeButton.textContent = isJsonMode ? "Reset to fields" : "Edit as JSON";
    this.#markStaleResult();
  }

  #showFields() {
    const schema = this.#tool.inputSchema;
    this.#setEditor(createArgumentsEditor(schema), false);
    this.#modeButton.hidden = !Object.keys(schema.properties ?? {}).length && schema.additionalProperties === false;
  }

  #getControls() {
    return /** @type {Control[]} */ ([...this.#editor.element.querySelectorAll("input, select, textarea")]);
  }

  #showJson() {
    const args = this.#editor.getValue();
    // An invalid value would be dropped. A missing one can still be added as JSON.
    if (this.#getControls().find(({ validity }) => validity.customError)?.reportValidity() === false) return;
    const editor = createValueEditor("arguments", {}, true);
    const textarea = Object.assign(/** @type {HTMLElement} */ (editor.element.querySelector("textarea")), { value: formatJson(args), rows: 10 });
    this.#setEditor(editor, true);
    textarea.focus();
  }

  /** Also clears the validation message of a corrected field. */
  #markStaleResult() {
    const isStale = JSON.stringify(this.#editor.getValue()) !== this.#calledArguments && this.#calledArguments !== "";
    this.#staleNote.hidden = !isStale;
    this.#outcome.classList.toggle("stale", isStale);
  }

  /** @param {unknown} args */
  #confirmCall(args) {
    /** @type {[string, unknown][]} */
    const fields = this.#getControls().map((control) => [control.dataset.field ?? "", control instanceof HTMLSelectElement ? control.selectedOptions[0]?.text : control.value]);
    const prompt = { title: `Call ${this.#tool.name}?`, text: "This tool changes state, and may move funds." };
    return confirmAction(prompt, !this.#isJsonMode && renderFields(fields), renderJson(args));
  }

  async #submit() {
    const { name, effect } = this.#tool;
    const args = this.#editor.getValue();
    if (this.isBusy || !this.element.reportValidity() || (effect !== "read" && !(await this.#confirmCall(args)))) return;
    this.isBusy = true;
    this.#submitButton.ariaDisabled = "true";
    this.#calledArguments = JSON.stringify(args);
    this.#markStaleResult();
    setChildren(this.#outcome, createElement("p", { className: "notice" }, "Waiting for the result…"));
    this.#outcome.scrollIntoView({ block: "nearest" });
    const startedAt = performance.now();
    const nodes = await callTool(name, args).then(
      (result) => renderResult(result, performance.now() - startedAt),
      (error) => [renderError(error, effect !== "read")],
    );
    setChildren(this.#outcome, ...nodes);
    this.isBusy = false;
    this.#submitButton.ariaDisabled = null;
    if (effect === "read") this.#outcome.firstElementChild?.scrollIntoView({ block: "nearest" });
    else if (this.element.contains(document.activeElement) && this.#staleNote.hidden) revealElement(this.#outcome);
  }
}

/** @param {Tool} tool */
export function getToolForm(tool) {
  const form = formsByName.get(tool.name) ?? new ToolForm(tool);
  formsByName.set(tool.name, form);
  form.setTool(tool);
  return form.element;
}

addEventListener("beforeunload", (event) => [...formsByName.values()].some(({ isBusy }) => isBusy) && event.preventDefault());
