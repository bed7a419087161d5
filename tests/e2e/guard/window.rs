use mcp_tray_tests::{Tray, Window, World, eventually, until};
use serde_json::json;

use super::{listed, set_tools, tools, verdict, with_tools};

#[test]
fn a_rule_is_made_from_a_row_and_a_held_call_is_approved() {
    let world = with_tools(World::with_keyring());
    let notices = world.bus().notifications();
    let window = Window::open(&world);
    let (tray, mut peer) = (Tray::find(world.bus()), world.connect("fx"));
    listed(&mut peer);
    peer.call("write", json!({}));
    window.click("//*[@role='option']");
    window.click("//button[@aria-label='Actions']");
    window.choose("Ask before this tool…");
    window.command("guard rails of mini");
    until("the other server", || window.text("[aria-label=Draft]").is_empty());
    window.command("guard rails of fx");
    window.shows("[aria-label=Draft]", "would have stopped 1 past call");
    window.press("Apply");
    until("the rule", || world.ok(&["changes"]).contains("write ask"));
    window.press("Activity");

    let result = json!({ "content": [{ "type": "text", "text": "written at last" }] });
    let call = peer.begin_call("write", json!({ "path": "/notes/plan.md", "result": result }));
    assert_eq!(eventually("a notification", || notices.try_recv().ok()), "Allow fx: write?");
    tray.shows("1 call held for you");
    tray.click("Allow fx: write? > Review…");
    window.shows("[aria-label='Held call']", "/notes/plan.md");
    window.shows(".pane header", "Held");
    assert!(!world.witnessed().contains("plan.md"));
    window.press("Allow once");
    assert_eq!(peer.reply(call)["result"], result);
    window.shows("[aria-label=Result]", "written at last");

    let call = peer.begin_call("write", json!({}));
    window.press("Deny");
    assert_eq!(verdict(&peer.reply(call)["result"]), "not_approved");

    let mut changed = tools();
    changed[0]["description"] = "Reads.\u{200b}".into();
    set_tools(&world, &changed);
    listed(&mut peer);
    tray.click("Review the changed tools of fx…");
    window.shows(".diff .added", "Reads.<U+200B>");
    window.press("Accept");
    until("the page to settle", || window.text(".diff").is_empty());
    window.press("Read-only");
    window.click("//li[@aria-label='write']//button[@aria-label='Remove the rule']");
    window.shows("[aria-label=Draft]", "past calls");
    window.press("Apply");
    window.shows("li[aria-label=write]", "By the read-only preset.");
    window.click("//label[.='Check arguments']");
    until("the setting", || world.ok(&["changes"]).contains("check_arguments"));
    assert_eq!(listed(&mut peer), ["read"]);
}
