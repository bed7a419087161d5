use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use api::{Code, Error, Guard, MINI_CC, Result};
use serde::{Deserialize, Serialize};

use crate::{Http, Log, MiniCc, Network, Otlp, SecretId, Server, check_server_name};

pub const FORMAT_VERSION: i64 = 1;

/// config.toml. docs/configuration.md describes each key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(skip_serializing)]
    version: Option<i64>,
    #[serde(skip_serializing)]
    pub stopped: BTreeSet<String>,
    #[serde(rename = "mini-cc")]
    pub mini_cc: MiniCc,
    pub log: Log,
    /// Saved queries, by name.
    pub filters: BTreeMap<String, String>,
    pub otlp: Otlp,
    pub http: Http,
    pub network: Network,
    pub servers: BTreeMap<String, Server>,
    /// From the servers' tables, which mini-cc and unsaved servers may have for this alone.
    #[serde(skip)]
    pub guards: BTreeMap<String, Guard>,
}

impl Config {
    /// A missing file gives the defaults.
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(&files::read_if_present(path)?.unwrap_or_default(), path)
    }

    pub fn reload(&self, path: &Path) -> Result<Self> {
        Self::parse(&self.reread(path)?, path)
    }

    /// An editor that saves in place empties the file for a moment, which must drop no setting.
    pub(crate) fn reread(&self, path: &Path) -> Result<String> {
        let text = files::read_if_present(path)?.unwrap_or_default();
        if text.is_empty() && *self != Self::default() {
            return Err(Error::new(
                Code::ConfigInvalid,
                format!(
                    "{} is empty or missing, so the hub keeps its last settings.",
                    path.display()
                ),
                "To go back to the defaults, run `mcp-tray hub stop`.",
            ));
        }
        Ok(text)
    }

    pub(crate) fn parse(text: &str, path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Stamp {
            version: i64,
        }
        if let Ok(Stamp { version }) = toml_edit::de::from_str(text)
            && version > FORMAT_VERSION
        {
            let cause = format!("{} has format {version}, from a newer MCP Tray.", path.display());
            return Err(Error::new(Code::ConfigInvalid, cause, "Update MCP Tray."));
        }
        Self::check(text).map_err(|(offset, problem)| {
            let line = offset.map(|at| format!(", line {}", text[..at].matches('\n').count() + 1));
            Error::new(
                Code::ConfigInvalid,
                format!("{}{}: {problem}.", path.display(), line.unwrap_or_default()),
                "Correct the file. A running hub keeps its last good settings until then.",
            )
        })
    }

    /// On failure, where the fault is and what it is. The line is not quoted: it may hold a token.
    pub(crate) fn check(text: &str) -> Result<Self, (Option<usize>, String)> {
        let mut config: Self = toml_edit::de::from_str(text).map_err(|error| {
            (
                error.span().map(|span| span.start),
                error.message().trim().replace("a nonzero u32", "a whole number above 0"),
            )
        })?;
        for (name, server) in &mut config.servers {
            let guard = std::mem::take(&mut server.guard);
            if guard.sandbox.enabled && (server.url.is_some() || name == MINI_CC) {
                return Err((
                    None,
                    format!("{name} is not a local server of yours, so it takes no sandbox"),
                ));
            }
            if let Some(folder) = guard
                .allowed_folders
                .iter()
                .find(|it| !Path::new(it).is_absolute() && !Path::new(it).starts_with("~"))
            {
                return Err((None, format!("the allowed folder {folder} is not a full path")));
            }
            config.guards.extend((guard != Guard::default()).then(|| (name.clone(), guard)));
        }
        config.servers.retain(|_, server| *server != Server::default());
        for (name, server) in &config.servers {
            if server.command.is_empty() == server.url.is_none() {
                return Err((None, format!("the server {name} needs either a command or a url")));
            }
            check_server_name(name)
                .map_err(|error| (None, error.cause.trim_end_matches('.').into()))?;
        }
        let endpoint = &config.otlp.endpoint;
        if !endpoint.is_empty() && !api::text::is_http_url(endpoint) {
            return Err((None, "otlp.endpoint must start with http:// or https://".into()));
        }
        config.http.check().map_err(|problem| (None, problem.into())).map(|()| config)
    }

    pub fn secret_ids(&self) -> Vec<SecretId> {
        let of_servers = self.servers.iter().flat_map(|(name, server)| server.secret_ids(name));
        of_servers.chain(self.otlp.secret_ids()).collect()
    }
}
