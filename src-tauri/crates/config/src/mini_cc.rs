use std::collections::BTreeMap;

use api::Language;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

/// The longest that one run may take.
pub const MOST_SECONDS: u32 = 300;

/// `[mini-cc]`. docs/mini-cc.md describes each key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MiniCc {
    pub workdir: Option<String>,
    pub read_folders: Vec<String>,
    pub write_folders: Vec<String>,
    pub network: bool,
    pub interpreters: BTreeMap<Language, String>,
    #[serde(deserialize_with = "within::<_, 1, MOST_SECONDS>")]
    pub timeout_seconds: u32,
    #[serde(deserialize_with = "within::<_, 32, 1_048_576>")]
    pub memory_mb: u32,
    #[serde(deserialize_with = "within::<_, 1, 4096>")]
    pub processes: u32,
    #[serde(deserialize_with = "within::<_, 1, 1_048_576>")]
    pub file_mb: u32,
    /// Bounded so that a result, which holds both streams twice, fits in a message.
    #[serde(deserialize_with = "within::<_, 1, 1000>")]
    pub output_kb: u32,
    #[serde(deserialize_with = "within::<_, 1, 64>")]
    pub parallel_runs: u32,
    #[serde(deserialize_with = "within::<_, 0, 86_400>")]
    pub idle_seconds: u32,
}

impl Default for MiniCc {
    fn default() -> Self {
        Self {
            workdir: None,
            read_folders: Vec::new(),
            write_folders: Vec::new(),
            network: false,
            interpreters: BTreeMap::new(),
            timeout_seconds: 10,
            memory_mb: 1024,
            processes: 128,
            file_mb: 1024,
            output_kb: 100,
            parallel_runs: 4,
            idle_seconds: 600,
        }
    }
}

fn within<'de, D: Deserializer<'de>, const LEAST: u32, const MOST: u32>(
    value: D,
) -> Result<u32, D::Error> {
    let number = u32::deserialize(value).ok().filter(|number| (LEAST..=MOST).contains(number));
    number
        .ok_or_else(|| D::Error::custom(format!("expected a whole number from {LEAST} to {MOST}")))
}
