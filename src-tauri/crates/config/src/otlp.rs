use serde::{Deserialize, Serialize};

use crate::SecretId;

/// Stands for the collector where a command takes a server's name for a secret.
pub const OTLP: &str = "@otlp";

/// `[otlp]`: the OpenTelemetry collector that hears of each call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Otlp {
    /// Empty for none.
    pub endpoint: String,
    pub payloads: bool,
    /// Headers whose values are in the keyring.
    pub secrets: Vec<String>,
}

impl Otlp {
    pub fn secret_ids(&self) -> Vec<SecretId> {
        self.secrets.iter().map(|key| SecretId::new(OTLP, key)).collect()
    }
}
