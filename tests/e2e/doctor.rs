//! Each finding, from a fixture that is broken in that way.

use std::collections::BTreeMap;

use mcp_tray_tests::{World, fixture};
use serde_json::Value;

/// The code of each subject's first fault.
fn faults(world: &World) -> BTreeMap<String, String> {
    let ran = world.run(&["doctor", "--json"], "");
    let findings: Vec<Value> = serde_json::from_str(&ran.stdout).unwrap();
    let faults = findings.iter().rev().filter(|finding| finding["fault"].is_object());
    let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).unwrap().to_owned();
    let faults: BTreeMap<_, _> = faults
        .map(|it| (text(&it["subject"]), (text(&it["fault"]["code"]), text(&it["fault"]["fix"])).0))
        .collect();
    assert_eq!(ran.ok, faults.is_empty());
    faults
}

#[test]
fn each_broken_server_is_found_by_its_fault() {
    let world = World::bare().with_fixture();
    assert_eq!(faults(&world), BTreeMap::new());
    world.make_certificates();
    let [(_a, plain), (_b, tls), (_c, oauth)] =
        ["", "tls", "oauth"].map(|option| world.serve("python3", "remote_server.py", &[option]));
    let (server, noisy) =
        (fixture("server.py"), format!("echo Starting; exec python3 {}", fixture("server.py")));
    std::fs::copy(&server, world.home.join("nearby.py")).unwrap();
    let broken: [(&str, &[&str]); 13] = [
        ("command_not_found", &["--", "no-such-command"]),
        ("relative_path", &["--", "python3", "nearby.py"]),
        ("server_failed", &["--", "false"]),
        ("variable_missing", &["--", "python3", "-c", "import os; os.environ['WIKI_TOKEN']"]),
        ("stdout_pollution", &["--", "sh", "-c", &noisy]),
        ("silent_handshake", &["--", "sleep", "100"]),
        ("version_mismatch", &["--env", "VERSION=2023-01-01", "--", "python3", &server]),
        (
            "wrong_transport",
            &["--", "sh", "-c", "echo Listening on http://127.0.0.1:1 >&2; exec sleep 100"],
        ),
        ("wrong_transport of a URL", &["--url", &plain.replace("/mcp", "/docs")]),
        ("invalid_tool_schema", &["--env", "TYPE=string", "--", "python3", &server]),
        ("server_refused", &["--env", "LIST_FAILS=1", "--", "python3", &server]),
        ("certificate_untrusted", &["--url", &tls]),
        ("sign_in_required", &["--url", &oauth]),
    ];
    for (name, how) in broken {
        world.ok(&[&["add", name], how].concat());
    }
    assert_eq!(
        faults(&world),
        broken.map(|(name, _)| (name.into(), name.split(' ').next().unwrap().into())).into()
    );

    world.ok(&["set", "network.proxy", &plain.replace("/mcp", "")]);
    world.ok(&["set", "network.no_proxy", "elsewhere.example"]);
    assert!(world.run(&["doctor", "certificate_untrusted"], "").stdout.contains("[proxy_failed]"));
}

#[test]
fn broken_files_and_a_stale_entry_are_found() {
    let world = World::bare();
    world.write_claude_file("{");
    assert_eq!(faults(&world)["claude-desktop"], "client_config_invalid");
    for entry in [
        r#""/old/mcp-tray", "args": ["connect", "mini-cc"]"#,
        r#""mcp-tray", "args": ["connect", "removed"]"#,
    ] {
        world.write_claude_file(&format!(r#"{{"mcpServers": {{"x": {{"command": {entry}}}}}}}"#));
        assert_eq!(faults(&world)["claude-desktop"], "stale_entry");
    }
    std::fs::write(world.home.join(".mcp-tray/config.toml"), "oops").unwrap();
    assert_eq!(faults(&world)["hub"], "config_invalid");
}

#[test]
fn a_locked_or_absent_keyring_is_found() {
    let mut world = World::with_keyring().with_fixture();
    world.set_secret("fx", "API_TOKEN", "some-value");
    world.bus().lock_keyring();
    assert_eq!(faults(&world)["fx"], "keyring_locked");
    world.bus = None;
    assert_eq!(faults(&world)["fx"], "keyring_absent");
}

#[test]
fn a_sandbox_that_cannot_be_enforced_is_found() {
    let world = World::bare();
    world.ok(&["hub", "start"]);
    world.ok(&["hub", "stop"]);
    let mut hub = world.cli(&["hub", "run"]);
    let mut hub = mcp_tray_tests::Daemon::start(
        hub.env("MCP_TRAY_LANDLOCK_ABI", "0").stdout(std::process::Stdio::piped()),
    );
    hub.first_line();
    assert_eq!(faults(&world)["mini-cc"], "sandbox_unavailable");
}
