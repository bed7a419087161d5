//! mini-cc: the built-in MCP server. It runs a model's code in the sandbox, and pushes changes in
//! its working folder.

mod capture;
mod execute;
mod folder;
mod interpreter;
mod language;
mod places;
mod run;
mod server;
mod watch;

use api::{Code, Environment, Error, Home, Result};
use config::Config;
pub use language::sample;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

/// Serves one client on stdin and stdout.
pub async fn serve(home: &Home, env: Environment) -> Result<()> {
    let settings = Config::load(&home.config())?.mini_cc;
    let server = server::MiniCc::new(places::Places::new(home, &env), settings, env);
    let failed = |error: &dyn std::error::Error| {
        Error::new(
            Code::ServerFailed,
            format!("mini-cc stopped: {error}."),
            "Connect to it with an MCP client.",
        )
    };
    match server.serve(ipc::stdio()).await {
        Ok(running) => running.waiting().await.map(drop).map_err(|error| failed(&error)),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(failed(&error)),
    }
}

/// Refuses settings that mini-cc would refuse to run with.
pub fn check_settings(settings: &config::MiniCc, home: &Home, env: &Environment) -> Result<()> {
    places::Places::new(home, env).workdir(settings).map(drop)
}
