use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// `[http]`: the local endpoint. docs/http.md describes each key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Http {
    pub enabled: bool,
    pub address: SocketAddr,
    pub certificate: Option<PathBuf>,
    pub key: Option<PathBuf>,
    /// Names by which it may be reached, and from which pages may call it, besides loopback.
    pub hosts: Vec<String>,
    /// Each token's hash, by its name.
    pub tokens: BTreeMap<String, String>,
    /// By token.
    pub rate_limits: BTreeMap<String, api::Rate>,
}

impl Default for Http {
    fn default() -> Self {
        let address = SocketAddr::from(([127, 0, 0, 1], 7483));
        Self {
            enabled: false,
            address,
            certificate: None,
            key: None,
            hosts: Vec::new(),
            tokens: BTreeMap::new(),
            rate_limits: BTreeMap::new(),
        }
    }
}

impl Http {
    pub(crate) fn check(&self) -> Result<(), &'static str> {
        let is_safe =
            self.address.ip().is_loopback() || (self.certificate.is_some() && self.key.is_some());
        is_safe
            .then_some(())
            .ok_or("an address other than loopback needs http.certificate and http.key")
    }
}
