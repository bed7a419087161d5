import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import globals from "globals";
import typescript from "typescript-eslint";

// Text that people read must go through ui/src/language.
const WORD = "/[A-Za-z]{2}/";
const LABELS = "/^(title|placeholder|aria-label|alt|label|about|warning|confirmation|verb)$/";
const SHOWN = `:matches(JSXElement, JSXFragment, JSXAttribute[name.name=${LABELS}]) > JSXExpressionContainer`;
const BARE = `:matches(Literal[value=${WORD}], TemplateLiteral:has(> TemplateElement[value.raw=${WORD}]))`;
const CHOICE = ":matches(ConditionalExpression, LogicalExpression)";
const UNTRANSLATED = [
  `:not(JSXElement[openingElement.name.name="code"]) > JSXText[value=${WORD}]`,
  `JSXAttribute[name.name=${LABELS}] > ${BARE}`,
  `${SHOWN} > ${BARE}`,
  `${SHOWN} > ${CHOICE} > ${BARE}`,
  `${SHOWN} > ${CHOICE} > ${CHOICE} > ${BARE}`,
  `Property[key.name=/^(label|about)$/] > ${BARE}`,
].map((selector) => ({ selector, message: "Pass this text through t(), rich() or counted()." }));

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
  {
    files: ["ui/src/**/*.{ts,tsx}"],
    rules: { "no-restricted-syntax": ["error", ...UNTRANSLATED] },
  },
);
