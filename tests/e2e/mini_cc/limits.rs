use mcp_tray_tests::{World, eventually, is_alive, until};
use serde_json::json;

use super::{text, workdir};

#[test]
fn a_timeout_ends_the_whole_tree_and_keeps_what_was_printed() {
    let world = World::bare();
    let code = "import os, time\nif os.fork() == 0:\n    os.setsid()\n    if os.fork(): os._exit(0)\n    print(os.getpid(), end='')\ntime.sleep(100)";
    let mut peer = world.connect("mini-cc");
    let call = peer.begin(
        "tools/call",
        json!({ "name": "execute_code", "arguments": { "language": "python", "code": code, "timeout_seconds": 3 }, "_meta": { "progressToken": "p" } }),
    );
    assert_eq!(peer.notification("notifications/progress")["params"]["progressToken"], "p");
    let result = peer.reply(call)["result"].take();
    let report = &result["structuredContent"];
    assert_eq!((&report["stopped_by"], &result["isError"]), (&json!("timeout"), &json!(true)));
    assert!(!is_alive(report["stdout"].as_str().unwrap().parse().unwrap()));
    assert_eq!(peer.execute("python", "print(1)")["stdout"], "1\n");
}

#[test]
fn each_limit_stops_a_run_and_says_so() {
    let world = World::bare();
    for (key, value) in
        [("memory_mb", "150"), ("processes", "8"), ("file_mb", "1"), ("output_kb", "2")]
    {
        world.ok(&["set", &format!("mini-cc.{key}"), value]);
    }
    assert!(
        world
            .fails(&["set", "mini-cc.timeout_seconds", "301"], "invalid_input")
            .contains("from 1 to 300")
    );
    let mut peer = world.connect("mini-cc");
    for (language, code, why) in [
        ("python", "import time; print('go'); x = b'x' * (300 << 20); time.sleep(30)", "memory"),
        ("python", "print('go'); x = bytearray(1 << 40)", "memory"),
        (
            "python",
            "import os, time; print('go'); os.fork(); os.fork(); x = b'x' * (60 << 20); time.sleep(30)",
            "memory",
        ),
        (
            "python",
            "import ctypes, threading, time; print('go'); threading.Timer(0.1, lambda: (b'x' * (300 << 20) * 1 or 0, time.sleep(30))).start(); ctypes.CDLL(None).pthread_exit(0)",
            "memory",
        ),
        (
            "javascript",
            "console.log('go'); for (const all = []; ; ) all.push(Buffer.alloc(1 << 20, 1));",
            "memory",
        ),
        (
            "python",
            "import subprocess as s; print('go'); [it.wait() for it in [s.Popen(['sleep', '30']) for _ in range(20)]]",
            "processes",
        ),
        ("python", "print('go'); open('big', 'wb').write(bytes(2 << 20))", "file_size"),
        ("ruby", "puts 'go'; File.write('big', 'x' * (2 << 20))", "file_size"),
    ] {
        let ran = peer.execute(language, code);
        assert_eq!(
            (&ran["stdout"], &ran["stopped_by"]),
            (&json!("go\n"), &json!(why)),
            "{code}: {ran}"
        );
    }
    let shared = "import os, time; x = b'x' * (60 << 20); pids = [os.fork() or (time.sleep(0.3), os._exit(0)) for _ in range(4)]; [os.wait() for _ in pids]";
    assert_eq!(peer.execute("python", shared)["exit_code"], 0, "pages that are shared count once");

    let flood = peer.execute("python", "print('head' + 'x' * 5_000_000 + 'tail', end='')");
    assert_eq!(
        flood["stdout"],
        format!("head{0}\n[… 4998008 bytes cut …]\n{0}tail", "x".repeat(996))
    );
}

#[test]
fn calls_run_side_by_side_up_to_a_bound_and_cancelling_ends_one() {
    let world = World::bare();
    world.ok(&["set", "mini-cc.parallel_runs", "2"]);
    let (folder, mut peer) = (workdir(&world), world.connect("mini-cc"));
    let mut begin = |name: &str| {
        let code =
            format!("import os, time\nos.symlink(str(os.getpid()), '{name}'); time.sleep(200)");
        peer.begin_call(
            "execute_code",
            json!({ "language": "python", "code": code, "timeout_seconds": 250 }),
        )
    };
    let pid =
        |name: &str| std::fs::read_link(folder.join(name)).ok()?.to_str()?.parse::<u64>().ok();
    let (first, _) = (begin("first"), begin("second"));
    let (running, _) = eventually("both runs", || pid("first").zip(pid("second")));
    begin("third");
    peer.call("refresh_file_list", json!({}));
    assert_eq!(pid("third"), None);

    peer.cancel(first);
    until("the third to take the first's place", || !is_alive(running) && pid("third").is_some());
}

#[test]
fn bad_arguments_get_a_code_a_cause_and_a_fix() {
    let world = World::bare();
    let mut peer = world.connect("mini-cc");
    for (arguments, cause) in [
        (json!({ "language": "python" }), "missing field `code`"),
        (json!({ "language": "cobol", "code": "" }), "language: unknown variant `cobol`"),
        (json!({ "language": "python", "code": 1 }), "code: invalid type"),
        (json!({ "language": "python", "code": "", "stdin": "" }), "unknown field `stdin`"),
        (json!({ "language": "python", "code": "", "timeout_seconds": 301 }), "at most 300"),
    ] {
        let result = peer.call("execute_code", arguments);
        assert!(
            result["isError"] == true
                && text(&result).contains(cause)
                && text(&result).ends_with("[invalid_input]"),
            "{result}"
        );
    }
}
