//! Finding the user's own interpreters, behind whatever shim or virtual environment.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use api::{Environment, Result};
use serde::Deserialize;

use crate::language::Language;
use crate::places::{Places, resolve};

const PROBE_DEADLINE: Duration = Duration::from_secs(10);
/// The parts of an installation that code needs. The rest may be someone's files: a prefix can
/// be the home folder or a project.
const INSTALLATION: &[&str] = &["bin", "lib", "lib64", "include", "share", "ssl", "pyvenv.cfg"];

/// As the interpreter's probe reports it.
#[derive(Debug, Deserialize)]
pub struct Interpreter {
    pub program: PathBuf,
    prefixes: Vec<PathBuf>,
    libraries: Vec<PathBuf>,
}

/// The programs that may be the interpreter, on the client's PATH or else the login shell's.
pub async fn candidates(language: Language, env: &Environment) -> Vec<PathBuf> {
    let search = |folders: Vec<PathBuf>| -> Vec<PathBuf> {
        let path = std::env::join_paths(folders.iter().filter(|folder| folder.is_absolute())).ok();
        let found =
            language.commands().iter().flat_map(|name| which::which_in_global(name, path.clone()));
        found.flatten().collect()
    };
    match search(env.get("PATH").into_iter().flat_map(std::env::split_paths).collect()) {
        found if found.is_empty() => search(upstream::login_shell_path(env).await),
        found => found,
    }
}

impl Interpreter {
    pub async fn find(language: Language, env: &Environment, workdir: &Path) -> Result<Self> {
        // The probe runs unconfined, so it must be nothing that code could have written.
        let is_trusted =
            |program: &PathBuf| !program.ancestors().any(|part| resolve(part).starts_with(workdir));
        for program in candidates(language, env).await.into_iter().filter(is_trusted) {
            if let Ok(Some(found)) =
                tokio::time::timeout(PROBE_DEADLINE, Self::ask(language, &program, env)).await
            {
                return Ok(found);
            }
        }
        Err(language.missing())
    }

    async fn ask(language: Language, program: &Path, env: &Environment) -> Option<Self> {
        // Enough for shims to choose a version, and nothing that names a folder to import from.
        let variables = [
            "HOME",
            "PATH",
            "PYENV_ROOT",
            "PYENV_VERSION",
            "ASDF_DATA_DIR",
            "MISE_DATA_DIR",
            "VOLTA_HOME",
            "SYSTEMROOT",
        ];
        let output = tokio::process::Command::new(program)
            .args(language.probe())
            .env_clear()
            .envs(env.only(&variables).iter())
            .current_dir(program.ancestors().last()?)
            .stdin(Stdio::null())
            .kill_on_drop(true)
            .output()
            .await
            .ok()?;
        serde_json::from_str(String::from_utf8_lossy(&output.stdout).lines().last()?).ok()
    }

    /// What code must be able to read for this interpreter to work.
    pub fn readable(&self, places: &Places) -> Vec<PathBuf> {
        let installed = self
            .prefixes
            .iter()
            .flat_map(|prefix| INSTALLATION.iter().map(|part| prefix.join(part)));
        let all = installed.chain(self.libraries.iter().cloned()).chain([self.program.clone()]);
        all.filter(|path| places.may_read(path)).collect()
    }
}
