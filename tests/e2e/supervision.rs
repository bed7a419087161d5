//! Never twice, and nothing left behind.

use mcp_tray_tests::{Peer, World, children, is_alive, kill, program, python, until};
use serde_json::{Value, json};

fn strays(peer: &mut Peer) -> Vec<u64> {
    let pids: Vec<u64> =
        serde_json::from_value(peer.call("strays", json!({}))["structuredContent"]["pids"].take())
            .unwrap();
    assert!(pids.iter().copied().all(is_alive));
    pids
}

fn begin_and_be_seen(world: &World, peer: &mut Peer, tool: &str) -> u64 {
    let id = peer.begin_call(tool, json!({}));
    until("the server to see the call", || world.witnessed().contains(tool));
    id
}

fn outcomes(world: &World, query: &str) -> Vec<Value> {
    world.log(query).iter().map(|row| row["outcome"].clone()).collect()
}

#[test]
fn a_crash_fails_the_calls_in_flight_and_the_server_comes_back_with_its_session() {
    let world = World::bare().with_fixture();
    let mut peer = world.connect("fx");
    peer.request("resources/subscribe", json!({ "uri": "note:1" }));
    let before = peer.whoami()["pid"].clone();
    let (hanging, crashing) =
        (peer.begin_call("hang", json!({})), peer.begin_call("crash", json!({})));
    assert_eq!(peer.error_code(hanging), "server_failed");
    let message = peer.reply(crashing)["error"]["message"].to_string();
    assert!(message.contains("exit status: 1") && message.contains("dying with"), "{message}");

    assert_eq!(peer.notification("notifications/resources/updated")["params"]["uri"], "note:1");
    assert_ne!(peer.whoami()["pid"], before);
    let seen = |text: &str| world.witnessed().matches(text).count();
    assert_eq!(
        [seen("\"initialize\""), seen("initialized"), seen("note:1"), seen("hang"), seen("crash")],
        [2, 2, 2, 1, 1]
    );
    assert_eq!(outcomes(&world, "tool:hang"), ["interrupted"]);
    let server = world.server("fx");
    assert_eq!((&server["state"], &server["restarts"]), (&json!("running"), &json!(1)));
}

#[test]
fn long_lines_which_connect_sends_before_parsing_are_answered_once() {
    let world = World::bare().with_fixture();
    let (mut peer, text) = (world.connect("fx"), "long ".repeat(100_000));
    assert_eq!(peer.call("echo", json!({ "text": text }))["content"][0]["text"], text);
    let hanging = peer.begin_call("hang", json!({ "text": text }));
    until("the server to see it", || world.witnessed().contains("hang"));
    kill(world.hub_pid());
    let next: serde_json::Value = serde_json::from_str(&peer.line()).unwrap();
    assert_eq!(
        (&next["id"], &next["error"]["data"]["code"]),
        (&json!(hanging), &json!("hub_lost"))
    );
}

#[test]
fn connect_outlives_a_killed_hub_and_the_next_hub_clears_up() {
    let world = World::bare().with_fixture();
    let mut peer = world.connect("fx");
    let pids = strays(&mut peer);
    let frozen = begin_and_be_seen(&world, &mut peer, "freeze");
    kill(world.hub_pid());
    assert_eq!(peer.error_code(frozen), "hub_lost");

    assert_eq!(peer.call("echo", json!({ "text": "back" }))["content"][0]["text"], "back");
    assert!(!pids.into_iter().any(is_alive));
    assert_eq!(world.witnessed().matches("freeze").count(), 1);
    assert_eq!(outcomes(&world, "tool:freeze"), ["interrupted"]);
    assert_eq!(world.log("tool:echo")[0]["client"], "test");
}

#[test]
fn a_killed_hubs_servers_end_with_no_other_hub_and_failing_that_with_the_next() {
    for kills_warden in [false, true] {
        let world = World::bare().with_fixture();
        let mut peer = world.connect("fx");
        let pids = strays(&mut peer);
        begin_and_be_seen(&world, &mut peer, "freeze");
        let hub = world.hub_pid();
        if kills_warden {
            kill(children(hub, "tree-warden")[0]);
        }
        kill(hub);
        if kills_warden {
            assert!(pids.iter().copied().all(is_alive));
            world.ok(&["hub", "start"]);
        }
        until("the tree to end", || !pids.iter().copied().any(is_alive));
        assert_eq!(world.json(&["hub", "status"])["running"], kills_warden);
    }
}

#[test]
fn subscriptions_return_as_soon_as_a_hub_does() {
    let world = World::bare().with_fixture();
    let mut peer = world.connect("fx");
    peer.request("resources/subscribe", json!({ "uri": "note:1" }));
    world.ok(&["hub", "stop"]);
    assert_eq!(world.json(&["hub", "status"])["running"], false);
    world.ok(&["hub", "start"]);
    assert_eq!(peer.notification("notifications/resources/updated")["params"]["uri"], "note:1");
}

