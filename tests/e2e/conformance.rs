//! The protocol's official conformance suite. It exits non-zero if a scored scenario fails.

use mcp_tray_tests::{World, fixture, program, python};

fn run(world: &World, leg: &[&str], version: &str, scored: usize) {
    let mut suite = world.command("node");
    let ran = suite
        .arg(fixture("conformance/run.mjs"))
        .args(leg)
        .args(["--requirements", version])
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&ran.stdout);
    let summary = report.rsplit_once("SUMMARY").map_or(&*report, |(_, summary)| summary);
    println!("{summary}");
    assert!(ran.status.success(), "{report}\n{}", String::from_utf8_lossy(&ran.stderr));
    assert!(summary.matches('✓').count() >= scored, "{summary}");
}

fn server(version: &str, scored: usize) {
    let mut world = World::bare();
    world.ok(&["add", "fx", "--", &python(), &fixture("conformance/server.py")]);
    let (servers, token) = world.open_endpoint();
    world.env.push(("TOKEN".into(), token));
    run(&world, &["server", "--url", &format!("{servers}/fx/mcp")], version, scored);
}

fn client(version: &str, scored: usize) {
    let mut world = World::with_keyring();
    world.env.push(("MCP_TRAY".into(), program("mcp-tray").to_str().unwrap().into()));
    world.env.push(("BROWSER".into(), fixture("browser.py")));
    world.ok(&["hub", "start"]);
    let command = format!("python3 {}", fixture("conformance/client.py"));
    run(&world, &["client", "--command", &command, "--timeout", "120000"], version, scored);
}

#[test]
fn the_endpoint_with_a_handshake() {
    server("2025-11-25", 30);
}

#[test]
fn the_endpoint_without_one() {
    server("2026-07-28", 37);
}

#[test]
fn the_bridge_with_a_handshake() {
    client("2025-11-25", 18);
}

#[test]
fn the_bridge_without_one() {
    client("2026-07-28", 32);
}
