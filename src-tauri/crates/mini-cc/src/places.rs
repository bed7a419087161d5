//! Which folders code may be given.

use std::path::{Path, PathBuf};

use api::{Code, Environment, Error, Home, Result};
use clients::CLIENTS;
use files::resolve;

use crate::host::{self, HOST};

const DEFAULT_WORKDIR: &str = "mcp-tray-workspace";

/// Keys, and files that something runs or obeys at start-up, relative to the home folder.
const SENSITIVE: &[&str] = &[
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".docker",
    ".password-store",
    ".netrc",
    ".git-credentials",
    ".gitconfig",
    ".npmrc",
    ".pypirc",
    ".cargo/credentials.toml",
    ".local/share/keyrings",
    ".local/share/kwalletd",
    ".local/share/applications",
    ".local/share/systemd",
    ".config",
    ".profile",
    ".bashrc",
    ".bash_profile",
    ".zshrc",
    ".zshenv",
    ".zprofile",
    ".mozilla",
    ".claude",
    ".claude.json",
    ".cursor",
    ".codex",
    ".cline",
    ".gemini",
    ".codeium",
    ".continue",
    ".lmstudio",
    ".copilot",
    "Library/Keychains",
    "Library/LaunchAgents",
    "Library/Application Support",
    "AppData",
];
/// Code may read these where an interpreter lives in them, but never write.
const PROGRAM_FOLDERS: &[&str] = &[".local/bin", ".local/lib", ".cargo", ".pyenv", ".nvm", "bin"];
const KERNEL_FOLDERS: &[&str] = &["/proc", "/sys", "/dev", "/run/user"];

pub struct Grants {
    pub workdir: PathBuf,
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
}

impl Grants {
    pub fn may_have_written(&self, path: &Path) -> bool {
        may_have_written(&self.write, path)
            || may_have_written(std::slice::from_ref(&self.workdir), path)
    }
}

/// Whether code with these folders could have written `path`, or a link on the way to it.
pub fn may_have_written(writable: &[PathBuf], path: &Path) -> bool {
    path.ancestors().map(resolve).any(|real| writable.iter().any(|folder| lies_in(&real, folder)))
}

pub struct Places {
    home: PathBuf,
    sensitive: Vec<PathBuf>,
    system: Vec<PathBuf>,
}

impl Places {
    pub fn new(data: &Home, env: &Environment) -> Self {
        let home = resolve(&env.user_home().unwrap_or_else(|| data.root().into()));
        let client_files = CLIENTS.iter().flat_map(|client| client.possible_files(env));
        let sensitive = (SENSITIVE.iter().map(|name| home.join(name)))
            .chain([data.root().into()])
            .chain(env.path("XDG_CONFIG_HOME"))
            .chain(client_files);
        Self {
            sensitive: sensitive.map(|path| resolve(&path)).collect(),
            home,
            system: host::system_folders(env),
        }
    }

    /// The folders that `settings` give to code, resolved. The working folder need not exist yet.
    pub fn grants(&self, settings: &config::MiniCc) -> Result<Grants> {
        let workdir = settings.workdir.clone().unwrap_or(format!("~/{DEFAULT_WORKDIR}"));
        self.grant(&workdir, "mini-cc.workdir", true)?;
        let writable = [&settings.write_folders[..], &[workdir]].concat();
        let [read, mut write] = self.grant_all("mini-cc", &settings.read_folders, &writable)?;
        Ok(Grants { workdir: write.pop().unwrap_or_default(), read, write })
    }

    /// The folders to read and to write, resolved. `section` is where config.toml names them.
    pub fn grant_all(
        &self,
        section: &str,
        read: &[String],
        write: &[String],
    ) -> Result<[Vec<PathBuf>; 2]> {
        let each = |names: &[String], key, writable| {
            let grant = |name: &String| self.grant(name, &format!("{section}.{key}"), writable);
            names.iter().map(grant).collect::<Result<Vec<_>>>()
        };
        let granted = [each(read, "read_folders", false)?, each(write, "write_folders", true)?];
        // Code could swap such a folder for a link, and be given wherever that leads.
        let mut named = read.iter().chain(write).map(|name| self.expand(name));
        match named.find(|it| it.parent().is_some_and(|above| may_have_written(&granted[1], above)))
        {
            Some(inner) => Err(Error::new(
                Code::WorkdirRefused,
                format!("{} lies within another folder that code may write to.", inner.display()),
                "Grant one of the two alone.",
            )),
            None => Ok(granted),
        }
    }

