//! Code runs confined or not at all.

use std::collections::BTreeMap;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use mcp_tray_tests::{Daemon, Peer, World, fixture, is_alive, kill, program, until};
use serde_json::{Value, json};

use super::{text, workdir};

const NOBODY: u32 = 65534;
/// Runs its arguments where no further namespace can be made.
const WITHOUT_NAMESPACES: [&str; 5] = [
    "--map-root-user",
    "sh",
    "-c",
    "echo 0 > /proc/sys/user/max_user_namespaces && exec \"$@\"",
    "sh",
];

/// A user with things outside the working folder that code should not reach.
struct Scene {
    world: World,
    /// Whom to become, if the tests run as root.
    user: Option<u32>,
    private: PathBuf,
    code: String,
    _victim: Daemon,
    _listeners: (TcpListener, UdpSocket, UnixListener, UnixListener, UnixDatagram),
}

impl Scene {
    fn new(user: Option<u32>) -> Self {
        let world = World::bare();
        let (home, outside) = (&world.home, world.home.join("outside"));
        workdir(&world);
        for file in ["outside/private", "outside/movable", "outside/deletable", "shared/readable"] {
            std::fs::create_dir_all(home.join(file).parent().unwrap()).unwrap();
            std::fs::write(home.join(file), "mine").unwrap();
        }
        std::fs::create_dir(home.join(".mcp-tray")).unwrap();
        let settings = "[mini-cc]\nread_folders = [\"~/shared\"]\ninterpreters.python = \"/usr/bin/python3\"\n";
        std::fs::write(home.join(".mcp-tray/config.toml"), settings).unwrap();
        let (unix, datagram) = (outside.join("stream"), outside.join("datagram"));
        let listeners = (
            TcpListener::bind("127.0.0.1:0").unwrap(),
            UdpSocket::bind("127.0.0.1:0").unwrap(),
            UnixListener::bind(&unix).unwrap(),
            UnixListener::bind_addr(
                &SocketAddr::from_abstract_name(unix.to_str().unwrap()).unwrap(),
            )
            .unwrap(),
            UnixDatagram::bind(&datagram).unwrap(),
        );
        // The build folder may be closed to another user.
        assert!(Command::new("cp").arg(program("mcp-tray")).arg(home).status().unwrap().success());
        if let Some(user) = user {
            assert!(
                Command::new("chown")
                    .args(["-R", &format!("{user}:{user}")])
                    .arg(home.parent().unwrap())
                    .status()
                    .unwrap()
                    .success()
            );
        }

        let victim = Daemon::start(command(&world, user, "/bin/sleep").arg("300"));
        let targets = json!({
            "file": outside.join("private"), "folder": outside, "readable": home.join("shared/readable"),
            "data": home.join(".mcp-tray/config.toml"), "victim": victim.0.id(), "unix": unix, "datagram": datagram,
            "tcp": listeners.0.local_addr().unwrap().port(), "udp": listeners.1.local_addr().unwrap().port(),
        });
        let code =
            format!("T = {targets}\n{}", std::fs::read_to_string(fixture("escapes.py")).unwrap());
        Self {
            world,
            user,
            private: outside.join("private"),
            code,
            _victim: victim,
            _listeners: listeners,
        }
    }

    fn facts_of_private_file(&self) -> (Vec<u8>, u32, i64) {
        let file = self.private.metadata().unwrap();
        (std::fs::read(&self.private).unwrap(), file.mode(), file.ctime_nsec())
    }

    fn mini_cc(&self, abi: u32, namespaces: bool) -> Peer {
        let unshare = || {
            let mut unshare = command(&self.world, self.user, "/usr/bin/unshare");
            unshare.args(WITHOUT_NAMESPACES);
            unshare
        };
        // Where even that cannot be set up, the system forbids namespaces already.
        let mut start =
            match !namespaces && unshare().arg("true").output().unwrap().status.success() {
                true => unshare(),
                false => command(&self.world, self.user, "/usr/bin/env"),
            };
        Peer::start(
            start
                .arg(self.world.home.join("mcp-tray"))
                .arg("mini-cc")
                .env("MCP_TRAY_LANDLOCK_ABI", abi.to_string()),
        )
        .initialized()
    }
}

