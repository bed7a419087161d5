//! Finding a command. Desktop programs get a short PATH, without nvm, mise or Homebrew.

use std::collections::HashMap;
use std::env::{join_paths, split_paths};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::Duration;

use api::{Code, Environment, Error, Result};
use ipc::{Line, Lines};
use tokio::sync::Mutex;

const SHELL_DEADLINE: Duration = Duration::from_secs(5);
const MARKER: &str = "mcp-tray-path";

/// Looks for `command` on the PATH in `env`, then on the login shell's. If it takes the latter,
/// that is added to `env`: a launcher such as npx needs it to find node.
pub async fn locate(command: &str, env: &mut Environment, cwd: &Path) -> Result<PathBuf> {
    let find = |env: &Environment| which::which_in(command, env.get("PATH"), cwd).ok();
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
    let (login, mut folders) = (login_shell_path(env).await, Vec::new());
    for folder in env.get("PATH").into_iter().flat_map(split_paths).chain(login) {
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    env.set("PATH", join_paths(&folders).unwrap_or_default());
    find(env).ok_or_else(|| {
        let searched: Vec<_> = folders.iter().map(|folder| folder.to_string_lossy()).collect();
        Error::new(
            Code::CommandNotFound,
            format!("The command {command} is in none of these folders: {}.", searched.join(", ")),
            "Install it, or give its full path.",
        )
    })
}

/// The PATH that the user has in a terminal. Empty if the shell does not tell.
pub async fn login_shell_path(env: &Environment) -> Vec<PathBuf> {
    static KNOWN: LazyLock<Mutex<HashMap<OsString, Vec<PathBuf>>>> = LazyLock::new(Mutex::default);
    if cfg!(windows) {
        return Vec::new();
    }
    let shell = env.get("SHELL").unwrap_or("/bin/sh".as_ref());
    let mut known = KNOWN.lock().await;
    if !known.contains_key(shell) {
        let asked = tokio::time::timeout(SHELL_DEADLINE, ask_shell(shell.as_ref(), env)).await;
        known.insert(shell.to_owned(), asked.ok().flatten().unwrap_or_default());
    }
    known[shell].clone()
}

async fn ask_shell(shell: &Path, env: &Environment) -> Option<Vec<PathBuf>> {
    let mut command = tokio::process::Command::new(shell);
    // Interactive too, because nvm and pyenv live in .bashrc and .zshrc. `printenv` prints the
    // same in every shell, and the marker sets it apart from greetings.
    command.args(["-l", "-i", "-c", &format!("echo; echo {MARKER}; printenv PATH")]);
    command
        .env_clear()
        .envs(env.only(&["HOME", "USER", "LOGNAME", "SHELL", "PATH", "LANG"]).iter());
    command.current_dir(env.user_home()?);
    crate::platform::detach(command.as_std_mut());
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
    let mut shell = command.spawn().ok()?;
    let mut lines = Lines::new(Box::new(shell.stdout.take()?));
    while lines.next().await? != Line::Whole(format!("{MARKER}\n").into()) {}
    let Line::Whole(path) = lines.next().await? else { return None };
    Some(split_paths(str::from_utf8(&path).ok()?.trim()).collect())
}