    /// `name` with a leading `~` spelled out.
    pub fn expand(&self, name: &str) -> PathBuf {
        api::expand_home(name, &self.home)
    }

    fn grant(&self, name: &str, key: &str, writable: bool) -> Result<PathBuf> {
        let folder = self.expand(name);
        let refuse = |why: String| {
            Error::new(
                Code::WorkdirRefused,
                format!("Code cannot be given {}: {why}.", folder.display()),
                format!("Choose a folder of its own with `mcp-tray set {key}`."),
            )
        };
        if !folder.is_absolute() {
            return Err(refuse("it is not a full path".into()));
        }
        let real = resolve(&folder);
        let programs = PROGRAM_FOLDERS.iter().map(|name| resolve(&self.home.join(name)));
        let system = self.system.iter().filter(|folder| !lies_in(&self.home, folder)).cloned();
        let read_only = programs.chain(system).filter(|_| writable);
        let mut closed = KERNEL_FOLDERS.iter().map(PathBuf::from).chain(read_only);
        match self
            .exposed_by(&real)
            .map(Path::to_owned)
            .or_else(|| closed.find(|other| overlap(other, &real)))
        {
            Some(exposed) if exposed == real => Err(refuse("it holds keys or settings".into())),
            Some(exposed) => Err(refuse(format!("it would reach {}", exposed.display()))),
            None if real.is_file() => Err(refuse("it is a file".into())),
            None => Ok(real),
        }
    }

    /// Whether code may be allowed to read all of `path`.
    pub fn may_read(&self, path: &Path) -> bool {
        let real = resolve(path);
        // Version managers keep interpreters within .config.
        !lies_in(&self.home, &real) && !self.sensitive.iter().any(|other| lies_in(other, &real))
    }

    fn exposed_by(&self, real: &Path) -> Option<&Path> {
        let home = Some(self.home.as_path()).filter(|home| lies_in(home, real));
        home.or_else(|| {
            self.sensitive.iter().map(PathBuf::as_path).find(|other| overlap(other, real))
        })
    }
}

fn overlap(a: &Path, b: &Path) -> bool {
    lies_in(a, b) || lies_in(b, a)
}

/// A folder lies in itself.
fn lies_in(path: &Path, folder: &Path) -> bool {
    if HOST.ignores_case { lies_in_any_case(path, folder) } else { path.starts_with(folder) }
}

fn lies_in_any_case(path: &Path, folder: &Path) -> bool {
    let upper = |path: &Path| PathBuf::from(path.to_string_lossy().to_uppercase());
    upper(path).starts_with(upper(folder))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn another_case_does_not_hide_a_folder() {
        assert!(lies_in_any_case("/users/иван/.SSH/keys".as_ref(), "/Users/Иван/.ssh".as_ref()));
        assert!(!lies_in_any_case("/users/иван/.ssh2".as_ref(), "/Users/Иван/.ssh".as_ref()));
    }

    #[test]
    fn folders_that_hold_or_lie_in_something_sensitive_are_refused() {
        let root = tempfile::tempdir().unwrap();
        let home = resolve(&root.path().join("me"));
        let data = Home::create(&home.join("data/tray")).unwrap();
        std::fs::create_dir_all(home.join("dotfiles")).unwrap();
        std::os::unix::fs::symlink(home.join("dotfiles/bashrc"), home.join(".bashrc")).unwrap();
        std::os::unix::fs::symlink(&home, home.join("loop")).unwrap();
        let places = Places::new(&data, &[("HOME", &home)].into_iter().collect());
        let workdir = |name: &str| places.grant(name, "workdir", true);

        for refused in [
            "~",
            "/",
            "~/..",
            "~/new/..",
            "~/loop",
            "~/data",
            "~/data/tray/x",
            "~/.ssh/x",
            "~/.config/Claude",
            "~/.local",
            "~/dotfiles",
            "/etc/x",
            "relative",
        ] {
            assert_eq!(workdir(refused).unwrap_err().code, Code::WorkdirRefused, "{refused}");
        }
        assert_eq!(workdir("~/loop/work").unwrap(), home.join("work"));
        assert_eq!(
            places.grants(&Default::default()).unwrap().workdir,
            home.join("mcp-tray-workspace")
        );
    }
}