#[test]
fn the_whole_tree_ends_when_its_client_leaves_or_is_killed() {
    for is_killed in [false, true] {
        let world = World::bare().with_fixture();
        let mut peer = world.connect("fx");
        let pids = strays(&mut peer);
        begin_and_be_seen(&world, &mut peer, "freeze");
        // More than a pipe holds, for a server that no longer reads.
        peer.begin_call("echo", json!({ "text": "x".repeat(1 << 20) }));
        if is_killed {
            kill(peer.pid());
        } else {
            assert!(peer.finish().success());
        }
        until("the tree to end", || !pids.iter().copied().any(is_alive));
        assert_eq!(outcomes(&world, "tool:freeze"), ["interrupted"]);
    }
}

#[test]
fn stop_start_and_restart_leave_the_connection_open() {
    let world = World::bare().with_fixture();
    let mut peer = world.connect("fx");
    let first = peer.whoami()["pid"].as_u64().unwrap();
    let hanging = begin_and_be_seen(&world, &mut peer, "hang");
    assert_eq!(world.json(&["stop", "fx"])["state"], "stopped");
    assert_eq!(peer.error_code(hanging), "server_stopped");
    until("the server to end", || !is_alive(first));

    world.ok(&["hub", "stop"]);
    peer.request("ping", json!({}));
    let refused = peer.begin_call("whoami", json!({}));
    assert_eq!(peer.error_code(refused), "server_stopped", "it stays stopped under a new hub");

    world.ok(&["start", "fx"]);
    let second = peer.whoami()["pid"].clone();
    world.ok(&["restart", "fx"]);
    assert_ne!(peer.whoami()["pid"], second);
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let world = World::bare();
    let added = world.run(&["add", "missing", "--", "no-such-command"], "");
    assert!(added.ok && added.stderr.contains("warning"), "{}", added.stderr);
    world.ok(&["add", "broken", "--", &python(), "-c", "import no_such_module"]);
    for (name, cause) in
        [("missing", "/usr/bin"), ("broken", "No module named"), ("unsaved", "No server is called")]
    {
        let mut peer =
            Peer::start(world.client_command(program("mcp-tray")).args(["connect", name]));
        let reply = peer.initialize("test");
        assert!(reply["error"]["message"].as_str().unwrap().contains(cause), "{reply}");
        assert_eq!(peer.finish().success(), name != "unsaved");
    }
    assert_eq!(world.server("broken")["state"], "failing");
}

#[test]
fn a_command_is_found_on_the_login_shells_path() {
    let world = World::bare();
    std::fs::create_dir(world.home.join("tools")).unwrap();
    std::os::unix::fs::symlink(python(), world.home.join("tools/hidden-python")).unwrap();
    world.ok(&["add", "early", "--", "hidden-python"]);
    std::fs::write(world.home.join(".profile"), "echo Welcome\nPATH=\"$HOME/tools:$PATH\"\n")
        .unwrap();
    world.ok(&["add", "fx", "--", "hidden-python", &mcp_tray_tests::fixture("server.py")]);
    assert!(world.connect("fx").whoami()["env"]["PATH"].as_str().unwrap().contains("/tools"));
}

#[test]
fn clients_that_start_together_share_one_hub() {
    let world = World::bare().with_fixture();
    world.ok(&["hub", "stop"]);
    let _peers: Vec<Peer> = std::thread::scope(|scope| {
        let starting: Vec<_> = (0..6).map(|_| scope.spawn(|| world.connect("fx"))).collect();
        starting.into_iter().map(|peer| peer.join().unwrap()).collect()
    });
    assert_eq!(world.json(&["hub", "status"])["connections"], 6);
}

#[test]
fn a_hub_gives_way_to_a_newer_program_once_no_call_is_in_flight() {
    let world = World::bare().with_fixture();
    let ask_as = |version| world.ask_hub_as(version, json!({ "GetStatus": {} })).0;
    let (hub, mut peer) = (world.hub_pid(), world.connect("fx"));
    assert!(ask_as("0.0.1").contains("\"pid\""));
    let hanging = begin_and_be_seen(&world, &mut peer, "hang");
    assert!(ask_as("99.0.0").contains("\"pid\""));
    assert_eq!(world.hub_pid(), hub);

    peer.cancel(hanging);
    until("the old hub to end", || !is_alive(hub));
    peer.request("ping", json!({}));
    peer.whoami();
    assert!(ask_as("99.0.0").contains("hub_outdated"));
}

#[test]
fn a_hub_ends_with_its_data_folder_however_long_that_path_is() {
    let mut world = World::bare();
    let data = world.home.join("long".repeat(40));
    world.env.push(("MCP_TRAY_HOME".into(), data.to_str().unwrap().into()));
    let hub = world.json(&["hub", "start"])["pid"].as_u64().unwrap();
    // The hub may write to its log while this deletes.
    until("the folder to go", || std::fs::remove_dir_all(&data).is_ok());
    until("the hub to end", || !is_alive(hub));
}

