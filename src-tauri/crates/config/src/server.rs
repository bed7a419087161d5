use std::collections::BTreeMap;
use std::num::NonZeroU32;

use api::{Error, Guard, MINI_CC, Result};
use serde::{Deserialize, Serialize};

use crate::SecretId;

const NAME_BYTES: usize = 128;

/// A saved server. It names its secrets and never holds one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Server {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub command: String,
    /// A remote server has this in place of a command.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// Each is put where its placeholder stands, or else passed as a variable or header.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout_seconds: Option<NonZeroU32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub oauth: Option<OAuth>,
    /// Only while the file is read. [`Config::guards`](crate::Config::guards) has it then.
    #[serde(flatten, skip_serializing)]
    pub guard: Guard,
}

/// For an authorization server that does not let clients register themselves.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OAuth {
    pub client_id: Option<String>,
    pub client_metadata_url: Option<String>,
    pub callback_port: Option<u16>,
}

/// The secret that holds a remote server's tokens from signing in.
pub const SIGN_IN_KEY: &str = "OAUTH_SIGN_IN";
pub const CLIENT_SECRET_KEY: &str = "OAUTH_CLIENT_SECRET";

pub fn secret_placeholder(key: &str) -> String {
    format!("${{secret:{key}}}")
}

impl Server {
    /// Splits a command as people write it into what may be saved and its tokens, by key.
    pub fn extract(
        command: &str,
        args: &[String],
        env: impl IntoIterator<Item = (String, String)>,
    ) -> (Self, BTreeMap<String, String>) {
        let (mut tokens, env): (BTreeMap<_, _>, _) =
            env.into_iter().partition(|(name, value)| redact::is_secret(name, value));
        let mut saved_args = args.to_vec();
        for (index, argument) in saved_args.iter_mut().enumerate() {
            let previous = index.checked_sub(1).map(|previous| args[previous].as_str());
            if let Some(span) = redact::secret_in_argument(previous, argument) {
                // In an edited command, another token's placeholder may have moved from here.
                let mut keys = (index + 1..).map(|number| format!("ARGUMENT_{number}"));
                let is_free = |key: &String| {
                    !tokens.contains_key(key)
                        && !args.iter().any(|it| it.contains(&secret_placeholder(key)))
                };
                let key = keys.find(is_free).expect("only so many keys are taken");
                tokens.insert(key.clone(), argument[span.clone()].to_owned());
                argument.replace_range(span, &secret_placeholder(&key));
            }
        }
        let secrets = tokens.keys().cloned().collect();
        (
            Self { command: command.to_owned(), args: saved_args, secrets, env, ..Self::default() },
            tokens,
        )
    }

    /// The reverse of [`extract`](Self::extract): the arguments and variables, tokens included.
    pub fn with_tokens(
        &self,
        tokens: &BTreeMap<String, String>,
    ) -> (Vec<String>, BTreeMap<String, String>) {
        let (mut args, mut env) = (self.args.clone(), self.env.clone());
        for (key, value) in tokens {
            if self.is_argument(key) {
                args.iter_mut().for_each(|arg| *arg = arg.replace(&secret_placeholder(key), value));
            } else {
                env.insert(key.clone(), value.clone());
            }
        }
        (args, env)
    }

    /// Like [`extract`](Self::extract), for a remote server.
    pub fn extract_remote(
        url: &str,
        headers: BTreeMap<String, String>,
    ) -> (Self, BTreeMap<String, String>) {
        let (mut tokens, headers): (BTreeMap<_, _>, _) =
            headers.into_iter().partition(|(name, value)| redact::is_secret(name, value));
        let mut url = url.to_owned();
        if let Some(span) = redact::secret_in_argument(None, &url) {
            tokens.insert("URL".into(), url[span.clone()].to_owned());
            url.replace_range(span, &secret_placeholder("URL"));
        }
        (
            Self {
                url: Some(url),
                headers,
                secrets: tokens.keys().cloned().collect(),
                ..Self::default()
            },
            tokens,
        )
    }

    /// A remote server's address and headers, tokens included.
    pub fn address(&self, tokens: &BTreeMap<String, String>) -> (String, BTreeMap<String, String>) {
        let fill = |text: &String| {
            tokens.iter().fold(text.clone(), |text, (key, value)| {
                text.replace(&secret_placeholder(key), value)
            })
        };
        let is_header =
            |key: &str| !self.is_argument(key) && ![SIGN_IN_KEY, CLIENT_SECRET_KEY].contains(&key);
        let whole = tokens.iter().filter(|(key, _)| is_header(key));
        let headers =
            self.headers.iter().chain(whole).map(|(name, value)| (name.clone(), fill(value)));
        (self.url.as_ref().map(fill).unwrap_or_default(), headers.collect())
    }

    pub fn is_signed_in(&self) -> bool {
        self.secrets.iter().any(|key| key == SIGN_IN_KEY)
    }

    /// As it was before anyone signed in.
    pub fn signed_out(&self) -> Self {
        let secrets = self.secrets.iter().filter(|key| *key != SIGN_IN_KEY).cloned().collect();
        Self { secrets, ..self.clone() }
    }

    /// Whether the secret has a placeholder.
    pub fn is_argument(&self, secret_key: &str) -> bool {
        let mut texts = self.args.iter().chain(&self.url).chain(self.headers.values());
        texts.any(|text| text.contains(&secret_placeholder(secret_key)))
    }

    pub fn command_line(&self) -> Vec<String> {
        std::iter::once(&self.command)
            .filter(|_| self.url.is_none())
            .chain(&self.args)
            .cloned()
            .collect()
    }

    pub fn secret_ids(&self, name: &str) -> Vec<SecretId> {
        self.secrets.iter().map(|key| SecretId::new(name, key)).collect()
    }
}

pub fn check_server_name(name: &str) -> Result<()> {
    if name == MINI_CC {
        return Err(Error::invalid("mini-cc is the built-in server's name.", "Choose another."));
    }
    let usable = !name.trim().is_empty()
        && name.len() <= NAME_BYTES
        && !name.starts_with('-')
        && !name.contains(char::is_control);
    usable.then_some(()).ok_or_else(|| {
        Error::invalid(
            format!("{name:?} cannot name a server."),
            format!("Use 1 to {NAME_BYTES} bytes, with no control characters and no leading dash."),
        )
    })
}

pub fn check_secret_key(key: &str) -> Result<()> {
    let usable =
        !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    // The key is not repeated: someone who typed KEY=value would see the token echoed.
    usable.then_some(()).ok_or_else(|| {
        Error::invalid(
            "A secret's key must be a variable name, such as GITHUB_TOKEN.",
            "Give the name alone; the value is read from a prompt or stdin.",
        )
    })
}
