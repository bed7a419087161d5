//! Launches written entries as their client would, to see that they answer.

use std::sync::Arc;
use std::time::Duration;

use api::{Check, Code, Environment, Error, Result};
use clients::{Client, Launcher};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};
use upstream::{Launch, Process, ServerLog};

use crate::mcp_client::McpClient;
use crate::state::Hub;

/// With the time to end the last process, all checks take at most 20 s.
const DEADLINE: Duration = Duration::from_secs(17);
const AT_ONCE: usize = 16;
const CLIENT_NAME: &str = "mcp-tray check";

pub async fn check_all(
    hub: &Arc<Hub>,
    client: &Client,
    env: &Environment,
    launchers: Vec<Launcher>,
) -> Vec<Check> {
    let (deadline, turns) = (Instant::now() + DEADLINE, Arc::new(Semaphore::new(AT_ONCE)));
    let start = |launcher: Launcher| {
        let mut passed = client.passed_variables(env);
        launcher.env.into_iter().for_each(|(name, value)| passed.set(name, value));
        let cwd = env.user_home().unwrap_or_default();
        let launch = Launch {
            command: hub.home.program().to_string_lossy().into(),
            args: launcher.args,
            env: passed,
            cwd,
        };
        let (hub, turns) = (hub.clone(), turns.clone());
        tokio::spawn(async move {
            let _turn = turns.acquire().await;
            let tools = count_tools(&hub, launch, &launcher.key, deadline).await;
            Check { key: launcher.key, error: tools.clone().err(), tools: tools.ok() }
        })
    };
    let mut checks = Vec::new();
    for task in launchers.into_iter().map(start).collect::<Vec<_>>() {
        checks.extend(task.await);
    }
    checks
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
            .tools::<serde_json::Value>()
            .await
            .map(|tools| tools.len())
    };
    let counted = timeout_at(deadline, counting).await;
    process.end(Duration::from_secs(1)).await;
    counted.map_err(|_| too_slow())?
}
