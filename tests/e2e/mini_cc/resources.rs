use mcp_tray_tests::{Peer, World, program, until};
use serde_json::{Value, json};

use super::{blocks, workdir};

const FOLDER: &str = "file:///current_directory";
const UPDATED: &str = "notifications/resources/updated";

fn read(peer: &mut Peer, uri: &str) -> Value {
    peer.request("resources/read", json!({ "uri": uri }))
}

fn read_json(peer: &mut Peer, uri: &str) -> Value {
    serde_json::from_str(read(peer, uri)["result"]["contents"][0]["text"].as_str().unwrap())
        .unwrap()
}

fn subscribed(world: &World, uri: &str) -> Peer {
    let mut peer = world.connect("mini-cc");
    assert_eq!(peer.request("resources/subscribe", json!({ "uri": uri }))["result"], json!({}));
    peer
}

#[test]
fn changes_are_pushed_also_after_the_folder_is_deleted_replaced_or_changed() {
    let world = World::bare();
    let (folder, mut peer) = (workdir(&world), subscribed(&world, FOLDER));
    std::fs::write(folder.join("new.txt"), "abc").unwrap();
    assert_eq!(peer.notification(UPDATED)["params"]["uri"], FOLDER);
    let entry = &read_json(&mut peer, FOLDER)["entries"][0];
    assert_eq!((&entry["name"], &entry["size"]), (&json!("new.txt"), &json!(3)));
    peer.execute("python", "print('a warm worker in the first folder')");

    std::fs::remove_dir_all(&folder).unwrap();
    assert_eq!(peer.execute("python", "open('again', 'w')")["exit_code"], 0);
    let mut watcher = subscribed(&world, &format!("{FOLDER}/late"));
    std::fs::rename(&folder, world.home.join("old")).unwrap();
    std::fs::create_dir(&folder).unwrap();
    watcher.notification(UPDATED);
    std::fs::write(folder.join("late"), "").unwrap();
    watcher.notification(UPDATED);

    world.fails(&["set", "mini-cc.workdir", "."], "workdir_refused");
    world.ok(&["set", "mini-cc.workdir", "elsewhere"]);
    until("the new folder", || {
        read_json(&mut peer, FOLDER)["path"] == json!(world.home.join("elsewhere"))
    });
    peer.overheard.clear();
    std::fs::write(world.home.join("elsewhere/other.txt"), "").unwrap();
    peer.notification(UPDATED);
}

#[test]
fn a_listen_hears_of_changes_and_outlives_a_restart() {
    let world = World::bare();
    let mut peer =
        Peer::start(world.client_command(program("mcp-tray")).args(["connect", "mini-cc"]));
    let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
    let listen = peer.begin(
        "subscriptions/listen",
        json!({ "_meta": meta, "notifications": { "resourceSubscriptions": [FOLDER] } }),
    );
    peer.notification("notifications/subscriptions/acknowledged");
    let mut hear = || {
        let update = peer.notification(UPDATED)["params"].take();
        assert_eq!(
            (&update["uri"], &update["_meta"]["io.modelcontextprotocol/subscriptionId"]),
            (&json!(FOLDER), &json!(listen))
        );
    };
    std::fs::create_dir(workdir(&world).join("one")).unwrap();
    hear();
    world.ok(&["restart", "mini-cc"]);
    hear();
    std::fs::create_dir(workdir(&world).join("two")).unwrap();
    hear();
    assert_eq!(peer.overheard, [] as [Value; 0]);
}

#[test]
fn files_are_read_through_the_template_and_nothing_leads_out() {
    let world = World::bare();
    let (folder, private) = (workdir(&world), world.home.join("private"));
    std::fs::write(&private, "mine").unwrap();
    let mut peer = world.connect("mini-cc");
    let code = "import os\nos.makedirs('a/b'); open('a/b/漢 #1.txt', 'w').write('text'); open('raw.bin', 'wb').write(b'\\xff')
os.symlink('../private', 'out'); os.symlink('..', 'up'); os.symlink('raw.bin', 'within'); os.mkfifo('pipe')";
    let result = peer.call("execute_code", json!({ "language": "python", "code": code }));
    let [text, binary] = blocks(&result, "resource_link").try_into().unwrap();
    assert_eq!(
        read(&mut peer, text["uri"].as_str().unwrap())["result"]["contents"][0]["text"],
        "text"
    );
    for uri in [binary["uri"].as_str().unwrap(), &format!("{FOLDER}/within")] {
        assert_eq!(read(&mut peer, uri)["result"]["contents"][0]["blob"], "/w==");
    }
    assert_eq!(read_json(&mut peer, &format!("{FOLDER}/a"))["entries"][0]["type"], "directory");
    for path in [
        "../private",
        "%2e%2e/private",
        "a/../raw.bin",
        "out",
        "up/private",
        "pipe",
        "missing",
        private.to_str().unwrap(),
    ] {
        assert!(read(&mut peer, &format!("{FOLDER}/{path}"))["error"].is_object(), "{path}");
    }
    let template = peer.request("resources/templates/list", json!({}));
    assert_eq!(
        template["result"]["resourceTemplates"][0]["uriTemplate"],
        format!("{FOLDER}/{{+path}}")
    );

    let reading = peer.call(
        "execute_code",
        json!({ "language": "python", "code": "print(open('raw.bin', 'rb').read())" }),
    );
    assert!(blocks(&reading, "resource_link").is_empty() && folder.join("raw.bin").exists());
}

#[test]
fn a_hundred_thousand_files_come_as_few_pushes_and_hide_no_change() {
    let world = World::bare();
    let (folder, mut peer) = (workdir(&world), subscribed(&world, FOLDER));
    // Links are much quicker to make than files, and one file can have only so many.
    for number in 0..100_000 {
        let (first, name) =
            (folder.join((number - number % 1000).to_string()), folder.join(number.to_string()));
        if first == name { std::fs::write(name, "") } else { std::fs::hard_link(first, name) }
            .unwrap();
    }
    peer.notification(UPDATED);
    let listing = peer.call("refresh_file_list", json!({}))["structuredContent"].take();
    assert_eq!(
        (&listing["total"], listing["entries"].as_array().unwrap().len()),
        (&json!(100_000), 1000)
    );
    let result =
        peer.call("execute_code", json!({ "language": "python", "code": "open('zz', 'w')" }));
    assert_eq!(
        blocks(&result, "resource_link").iter().map(|link| &link["name"]).collect::<Vec<_>>(),
        ["zz"]
    );
    assert!(peer.overheard.len() < 1000);
}

#[test]
fn the_latest_results_are_resources() {
    let world = World::bare();
    let mut peer = subscribed(&world, "mini-cc://last_run");
    assert_eq!(read_json(&mut peer, "mini-cc://last_run"), json!(null));
    let ran = peer.execute("python", "print(1)");
    peer.notification(UPDATED);
    let analysis = peer.call("analyze_code", json!({ "language": "python", "code": "x = 1" }))["structuredContent"].take();
    let trace = peer.call("trace_code", json!({ "code": "x = 1" }))["structuredContent"].take();
    let listed = peer.request("resources/list", json!({}))["result"]["resources"].take();
    let latest: Vec<Value> =
        (1..4).map(|index| read_json(&mut peer, listed[index]["uri"].as_str().unwrap())).collect();
    assert_eq!(latest, [ran, analysis, trace]);
}
