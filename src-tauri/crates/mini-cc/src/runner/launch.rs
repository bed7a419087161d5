//! Each interpreter's command line and environment.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use api::{Context, Language, Result};
use sandbox::{CHANNEL, Cell, Kit, Program, Start};

use super::Trace;
use crate::interpreter::Interpreter;
use crate::language::traits;
use crate::setup::Setup;

/// Apart from the script, whose folder is searched for imports.
const SUPPORT: &str = "support";

#[derive(Clone)]
pub struct Launch {
    pub setup: Arc<Setup>,
    pub language: Language,
    pub interpreter: Arc<Interpreter>,
}

pub enum Mode<'a> {
    Plain,
    Traced(Trace<'a>),
    /// Waits for a run, with these modules imported.
    Warm(&'a [&'static str]),
}

impl Launch {
    pub fn kit(&self) -> Result<Kit> {
        let files: &[(&str, &str)] = match self.language {
            Language::Python => &[
                ("sitecustomize.py", include_str!("../scripts/sitecustomize.py")),
                ("tracer.py", include_str!("../scripts/tracer.py")),
            ],
            Language::JavaScript => &[
                ("warm.cjs", include_str!("../scripts/warm.cjs")),
                ("warm-up.js", "console.log([1].map(String));"),
            ],
            Language::Ruby => &[("unbuffered.rb", include_str!("../scripts/unbuffered.rb"))],
            Language::Sql | Language::Go => &[],
        };
        let kit = Kit::new()?;
        let support = kit.files().join(SUPPORT);
        std::fs::create_dir(&support).on_file("create", &support)?;
        files
            .iter()
            .try_for_each(|(name, text)| std::fs::write(support.join(name), text))
            .on_file("write to", &support)?;
        Ok(kit)
    }

    /// Not `main`, which a file in the working folder may be called too.
    pub fn script_in(&self, folder: &Path) -> PathBuf {
        folder.join("snippet").with_extension(traits(self.language).extension)
    }

    pub fn write_script(&self, folder: &Path, code: &str) -> Result<PathBuf> {
        let script = self.script_in(folder);
        // Not emptied first: ext4 writes a file out at once if its contents are replaced that way.
        let write = |mut file: std::fs::File| {
            file.write_all(code.as_bytes()).and_then(|()| file.set_len(code.len() as u64))
        };
        files::open_private(&script).and_then(write).on_file("write", &script).map(|()| script)
    }

    /// `path` with the environment that every run has.
    pub fn program(&self, path: &Path, args: Vec<String>, more: &[(&str, String)]) -> Program {
        let bin = self.interpreter.program.parent().filter(|_| self.interpreter.engine.is_none());
        let search = bin.map(|bin| format!("{}:", bin.display())).unwrap_or_default()
            + "/usr/local/bin:/usr/bin:/bin";
        let mut env = self.interpreter.env.clone();
        let zone = self.setup.env.get("TZ").map(|zone| ("TZ", zone.to_string_lossy().into_owned()));
        let common = [("PATH", search), ("LANG", "C.UTF-8".into())].into_iter().chain(zone);
        env.extend(
            common.chain(more.iter().cloned()).map(|(name, value)| (name.to_owned(), value)),
        );
        Program { path: path.into(), args, env: env.into_iter().collect(), start: Start::AtOnce }
    }

    pub async fn start(&self, kit: Kit, script: &Path, mode: Mode<'_>) -> Result<Cell> {
        let support =
            |name: &str| kit.files().join(SUPPORT).join(name).to_string_lossy().into_owned();
        let (mut args, mut env, mut start) =
            (vec![script.to_string_lossy().into_owned()], Vec::new(), Start::AtOnce);
        let channel = ("MCP_TRAY_CHANNEL", CHANNEL.to_string());
        let mut put_first =
            |first: &[&str]| drop(args.splice(..0, first.iter().map(|&word| word.to_owned())));
        match (self.language, self.interpreter.engine, &mode) {
            (_, Some(engine), _) => put_first(&[engines::COMMAND, engine]),
            (Language::Ruby, ..) => put_first(&["-r", &support("unbuffered.rb")]),
            (Language::JavaScript, _, Mode::Warm(_)) => {
                put_first(&["--require", &support("warm.cjs")]);
                (env, start) = (vec![channel], Start::Warm);
            }
            (Language::Python, ..) => {
                env = vec![
                    channel,
                    ("PYTHONPATH", support("")),
                    // A run that is stopped must not take what it printed with it.
                    ("PYTHONUNBUFFERED", "1".into()),
                    ("PYTHONDONTWRITEBYTECODE", "1".into()),
                    ("MPLBACKEND", "agg".into()),
                ];
                if let Mode::Warm(preload) = mode {
                    env.push(("MCP_TRAY_PRELOAD", preload.join(" ")));
                    start = Start::Forking;
                } else if let Mode::Traced(Trace { most_steps, breakpoints }) = mode {
                    put_first(&[&support("tracer.py")]);
                    args.extend([CHANNEL.to_string(), most_steps.to_string()]);
                    args.extend(breakpoints.iter().map(u32::to_string));
                }
            }
            _ => {}
        }
        let program = Program { start, ..self.program(&self.interpreter.program, args, &env) };
        Cell::start(self.setup.policy(&self.interpreter)?, program, kit).await
    }
}
