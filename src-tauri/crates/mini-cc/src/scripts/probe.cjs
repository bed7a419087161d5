// Prints where this interpreter and its libraries are.
const { builtinModules, globalPaths } = require("node:module");
const path = require("node:path");

const isWindows = process.platform === "win32";
const env = { NODE_PATH: globalPaths.join(path.delimiter) };
// Resolving links starts at the drive's root, which a container may not look at.
if (isWindows) env.NODE_OPTIONS = "--preserve-symlinks --preserve-symlinks-main";

console.log(
  JSON.stringify({
    program: process.execPath,
    version: process.versions.node,
    prefixes: isWindows ? [] : [path.resolve(process.execPath, "../..")],
    libraries: globalPaths,
    env,
    built_in_modules: builtinModules,
  }),
);
