use std::collections::BTreeMap;

use api::{Error, MINI_CC, Result};
use serde::{Deserialize, Serialize};

use crate::SecretId;

const NAME_BYTES: usize = 128;

/// A saved server. It names its secrets and never holds one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Server {
    pub command: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// Each is put where its placeholder stands in `args`, or else passed as a variable.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
}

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
                let key = format!("ARGUMENT_{}", index + 1);
                tokens.insert(key.clone(), argument[span.clone()].to_owned());
                argument.replace_range(span, &secret_placeholder(&key));
            }
        }
        let secrets = tokens.keys().cloned().collect();
        (Self { command: command.to_owned(), args: saved_args, cwd: None, secrets, env }, tokens)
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

    pub fn is_argument(&self, secret_key: &str) -> bool {
        self.args.iter().any(|argument| argument.contains(&secret_placeholder(secret_key)))
    }

    pub fn command_line(&self) -> Vec<String> {
        std::iter::once(&self.command).chain(&self.args).cloned().collect()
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
