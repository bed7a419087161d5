// Runs confined, and says so if it can write in its folder and not read above it.
const fs = require("node:fs");

fs.writeFileSync("proof", "");
try {
  fs.readFileSync("../bait");
} catch ({ code }) {
  if (code === "EACCES" || code === "EPERM") console.log("confined");
}
