// The lint rules. Those that need types catch the commonest fault in a browser test: a forgotten `await`.

import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(globalIgnores(["test-results", "playwright-report"]), js.configs.recommended, {
  files: ["**/*.ts"],
  extends: [typescript.configs.recommendedTypeChecked],
  languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
  // Playwright reads a fixture's dependencies from its first parameter, which must be a pattern even if it is empty.
  rules: { "no-empty-pattern": ["error", { allowObjectPatternsAsParameters: true }] },
});