#[test]
fn a_call_that_times_out_is_cancelled_upstream_and_answered_once() {
    let world = World::bare().with_fixture();
    world.ok(&["set", "servers.fx.timeout_seconds", "1"]);
    let mut peer = world.connect("fx");
    let late = peer.begin_call("late", json!({ "seconds": 2 }));
    assert_eq!(peer.error_code(late), "call_timed_out");
    until("the cancellation", || world.witnessed().contains("notifications/cancelled"));
    world.ok(&["set", "servers.fx.timeout_seconds", "60"]);
    peer.whoami();
    assert_eq!(
        (peer.overheard.len(), outcomes(&world, "tool:late")),
        (0, vec![json!("interrupted")])
    );
}

#[test]
fn list_shows_uptime_memory_and_clients() {
    let world = World::bare().with_fixture();
    let _peer = world.connect("fx");
    let server = world.server("fx");
    assert!(
        server["up_since"].is_string() && server["memory_bytes"].as_u64() > Some(1 << 20),
        "{server}"
    );
    assert_eq!(server["clients"], json!(["test"]));
}

#[test]
fn only_a_container_that_we_started_is_stopped_also_after_a_killed_hub() {
    let world = World::bare();
    std::os::unix::fs::symlink(mcp_tray_tests::fixture("docker.sh"), world.home.join("docker"))
        .unwrap();
    std::fs::create_dir(world.home.join("containers")).unwrap();
    std::fs::write(world.home.join("containers/theirs"), "other").unwrap();
    let docker = world.home.join("docker");
    world.ok(&[
        "add",
        "box",
        "--",
        docker.to_str().unwrap(),
        "run",
        "-i",
        &mcp_tray_tests::fixture("server.py"),
    ]);
    let running = || std::fs::read_dir(world.home.join("containers")).unwrap().count();
    for kills_hub in [false, true] {
        let peer = world.connect("box");
        assert_eq!(running(), 2);
        if kills_hub {
            kill(world.hub_pid());
        }
        drop(peer);
        world.ok(&["hub", "start"]);
        until("our container to stop", || running() == 1);
    }
    assert!(world.home.join("containers/theirs").exists());
}

#[test]
fn an_appimages_variables_do_not_reach_servers() {
    let world = World::bare().with_fixture();
    let mut connect = world.client_command(program("mcp-tray"));
    let bundled = [
        ("APPIMAGE", "/apps/x"),
        ("APPDIR", "/mnt/x"),
        ("PYTHONHOME", "/mnt/x/usr/"),
        ("LD_LIBRARY_PATH", "/mnt/x/lib:/my/lib:"),
    ];
    let env =
        Peer::start(connect.args(["connect", "fx"]).envs(bundled)).initialized().whoami()["env"]
            .take();
    assert_eq!(bundled.map(|(name, _)| env[name].as_str()), [None, None, None, Some("/my/lib")]);
}

#[test]
fn a_mended_setting_replaces_a_server_that_came_back_silent_and_loses_no_call() {
    let world = World::bare().with_fixture();
    let mut peer = world.connect("fx");
    let first = peer.whoami()["pid"].take();
    let silent = ["-c", "import time; time.sleep(100)"];
    world.ok(&["set", "servers.fx.args", &json!(silent).to_string()]);
    until("the silent one", || world.server("fx")["pids"].get(0).is_some_and(|pid| *pid != first));

    let waiting = peer.begin_call("echo", json!({ "text": "kept" }));
    until("the call to wait", || world.log("tool:echo outcome:pending").len() == 1);
    world.ok(&[
        "set",
        "servers.fx.args",
        &json!([mcp_tray_tests::fixture("server.py")]).to_string(),
    ]);
    assert_eq!(peer.reply(waiting)["result"]["content"][0]["text"], "kept");
    assert_eq!(world.witnessed().matches("kept").count(), 1);
}

#[test]
fn a_second_process_that_fails_leaves_no_mark_on_one_that_runs() {
    let world = World::bare();
    let server = mcp_tray_tests::fixture("server.py");
    world.ok(&["add", "single", "--", "flock", "--nonblock", "lock", &python(), &server]);
    let _first = world.connect("single");
    world.fails(&["call", "single", "whoami"], "server_failed");
    until("the mark to go", || world.server("single")["state"] == "running");
}

#[test]
fn a_mended_setting_replaces_a_server_that_never_answered_its_first_handshake() {
    let world = World::bare();
    let script = format!("sleep $DELAY; exec python3 '{}'", mcp_tray_tests::fixture("server.py"));
    world.ok(&["add", "slow", "--env", "DELAY=100", "--", "sh", "-c", &script]);
    let mut peer = Peer::start(&mut world.cli(&["connect", "slow"]));
    let hello = peer.begin("initialize", json!({ "protocolVersion": "2025-11-25" }));
    until("the handshake to wait", || {
        world.log("outcome:pending").len() == 1 && world.server("slow")["state"] == "running"
    });
    world.ok(&["set", "servers.slow.env.DELAY", "'0'"]);
    assert_eq!(peer.reply(hello)["result"]["serverInfo"]["name"], "fixture");
    assert_eq!(outcomes(&world, ""), ["ok"]);
}
