// Prints where this interpreter and its libraries are.
const { builtinModules, globalPaths } = require("node:module");
const path = require("node:path");

console.log(
  JSON.stringify({
    program: process.execPath,
    version: process.versions.node,
    prefixes: [path.resolve(process.execPath, "../..")],
    libraries: globalPaths,
    env: { NODE_PATH: globalPaths.join(path.delimiter) },
    built_in_modules: builtinModules,
  }),
);
