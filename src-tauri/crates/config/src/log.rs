use std::num::NonZeroU32;

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

/// `[log]`: what the audit log keeps. It has the defaults.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Log {
    pub keep_days: Option<NonZeroU32>,
    pub keep_mib: Option<NonZeroU32>,
    pub mask: Vec<Pattern>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(pub Regex);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        // The rest of the message quotes the pattern, which may spell out what it is to hide.
        RegexBuilder::new(&text).multi_line(true).crlf(true).build().map(Self).map_err(|error| {
            let reason =
                error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
            format!("a pattern is not a regular expression: {reason}")
        })
    }
}

impl Serialize for Pattern {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.as_str())
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}
