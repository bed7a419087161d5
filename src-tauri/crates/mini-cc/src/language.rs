//! What differs from one language to the next.

use api::{Code, Error, Language};

use crate::host::HOST;

pub struct Traits {
    /// Its usual interpreter.
    pub name: &'static str,
    /// The names under which that may be on PATH, best first.
    pub commands: &'static [&'static str],
    /// Arguments that make it tell where it and its libraries are.
    pub probe: &'static [&'static str],
    pub extension: &'static str,
    source: &'static str,
}

pub fn traits(language: Language) -> Traits {
    let (name, commands, probe, extension, source): (_, &[_], &[_], _, _) = match language {
        // Without `site`, which would run whatever the user's .pth files name.
        Language::Python => (
            "Python",
            HOST.python_commands,
            &["-I", "-S", "-c", include_str!("scripts/probe.py")],
            "py",
            "python.org",
        ),
        Language::JavaScript => (
            "Node.js",
            &["node", "nodejs"],
            &["-e", include_str!("scripts/probe.cjs")],
            "js",
            "nodejs.org",
        ),
        Language::Sql => ("SQLite", &[], &[], "sql", ""),
        Language::Ruby => {
            ("Ruby", &["ruby"], &["-e", include_str!("scripts/probe.rb")], "rb", "ruby-lang.org")
        }
        Language::Go => ("Go", &["go"], &["env", "GOROOT", "GOVERSION"], "go", "go.dev"),
    };
    Traits { name, commands, probe, extension, source }
}

pub fn missing(language: Language) -> Error {
    let Traits { name, source, .. } = traits(language);
    Error::new(
        Code::InterpreterMissing,
        format!("{name} was not found on PATH."),
        format!(
            "Install it with your package manager or from {source}, or name it with `mcp-tray set mini-cc.interpreters.{language} PATH`."
        ),
    )
}
