use std::num::NonZeroU32;

use serde::Deserialize;

/// `[log]`: how much the audit log keeps. It has the defaults.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Log {
    pub keep_days: Option<NonZeroU32>,
    pub keep_mib: Option<NonZeroU32>,
}
