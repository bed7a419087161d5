use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use crate::{PATIENCE, eventually};

/// An MCP client on a process's stdin and stdout.
pub struct Peer {
    child: Child,
    lines: Receiver<String>,
    last_id: u64,
    /// What arrived while a reply was awaited.
    pub overheard: Vec<Value>,
}

impl Peer {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let (sender, lines) = mpsc::channel();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        std::thread::spawn(move || stdout.lines().try_for_each(|line| sender.send(line.unwrap())));
        Self { child, lines, last_id: 0, overheard: Vec::new() }
    }

    #[track_caller]
    pub fn initialized(self) -> Self {
        self.initialized_as("test")
    }

    #[track_caller]
    pub fn initialized_as(mut self, name: &str) -> Self {
        let reply = self.initialize(name);
        assert!(reply["result"].is_object(), "{reply}");
        self.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        self
    }

    pub fn initialize(&mut self, name: &str) -> Value {
        let client = json!({ "name": name, "version": "1" });
        self.request(
            "initialize",
            json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client }),
        )
    }

    pub fn send(&mut self, line: impl ToString) {
        self.child.stdin.as_mut().unwrap().write_all((line.to_string() + "\n").as_bytes()).unwrap();
    }

    #[track_caller]
    pub fn line(&mut self) -> String {
        self.lines.recv_timeout(PATIENCE).expect("a line from the server")
    }

    /// Sends a request, and gives its id.
    pub fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(
            json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }),
        );
        self.last_id
    }

    pub fn begin_call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.begin("tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    pub fn cancel(&mut self, id: u64) {
        let params = json!({ "requestId": id });
        self.send(
            json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params }),
        );
    }

    #[track_caller]
    pub fn reply(&mut self, id: u64) -> Value {
        self.first(|message| message["id"] == id && message["method"].is_null())
    }

    #[track_caller]
    pub fn notification(&mut self, method: &str) -> Value {
        self.first(|message| message["method"] == method)
    }

    #[track_caller]
    fn first(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.overheard.iter().position(&is_wanted) {
                return self.overheard.remove(index);
            }
            let message = serde_json::from_str(&self.line()).unwrap();
            self.overheard.push(message);
        }
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.reply(id)
    }

    /// The result of a call that must have one.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let id = self.begin_call(tool, arguments);
        let mut reply = self.reply(id);
        assert!(reply["result"].is_object(), "{reply}");
        reply["result"].take()
    }

    /// Our code for the error that ended the request `id`.
    #[track_caller]
    pub fn error_code(&mut self, id: u64) -> Value {
        self.reply(id)["error"]["data"]["code"].take()
    }

    /// What the fixture server says about its process.
    #[track_caller]
    pub fn whoami(&mut self) -> Value {
        self.call("whoami", json!({}))["structuredContent"].take()
    }

    /// The structured result of running `code` on mini-cc.
    #[track_caller]
    pub fn execute(&mut self, language: &str, code: &str) -> Value {
        let mut result = self.call(
            "execute_code",
            json!({ "language": language, "code": code, "timeout_seconds": 35 }),
        );
        assert!(result["structuredContent"].is_object(), "{result}");
        result["structuredContent"].take()
    }

    pub fn pid(&self) -> u64 {
        self.child.id().into()
    }

    /// Closes its input, as a client does to say goodbye.
    pub fn finish(&mut self) -> ExitStatus {
        drop(self.child.stdin.take());
        eventually("the process to exit", || self.child.try_wait().unwrap())
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
