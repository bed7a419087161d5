//! Holds three accounts against each other: the clients', the servers' and the log's.

use std::collections::{BTreeMap, HashSet};

use mcp_tray_tests::{World, until};
use regex::Regex;
use serde_json::Value;

use super::crowd::{Answers, OK};

/// Errors that tell a client that its call was not sent.
const REFUSALS: &[&str] = &[
    "audit_unavailable",
    "config_invalid",
    "file_access",
    "hub_unavailable",
    "keyring_locked",
    "unknown_server",
];
const INTERRUPTIONS: &[&str] = &["hub_lost", "server_failed", "server_restarted"];

pub fn check(world: &World, answers: &Answers) {
    until("the clients to have gone", || world.json(&["hub", "status"])["connections"] == 0);
    let (witnessed, rows) = (world.witnessed(), world.log("tool:late"));
    let logged = logged_marks(&rows);
    let mut seen = HashSet::new();
    for mark in Regex::new(r"<\d+\.\d+>").unwrap().find_iter(&witnessed).map(|it| it.as_str()) {
        assert!(seen.insert(mark), "{mark} ran twice");
        assert!(logged.contains(mark), "{mark} ran, and is not on record");
    }
    let counts = BTreeMap::from_iter(answers.iter().map(|(answer, marks)| (answer, marks.len())));
    println!("{} calls on record, {} seen by servers; {counts:?}", logged.len(), seen.len());

    for (answer, marks) in answers.iter().filter(|(it, _)| !INTERRUPTIONS.contains(&it.as_str())) {
        assert!(answer == OK || REFUSALS.contains(&answer.as_str()), "no fault explains {answer}");
        for mark in marks {
            assert_eq!(seen.contains(mark.as_str()), answer == OK, "{mark} got {answer}");
        }
    }
    assert_eq!(world.log("outcome:pending"), [Value::Null; 0]);
    assert_eq!(world.json(&["verify"])["flaw"], Value::Null);
    assert_eq!(world.json(&["hub", "status"])["problems"], serde_json::json!([]));
}

/// Each row must be the only one of its call, and name its client and hold its result.
fn logged_marks(rows: &[Value]) -> HashSet<&str> {
    let mut marks = HashSet::new();
    for row in rows {
        let text = row["arguments"]["text"].as_str().unwrap();
        assert!(marks.insert(text.trim_end_matches('x')), "on record twice: {row}");
        assert!(text.starts_with(&format!("<{}.", row["client"].as_str().unwrap())), "{row}");
        assert!(row["outcome"] != OK || row["result"]["content"][0]["text"] == text, "{row}");
    }
    marks
}
