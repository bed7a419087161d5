//! The protocol's own reference servers and client.

use mcp_tray_tests::{Peer, World, fixture, program, python, repository};
use serde_json::{Value, json};

/// Asks `package` the same things direct and through `connect`.
fn answers_the_same(world: &World, package: &str, args: &[&str], requests: &[(&str, Value)]) {
    let script =
        repository().join(format!("node_modules/@modelcontextprotocol/{package}/dist/index.js"));
    let command = [&["node", script.to_str().unwrap()], args].concat();
    world.ok(&[&["add", package, "--"], &command[..]].concat());
    let [direct, relayed] = [
        Peer::start(world.client_command("node").args(&command[1..])),
        Peer::start(world.client_command(program("mcp-tray")).args(["connect", package])),
    ]
    .map(|mut peer| {
        let mut answers = vec![peer.initialize("test")];
        peer.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        peer.request("ping", json!({}));
        answers
            .extend(requests.iter().map(|(method, params)| peer.request(method, params.clone())));
        answers.extend(
            peer.overheard
                .iter()
                .filter(|message| message["method"] == "notifications/progress")
                .cloned(),
        );
        answers
    });
    assert_eq!(relayed, direct);
    // All but the last request are meant to succeed.
    for answer in &direct[..requests.len()] {
        assert!(answer["result"].is_object() && answer["result"]["isError"] != true, "{answer}");
    }
    assert_eq!(world.log("-method:ping").len(), requests.len() + 1);
}

fn call(tool: &str, arguments: Value) -> (&'static str, Value) {
    (
        "tools/call",
        json!({ "name": tool, "arguments": arguments, "_meta": { "progressToken": tool } }),
    )
}

#[test]
fn server_everything() {
    let requests = [
        ("tools/list", json!({})),
        ("prompts/list", json!({})),
        ("resources/list", json!({})),
        ("resources/templates/list", json!({})),
        ("prompts/get", json!({ "name": "args-prompt", "arguments": { "city": "北京" } })),
        ("resources/read", json!({ "uri": "demo://resource/static/document/features.md" })),
        call("echo", json!({ "message": "héllo \"there\"\n😀" })),
        call("get-sum", json!({ "a": 1.5, "b": 2 })),
        call("get-tiny-image", json!({})),
        call("get-structured-content", json!({ "location": "Chicago" })),
        call("get-annotated-message", json!({ "messageType": "error", "includeImage": true })),
        call("trigger-long-running-operation", json!({ "duration": 0.2, "steps": 3 })),
        ("no/such-method", json!({})),
    ];
    answers_the_same(&World::bare(), "server-everything", &["stdio"], &requests);
}

#[test]
fn server_filesystem() {
    let world = World::bare();
    let folder = world.home.join("文件");
    std::fs::create_dir(&folder).unwrap();
    let note = folder.join("a note.txt");
    let requests = [
        ("tools/list", json!({})),
        call("write_file", json!({ "path": note, "content": "一行\r\n".repeat(50_000) })),
        call("read_text_file", json!({ "path": note })),
        call("directory_tree", json!({ "path": folder })),
        call("search_files", json!({ "path": folder, "pattern": "*.txt" })),
        call("list_allowed_directories", json!({})),
        call("read_text_file", json!({ "path": world.home.join("outside") })),
    ];
    answers_the_same(&world, "server-filesystem", &[folder.to_str().unwrap()], &requests);
}

#[test]
fn the_python_client_runs_code_in_both_eras() {
    let world = World::bare();
    for (mode, version) in [("legacy", "2025-11-25"), ("auto", "2026-07-28")] {
        let mut client = world.client_command(python());
        let ran = client
            .arg(fixture("official_client.py"))
            .arg(program("mcp-tray"))
            .arg(mode)
            .output()
            .unwrap();
        assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
        let seen: Value = serde_json::from_slice(&ran.stdout).unwrap();
        assert_eq!(
            (&seen["version"], &seen["result"]["stdout"]),
            (&json!(version), &json!("5050\n"))
        );
    }
    let clients: Vec<Value> =
        world.log("tool:execute_code outcome:ok").iter().map(|row| row["client"].clone()).collect();
    assert_eq!(clients, ["mcp", "mcp"]);
}
