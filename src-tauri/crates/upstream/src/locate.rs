//! Finding a command. Desktop programs get a short PATH, without nvm, mise or Homebrew.

use std::env::{join_paths, split_paths};
use std::path::{Path, PathBuf};
use std::time::Duration;

use api::{Code, Environment, Error, Result};

use crate::platform::{find_program, login_shell_path};

/// Looks for `command` on the PATH in `env`, then on the login shell's. If it takes the latter,
/// that is added to `env`: a launcher such as npx needs it to find node.
pub async fn locate(command: &str, env: &mut Environment, cwd: &Path) -> Result<PathBuf> {
    let find = |env: &Environment| find_program(command, env, cwd);
    if let Some(program) = find(env) {
        return Ok(program);
    }
    if command.contains(std::path::is_separator) {
        return Err(Error::new(
            Code::CommandNotFound,
            format!("{} does not exist or is not executable.", cwd.join(command).display()),
            "Correct the server's command.",
        ));
    }
    let (own, mut folders) = (env.path("PATH").unwrap_or_default(), Vec::new());
    // What the shell said earlier may be from before the command was installed.
    for freshness in [Duration::MAX, Duration::ZERO] {
        folders.clear();
        for folder in split_paths(&own).chain(login_shell_path(env, freshness).await) {
            if !folders.contains(&folder) && folder != Path::new("") {
                folders.push(folder);
            }
        }
        env.set("PATH", join_paths(&folders).unwrap_or_default());
        if find(env).is_some() {
            break;
        }
    }
    find(env).ok_or_else(|| {
        let searched: Vec<_> = folders.iter().map(|folder| folder.to_string_lossy()).collect();
        Error::new(
            Code::CommandNotFound,
            format!("The command {command} is in none of these folders: {}.", searched.join(", ")),
            "Install it, or give its full path.",
        )
    })
}

/// Whether an argument looks like the file that an interpreter is to run.
pub fn is_script(path: &Path) -> bool {
    const ENDINGS: [&str; 8] = ["py", "js", "mjs", "cjs", "ts", "rb", "sh", "jar"];
    path.extension().is_some_and(|ending| ENDINGS.iter().any(|known| ending == *known))
}
