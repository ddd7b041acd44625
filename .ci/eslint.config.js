// Paths are from the project's root, where `npm run check` runs the linter.

import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "max-len": ["error", 120], "prefer-const": "error" } },
  { files: [".ci/*.js"], languageOptions: { globals: globals.node } },
  { files: [".ci/browser.js", "crates/**/*.js"], languageOptions: { globals: globals.browser } },
  {
    files: ["crates/**/*.js"],
    // Names from files must never be parsed as markup.
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
];
