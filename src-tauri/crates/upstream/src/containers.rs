//! A container belongs to its engine and not to our tree, so it is labelled and stopped by name.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use api::Environment;
use serde::{Deserialize, Serialize};

const LABEL: &str = "mcp-tray.tree";
/// What tells the engine's command which daemon to talk to.
const VARIABLES: &[&str] = &[
    "HOME",
    "PATH",
    "DOCKER_HOST",
    "DOCKER_CONTEXT",
    "DOCKER_CONFIG",
    "XDG_RUNTIME_DIR",
    "USERPROFILE",
    "APPDATA",
    "PROGRAMDATA",
    "SYSTEMROOT",
];

#[derive(Serialize, Deserialize)]
pub struct Engine {
    program: PathBuf,
    env: Environment,
}

impl Engine {
    /// If this is `docker run` or `podman run`, labels its container with `tag`.
    pub fn label(
        program: &Path,
        args: &mut Vec<String>,
        env: &Environment,
        tag: &str,
    ) -> Option<Self> {
        program.file_stem().filter(|name| *name == "docker" || *name == "podman")?;
        let run = args.iter().take(2).position(|word| word == "run")?;
        args.insert(run + 1, format!("--label={LABEL}={tag}"));
        Some(Self { program: program.into(), env: env.only(VARIABLES) })
    }

    pub fn stop(&self, tag: &str) {
        let ask = |args: &[&str]| {
            api::windowless(&self.program)
                .args(args)
                .env_clear()
                .envs(self.env.iter())
                .stdin(Stdio::null())
                .output()
        };
        let Ok(listed) = ask(&["ps", "--quiet", "--filter", &format!("label={LABEL}={tag}")])
        else {
            return;
        };
        for container in String::from_utf8_lossy(&listed.stdout).split_whitespace() {
            // Its input has ended and it has been asked to stop, through the engine's command.
            let _ = ask(&["kill", container]);
        }
    }
}
