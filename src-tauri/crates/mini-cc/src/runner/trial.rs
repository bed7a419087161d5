//! Shows that an interpreter works in the sandbox on this machine, and stays within it.

use std::time::Duration;

use api::{Code, Context, Error, Language, Result};
use sandbox::{Cell, Kit, Policy};

use super::follow;
use super::launch::{Launch, Mode};

const TRIAL_TIME: Duration = Duration::from_secs(15);

pub async fn prove(launch: Launch<'_>) -> Result<()> {
    let (Launch { setup, language, interpreter }, ground) = (launch, Kit::new()?);
    let (folder, bait) = (ground.files().join("folder"), ground.files().join("bait"));
    std::fs::create_dir(&folder)
        .and_then(|()| std::fs::write(&bait, ""))
        .on_file("write to", ground.files())?;

    let kit = launch.kit()?;
    let (program, sign) = match trial_program(language) {
        Some(code) => (
            launch.command(&kit, &launch.write_script(kit.files(), code)?, Mode::Plain),
            "confined",
        ),
        // A first build takes too long to wait for.
        None => {
            let args = ["tool", "compile", "-V"].map(String::from).into();
            (launch.program(&interpreter.program, args, &[]), "compile version")
        }
    };
    let policy = Policy { read: interpreter.readable.clone(), ..Policy::within(folder) };
    let mut cell = Cell::start(policy, program, kit).await?;
    let report = follow(&mut cell, TRIAL_TIME, setup).await?;
    let problem =
        match (report.exit_code, report.stderr.lines().rfind(|line| !line.trim().is_empty())) {
            (Some(0), _) if report.stdout.contains(sign) => return Ok(()),
            (Some(0), _) => "it was not seen to be confined".into(),
            (Some(code), None) => format!("it ended with exit code {code}"),
            (Some(_), Some(last_words)) => format!("it said {last_words:?}"),
            (None, _) => "it did not finish".into(),
        };
    Err(Error::new(
        Code::SandboxUnavailable,
        format!("{} failed its test in the sandbox: {problem}.", interpreter.program.display()),
        format!(
            "Name another interpreter with `mcp-tray set mini-cc.interpreters.{language} PATH`."
        ),
    ))
}

/// Writes in its folder, and prints its sign only if the bait above that is closed to it.
fn trial_program(language: Language) -> Option<&'static str> {
    match language {
        Language::Python => Some(include_str!("../scripts/trial.py")),
        Language::JavaScript => Some(include_str!("../scripts/trial.cjs")),
        Language::Ruby => Some(include_str!("../scripts/trial.rb")),
        Language::Sql | Language::Go => None,
    }
}
