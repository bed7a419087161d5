//! The log as a whole.

use std::str::FromStr;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::CallId;

/// Something that the user or retention did.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Change {
    #[ts(type = "string")]
    pub time: jiff::Timestamp,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Verdict {
    /// How many were found as they were written, up to the flaw.
    pub calls: u64,
    /// The hash of the last link that was checked.
    pub head: String,
    /// The first that there is.
    pub flaw: Option<Flaw>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Flaw {
    pub call: Option<CallId>,
    pub text: String,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    Csv,
    Jsonl,
    Html,
}

impl FromStr for ExportFormat {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.into_deserializer())
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, TS)]
pub struct Saving {
    pub calls: u64,
    pub is_done: bool,
}

/// A way to finish the term that is being typed.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Suggestion {
    /// A whole term, or a key with its colon.
    pub text: String,
    pub hint: String,
}

/// Each key of a query, and what it is for.
pub const QUERY_KEYS: [(&str, &str); 12] = [
    ("server", "The server's name"),
    ("tool", "The tool's name"),
    ("client", "The name that the client gave"),
    ("outcome", "How the call ended"),
    ("is", "Failed, flagged or reviewed"),
    ("since", "Started at or after"),
    ("until", "Started at or before"),
    ("slower", "Took longer than"),
    ("larger", "With a reply larger than"),
    ("method", "The MCP method"),
    ("connection", "On that connection"),
    ("id", "That one call"),
];
