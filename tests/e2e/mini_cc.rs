//! Code runs confined or not at all.

use mcp_tray_tests::{Peer, World, is_alive, program, until};
use serde_json::{Value, json};

const FOLDER: &str = "file:///current_directory";

#[test]
fn python_and_javascript_run_in_the_working_folder() {
    let world = World::bare();
    let mut peer = world.connect("mini-cc");
    let wrote = peer.execute(
        "python",
        "import sys\nopen('n.txt', 'w').write('5050')\nprint('漢')\nsys.exit('bad')",
    );
    assert_eq!(
        wrote,
        json!({ "stdout": "漢\n", "stderr": "bad\n", "exit_code": 1, "stopped_by": null })
    );
    assert_eq!(
        peer.execute("javascript", "console.log(require('fs').readFileSync('n.txt', 'utf8'))")["stdout"],
        "5050\n"
    );
    assert!(world.home.join("mcp-tray-workspace/n.txt").exists());
}

#[test]
fn code_reaches_no_network_and_no_outside_file() {
    let world = World::bare();
    let (private, listener) =
        (world.home.join("private.txt"), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    std::fs::write(&private, "mine").unwrap();
    let (path, port) = (json!(private), listener.local_addr().unwrap().port());
    let mut peer = world.connect("mini-cc");
    for (language, code) in [
        ("python", format!("open({path}).read()")),
        ("python", format!("open({path}, 'w')")),
        ("python", format!("import socket; socket.create_connection(('127.0.0.1', {port}))")),
        ("javascript", format!("require('fs').readFileSync({path})")),
        ("javascript", format!("require('net').connect({port}, '127.0.0.1')")),
    ] {
        let stderr = peer.execute(language, &code)["stderr"].to_string();
        assert!(
            stderr.contains("PermissionError") || stderr.contains("EACCES"),
            "{code}: {stderr}"
        );
    }
    assert_eq!(std::fs::read_to_string(private).unwrap(), "mine");
}

#[test]
fn a_timeout_ends_the_whole_tree_and_keeps_what_was_printed() {
    let world = World::bare();
    let code = "import os, time\nif os.fork() == 0:\n    os.setsid()\n    if os.fork(): os._exit(0)\n    print(os.getpid())\ntime.sleep(100)";
    let mut peer = world.connect("mini-cc");
    let result = peer
        .call("execute_code", json!({ "language": "python", "code": code, "timeout_seconds": 3 }));
    let report = &result["structuredContent"];
    assert_eq!((&report["stopped_by"], &result["isError"]), (&json!("timeout"), &json!(true)));
    assert!(!is_alive(report["stdout"].as_str().unwrap().trim().parse().unwrap()));
}

#[test]
fn without_landlock_no_code_runs() {
    let world = World::bare();
    let mut bare = world.client_command(program("mcp-tray"));
    let mut peer = Peer::start(bare.arg("mini-cc").env("MCP_TRAY_LANDLOCK_ABI", "0")).initialized();
    let result =
        peer.call("execute_code", json!({ "language": "python", "code": "open('ran', 'w')" }));
    assert!(
        result["content"][0]["text"].as_str().unwrap().contains("[sandbox_unavailable]"),
        "{result}"
    );
    assert!(!world.home.join("mcp-tray-workspace/ran").exists());
}

fn listing(peer: &mut Peer) -> Value {
    let read = peer.request("resources/read", json!({ "uri": FOLDER }));
    serde_json::from_str(read["result"]["contents"][0]["text"].as_str().unwrap()).unwrap()
}

#[test]
fn a_change_in_the_folder_is_pushed_also_after_the_folder_is_changed() {
    let world = World::bare();
    let mut peer = world.connect("mini-cc");
    assert_eq!(peer.request("resources/subscribe", json!({ "uri": FOLDER }))["result"], json!({}));
    std::fs::write(world.home.join("mcp-tray-workspace/new.txt"), "abc").unwrap();
    assert_eq!(peer.notification("notifications/resources/updated")["params"]["uri"], FOLDER);
    let entry = &listing(&mut peer)["entries"][0];
    assert_eq!((&entry["name"], &entry["size"]), (&json!("new.txt"), &json!(3)));

    world.fails(&["set", "mini-cc.workdir", "."], "workdir_refused");
    world.ok(&["set", "mini-cc.workdir", "elsewhere"]);
    until("the new folder", || listing(&mut peer)["path"] == json!(world.home.join("elsewhere")));
    peer.overheard.clear();
    std::fs::write(world.home.join("elsewhere/other.txt"), "").unwrap();
    peer.notification("notifications/resources/updated");
}
