//! How Windows names programs and hands them their arguments and variables. Tested on every system.

use std::ffi::{OsStr, OsString};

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

/// For `CreateProcessW`. A path holds no quote, and `words` must be plain.
pub fn command_line(program: &OsStr, words: &[&str]) -> OsString {
    let is_plain = |word: &&str| !word.is_empty() && !word.contains([' ', '\t', '"']);
    assert!(words.iter().all(is_plain), "{words:?} would need quoting");
    let mut line = OsString::from("\"");
    line.extend([program, "\"".as_ref()]);
    line.extend(words.iter().flat_map(|word| [" ", word]).map(OsStr::new));
    line
}

/// For `CreateProcessW`, which wants it sorted without regard to case. One more null must follow.
pub fn environment_block(env: &Environment) -> OsString {
    let mut variables: Vec<_> = env.iter().collect();
    variables.sort_by_key(|(name, _)| name.to_ascii_uppercase());
    variables
        .into_iter()
        .flat_map(|(name, value)| [name, "=".as_ref(), value, "\0".as_ref()])
        .collect()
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
            environment_block(&env)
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

    #[test]
    fn a_program_in_a_folder_with_spaces_stays_one_word() {
        let line = command_line(r"C:\Users\Ann Lee\mcp-tray.exe".as_ref(), &["hub", "run"]);
        assert_eq!(line, r#""C:\Users\Ann Lee\mcp-tray.exe" hub run"#);
    }

    #[test]
    fn variables_are_sorted_without_regard_to_case() {
        assert_eq!(environment_block(&env(&[("Z", "1"), ("a", "b=c")])), "a=b=c\0Z=1\0");
    }
}
