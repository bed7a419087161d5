import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import globals from "globals";
import typescript from "typescript-eslint";

export default typescript.config(
  { ignores: ["target", "gen", "ui/dist", "ui/src/hub/types.ts"] },
  js.configs.recommended,
  { files: ["**/*.{js,cjs,mjs}"], languageOptions: { globals: globals.node } },
  {
    files: ["ui/**/*.{ts,tsx}"],
    extends: [typescript.configs.strict, reactHooks.configs.flat.recommended],
    // That rule is about the React compiler, which is not used.
    rules: { "react-hooks/incompatible-library": "off" },
  },
);
