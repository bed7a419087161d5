// Loaded before the script. It warms Node up and waits; Node then runs the script as it runs any.
const fs = require("node:fs");

// Unset in the threads and processes that a run starts.
const channel = Number(process.env.MCP_TRAY_CHANNEL);
delete process.env.MCP_TRAY_CHANNEL;

if (channel) {
  process.execArgv.length = 0;
  // What is printed before the run begins is dropped.
  console.log("%s", 1.5, [{ warm: new Map([[1, "up"]]) }]);
  console.error("");
  require("./warm-up.js");

  // Shutting down takes longer than most runs, so a plain, successful end is reported at once.
  process.once("beforeExit", () => {
    const emit = process.emit;
    process.emit = function (event, ...details) {
      const heard = emit.call(this, event, ...details);
      const isWritten = [process.stdout, process.stderr].every((stream) => !stream.writableLength);
      if (event === "exit" && !process.exitCode && isWritten) fs.writeSync(channel, "\ndone\n");
      return heard;
    };
  });

  fs.writeSync(channel, "ready\n");
  if (fs.readSync(channel, Buffer.alloc(16)) === 0) process.exit(1);
}
