use std::path::{Path, PathBuf};

use api::{Code, Environment, Error, Result};

pub struct Client {
    pub id: &'static str,
    pub name: &'static str,
    /// The top-level key that holds its servers.
    pub(crate) servers_key: &'static str,
    pub not_covered: &'static str,
    /// Where its file may be. The first whose folder exists is in use; else the last is.
    places: fn(Os, &Environment) -> Vec<PathBuf>,
    /// Tells its processes by their program's path, in lower case with forward slashes.
    pub(crate) is_program: fn(&str) -> bool,
    /// The variables that it passes on to servers.
    pub passed_variables: &'static [&'static str],
}

pub const CLIENTS: &[Client] = &[Client {
    id: "claude-desktop",
    name: "Claude Desktop",
    servers_key: "mcpServers",
    not_covered: "Extensions and connectors added inside Claude Desktop are not in this file, so their calls are not on record.",
    places: claude_desktop_places,
    is_program: is_claude_desktop,
    passed_variables: SHORT_ENVIRONMENT,
}];

/// What the official SDKs pass to a stdio server.
const SHORT_ENVIRONMENT: &[&str] = if cfg!(windows) {
    &[
        "APPDATA",
        "HOMEDRIVE",
        "HOMEPATH",
        "LOCALAPPDATA",
        "PATH",
        "PROCESSOR_ARCHITECTURE",
        "PROGRAMFILES",
        "SYSTEMDRIVE",
        "SYSTEMROOT",
        "TEMP",
        "USERNAME",
        "USERPROFILE",
    ]
} else {
    &["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"]
};

#[derive(Clone, Copy)]
enum Os {
    Linux,
    Mac,
    Windows,
}

impl Os {
    const CURRENT: Self = cfg_select! {
        windows => Self::Windows,
        target_os = "macos" => Self::Mac,
        _ => Self::Linux,
    };
    const ALL: [Self; 3] = [Self::Linux, Self::Mac, Self::Windows];

    fn application_data(self, env: &Environment) -> PathBuf {
        let home = env.user_home().unwrap_or_default();
        let named = |variable| env.path(variable).filter(|path| path.is_absolute());
        match self {
            Self::Linux => named("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")),
            Self::Mac => home.join("Library/Application Support"),
            Self::Windows => {
                named("APPDATA").unwrap_or_else(|| home.join("AppData").join("Roaming"))
            }
        }
    }
}

impl Client {
    pub fn find(id: &str) -> Result<&'static Self> {
        CLIENTS.iter().find(|client| client.id == id).ok_or_else(|| {
            let known: Vec<_> = CLIENTS.iter().map(|client| client.id).collect();
            Error::new(
                Code::UnknownClient,
                format!("No client is called {id}."),
                format!("Use one of: {}.", known.join(", ")),
            )
        })
    }

    pub fn config_file(&self, env: &Environment) -> PathBuf {
        self.config_file_on(Os::CURRENT, env)
    }

    fn config_file_on(&self, os: Os, env: &Environment) -> PathBuf {
        let places = (self.places)(os, env);
        let in_use = places.iter().find(|file| file.parent().is_some_and(Path::is_dir));
        in_use.or(places.last()).cloned().unwrap_or_default()
    }

    /// Every place where it could keep its file, on any system.
    pub fn possible_files(&self, env: &Environment) -> Vec<PathBuf> {
        Os::ALL.into_iter().flat_map(|os| (self.places)(os, env)).collect()
    }

    /// A client makes its folder when it first runs.
    pub fn is_present(&self, env: &Environment) -> bool {
        self.config_file(env).parent().is_some_and(Path::is_dir)
    }
}

fn claude_desktop_places(os: Os, env: &Environment) -> Vec<PathBuf> {
    let mut roots = Vec::new();
    if let (Os::Windows, Some(local)) = (os, env.path("LOCALAPPDATA")) {
        // The MSIX build sees its own package's folder in place of %APPDATA%.
        let packages = std::fs::read_dir(local.join("Packages")).into_iter().flatten().flatten();
        let claude =
            packages.filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"));
        roots.extend(claude.map(|package| package.path().join("LocalCache").join("Roaming")));
    }
    roots.push(os.application_data(env));
    roots.into_iter().map(|root| root.join("Claude").join("claude_desktop_config.json")).collect()
}

/// Claude Code's program is called `claude` too, so the folder has to tell them apart.
fn is_claude_desktop(path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    match name {
        "claude-desktop" => true,
        "electron" => folder.contains("/claude-desktop"),
        "claude" => {
            folder.ends_with("/claude.app/contents/macos") || folder.contains("/claude-desktop")
        }
        "claude.exe" => {
            folder.contains("/anthropicclaude") || folder.contains("/windowsapps/claude_")
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn claude_desktops_file_on_each_system() {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path();
        let mut env: Environment = [
            ("HOME", home.into()),
            ("APPDATA", home.join("Roaming")),
            ("LOCALAPPDATA", home.join("Local")),
        ]
        .into_iter()
        .collect();
        let check = |os, env: &Environment, folder: &str| {
            let expected = home.join(folder).join("Claude/claude_desktop_config.json");
            assert_eq!(CLIENTS[0].config_file_on(os, env), expected);
        };
        check(Os::Linux, &env, ".config");
        check(Os::Mac, &env, "Library/Application Support");
        check(Os::Windows, &env, "Roaming");

        let packaged = "Local/Packages/Claude_abc123/LocalCache/Roaming";
        std::fs::create_dir_all(home.join(packaged).join("Claude")).unwrap();
        std::fs::create_dir_all(home.join("Roaming/Claude")).unwrap();
        check(Os::Windows, &env, packaged);
        env.set("XDG_CONFIG_HOME", home.join("elsewhere"));
        check(Os::Linux, &env, "elsewhere");
    }

    #[test]
    fn claude_desktop_is_told_from_claude_code() {
        for (path, expected) in [
            ("/applications/claude.app/contents/macos/claude", true),
            ("c:/users/me/appdata/local/anthropicclaude/app-1.0/claude.exe", true),
            ("c:/program files/windowsapps/claude_1.0_x64__abc/app/claude.exe", true),
            ("/usr/lib/claude-desktop/node_modules/electron/dist/electron", true),
            ("/usr/bin/claude-desktop", true),
            ("/home/me/.local/bin/claude", false),
            ("c:/users/me/.local/bin/claude.exe", false),
        ] {
            assert_eq!(is_claude_desktop(path), expected, "{path}");
        }
    }
}
