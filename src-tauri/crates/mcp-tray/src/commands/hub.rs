use api::requests::{GetStatus, HubStatus, StopHub};
use api::{Code, Home, Result};
use serde_json::json;

use crate::output::{self, Output};
use crate::remote::Remote;

/// Becomes the hub. Its starter waits for the one line that this prints.
pub async fn run(home: Home) -> Result<()> {
    let server = hub::Server::open(home).await;
    println!("{}", json!(server.as_ref().map(drop)));
    server?.run().await;
    Ok(())
}

pub async fn start(hub: &Remote, output: Output) -> Result<()> {
    show(output, Some(hub.ask(GetStatus {}).await?));
    Ok(())
}

pub async fn status(hub: &Remote, output: Output) -> Result<()> {
    let status =
        if hub.client.is_running().await { Some(hub.ask(GetStatus {}).await?) } else { None };
    show(output, status);
    Ok(())
}

pub async fn stop(hub: &Remote, output: Output) -> Result<()> {
    match hub.client.open::<()>(StopHub {}.into()).await {
        // The connection closes when the hub has gone.
        Ok(((), mut replies)) => drop(replies.next().await),
        Err(error) if matches!(error.code, Code::HubUnavailable | Code::HubOutdated) => {}
        Err(error) => return Err(error),
    }
    show(output, None);
    Ok(())
}

fn show(output: Output, status: Option<HubStatus>) {
    let mut fields = status.as_ref().map_or(json!({ "pid": null }), |status| json!(status));
    fields["running"] = status.is_some().into();
    output.show(&fields, |_| match &status {
        Some(HubStatus { pid, version, home, connections, endpoint, .. }) => {
 let endpoint = endpoint.as_deref().unwrap_or("off");
            format!("The hub is running.\n  pid          {pid}\n  version      {version}\n  data         {home}\n  connections  {connections}\n  endpoint     {endpoint}")
        }
        None => "The hub is not running.".into(),
    });
    output::warn(
        &status
            .iter()
            .flat_map(|status| &status.problems)
            .map(ToString::to_string)
            .collect::<Vec<_>>(),
    );
}
