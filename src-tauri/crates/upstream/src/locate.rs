//! Finding a command. Desktop programs get a short PATH, without nvm, mise or Homebrew.

use std::collections::HashMap;
use std::env::{join_paths, split_paths};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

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

/// The PATH that the user had in a terminal no longer than `freshness` ago. Empty if the shell
/// does not tell.
pub async fn login_shell_path(env: &Environment, freshness: Duration) -> Vec<PathBuf> {
    type Answer = (Instant, Vec<PathBuf>);
    static KNOWN: LazyLock<Mutex<HashMap<OsString, Answer>>> = LazyLock::new(Mutex::default);
    if cfg!(windows) {
        return Vec::new();
    }
    let (shell, wanted) = (env.get("SHELL").unwrap_or("/bin/sh".as_ref()), Instant::now());
    let mut known = KNOWN.lock().await;
    if known.get(shell).is_none_or(|(answered, _)| wanted.duration_since(*answered) > freshness) {
        let asked = tokio::time::timeout(SHELL_DEADLINE, ask_shell(shell.as_ref(), env)).await;
        known.insert(shell.to_owned(), (Instant::now(), asked.ok().flatten().unwrap_or_default()));
    }
    known[shell].1.clone()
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
