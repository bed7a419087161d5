//! Guard rails, as the server and the client see them.

mod approvals;
mod confinement;
mod stopping;
mod tools_and_results;
mod window;

use mcp_tray_tests::{Peer, World, fixture, python};
use serde_json::{Value, json};

fn tools() -> Value {
    let schema = json!({ "type": "object", "properties": { "count": { "type": "integer" } } });
    json!([
        { "name": "read", "description": "Reads.", "inputSchema": schema, "annotations": { "readOnlyHint": true } },
        { "name": "write", "description": "Writes.", "inputSchema": schema },
    ])
}

fn set_tools(world: &World, tools: &Value) {
    std::fs::write(world.home.join("tools.json"), tools.to_string()).unwrap();
}

/// With the tool server saved as `fx`.
fn with_tools(world: World) -> World {
    set_tools(&world, &tools());
    let witness = format!("WITNESS={}", world.witness_file().display());
    let tools = format!("TOOLS={}", world.home.join("tools.json").display());
    world.ok(&[
        "add",
        "fx",
        "--env",
        &witness,
        "--env",
        &tools,
        "--",
        &python(),
        &fixture("tool_server.py"),
    ]);
    world
}

fn listed(peer: &mut Peer) -> Vec<String> {
    let (mut names, mut params) = (Vec::new(), json!({}));
    loop {
        let page = peer.request("tools/list", params)["result"].take();
        names.extend(
            page["tools"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["name"].as_str().unwrap().to_owned()),
        );
        let Some(cursor) = page.get("nextCursor") else { return names };
        params = json!({ "cursor": cursor });
    }
}

/// Our code for why a call was stopped, or `done`.
fn verdict(result: &Value) -> &str {
    let code =
        result["_meta"]["mcp-tray/error"]["code"].as_str().filter(|_| result["isError"] == true);
    code.or(result["content"][0]["text"].as_str()).unwrap_or_else(|| panic!("{result}"))
}

fn held(world: &World, count: usize) -> Vec<String> {
    mcp_tray_tests::eventually("held calls", || {
        let held =
            world.json(&["approvals"]).as_array().cloned().filter(|held| held.len() == count)?;
        Some(held.iter().map(|call| call["id"].to_string()).collect())
    })
}
