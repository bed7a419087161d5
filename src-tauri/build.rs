use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo:rerun-if-changed=src-tauri/capabilities");
    println!("cargo:rerun-if-changed=ui/dist");
    if !Path::new("ui/dist/index.html").exists() {
        build_window();
    }
    let attributes =
        tauri_build::Attributes::new().capabilities_path_pattern("src-tauri/capabilities/**/*");
    tauri_build::try_build(attributes).expect("tauri.conf.json and the capabilities are valid");
}

/// For `cargo install`, which runs nothing first.
fn build_window() {
    for arguments in [&["ci"][..], &["run", "build"]] {
        let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
        // Cargo reads a build script's stdout as instructions.
        let status = npm.args(arguments).stdout(std::io::stderr()).status();
        assert!(
            status.is_ok_and(|status| status.success()),
            "`npm {}` failed. The app's window needs Node 20.19 or later to build.",
            arguments.join(" ")
        );
    }
}
