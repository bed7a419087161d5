// Prints where this interpreter and its libraries are.
console.log(
  JSON.stringify({
    program: process.execPath,
    version: process.versions.node,
    prefixes: [require("node:path").resolve(process.execPath, "../..")],
    libraries: [],
  }),
);
