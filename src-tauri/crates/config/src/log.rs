use std::num::NonZeroU32;

use serde::Deserialize;

/// `[log]`: how much the audit log keeps.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Log {
    pub keep_days: NonZeroU32,
    pub keep_mib: NonZeroU32,
}

impl Default for Log {
    fn default() -> Self {
        const {
            Self {
                keep_days: NonZeroU32::new(90).unwrap(),
                keep_mib: NonZeroU32::new(2048).unwrap(),
            }
        }
    }
}
