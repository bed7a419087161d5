//! Transparent, and on record first.

use mcp_tray_tests::{Peer, World, fixture, program, python, until};
use serde_json::json;

const BIG: &str = "123456789012345678901234567890";

/// Has the fixture print `lines`, in answer to the request `id`.
fn say(peer: &mut Peer, id: &str, lines: &[&str]) {
    let params = json!({ "name": "say", "arguments": { "lines": lines } });
    peer.send(format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{params}}}"#));
}

#[test]
fn big_integers_and_unknown_fields_and_methods_pass_unchanged() {
    let world = World::bare().with_fixture();
    let mut peer = world.connect("fx");
    let request = format!(
        r#"{{ "method":"x/new", "x":1.10, "params":{{"n":{BIG},"s":"\u00e9"}}, "id":"é", "jsonrpc":"2.0" }}"#
    );
    peer.send(&request);
    peer.line();
    assert!(world.witnessed().ends_with(&format!("{request}\n")));

    let lines = [
        r#"{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1,"progress":0.50}}"#,
        r#"{"jsonrpc":"2.0","method":"notifications/x/new","later":[]}"#,
        &format!(
            r#"{{"result":{{"n":{BIG},"f":1e400,"later":null}},  "id":{BIG},"jsonrpc":"2.0"}}"#
        ),
    ];
    say(&mut peer, BIG, &lines);
    assert_eq!(lines.map(|_| peer.line()), lines);

    let logged = world.ok(&["log", "--json"]);
    assert!(logged.contains(&format!(r#""arguments":{{"n":{BIG},"s":"\u00e9"}}"#)), "{logged}");
    assert!(
        logged.contains(&format!(r#""result":{{"n":{BIG},"f":1e400,"later":null}}"#)),
        "{logged}"
    );
}

#[test]
fn an_elicitation_passes_both_ways_and_is_on_record() {
    let world = World::bare().with_fixture();
    let mut peer = world.connect("fx");
    let call = peer.begin_call("elicit", json!({}));
    assert_eq!(
        peer.line(),
        r#"{"jsonrpc": "2.0", "id": "ask", "method": "elicitation/create", "params": {"message": "Name?"}}"#
    );
    let answer =
        r#"{"id":"ask","jsonrpc":"2.0","result":{"action":"accept","content":{"name":"李"}}}"#;
    peer.send(answer);
    assert_eq!(peer.reply(call)["result"]["content"][0]["text"], format!("{answer}\n"));

    let [row] = world.log("method:elicitation/create").try_into().unwrap();
    assert_eq!((&row["from_server"], &row["result"]["action"]), (&json!(true), &json!("accept")));
}

#[test]
fn eight_megabytes_pass_each_way_and_are_kept_whole() {
    let world = World::bare().with_fixture();
    // Even with its escapes, this is within the 8 MiB that the log keeps whole.
    let text = ("0123456789".repeat(20) + " é漢\n\"").repeat(8_000_000 / 208 + 1);
    let mut direct =
        Peer::start(world.client_command(python()).arg(fixture("server.py"))).initialized();
    let [expected, relayed] = [&mut direct, &mut world.connect("fx")].map(|peer| {
        peer.begin_call("echo", json!({ "text": text }));
        peer.line()
    });
    assert!(relayed.len() > 8_000_000 && relayed == expected);

    let [row] = world.log("tool:echo").try_into().unwrap();
    assert!(row["arguments"]["text"] == text && row["result"]["content"][0]["text"] == text);
}

#[test]
fn a_row_has_every_field_and_is_there_before_the_answer() {
    let world = World::bare().with_fixture();
    let mut peer = world.connect("fx");
    peer.call("echo", json!({ "text": "hi" }));
    peer.call("nonsense", json!({}));
    let hanging = peer.begin_call("hang", json!({}));
    until("the server to see the call", || world.witnessed().contains("hang"));

    let [echo, failed, open] = world.log("method:tools/call").try_into().unwrap();
    for (field, expected) in [
        ("client", json!("test")),
        ("server", json!("fx")),
        ("tool", json!("echo")),
        ("arguments", json!({ "text": "hi" })),
        ("result", json!({ "content": [{ "type": "text", "text": "hi" }] })),
        ("error", json!(null)),
        ("outcome", json!("ok")),
    ] {
        assert_eq!(echo.get(field), Some(&expected));
    }
    assert!(
        echo["duration_ms"].as_f64().unwrap() > 0.0
            && echo["time"].as_str().unwrap().ends_with('Z')
    );
    assert_eq!((&failed["outcome"], &open["outcome"]), (&json!("error"), &json!("pending")));

    peer.cancel(hanging);
    peer.request("ping", json!({}));
    assert_eq!(world.log("tool:hang")[0]["outcome"], "cancelled");
}

#[test]
fn stray_prints_and_a_stderr_flood_are_absorbed() {
    let world = World::bare().with_fixture();
    let mut peer = world.connect("fx");
    let log_file = world.server("fx")["log_file"].as_str().unwrap().to_owned();
    let reply = r#"{"jsonrpc":"2.0","id":"a","result":{}}"#;
    say(
        &mut peer,
        "\"a\"",
        &["Listening on stdio", "{not json", r#"{"level":"info"}"#, "\u{ff}\u{fe}", reply],
    );
    assert_eq!(peer.line(), reply);
    assert!(
        std::fs::read_to_string(&log_file)
            .unwrap()
            .starts_with("Listening on stdio\n{not json\n{\"level\"")
    );

    assert_eq!(
        peer.call("flood", json!({ "megabytes": 12, "line": "noise" }))["content"][0]["text"],
        "flooded"
    );
    let logs = std::fs::read_dir(world.home.join(".mcp-tray/logs")).unwrap();
    assert!(
        logs.filter_map(|file| Some(file.ok()?.metadata().ok()?.len())).sum::<u64>() < 3_000_000
    );
}

#[test]
fn a_reply_that_cannot_pass_becomes_an_error_and_the_connection_lives() {
    let world = World::bare().with_fixture();
    let mut peer = world.connect("fx");
    say(&mut peer, "90", &["{\"jsonrpc\":\"2.0\",\"id\":90,\"result\":{\"text\":\"caf\u{e9}\"}}"]);
    assert_eq!(peer.error_code(90), "invalid_message");

    let oversized = peer.begin_call("big", json!({ "bytes": 65 << 20 }));
    assert_eq!(peer.error_code(oversized), "limit_exceeded");
    let padding = "x".repeat(65 << 20);
    peer.send(format!(
        r#"{{"jsonrpc":"2.0","id":91,"method":"ping","params":{{"x":"{padding}"}}}}"#
    ));
    assert_eq!(peer.error_code(91), "limit_exceeded");
    assert_eq!(
        peer.call("echo", json!({ "text": "still here" }))["content"][0]["text"],
        "still here"
    );
}

#[test]
fn a_server_runs_in_its_clients_folder_and_environment() {
    let world = World::bare().with_fixture();
    let project = world.home.join("project");
    std::fs::create_dir(&project).unwrap();
    let mut connect = world.client_command(program("mcp-tray"));
    let mut peer = Peer::start(
        connect.args(["connect", "fx"]).current_dir(&project).env("FROM_CLIENT", "yes"),
    )
    .initialized();
    let facts = peer.whoami();
    assert_eq!((&facts["cwd"], &facts["env"]["FROM_CLIENT"]), (&json!(project), &json!("yes")));
    assert!(
        facts["env"]["DBUS_SESSION_BUS_ADDRESS"].is_null(),
        "the hub's own environment must not leak"
    );
    assert_ne!(facts["pid"], world.connect("fx").whoami()["pid"]);

    world.ok(&["set", "servers.fx.cwd", "~/project"]);
    assert_eq!(world.connect("fx").whoami()["cwd"], json!(project));
}

#[test]
fn requests_piped_in_are_answered_before_connect_exits() {
    let world = World::bare();
    let (python, server) = (python(), fixture("server.py"));
    let ping = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
    // A busy machine may not start the server within the time that its last calls are given.
    until("an answer", || {
        let ran = world.run(&["connect", "adhoc", "--", &python, &server], ping);
        assert!(ran.ok);
        ran.stdout == "{\"jsonrpc\": \"2.0\", \"id\": 1, \"result\": {}}\n"
    });
    assert_eq!(world.log("server:adhoc outcome:ok").len(), 1);
}
