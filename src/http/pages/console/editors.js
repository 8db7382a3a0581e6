// Builds editors for the objects, lists and tagged unions of a JSON Schema.
import { createElement } from "../dom.js";
import { renderButton, renderNote } from "./components.js";
import { createValueEditor } from "./controls.js";
import { formatPlainValue } from "./format.js";
import { getIntentVariants } from "./intents.js";

/** @typedef {import("./controls.js").Editor} Editor */

/**
 * Returns the tag and the schema of each of its values, if `schema` is a tagged union.
 * @param {any} schema
 */
function parseTaggedUnion(schema) {
  /** @type {any[]} */
  const options = schema.anyOf ?? schema.oneOf ?? [];
  /** @type {(option: any, name: string) => unknown} */
  const getTagValue = (option, name) => {
    const { enum: values, const: value } = Object(option?.properties?.[name]);
    return values?.length === 1 ? values[0] : value;
  };
  const tag = Object.keys(options[0]?.properties ?? {}).find(
    (name) => new Set(options.map((option) => getTagValue(option, name)).filter((value) => typeof value === "string")).size === options.length,
  );
  if (tag === undefined) return undefined;
  return { tag, variants: new Map(options.map((option) => [getTagValue(option, tag), filterProperties(option, (name) => name !== tag)])) };
}

/**
 * @param {any} schema
 * @param {(name: string) => boolean} predicate
 */
const filterProperties = (schema, predicate) => ({
  ...schema,
  properties: Object.fromEntries(Object.entries(schema.properties).filter(([name]) => predicate(name))),
});

/**
 * @param {string} name
 * @param {any} schema
 * @param {Editor} editor
 * @returns {Editor}
 */
function wrapInGroup(name, { description }, { element, getValue }) {
  const legend = createElement("legend", {}, createElement("code", {}, formatPlainValue(name)));
  const note = description && Object.assign(renderNote(formatPlainValue(description)), { className: "muted small" });
  return { element: createElement("fieldset", { className: "stack" }, legend, note, element), getValue };
}

/**
 * Orders the members: the required ones, with the wallet first; optional groups; the others.
 * @param {any} schema
 * @param {boolean} isRequired If false, so is each member, and an empty object has no value
 * @returns {Editor}
 */
function createObjectEditor(schema, isRequired) {
  /** @param {string} name */
  const isMemberRequired = (name) => (schema.required ?? []).includes(name);
  const members = Object.entries(schema.properties ?? {})
    .map(([name, property]) => {
      const editor = createEditor(name, Object(property), isRequired && isMemberRequired(name));
      const ranks = [isMemberRequired(name), name === "walletId", !isMemberRequired(name) && editor.element.matches("fieldset")];
      return { name, editor, rank: ranks.map(Number).join("") };
    })
    .sort((a, b) => b.rank.localeCompare(a.rank));
  function getValue() {
    const entries = members.map(({ name, editor }) => [name, editor.getValue()]).filter(([, value]) => value !== undefined);
    return entries.length || isRequired ? Object.fromEntries(entries) : undefined;
  }
  return { element: createElement("div", { className: "stack" }, ...members.map(({ editor }) => editor.element)), getValue };
}

/**
 * A list of the values of `tag`, followed by the fields of the chosen one.
 * @param {string} tag
 * @param {Map<unknown, any>} variants The schema of each value
 * @param {boolean} isRequired
 * @returns {Editor}
 */
function createVariantEditor(tag, variants, isRequired) {
  const selector = createValueEditor(tag, { enum: [...variants.keys()] }, isRequired);
  const element = createElement("div", { className: "stack" }, selector.element);
  /** @type {Editor | undefined} */
  let variant;
  selector.element.addEventListener("input", () => {
    const schema = variants.get(selector.getValue());
    variant?.element.remove();
    variant = schema && createObjectEditor(schema, true);
    if (variant) element.append(variant.element);
  });
  return { element, getValue: () => variant && { [tag]: selector.getValue(), ...variant.getValue() } };
}

/**
 * @param {string} name
 * @param {any} schema
 * @param {boolean} isRequired
 * @returns {Editor}
 */
function createListEditor(name, schema, isRequired) {
  /** @type {Set<Editor>} */
  const items = new Set();
  const rows = createElement("div", { className: "stack" });
  const addButton = renderButton(`Add to ${formatPlainValue(name)}`, () => {
    /** @type {HTMLElement | null} */ (addItem().querySelector("input, select, textarea"))?.focus();
    notifyChange();
  });
  const notifyChange = () => rows.dispatchEvent(new Event("input", { bubbles: true }));
  function addItem() {
    const item = createEditor("item", schema.items, true, false);
    const removeButton = renderButton("Remove", () => {
      items.delete(item);
      row.remove();
      addButton.focus();
      notifyChange();
    });
    const row = createElement("div", { className: "list-item" }, item.element, removeButton);
    items.add(item);
    return rows.appendChild(row);
  }
  if (isRequired && schema.minItems > 0) addItem();
  return {
    element: createElement("div", { className: "stack" }, rows, createElement("div", {}, addButton)),
    getValue: () => (items.size || isRequired ? [...items].map((item) => item.getValue()) : undefined),
  };
}

/**
 * @param {string} name
 * @param {any} schema
 * @param {boolean} isRequired
 * @param {boolean} [hasLegend]
 * @returns {Editor}
 */
function createEditor(name, schema, isRequired, hasLegend = true) {
  const union = parseTaggedUnion(schema);
  const items = Object(schema.items);
  let editor;
  if (union) editor = createVariantEditor(union.tag, union.variants, isRequired);
  else if (Object.keys(schema.properties ?? {}).length) editor = createObjectEditor(schema, isRequired);
  else if (schema.type === "array" && (items.type === "string" || items.properties || parseTaggedUnion(items)))
    editor = createListEditor(name, schema, isRequired);
  else return createValueEditor(name, schema, isRequired);
  return hasLegend ? wrapInGroup(name, schema, editor) : editor;
}

/**
 * @param {any} schema A tool's input schema
 * @returns {Editor}
 */
export function createArgumentsEditor(schema) {
  const variants = getIntentVariants(schema);
  if (!variants) return createObjectEditor(schema, true);
  const others = filterProperties(schema, (name) => !["type", "protocol", "intent"].includes(name));
  const [required, optional] = [true, false].map((isRequired) =>
    createObjectEditor(filterProperties(others, (name) => (schema.required ?? []).includes(name) === isRequired), true),
  );
  const intent = createVariantEditor("type", variants, true);
  const options = optional.element.hasChildNodes() && createElement("details", {}, createElement("summary", {}, "More options"), optional.element);
  return {
    element: createElement("div", { className: "stack" }, required.element, intent.element, options),
    getValue: () => ({ ...required.getValue(), ...intent.getValue(), ...optional.getValue() }),
  };
}
