//! Rules that the repository keeps.

use std::process::Command;

use mcp_tray_tests::repository;

fn dependencies(package: &str) -> Vec<String> {
    let mut tree = Command::new(env!("CARGO"));
    tree.args(["tree", "--offline", "--edges=normal", "--prefix=none", "--package", package]);
    let tree = String::from_utf8(tree.current_dir(repository()).output().unwrap().stdout).unwrap();
    assert!(tree.starts_with(package));
    tree.lines().filter_map(|line| Some(line.split(' ').next()?.to_owned())).collect()
}

#[test]
fn crates_keep_their_boundaries() {
    for (package, forbidden) in [
        ("mcp-tray", &["tauri", "gtk", "glib-sys", "libdbus-sys"][..]),
        ("mcp-tray-app", &["mcp-tray-hub", "rusqlite", "keyring"]),
        ("mcp-tray-relay", &["tokio", "rmcp"]),
        ("mcp-tray-redact", &["tokio"]),
        ("mcp-tray-guard", &["tokio", "reqwest"]),
    ] {
        let used = dependencies(package);
        assert_eq!(used.iter().find(|name| forbidden.contains(&name.as_str())), None, "{package}");
    }
}

#[test]
fn every_error_code_is_documented() {
    let read = |file| std::fs::read_to_string(repository().join(file)).unwrap();
    let (types, manual) = (read("ui/src/hub/types.ts"), read("docs/errors.md"));
    let codes = types.lines().find(|line| line.starts_with("export type Code =")).unwrap();
    for code in codes.split('"').skip(1).step_by(2) {
        assert!(manual.contains(&format!("`{code}`")), "{code}");
    }
}
