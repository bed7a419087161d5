//! Which folders code may be given.

use std::path::{Component, Path, PathBuf};

use api::{Code, Context, Environment, Error, Home, Result};
use clients::CLIENTS;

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
const SYSTEM_FOLDERS: &[&str] = &["/etc", "/usr", "/boot", "/proc", "/sys", "/dev", "/run/user"];

pub struct Places {
    home: PathBuf,
    sensitive: Vec<PathBuf>,
}

impl Places {
    pub fn new(data: &Home, env: &Environment) -> Self {
        let home = resolve(&env.user_home().unwrap_or_else(|| data.root().into()));
        let client_files = CLIENTS.iter().flat_map(|client| client.possible_files(env));
        let sensitive = (SENSITIVE.iter().map(|name| home.join(name)))
            .chain([data.root().into()])
            .chain(env.path("XDG_CONFIG_HOME"))
            .chain(client_files);
        Self { sensitive: sensitive.map(|path| resolve(&path)).collect(), home }
    }

    /// The working folder that `settings` name, which need not exist yet.
    pub fn workdir(&self, settings: &config::MiniCc) -> Result<PathBuf> {
        let named = Path::new(settings.workdir.as_deref().unwrap_or("~/"));
        let folder = match named.strip_prefix("~") {
            Ok(_) if settings.workdir.is_none() => self.home.join(DEFAULT_WORKDIR),
            Ok(rest) => self.home.join(rest),
            Err(_) => named.to_owned(),
        };
        let refuse = |why: String| {
            Error::new(
                Code::WorkdirRefused,
                format!("{} cannot be the working folder: {why}.", folder.display()),
                "Choose a folder of its own with `mcp-tray set mini-cc.workdir FOLDER`.",
            )
        };
        if !folder.is_absolute() {
            return Err(refuse("it is not a full path".into()));
        }
        let real = resolve(&folder);
        let programs = PROGRAM_FOLDERS.iter().map(|name| resolve(&self.home.join(name)));
        let system = SYSTEM_FOLDERS
            .iter()
            .map(PathBuf::from)
            .filter(|folder| !self.home.starts_with(folder));
        let fixed = || programs.chain(system).find(|other| overlap(other, &real));
        match self.exposed_by(&real).map(Path::to_owned).or_else(fixed) {
            Some(exposed) => Err(refuse(format!("code could reach {}", exposed.display()))),
            None if real.is_file() => Err(refuse("it is a file".into())),
            None => Ok(real),
        }
    }

    /// Like [`workdir`](Self::workdir), and makes the folder if it is missing.
    pub fn open_workdir(&self, settings: &config::MiniCc) -> Result<PathBuf> {
        let folder = self.workdir(settings)?;
        std::fs::create_dir_all(&folder).on_file("create", &folder).map(|()| folder)
    }

    /// Whether code may be allowed to read all of `path`.
    pub fn may_read(&self, path: &Path) -> bool {
        let real = resolve(path);
        // Version managers keep interpreters within .config.
        !self.home.starts_with(&real)
            && !self.sensitive.iter().any(|other| other.starts_with(&real))
    }

    fn exposed_by(&self, real: &Path) -> Option<&Path> {
        let home = Some(self.home.as_path()).filter(|home| home.starts_with(real));
        home.or_else(|| {
            self.sensitive.iter().map(PathBuf::as_path).find(|other| overlap(other, real))
        })
    }
}

fn overlap(a: &Path, b: &Path) -> bool {
    a.starts_with(b) || b.starts_with(a)
}

/// `path` with its symlinks and `..` resolved, though its end may not exist.
pub fn resolve(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(real.pop()),
            other => real.push(other),
        }
        if real.is_symlink() {
            real = dunce::canonicalize(&real).unwrap_or_else(|_| files::link_target(&real));
        }
    }
    real
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn folders_that_hold_or_lie_in_something_sensitive_are_refused() {
        let root = tempfile::tempdir().unwrap();
        let home = resolve(&root.path().join("me"));
        let data = Home::create(&home.join("data/tray")).unwrap();
        std::fs::create_dir_all(home.join("dotfiles")).unwrap();
        std::os::unix::fs::symlink(home.join("dotfiles/bashrc"), home.join(".bashrc")).unwrap();
        std::os::unix::fs::symlink(&home, home.join("loop")).unwrap();
        let places = Places::new(&data, &[("HOME", &home)].into_iter().collect());
        let workdir = |name: &str| places.workdir(&config::MiniCc { workdir: Some(name.into()) });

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
        assert_eq!(places.workdir(&Default::default()).unwrap(), home.join("mcp-tray-workspace"));
    }
}
