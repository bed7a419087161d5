//! Going over the log in the real window.

use std::time::{Duration, Instant};

use mcp_tray_tests::{Window, World, until};
use serde_json::json;

use crate::ROWS;

const ENTER: &str = "\u{e007}";
const DOWN: &str = "\u{e015}";

fn lists(window: &Window, count: usize) {
    let size =
        format!("return Number(document.querySelector('{ROWS}')?.getAttribute('aria-setsize'))");
    until(&format!("{count} rows"), || window.script(&size) == count);
}

#[test]
fn chips_suggestions_saved_filters_the_timeline_and_export() {
    let world = World::with_keyring().with_fixture();
    let mut peer = world.connect("fx");
    peer.call("echo", json!({ "text": format!("{}请报销 this", "long ".repeat(9000)) }));
    peer.call("no_such_tool", json!({}));
    peer.call("late", json!({ "seconds": 1.1 }));
    peer.call("echo", json!({ "text": "later" }));
    let window = Window::open(&world);
    lists(&window, 4);
    window.shows(".timeline", "4 calls, 1 failed");

    window.type_into("Filter calls", "tool:ec");
    until("one suggestion", || window.text("#suggestions").trim() == "tool:echo");
    window.type_into("Filter calls", &format!("{DOWN}{ENTER}报销 "));
    window.shows(".chip", "报销");
    lists(&window, 1);
    window.click("//*[@role='option']");
    window.shows("[aria-label=Result] mark", "报销");

    window.click("//*[@aria-label='Saved filters']");
    window.choose("Save this filter…");
    window.type_into("Name of the filter", &format!("Expenses{ENTER}"));
    until("the filter", || !world.files_holding("Expenses = \"tool:echo 报销\"").is_empty());
    window.click("//*[@aria-label='Remove tool:echo']");
    window.click("//*[@aria-label='Remove 报销']");
    lists(&window, 4);

    let last_bar = "[...document.querySelectorAll('.bars > :has(> [style*=max])')].at(-1)";
    window.shows(".timeline", "4 calls");
    window.drag(last_bar, "document.querySelector('.bars').lastChild");
    window.shows(".chip", "until:");
    lists(&window, 1);
    window.shows(ROWS, "later");

    window.click("//*[@aria-label='Saved filters']");
    window.choose("Expenses");
    window.shows(ROWS, "long long");
    window.click("//*[@aria-label='Export']");
    window.accept_dialog("Export as .csv, .jsonl or .html");
    window.shows(".toolbar", "Saved 1 call");
    assert!(std::fs::read_to_string(world.home.join("calls.csv")).unwrap().contains("请报销"));
}

#[test]
fn a_row_leads_to_marks_its_connection_and_the_inspector() {
    let world = World::with_keyring().with_fixture();
    world.ok(&["call", "fx", "echo", r#"{"text":"hi","password":"hunter22"}"#]);
    let mut peer = world.connect("fx");
    peer.call(
        "echo",
        json!({ "text": json!({ "rows": [{ "deep": "x".repeat(500) }, 1, 2, 3] }).to_string() }),
    );
    let work = json!({ "name": "work", "arguments": { "steps": 2, "about": "working", "hang": true }, "_meta": { "progressToken": "t" } });
    peer.begin("tools/call", work);
    let window = Window::open(&world);
    window.click("//*[@role='option'][contains(., 'working')]");
    window.shows("[aria-label='Progress and log']", "2 of 2");
    window.type_into("Calls", "k");
    window.click("//*[@aria-label='Result']//button[contains(., '1 field')]");
    window.shows("[aria-label=Result]", "deep");

    window.right_click("document.querySelector('[aria-selected=true]')");
    window.choose("Flag with a note");
    window.type_into("Note", "x");
    // Pasted, as typing so many keys can outlast the driver's patience.
    window.script("document.execCommand('insertText', false, 'x'.repeat(2000))");
    window.type_into("Note", ENTER);
    window.shows("[role=alert]", "A note may have 2000 characters.");
    window.replace_text("Note", &format!("odd{ENTER}"));
    until("the note", || {
        world.log("is:flagged").first().is_some_and(|it| it["mark"]["note"] == "odd")
    });
    window.click("//button[@aria-label='Actions']");
    window.choose("Show this connection’s calls");
    lists(&window, 2);

    window.press("Overview");
    window.click("//tr[contains(., 'MCP Tray')]//button[.='1']");
    lists(&window, 1);
    window.type_into("Calls", "j");
    window.shows("[aria-label=Arguments]", "[masked]");
    window.type_into("Calls", "r");
    until("the mark", || world.log("is:reviewed").len() == 1);
    window.click("//button[@aria-label='Actions']");
    window.choose("Open in the inspector");
    window.shows("main", "Enter each [masked] again");
    window.replace_text("Arguments", r#"{"text": "edited"}"#);
    window.press("Run");
    window.shows("[aria-label=Output]", "edited");

    peer.call("brand_new", json!({}));
    window.script("location.reload()");
    window.shows(".timeline", "5 calls");
    window.press("Overview");
    window.shows("[aria-label='Since your last visit']", "brand_new");
    assert!(!window.text(".news").contains("echo"));
}

#[test]
fn at_a_thousand_calls_a_second_a_reader_keeps_their_place_and_the_list_ends_with_every_call() {
    const CALLS: u32 = 6000;
    let world = World::with_keyring().with_fixture();
    let mut peer = world.connect("fx");
    for _ in 0..100 {
        peer.call("echo", json!({ "text": "before" }));
    }
    let window = Window::open(&world);
    lists(&window, 100);
    window.type_into("Calls", "\u{e011}");
    window.shows("main", "Follow new calls");
    let place = "return document.querySelector('[aria-selected=true]').getBoundingClientRect().top";
    let before = window.script(place);
    assert!(before.is_number());

    std::thread::scope(|scope| {
        scope.spawn(|| {
            let began = Instant::now();
            for number in 1..=CALLS {
                std::thread::sleep(
                    Duration::from_millis(number.into()).saturating_sub(began.elapsed()),
                );
                peer.call("echo", json!({ "text": format!("call {number}.") }));
            }
        });
        until("some of the flood", || world.log("\"call 900.\"").len() == 1);
        assert_eq!(window.script(place), before);
        window.press("Follow new calls");
    });
    window.shows(ROWS, &format!("call {CALLS}."));
    lists(&window, 100 + CALLS as usize);
    window.shows(".timeline", "6,100 calls");
}

#[test]
fn a_large_result_is_drawn_a_part_at_a_time() {
    let world = World::with_keyring().with_fixture();
    let mut peer = world.connect("fx");
    peer.call("big", json!({ "bytes": 10_000_000 }));
    peer.call("echo", json!({ "text": json!(vec![[1, 2]; 900_000]).to_string() }));
    let window = Window::open(&world);
    for shown in ["899,900 left", "This was 10 MB"] {
        window.type_into("Calls", "k");
        window.shows("[aria-label=Result]", shown);
        assert!(window.text(".pane").len() < 100_000);
    }
}
