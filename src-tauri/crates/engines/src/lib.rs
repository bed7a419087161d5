//! The engines that need nothing installed. Each runs as a confined child, like any interpreter.

mod quickjs;
mod sql;

use std::path::Path;
use std::process::ExitCode;

/// The hidden subcommand of `mcp-tray` that calls [`run`].
pub const COMMAND: &str = "engine";
pub const QUICKJS: &str = "quickjs";
pub const SQLITE: &str = "sqlite";

pub fn sqlite_version() -> &'static str {
    rusqlite::version()
}

/// Runs the program in `file`, printing as an interpreter would.
pub fn run(engine: &str, file: &Path) -> ExitCode {
    let source = std::fs::read_to_string(file)
        .map_err(|error| format!("Cannot read {}: {error}", file.display()));
    let ran = source.and_then(|source| match engine {
        QUICKJS => quickjs::run(&source),
        SQLITE => sql::run(&source, Path::new("."), &mut std::io::stdout(), &mut std::io::stderr()),
        _ => Err(format!("No engine is called {engine}.")),
    });
    ran.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
