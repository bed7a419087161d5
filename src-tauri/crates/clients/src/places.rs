//! The folders in which clients keep their files.

use std::path::PathBuf;

use api::Environment;

#[derive(Clone, Copy)]
pub enum Os {
    Linux,
    Mac,
    Windows,
}

impl Os {
    pub const CURRENT: Self = cfg_select! {
        windows => Self::Windows,
        target_os = "macos" => Self::Mac,
        _ => Self::Linux,
    };
    pub const ALL: [Self; 3] = [Self::Linux, Self::Mac, Self::Windows];
}

pub struct Places<'a> {
    pub os: Os,
    pub env: &'a Environment,
}

impl Places<'_> {
    pub fn home(&self, path: &str) -> PathBuf {
        self.env.user_home().unwrap_or_default().join(path)
    }

    pub fn named(&self, variable: &str) -> Option<PathBuf> {
        self.env.path(variable).filter(|path| path.is_absolute())
    }

    pub fn named_or(&self, variable: &str, in_home: &str) -> PathBuf {
        self.named(variable).unwrap_or_else(|| self.home(in_home))
    }

    pub fn application_data(&self) -> PathBuf {
        match self.os {
            Os::Linux => self.named_or("XDG_CONFIG_HOME", ".config"),
            Os::Mac => self.home("Library/Application Support"),
            Os::Windows => self.named_or("APPDATA", "AppData/Roaming"),
        }
    }
}
