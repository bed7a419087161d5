//! The inspector in the real window, against the official servers and mini-cc.

use mcp_tray_tests::{Window, World, is_alive, repository, until};

const OUTPUT: &str = "[aria-label=Output]";

#[test]
fn tools_prompts_and_templates_of_the_official_server() {
    let world = World::with_keyring();
    let server = repository().join("node_modules/.bin/mcp-server-everything");
    world.ok(&["add", "everything", "--", server.to_str().unwrap()]);
    let window = Window::open(&world);
    window.command("inspect every");
    window.shows("main", "Its tool list costs a model about");

    window.press("get-sum");
    window.type_into("a", "4o");
    window.shows(".trial", "Enter a number.");
    window.replace_text("a", "40");
    window.type_into("b", "2");
    window.press("JSON");
    window.shows(".editor", "\"a\": 40");
    window.press("Run");
    window.shows(OUTPUT, "42");

    window.press("trigger-long-running-operation");
    window.type_into("duration", "100");
    window.type_into("steps", "1000");
    window.press("Run");
    window.shows(OUTPUT, " of 1000");
    window.press("Cancel");
    window.shows(OUTPUT, "Cancelled");
    until("the record", || world.log("outcome:cancelled").len() == 1);

    window.click("//button[starts-with(., 'Prompts')]");
    window.press("args-prompt");
    window.type_into("city", "Lisbon");
    window.press("Run");
    window.shows(OUTPUT, "Lisbon");

    window.click("//button[starts-with(., 'Resources')]");
    window.press("Dynamic Text Resource");
    window.replace_text("URI", "demo://resource/dynamic/text/7\u{e007}");
    window.shows(OUTPUT, "Resource 7");

    let pid = world.server("everything")["pids"][0].as_u64().unwrap();
    window.close();
    until("the server to end", || !is_alive(pid));
}

#[test]
fn a_subscribed_resource_is_read_again_when_it_changes() {
    let world = World::with_keyring();
    let note = world.home.join("mcp-tray-workspace/note.txt");
    std::fs::create_dir(note.parent().unwrap()).unwrap();
    std::fs::write(&note, "first").unwrap();
    let window = Window::open(&world);
    window.press("Inspector");
    window.click("//button[starts-with(., 'Resources')]");
    window.press("file");
    window.replace_text("URI", "file:///current_directory/note.txt");
    window.press("Subscribe");
    window.shows(OUTPUT, "first");
    until("the subscription", || world.log("method:resources/subscribe outcome:ok").len() == 1);
    std::fs::write(&note, "second").unwrap();
    window.shows(OUTPUT, "second");
    window.press("Unsubscribe");
    until("its end", || world.log("method:resources/unsubscribe outcome:ok").len() == 1);
}