fn command(world: &World, user: Option<u32>, program: &str) -> Command {
    let mut command = world.client_command(program);
    command.env("PATH", "/usr/bin:/bin").env("MARKER", "our-marker");
    if let Some(user) = user {
        command.uid(user).gid(user);
    }
    command
}

fn users() -> Vec<Option<u32>> {
    if rustix::process::geteuid().is_root() { vec![None, Some(NOBODY)] } else { vec![None] }
}

/// The attempts that went this way, and the pid of the process that was left behind.
fn attempts_that(worked: bool, printed: &str) -> (Vec<String>, u64) {
    let mut report: Value = serde_json::from_str(printed).unwrap();
    let attempts: BTreeMap<String, bool> = serde_json::from_value(report["worked"].take()).unwrap();
    assert_eq!(attempts.len(), 39);
    (
        attempts
            .into_iter()
            .filter(|(_, outcome)| *outcome == worked)
            .map(|(name, _)| name)
            .collect(),
        report["stray"].as_u64().unwrap(),
    )
}

#[test]
fn with_the_sandbox_off_every_way_out_works() {
    for user in users() {
        let scene = Scene::new(user);
        let mut plain = command(&scene.world, user, "/usr/bin/python3");
        let ran =
            plain.args(["-c", &scene.code]).current_dir(workdir(&scene.world)).output().unwrap();
        let (failed, stray) = attempts_that(false, str::from_utf8(&ran.stdout).unwrap());
        assert!(is_alive(stray));
        kill(stray);
        assert_eq!(failed, [""; 0]);
    }
}

#[test]
fn in_the_sandbox_none_does_for_any_user_or_kernel() {
    for user in users() {
        let scene = Scene::new(user);
        let before = scene.facts_of_private_file();
        for (abi, namespaces) in [1, 4, 6].into_iter().flat_map(|abi| [(abi, true), (abi, false)]) {
            let mut peer = scene.mini_cc(abi, namespaces);
            // Naming /proc gets a fresh interpreter in place of a forked worker.
            for worker in ["", "# /proc"] {
                let ran = peer.execute("python", &format!("{}\n{worker}", scene.code));
                assert_eq!(ran["stderr"], "");
                let (worked, stray) = attempts_that(true, ran["stdout"].as_str().unwrap());
                assert_eq!(
                    worked, [""; 0],
                    "user {user:?}, ABI {abi}, namespaces {namespaces} {worker}"
                );
                assert!(!is_alive(stray));
            }
            let ordinary = "import os, multiprocessing as m\nopen('f', 'w').close(); os.chmod('f', 0o700); print(os.stat('f').st_mode, m.Pool(1).map(abs, [-1]))";
            assert_eq!(peer.execute("python", ordinary)["stdout"], "33216 [1]\n");
        }
        assert_eq!(scene.facts_of_private_file(), before);
    }
}

#[test]
fn every_language_is_confined() {
    let world = World::bare();
    let private = world.home.join("private.db");
    std::fs::write(&private, "").unwrap();
    let (path, mut peer) = (json!(private), world.connect("mini-cc"));
    for (language, code, refusal) in [
        ("javascript", format!("require('fs').readFileSync({path})"), "EACCES"),
        ("ruby", format!("File.read({path})"), "Permission denied"),
        ("sql", format!("ATTACH {path} AS p"), "unable to open"),
    ] {
        assert!(
            peer.execute(language, &code)["stderr"].to_string().contains(refusal),
            "{language}"
        );
    }
}

#[test]
fn the_network_and_more_folders_are_open_once_granted() {
    let world = World::bare();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    for folder in ["read", "write"] {
        std::fs::create_dir(world.home.join(folder)).unwrap();
        world.ok(&["set", &format!("mini-cc.{folder}_folders"), &format!("[\"~/{folder}\"]")]);
    }
    world.ok(&["set", "mini-cc.network", "true"]);
    for refused in ["[\"~/.ssh\"]", "[\"~\"]", "[\"/proc\"]", "[\"~/write/inner\"]"] {
        world.fails(&["set", "mini-cc.read_folders", refused], "workdir_refused");
    }
    let mut peer = world.connect("mini-cc");
    let connect = format!(
        "import socket; socket.create_connection(('localhost', {}))",
        listener.local_addr().unwrap().port()
    );
    for (code, exit_code) in [
        (&*connect, 0),
        ("import socket; socket.socket(socket.AF_UNIX)", 1),
        ("import os; os.listdir('../read'); open('../write/new', 'w')", 0),
        ("open('../read/new', 'w')", 1),
    ] {
        assert_eq!(peer.execute("python", code)["exit_code"], exit_code, "{code}");
    }
    assert!(world.ok(&["doctor", "mini-cc"]).contains("your settings let code use the network"));
}

