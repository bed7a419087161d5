use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// `[network]`: how remote servers are reached. Clients strip the usual variables.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Network {
    pub proxy: Option<String>,
    pub no_proxy: Option<String>,
    pub ca_file: Option<PathBuf>,
}
