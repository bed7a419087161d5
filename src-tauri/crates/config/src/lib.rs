//! What the user has set up: config.toml, and the secrets that it names in the OS keyring.

mod edit;
mod http;
mod keyring;
pub mod keyring_helper;
mod log;
mod mini_cc;
mod model;
mod network;
mod otlp;
mod parts;
mod server;

pub use edit::{Draft, server_of_key};
pub use http::Http;
pub use keyring::{Keyring, SecretId};
pub use log::Log;
pub use mini_cc::{MOST_SECONDS, MiniCc};
pub use model::Config;
pub use network::Network;
pub use otlp::{OTLP, Otlp};
pub use server::{
    CLIENT_SECRET_KEY, OAuth, SIGN_IN_KEY, Server, check_secret_key, check_server_name,
    secret_placeholder,
};
