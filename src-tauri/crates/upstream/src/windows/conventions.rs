//! How Windows names programs and which variables they need. Tested on every system.

use std::ffi::OsStr;

use api::Environment;

/// What can be started without a file association. The standard library runs the last two through
/// cmd.exe, and escapes their arguments for it.
const RUNNABLE: &str = ".COM;.EXE;.BAT;.CMD";

/// The files that `command` may mean, in order. Never `npx` itself, which is a script for sh.
pub fn program_names(command: &str, env: &Environment) -> Vec<String> {
    let runnable = RUNNABLE.to_ascii_lowercase();
    let is_runnable = |extension: &&str| runnable.split(';').any(|known| known == *extension);
    let lower = command.to_ascii_lowercase();
    if lower.rfind('.').is_some_and(|dot| is_runnable(&&lower[dot..])) {
        return vec![command.into()];
    }
    let listed =
        env.get("PATHEXT").and_then(OsStr::to_str).unwrap_or(RUNNABLE).to_ascii_lowercase();
    let extensions = listed.split(';').map(str::trim).filter(is_runnable);
    extensions.map(|extension| format!("{command}{extension}")).collect()
}

/// What a server needs and its client did not set.
pub fn add_default_variables(env: &mut Environment) {
    // Python's pipes default to a legacy code page.
    if env.get("PYTHONUTF8").or(env.get("PYTHONIOENCODING")).is_none() {
        env.set("PYTHONUTF8", "1");
    }
    // The official SDKs strip it, and then a server finds no programs of its own.
    if env.get("PATHEXT").is_none() {
        env.set("PATHEXT", RUNNABLE);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn env(variables: &[(&str, &str)]) -> Environment {
        variables.iter().copied().collect()
    }

    #[test]
    fn a_command_takes_each_extension_that_can_be_run() {
        let usual = env(&[("PATHEXT", ".CMD; .EXE;.JS;.PS1;")]);
        assert_eq!(program_names("npx", &usual), ["npx.cmd", "npx.exe"]);
        assert_eq!(program_names("python3.12", &usual), ["python3.12.cmd", "python3.12.exe"]);
        assert_eq!(program_names(r"C:\a b\Run.BAT", &usual), [r"C:\a b\Run.BAT"]);
        assert_eq!(program_names("uv", &env(&[])), ["uv.com", "uv.exe", "uv.bat", "uv.cmd"]);
    }

    #[test]
    fn defaults_give_way_to_the_users_choices() {
        let completed = |variables| {
            let mut env = env(variables);
            add_default_variables(&mut env);
            win32::environment_block(env.iter()).unwrap()
        };
        assert_eq!(completed(&[]), "PATHEXT=.COM;.EXE;.BAT;.CMD\0PYTHONUTF8=1\0");
        assert_eq!(
            completed(&[("PYTHONUTF8", "0"), ("PATHEXT", ".EXE")]),
            "PATHEXT=.EXE\0PYTHONUTF8=0\0"
        );
        assert_eq!(
            completed(&[("PYTHONIOENCODING", "cp1252"), ("PATHEXT", ".EXE")]),
            "PATHEXT=.EXE\0PYTHONIOENCODING=cp1252\0"
        );
    }
}
