//! Seeing that a client's servers answer: remote ones before install routes them, and each entry after.

use std::sync::Arc;
use std::time::Duration;

use api::{Caller, Check, Code, Error, Result};
use clients::{Import, Instance, Launcher, Reach};
use config::Server;
use futures_util::future::join_all;
use serde::de::IgnoredAny;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout, timeout_at};
use upstream::{Launch, Process, ServerLog};

use super::file::ClientFile;
use crate::blocking;
use crate::handlers::call::try_unsaved;
use crate::mcp_client::McpClient;
use crate::state::Hub;

/// With the time to end the last process, all checks take at most 20 s.
const DEADLINE: Duration = Duration::from_secs(17);
/// The part of it that remote servers may use up.
const REMOTE_DEADLINE: Duration = Duration::from_secs(7);
const AT_ONCE: usize = 16;
const CLIENT_NAME: &str = "mcp-tray check";

#[derive(Clone)]
pub struct Checker {
    hub: Arc<Hub>,
    caller: Caller,
    instance: Instance,
    time_left: Duration,
}

impl Checker {
    pub fn new(hub: &Arc<Hub>, caller: &Caller, instance: &Instance) -> Self {
        Self {
            hub: hub.clone(),
            caller: caller.clone(),
            instance: instance.clone(),
            time_left: DEADLINE,
        }
    }

    pub async fn try_remotes(&mut self) -> Result<Vec<(Import, Result<()>)>> {
        let Self { hub, caller, instance, .. } = self.clone();
        let plan = blocking(move || {
            let mut file = ClientFile::open(&hub, &instance, &caller.env)?;
            file.reach = Reach::Assumed;
            file.plan_install(&hub.config().servers)
        });
        let (remotes, began) = (plan.await?.remotes, Instant::now());
        let tried = join_all(remotes.into_iter().map(|it| self.try_remote(it))).await;
        self.time_left = self.time_left.saturating_sub(began.elapsed());
        Ok(tried)
    }

    async fn try_remote(&self, import: Import) -> (Import, Result<()>) {
        let tokens = import.tokens.iter().map(|(id, value)| (id.key.clone(), value.clone()));
        let (url, headers) = import.server.address(&tokens.collect());
        let server = Server { url: Some(url), headers, ..Server::default() };
        let listing =
            try_unsaved(&self.hub, self.caller.clone(), CLIENT_NAME, &import.name, server);
        let outcome = timeout(REMOTE_DEADLINE, listing).await.unwrap_or_else(|_| {
            let cause = format!("It did not answer within {} s.", REMOTE_DEADLINE.as_secs());
            Err(Error::new(Code::RemoteUnreachable, cause, "Install again when it is back."))
        });
        // The cause is kept on disk, and may quote the address.
        let masked = |error: Error| Error {
            cause: self.hub.masker.get().text(&error.cause).into(),
            ..error
        };
        (import, outcome.map(drop).map_err(masked))
    }

    /// Launches written entries as their client would.
    pub async fn launch_all(&self, launchers: Vec<Launcher>) -> Vec<Check> {
        let (deadline, turns) = (Instant::now() + self.time_left, Semaphore::new(AT_ONCE));
        let start = async |launcher: Launcher| {
            let mut passed = self.instance.client.passed_variables(&self.caller.env);
            launcher.env.into_iter().for_each(|(name, value)| passed.set(name, value));
            let launch = Launch {
                command: self.hub.home.program().to_string_lossy().into(),
                args: launcher.args,
                env: passed,
                cwd: self.caller.env.user_home().unwrap_or_default(),
            };

            let _turn = turns.acquire().await;
            let tools = count_tools(&self.hub, launch, &launcher.key, deadline).await;
            Check { key: launcher.key, error: tools.clone().err(), tools: tools.ok() }
        };
        join_all(launchers.into_iter().map(&start)).await
    }
}

async fn count_tools(hub: &Hub, launch: Launch, key: &str, deadline: Instant) -> Result<usize> {
    let too_slow = || {
        Error::new(
            Code::ServerFailed,
            format!("{key} did not answer within {} s.", DEADLINE.as_secs()),
            "It may still be downloading. If it fails in the client too, read its log.",
        )
    };
    if Instant::now() >= deadline {
        return Err(too_slow());
    }
    let log = Arc::new(ServerLog::new(hub.home.hub_log(), hub.masker.clone(), || {}));
    let mut process = Process::start(launch, &hub.home, log).await?;
    let counting = async {
        McpClient::connect(&mut process.link, CLIENT_NAME)
            .await?
            .tools::<IgnoredAny>()
            .await
            .map(|tools| tools.len())
    };
    let counted = timeout_at(deadline, counting).await;
    process.end(Duration::from_secs(1)).await;
    counted.map_err(|_| too_slow())?
}
