// `npm run lint` runs this from the repository's root, so that it covers npm/ and public/ too.

import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores(["end2end/test-results", "end2end/playwright-report"]),
  js.configs.recommended,
  // The few plain scripts each run in another host: a page, a service worker and Node.
  { rules: { "no-undef": "off" } },
  {
    files: ["**/*.ts", "**/*.mts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { project: "tsconfig.json", tsconfigRootDir: import.meta.dirname } },
    // Playwright reads a fixture's dependencies from its first parameter, which may be `{}`.
    rules: { "no-empty-pattern": ["error", { allowObjectPatternsAsParameters: true }] },
  },
);
