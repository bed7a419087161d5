//! This system's release packages, each with both programs.

use std::env::consts::{EXE_SUFFIX, OS};

use anyhow::{Context, Result};

use crate::shell::{command, npm, output, program, root, run, target};

/// The release programs and the window must have been built.
pub fn bundle() -> Result<()> {
    // Tauri wants a sidecar named for its target, at the path in packaging/tauri.conf.json.
    let host = output(command("rustc").args(["--print", "host-tuple"])).context("no rustc")?;
    let folder = root().join("target/sidecar");
    std::fs::create_dir_all(&folder)?;
    std::fs::copy(program("mcp-tray"), folder.join(format!("mcp-tray-{host}{EXE_SUFFIX}")))?;

    let formats = match OS {
        "macos" => "app,dmg",
        "windows" => "nsis",
        _ => "deb,rpm",
    };
    let mut tauri = npm(&["exec", "--", "tauri", "bundle", "--bundles", formats]);
    tauri.args(["--config", "packaging/tauri.conf.json"]);
    if let Ok(thumbprint) = std::env::var("WINDOWS_CERTIFICATE_THUMBPRINT") {
        let signing = folder.join("signing.json");
        let settings =
            r#""digestAlgorithm": "sha256", "timestampUrl": "http://timestamp.digicert.com""#;
        std::fs::write(
            &signing,
            format!(
                r#"{{"bundle": {{"windows": {{"certificateThumbprint": {thumbprint:?}, {settings}}}}}}}"#
            ),
        )?;
        tauri.arg("--config").arg(signing);
    }
    run(&mut tauri)?;
    println!("The packages are in {}.", target().join("release/bundle").display());
    Ok(())
}
