use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::peer::Peer;
use crate::process::Process;

/// A user's machine: a scratch profile, whose name has a space and an accent.
pub struct World {
    pub home: PathBuf,
    _folder: TempDir,
}

/// One of the programs from the same build as this test.
pub fn program(name: &str) -> String {
    let folder = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned();
    let program = folder.join(name).with_extension("exe");
    assert!(program.exists(), "{name} is not built");
    program.to_str().unwrap().to_owned()
}

pub fn fixture() -> String {
    program("windows-fixture")
}

impl World {
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("mcp-tray-test-").tempdir().unwrap();
        let home = folder.path().join("Zoë Lee");
        std::fs::create_dir(&home).unwrap();
        Self { home, _folder: folder }
    }

    /// With the fixture server saved as `fx`.
    pub fn with_fixture() -> Self {
        let world = Self::new();
        world.ok(&["add", "fx", "--", &fixture(), "serve"]);
        world
    }

    /// The one folder on PATH, besides the system's.
    pub fn tools(&self) -> PathBuf {
        self.home.join(r"Program Files (x86)\my tools")
    }

    /// A program with what the official SDKs pass on, which lacks PATHEXT and COMSPEC.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let system = std::env::var_os("SYSTEMROOT").unwrap();
        let path = std::env::join_paths([self.tools(), Path::new(&system).join("system32")]);
        let mut command = Command::new(program);
        command.env_clear().current_dir(&self.home);
        command.env("SYSTEMROOT", system).env("PATH", path.unwrap());
        command.env("USERPROFILE", &self.home).env("TEMP", std::env::temp_dir());
        command.env("APPDATA", self.home.join(r"AppData\Roaming"));
        command.env("LOCALAPPDATA", self.home.join(r"AppData\Local"));
        command
    }

    /// Runs a program that must succeed, and reads its output to the end.
    #[track_caller]
    pub fn run(&self, program: impl AsRef<OsStr>, args: &[&str], stdin: &str) -> String {
        let mut command = self.command(program);
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
        let reading = std::thread::spawn(|| child.wait_with_output().unwrap());
        crate::until("its output to end", || reading.is_finished());
        let output = reading.join().unwrap();
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        self.run(program("mcp-tray"), args, "")
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[&["--json"], args].concat())).unwrap()
    }

    #[track_caller]
    pub fn set_secret(&self, server: &str, key: &str, value: &str) {
        self.run(program("mcp-tray"), &["secret", "set", server, key], &format!("{value}\r\n"));
    }

    #[track_caller]
    pub fn log(&self, query: &str) -> Vec<Value> {
        let lines = self.ok(&["log", query, "--json", "--limit", "0"]);
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn hub(&self) -> Process {
        Process::open(&self.json(&["hub", "status"])["pid"]).unwrap()
    }

    /// The copy that clients and the hub run.
    pub fn installed_program(&self) -> PathBuf {
        self.home.join(r".mcp-tray\bin\mcp-tray.exe")
    }

    #[track_caller]
    pub fn connect(&self, server: &str) -> Peer {
        Peer::start(self.command(self.installed_program()).args(["connect", server])).initialized()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let mut stop = self.command(program("mcp-tray"));
        let _ = stop.args(["hub", "stop"]).stdout(Stdio::null()).stderr(Stdio::null()).status();
    }
}
