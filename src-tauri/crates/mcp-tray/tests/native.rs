//! Runs on every system, unlike the end-to-end tests: it shows that its sandbox starts and holds.

use std::process::Command;

use serde_json::json;

#[test]
fn the_sandbox_passes_its_self_test_and_runs_each_kind_of_interpreter() {
    let home = tempfile::tempdir().unwrap();
    let run = |arguments: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mcp-tray"));
        command.envs(["HOME", "USERPROFILE"].map(|name| (name, home.path())));
        let ran = command.env_remove("MCP_TRAY_HOME").args(arguments).output().unwrap();
        String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into_owned()
    };
    run(&["set", "mini-cc.interpreters.javascript", "quickjs"]);
    let programs = [
        ("sql", "SELECT 111 * 1111"),
        ("javascript", "console.log(111 * 1111)"),
        ("python", "print(111 * 1111)"),
    ];
    let printed = programs.map(|(language, code)| {
        let arguments = json!({ "language": language, "code": code }).to_string();
        run(&["call", "mini-cc", "execute_code", &arguments])
    });
    run(&["hub", "stop"]);
    assert!(printed.iter().all(|it| it.contains("123321")), "{printed:#?}");
}
