import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".venv", "build"] },
  js.configs.recommended,
  { files: ["corpus/**/*.js"], languageOptions: { sourceType: "module", globals: globals.browser } },
];
