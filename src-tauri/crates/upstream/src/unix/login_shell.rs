//! Asking the user's shell for its PATH.

use std::collections::HashMap;
use std::env::split_paths;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use api::Environment;
use ipc::{Line, Lines};
use tokio::sync::Mutex;

const DEADLINE: Duration = Duration::from_secs(5);
const MARKER: &str = "mcp-tray-path";
/// For a client that strips SHELL. On macOS, Homebrew adds itself to zsh's profile alone.
const DEFAULT_SHELL: &str = if cfg!(target_os = "macos") { "/bin/zsh" } else { "/bin/sh" };
/// Enough for a shell to find its start-up files, and for those to start no second ssh-agent.
const VARIABLES: &[&str] = &[
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "PATH",
    "LANG",
    "ZDOTDIR",
    "XDG_CONFIG_HOME",
    "SSH_AUTH_SOCK",
];

/// The PATH that the user had in a terminal no longer than `freshness` ago. Empty if the shell
/// does not tell.
pub async fn login_shell_path(env: &Environment, freshness: Duration) -> Vec<PathBuf> {
    type Answer = (Instant, Vec<PathBuf>);
    static KNOWN: LazyLock<Mutex<HashMap<OsString, Answer>>> = LazyLock::new(Mutex::default);
    let (shell, wanted) = (env.get("SHELL").unwrap_or(DEFAULT_SHELL.as_ref()), Instant::now());
    let mut known = KNOWN.lock().await;
    if known.get(shell).is_none_or(|(answered, _)| wanted.duration_since(*answered) > freshness) {
        let asked = tokio::time::timeout(DEADLINE, ask(shell.as_ref(), env)).await;
        known.insert(shell.to_owned(), (Instant::now(), asked.ok().flatten().unwrap_or_default()));
    }
    known[shell].1.clone()
}

async fn ask(shell: &Path, env: &Environment) -> Option<Vec<PathBuf>> {
    let (mut command, words) = (Command::new(shell), command_line(shell));
    command.arg0(&words[0]).args(&words[1..]).current_dir(env.user_home()?);
    command.env_clear().envs(env.only(VARIABLES).iter());
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    super::detach(&mut command);
    let mut shell = tokio::process::Command::from(command).kill_on_drop(true).spawn().ok()?;
    let mut lines = Lines::new(Box::new(shell.stdout.take()?));
    while lines.next().await? != Line::Whole(format!("{MARKER}\n").into()) {}
    let Line::Whole(path) = lines.next().await? else { return None };
    Some(split_paths(str::from_utf8(&path).ok()?.trim()).collect())
}

/// A login shell that is interactive too, because nvm and pyenv live in .bashrc and .zshrc.
fn command_line(shell: &Path) -> Vec<OsString> {
    // `printenv` prints the same in every shell, and the marker sets it apart from greetings.
    let script = format!("echo; echo {MARKER}; printenv PATH");
    let start = match shell.file_name().and_then(|name| name.to_str()) {
        // These take `-l` only on its own. A dash before the name is how `login` says it.
        Some(name @ ("csh" | "tcsh")) => vec![format!("-{name}").into()],
        _ => vec![shell.into(), "-l".into()],
    };
    [start, vec!["-i".into(), "-c".into(), script.into()]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shell_is_asked_as_a_login_shell() {
        let script = "echo; echo mcp-tray-path; printenv PATH";
        for shell in ["/bin/zsh", "/opt/homebrew/bin/fish"] {
            assert_eq!(command_line(shell.as_ref()), [shell, "-l", "-i", "-c", script]);
        }
        assert_eq!(command_line("/bin/tcsh".as_ref()), ["-tcsh", "-i", "-c", script]);
    }
}
