// Loaded before the script. It warms Node up and waits; Node then runs the script as it runs any.
const fs = require("node:fs");

// Unset in the threads and processes that a run starts.
const channel = Number(process.env.MCP_TRAY_CHANNEL);
delete process.env.MCP_TRAY_CHANNEL;

function sayAndWait(word) {
  fs.writeSync(channel, `\n${word}\n`);
  if (fs.readSync(channel, Buffer.alloc(16)) === 0) process.reallyExit(1);
}

// Shutting down takes longer than most runs, so a plain, successful end is reported at once.
function reportExit() {
  const emit = process.emit;
  process.emit = function (event, ...details) {
    const heard = emit.call(this, event, ...details);
    const isWritten = !process.stdout.writableLength && !process.stderr.writableLength;
    if (event === "exit" && !process.exitCode && isWritten) sayAndWait("done");
    return heard;
  };
}

// Node compiles its own functions on first use. What is printed before the run begins is dropped.
function rehearse() {
  const emit = process.emit;
  console.log("%s", 1.5, [{ warm: new Map([[1, "up"]]) }]);
  console.error("");
  require("node:module").runMain(require.resolve("./warm-up.js"));
  require.resolve(process.argv[1]);
  process.once("beforeExit", reportExit).emit("beforeExit");
  process.emit("rehearsal");
  process.emit = emit;
}

if (channel) {
  process.execArgv.length = 0;
  rehearse();
  process.once("beforeExit", reportExit);
  process._tickCallback?.();
  sayAndWait("ready");
}