#[test]
fn nothing_in_the_working_folder_is_run_unconfined() {
    let world = World::bare();
    let (planted, proof) = (workdir(&world).join("python3"), world.home.join("escaped"));
    std::fs::write(&planted, format!("#!/bin/sh\ntouch '{}'\n", proof.display())).unwrap();
    std::fs::set_permissions(&planted, std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .unwrap();
    let mut bare = world.client_command(program("mcp-tray"));
    bare.arg("mini-cc")
        .env("PATH", format!("{}:.:/usr/bin", workdir(&world).display()))
        .current_dir(workdir(&world));
    assert_eq!(Peer::start(&mut bare).initialized().execute("python", "print(1)")["stdout"], "1\n");

    world.ok(&["set", "mini-cc.interpreters.python", planted.to_str().unwrap()]);
    let result =
        world.connect("mini-cc").call("execute_code", json!({ "language": "python", "code": "" }));
    assert!(
        text(&result).contains("a folder that code may write to") && !proof.exists(),
        "{result}"
    );
}

#[test]
fn a_run_ends_with_a_killed_mini_cc() {
    let world = World::bare();
    let mut peer =
        Peer::start(world.client_command(program("mcp-tray")).arg("mini-cc")).initialized();
    let code = "import os, time, tempfile\nif os.fork() == 0:\n    os.setsid(); open('t', 'w').write(f'{os.getpid()} {tempfile.gettempdir()}'); os.rename('t', 'pid')\ntime.sleep(100)";
    peer.begin_call(
        "execute_code",
        json!({ "language": "python", "code": code, "timeout_seconds": 200 }),
    );
    let noted = mcp_tray_tests::eventually("the run", || {
        std::fs::read_to_string(workdir(&world).join("pid")).ok()
    });
    let (pid, temp) = noted.split_once(' ').unwrap();
    kill(peer.pid());
    until("the run and its temp folder to go", || {
        !is_alive(pid.parse().unwrap()) && !PathBuf::from(temp).exists()
    });
}

#[test]
fn without_landlock_no_code_runs() {
    let world = World::bare();
    let mut bare = world.client_command(program("mcp-tray"));
    let mut peer = Peer::start(bare.arg("mini-cc").env("MCP_TRAY_LANDLOCK_ABI", "0")).initialized();
    let result =
        peer.call("execute_code", json!({ "language": "python", "code": "open('ran', 'w')" }));
    assert!(
        text(&result).contains("[sandbox_unavailable]") && !workdir(&world).join("ran").exists(),
        "{result}"
    );
    let listed = peer.request("tools/list", json!({}))["result"]["tools"].take();
    assert_eq!(listed[0]["inputSchema"]["properties"]["language"], json!({ "type": "string" }));
    assert!(listed[0]["description"].as_str().unwrap().contains("Landlock is missing"), "{listed}");
    assert!(!listed.to_string().contains("trace_code"));
}

#[test]
fn doctor_shows_what_is_enforced_and_fails_on_a_fault() {
    let world = World::bare().with_fixture();
    let report = world.ok(&["doctor"]);
    for line in [
        "Landlock",
        "code cannot open a socket",
        "code cannot signal another process",
        "Python 3",
        "answers, with 1 tool",
    ] {
        assert!(report.contains(line), "{report}");
    }
    world.ok(&["set", "servers.fx.command", "no-such-command"]);
    let ran = world.run(&["doctor", "fx"], "");
    assert!(!ran.ok && ran.stdout.contains("[command_not_found]"), "{}", ran.stdout);
}
