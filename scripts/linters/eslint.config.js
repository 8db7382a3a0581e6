import js from "@eslint/js";
import globals from "globals";

const PAGES = "src/http/pages/**";

export default [
  js.configs.recommended,
  { ignores: [PAGES], languageOptions: { globals: globals.nodeBuiltin } },
  // Browser tests define functions that run in the page.
  { files: [PAGES, "spec/**"], languageOptions: { globals: globals.browser } },
  {
    rules: {
      eqeqeq: ["error", "smart"],
      "no-eval": "error",
      "no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }],
      "no-var": "error",
      "prefer-const": ["error", { destructuring: "all" }],
    },
  },
  {
    files: [PAGES],
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Untrusted text must not be parsed as HTML: create elements and set textContent.",
        })),
      ],
    },
  },
];
