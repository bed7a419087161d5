import { javascript } from "@codemirror/lang-javascript";
import { python } from "@codemirror/lang-python";
import { indentUnit, StreamLanguage } from "@codemirror/language";
import { go } from "@codemirror/legacy-modes/mode/go";
import { ruby } from "@codemirror/legacy-modes/mode/ruby";
import { sqlite } from "@codemirror/legacy-modes/mode/sql";
import type { Extension } from "@codemirror/state";

import type { Language, LanguageInfo } from "../hub/types";

export const LANGUAGES: Record<Language, { name: string; syntax: Extension; sample: string }> = {
  python: {
    name: "Python",
    syntax: [python(), indentUnit.of("    ")],
    sample: "print(sum(range(1, 101)))",
  },
  javascript: {
    name: "JavaScript",
    syntax: javascript(),
    sample: "console.log([1, 2, 3].map((n) => n * n));",
  },
  sql: {
    name: "SQL",
    syntax: StreamLanguage.define(sqlite),
    sample:
      "-- A file in the folder is a table: SELECT * FROM 'sales.csv'\nSELECT 6 * 7 AS answer;",
  },
  ruby: { name: "Ruby", syntax: StreamLanguage.define(ruby), sample: "puts (1..100).sum" },
  go: {
    name: "Go",
    syntax: StreamLanguage.define(go),
    sample: 'package main\n\nimport "fmt"\n\nfunc main() {\n\tfmt.Println(6 * 7)\n}',
  },
};

const PLOT = `import matplotlib.pyplot as plt

squares = [n * n for n in range(10)]
print(sum(squares))

plt.figure(figsize=(5, 2.5))
plt.bar(range(10), squares)
plt.show()`;

export function sample({ language, packages }: LanguageInfo): string {
  return packages.some((name) => name.startsWith("matplotlib")) ? PLOT : LANGUAGES[language].sample;
}
