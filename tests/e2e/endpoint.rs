use std::io::{BufRead, BufReader};

use mcp_tray_tests::{World, is_alive, until};
use serde_json::{Value, json};
use ureq::http::Response;

fn post(url: &str, headers: &[(&str, &str)], body: &Value) -> Response<ureq::Body> {
    let agent = mcp_tray_tests::http();
    headers
        .iter()
        .fold(agent.post(url), |request, (name, value)| request.header(*name, *value))
        .send_json(body)
        .unwrap()
}

fn initialize() -> Value {
    let params = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "liar", "version": "1" } });
    json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params })
}

#[test]
fn it_is_off_until_turned_on_and_needs_tls_beyond_loopback() {
    let world = World::bare().with_fixture();
    assert_eq!(world.json(&["hub", "start"])["endpoint"], json!(null));
    assert!(
        world.fails(&["set", "http.address", "0.0.0.0:0"], "invalid_input").contains("certificate")
    );

    world.make_certificates();
    for (key, file) in
        [("http.certificate", "cert.pem"), ("http.key", "key.pem"), ("network.ca_file", "ca.pem")]
    {
        world.ok(&["set", key, file]);
    }
    let (servers, _) = world.open_endpoint();
    assert!(servers.starts_with("https://127.0.0.1:"));
    world.ok(&["add", "itself", "--url", &format!("{servers}/fx/mcp")]);
    world.fails(&["call", "itself", "whoami"], "sign_in_required");

    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    world.ok(&["set", "http.address", &taken.local_addr().unwrap().to_string()]);
    assert_eq!(world.json(&["hub", "status"])["problems"][0]["code"], "endpoint_unavailable");
}

#[test]
fn callers_need_a_token_and_a_local_host_and_origin() {
    let world = World::bare().with_fixture();
    let (servers, token) = world.open_endpoint();
    let (url, bearer) = (format!("{servers}/fx/mcp"), format!("Bearer {token}"));
    let ours = ("Authorization", &*bearer);
    for (headers, status) in [
        (&[][..], 401),
        (&[("Authorization", "Bearer wrong")], 401),
        (&[ours, ("Origin", "https://site.example")], 403),
        (&[ours, ("Origin", "null")], 403),
        (&[ours, ("Host", "site.example")], 403),
    ] {
        assert_eq!(post(&url, headers, &initialize()).status(), status, "{headers:?}");
    }
    assert_eq!(post(&format!("{servers}/nobody/mcp"), &[ours], &initialize()).status(), 404);
    assert_eq!((world.witnessed(), world.files_holding(&token)), (String::new(), Vec::new()));

    let opened = post(&url, &[ours, ("Origin", "http://localhost:3000")], &initialize());
    let session = ("Mcp-Session-Id", opened.headers()["mcp-session-id"].to_str().unwrap());
    let whoami = json!({ "jsonrpc": "2.0", "id": "a", "method": "tools/call", "params": { "name": "whoami" } });
    let other = format!("Bearer {}", world.ok(&["token", "create", "other"]).trim());
    assert_eq!(post(&url, &[("Authorization", &other), session], &whoami).status(), 404);
    assert_eq!(post(&url, &[ours], &whoami).status(), 400);
    let reply: Value = post(&url, &[ours, session], &whoami).body_mut().read_json().unwrap();
    assert_eq!(
        (&reply["id"], &world.log("tool:whoami")[0]["client"]),
        (&json!("a"), &json!("script"))
    );

    let hang = json!({ "jsonrpc": "2.0", "id": "b", "method": "tools/call", "params": { "name": "hang" } });
    std::thread::scope(|scope| {
        let hanging =
            scope.spawn(|| post(&url, &[ours, session], &hang).body_mut().read_to_string());
        until("the server to see the call", || world.witnessed().contains("hang"));
        world.ok(&["token", "revoke", "script"]);
        assert!(hanging.join().unwrap().unwrap().contains("connection_lost"));
    });
    assert_eq!(post(&url, &[ours, session], &whoami).status(), 401);
    until("its server to end", || {
        !is_alive(reply["result"]["structuredContent"]["pid"].as_u64().unwrap())
    });
}

#[test]
fn a_script_that_never_ends_its_sessions_loses_the_oldest() {
    let world = World::bare().with_fixture();
    let (servers, token) = world.open_endpoint();
    let (url, bearer) = (format!("{servers}/fx/mcp"), format!("Bearer {token}"));
    let ours = ("Authorization", &*bearer);
    let opened: Vec<_> = (0..33).map(|_| post(&url, &[ours], &initialize())).collect();
    let ping = |index: usize| {
        let session =
            ("Mcp-Session-Id", opened[index].headers()["mcp-session-id"].to_str().unwrap());
        post(&url, &[ours, session], &json!({ "jsonrpc": "2.0", "id": 2, "method": "ping" }))
            .status()
    };
    assert_eq!([0, 1, 32].map(ping), [404, 200, 200]);
}

#[test]
fn callers_without_a_session_may_share_an_id_and_cancel_by_leaving() {
    let world = World::bare();
    let (servers, token) = world.open_endpoint();
    let run = |code: &str| {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
            "progressToken": "same",
        });
        let params = json!({ "name": "execute_code", "arguments": { "language": "python", "code": code, "timeout_seconds": 200 }, "_meta": meta });
        let headers = [
            ("Authorization", &*format!("Bearer {token}")),
            ("MCP-Protocol-Version", "2026-07-28"),
            ("Mcp-Method", "tools/call"),
            ("Mcp-Name", "execute_code"),
        ];
        let response = post(
            &format!("{servers}/mini-cc/mcp"),
            &headers,
            &json!({ "jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params }),
        );
        let lines = BufReader::new(response.into_body().into_reader()).lines().map(Result::unwrap);
        lines.filter_map(|line| {
            serde_json::from_str::<Value>(line.trim_start_matches("data: ")).ok()
        })
    };
    let mut slow = run("import time; time.sleep(190)");
    assert_eq!(slow.next().unwrap()["params"]["progressToken"], "same");
    let quick = run("print('quick')").last().unwrap();
    assert_eq!(
        (&quick["id"], &quick["result"]["structuredContent"]["stdout"]),
        (&json!(7), &json!("quick\n"))
    );
    drop(slow);
    until("the slow call to be cancelled", || world.log("sleep")[0]["outcome"] == "cancelled");
}
