mod daemon;
mod family;
mod login_shell;
#[cfg(target_os = "macos")]
mod macos;

use std::path::{Path, PathBuf};

use api::Environment;
pub use daemon::{detach, settle_daemon, start_daemon};
pub use family::{Family, end_families};
pub use login_shell::login_shell_path;
use rustix::process::{Resource, getrlimit, setrlimit};

pub fn find_program(command: &str, env: &Environment, cwd: &Path) -> Option<PathBuf> {
    which::which_in(command, env.get("PATH"), cwd).ok()
}

/// A server gets its client's environment as it is.
pub fn add_default_variables(_: &mut Environment) {}

/// Each connection takes five descriptors, and macOS allows 256 at first.
pub fn raise_descriptor_limit() {
    let mut limit = getrlimit(Resource::Nofile);
    limit.current =
        limit.current.map(|current| current.max(limit.maximum.unwrap_or(u64::MAX).min(8192)));
    let _ = setrlimit(Resource::Nofile, limit);
}
