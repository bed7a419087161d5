use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Python,
    JavaScript,
    Sql,
    Ruby,
    Go,
}

impl Language {
    pub const ALL: [Self; 5] = [Self::Python, Self::JavaScript, Self::Sql, Self::Ruby, Self::Go];
}

impl Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct MiniCcInfo {
    /// Empty if the settings name a folder that is refused.
    pub workdir: String,
    pub read_folders: Vec<String>,
    pub write_folders: Vec<String>,
    pub network: bool,
    /// The limits of a run, in a sentence.
    pub limits: String,
    pub languages: Vec<LanguageInfo>,
    /// What enforces the sandbox.
    pub mechanism: String,
    pub confinements: Vec<Confinement>,
    /// Why no code can run.
    pub error: Option<Error>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct LanguageInfo {
    pub language: Language,
    /// Such as `Python 3.12.1`. Empty if there is an `error`.
    pub interpreter: String,
    /// `None` for an engine that is built in.
    pub program: Option<String>,
    /// The well-known ones that it has.
    pub packages: Vec<String>,
    pub error: Option<Error>,
}

/// Something that the sandbox's self-test tried, and that should be refused.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Confinement {
    pub attempt: String,
    pub refused: bool,
}

/// A line of `doctor`.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Finding {
    pub subject: String,
    /// What was seen to work.
    pub detail: String,
    pub fault: Option<Error>,
}
