//! Warm workers leave no trace.

use mcp_tray_tests::{World, is_alive, until};
use serde_json::Value;

use super::workdir;

fn number(ran: Value) -> u64 {
    ran["stdout"].as_str().unwrap().trim().parse().unwrap()
}

#[test]
fn no_state_passes_from_one_run_to_the_next() {
    let world = World::bare();
    let mut peer = world.connect("mini-cc");
    let spoil = "import builtins, numpy, os, resource, signal, sys, tempfile
builtins.left = numpy.left = 1; os.umask(0o777); os.chdir('/'); os.set_blocking(1, False)
resource.setrlimit(resource.RLIMIT_NOFILE, (300, 300)); temp = tempfile.gettempdir()
os.mkdir(temp + '/locked'); os.chmod(temp, 0o500); os.open('/dev/shm/left', os.O_RDWR | os.O_CREAT | os.O_EXCL)
os.write(200, b'ready\\nready\\nhalf a li')
for attempt in (lambda: os.kill(os.getppid(), signal.SIGSTOP), lambda: os.killpg(os.getppid(), signal.SIGSTOP), lambda: open(sys.path[0] + '/support/tracer.py', 'a')):
    try: attempt(); print('reached')
    except OSError: pass
sys.exit(0)";
    let look = "import builtins, numpy, os, resource, tempfile
print(hasattr(builtins, 'left'), hasattr(numpy, 'left'), os.umask(0), os.getcwd(), os.get_blocking(1), resource.getrlimit(resource.RLIMIT_NOFILE))
print(os.listdir(tempfile.gettempdir()), os.stat(tempfile.gettempdir()).st_mode & 0o700, os.getppid())
os.open('/dev/shm/left', os.O_RDWR | os.O_CREAT | os.O_EXCL)";
    let fresh = peer.execute("python", look);
    assert_eq!(fresh["exit_code"], 0, "{fresh}");
    let spoiled = peer.execute("python", spoil);
    assert_eq!((&spoiled["stdout"], &spoiled["stderr"]), (&"".into(), &"".into()));
    assert_eq!(peer.execute("python", look), fresh);

    for draw in [
        "import numpy; print(numpy.random.randint(2**62))",
        "import pandas, random; print(random.getrandbits(62))",
    ] {
        assert_ne!(number(peer.execute("python", draw)), number(peer.execute("python", draw)));
    }
    let count = "globalThis.runs = (globalThis.runs ?? 0) + 1; console.log(runs)";
    assert_eq!([(); 3].map(|()| number(peer.execute("javascript", count))), [1; 3]);
}

#[test]
fn a_file_in_the_folder_wins_over_a_preloaded_module() {
    let world = World::bare();
    let mut peer = world.connect("mini-cc");
    let code = "import numpy; print(numpy.pi)";
    assert!(peer.execute("python", code)["stdout"].to_string().contains("3.14"));
    std::fs::write(workdir(&world).join("numpy.py"), "pi = 3").unwrap();
    assert_eq!(peer.execute("python", code)["stdout"], "3\n");
}

#[test]
fn a_fork_server_is_reused_replaced_if_it_dies_and_ended_when_idle() {
    let parent = "import os; print(os.getppid())";
    let world = World::bare();
    let mut peer = world.connect("mini-cc");
    let server = number(peer.execute("python", parent));
    assert_eq!(number(peer.execute("python", parent)), server);
    mcp_tray_tests::kill(server);
    assert_ne!(number(peer.execute("python", parent)), server);

    let server = number(world.connect("mini-cc").execute("python", parent));
    until("the fork server to end with its client", || !is_alive(server));

    world.ok(&["set", "mini-cc.idle_seconds", "1"]);
    let server = number(peer.execute("python", parent));
    until("the idle fork server to end", || !is_alive(server));
}

#[test]
fn a_run_that_a_restart_cuts_short_leaves_no_script_in_the_folder() {
    let world = World::bare();
    let (folder, mut peer) = (workdir(&world), world.connect("mini-cc"));
    let code = "import time; open('started', 'w').write(__file__); time.sleep(100)";
    peer.begin_call(
        "execute_code",
        serde_json::json!({ "language": "python", "code": code, "timeout_seconds": 200 }),
    );
    let names = || Vec::from_iter(folder.read_dir().unwrap().map(|it| it.unwrap().file_name()));
    until("the run", || names().len() == 2);
    world.ok(&["restart", "mini-cc"]);
    until("the script to go", || names() == ["started"]);
}
