use mcp_tray_tests::World;
use serde_json::json;

use super::{text, workdir};

const PROGRAM: &str = "def double(n):\n    return 2 * n\nseen = []\nfor i in range(2):\n    seen.append(double(i))\nprint(seen)\nseen[9]";

#[test]
fn a_trace_gives_each_line_and_what_it_changed() {
    let world = World::bare();
    let result = world.connect("mini-cc").call("trace_code", json!({ "code": PROGRAM }));
    let expected = "\
line 1: def double(n):
line 3: seen = []  →  seen = []
line 4: for i in range(2):  →  i = 0
line 5: seen.append(double(i))  →  seen = [0]
line 2 in double: return 2 * n  →  n = 0, returns 0
line 4: for i in range(2):  →  i = 1
line 5: seen.append(double(i))  →  seen = [0, 2]
line 2 in double: return 2 * n  →  n = 1, returns 2
line 4: for i in range(2):
line 6: print(seen)
line 7: seen[9]  →  raises IndexError('list index out of range')

Output:
[0, 2]
";
    assert!(
        text(&result).starts_with(expected) && !text(&result).contains("tracer"),
        "{}",
        text(&result)
    );
    assert_eq!(result["structuredContent"]["exit_code"], 1);
}

#[test]
fn breakpoints_pick_steps_and_a_long_run_is_cut_short() {
    let world = World::bare();
    let mut peer = world.connect("mini-cc");
    let steps = peer.call("trace_code", json!({ "code": PROGRAM, "breakpoints": [5] }))["structuredContent"]["steps"].take();
    let changes: Vec<_> = steps.as_array().unwrap().iter().map(|step| &step["changed"]).collect();
    assert_eq!(
        changes,
        [&json!({ "i": "0", "seen": "[0]" }), &json!({ "i": "1", "seen": "[0, 2]" })]
    );
    assert!(
        text(&peer.call("trace_code", json!({ "code": PROGRAM, "breakpoints": [8] })))
            .contains("no line 8")
    );

    let long = peer.call("trace_code", json!({ "code": "for n in range(10**6):\n    pass\nprint(n)" }))["structuredContent"].take();
    assert_eq!(
        (long["steps"].as_array().unwrap().len(), &long["truncated"], &long["stdout"]),
        (500, &json!(true), &json!("999999\n"))
    );
}

#[test]
fn analysis_does_not_run_the_code() {
    let world = World::bare();
    let code = "if (true) require('fs').writeFileSync('ran', '')";
    let result = world
        .connect("mini-cc")
        .call("analyze_code", json!({ "language": "javascript", "code": code }));
    assert!(
        text(&result).contains("```mermaid\nflowchart TD")
            && text(&result).contains("if_statement"),
        "{result}"
    );
    assert!(!workdir(&world).join("ran").exists());
}

#[test]
fn prompts_take_their_arguments_and_keep_code_fenced() {
    let world = World::bare();
    let mut peer = world.connect("mini-cc");
    let listed = peer.request("prompts/list", json!({}))["result"]["prompts"].take();
    assert_eq!(
        [0, 1, 2].map(|index| &listed[index]["name"]),
        ["explain_python_code", "review_code", "explain_error"]
    );
    let mut get = |name: &str, arguments| {
        peer.request("prompts/get", json!({ "name": name, "arguments": arguments })).to_string()
    };
    let explained = get("explain_python_code", json!({ "code_snippet": "s = '```'" }));
    assert!(
        explained.contains("beginner") && explained.contains(r"````python\ns = '```'\n````"),
        "{explained}"
    );
    assert!(
        get("explain_python_code", json!({ "code_snippet": "1", "complexity_level": "guru" }))
            .contains("invalid_input")
    );
    assert!(
        get("review_code", json!({ "language": "Rust", "code": "fn f() {}" }))
            .contains("this Rust code")
    );
    assert!(get("explain_error", json!({ "code": "1/0" })).contains("error is missing"));
}

#[test]
fn a_change_deep_in_a_table_is_a_step_with_a_change() {
    let code = "table = [[0] * 40 for _ in range(40)]\ntable[39][39] = 1";
    let world = World::bare();
    let traced = world.connect("mini-cc").call("trace_code", json!({ "code": code }));
    let shown = &traced["structuredContent"]["steps"].as_array().unwrap().last().unwrap()["changed"]
        ["table"];
    assert!(shown.as_str().unwrap().ends_with("... (40 long)"), "{traced}");
}
