use api::{Code, Environment, Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::interpreter;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Python,
    JavaScript,
}

impl Language {
    pub const ALL: [Self; 2] = [Self::Python, Self::JavaScript];

    /// The names under which its interpreter may be on PATH, best first.
    pub fn commands(self) -> &'static [&'static str] {
        match self {
            Self::Python => &["python3", "python"],
            Self::JavaScript => &["node", "nodejs"],
        }
    }

    /// Arguments that make the interpreter print where it and its libraries are, as JSON.
    pub fn probe(self) -> [&'static str; 2] {
        match self {
            Self::Python => ["-c", include_str!("scripts/probe.py")],
            Self::JavaScript => ["-e", include_str!("scripts/probe.cjs")],
        }
    }

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Python => "main.py",
            Self::JavaScript => "main.js",
        }
    }

    pub fn missing(self) -> Error {
        let (name, source) = match self {
            Self::Python => ("Python 3", "python.org"),
            Self::JavaScript => ("Node.js", "nodejs.org"),
        };
        Error::new(
            Code::InterpreterMissing,
            format!("{name} was not found on PATH."),
            format!("Install it with your package manager or from {source}, then try again."),
        )
    }
}

/// Arguments for `execute_code` that add up 1 to 100, in a language that this machine has.
pub async fn sample(env: &Environment) -> Result<Value> {
    for (language, code) in [
        (Language::Python, "total = sum(range(1, 101))\nprint(total)"),
        (
            Language::JavaScript,
            "let total = 0;\nfor (let n = 1; n <= 100; n++) total += n;\nconsole.log(total);",
        ),
    ] {
        if !interpreter::candidates(language, env).await.is_empty() {
            return Ok(json!({ "language": language, "code": code }));
        }
    }
    Err(Language::Python.missing())
}
