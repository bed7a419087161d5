//! Calls made from the CLI or the window. They take the same path as a client's.

use std::sync::Arc;

use api::requests::{CallTool, ListTools, ToolResult, TryServer};
use api::{Caller, Code, Error, MINI_CC, Result, Unsaved};
use relay::json;
use serde::de::IgnoredAny;
use serde_json::json;
use serde_json::value::RawValue;

use crate::connection::{Connection, Target};
use crate::mcp_client::{McpClient, Params};
use crate::state::Hub;

pub async fn tool(hub: &Arc<Hub>, caller: Caller, request: CallTool) -> Result<ToolResult> {
    let params = named(&request.tool, &request.arguments)?;
    let mut link = Connection::admit(hub, Target::saved(&request.server, caller))?.spawn();
    let mut client = McpClient::connect(&mut link, &request.client).await?;
    Ok(tool_result(&client.request("tools/call", &params).await?))
}

/// The params that call a tool or get a prompt.
pub fn named(name: &str, arguments: &str) -> Result<Params> {
    let refuse = |problem: String| {
        Error::invalid(problem, r#"Pass an object, such as '{"path": "notes.txt"}'."#)
    };
    let arguments: &RawValue = serde_json::from_str(arguments)
        .map_err(|error| refuse(format!("The arguments are not JSON: {error}.")))?;
    if !arguments.get().starts_with('{') {
        return Err(refuse("The arguments are not an object.".into()));
    }
    Ok(vec![("name", json!(name).to_string()), ("arguments", arguments.get().into())])
}

pub fn tool_result(result: &RawValue) -> ToolResult {
    let is_error = json::decode(json::at(Some(result), &["isError"])) == Some(true);
    ToolResult { json: result.get().to_owned(), is_error }
}

pub async fn list_tools(hub: &Arc<Hub>, caller: Caller, request: ListTools) -> Result<()> {
    let mut link = Connection::admit(hub, Target::saved(&request.server, caller))?.spawn();
    McpClient::connect(&mut link, &request.client).await?.tools::<IgnoredAny>().await.map(drop)
}

pub async fn try_server(hub: &Arc<Hub>, caller: Caller, request: TryServer) -> Result<Vec<String>> {
    let Unsaved { name, mut command, env, cwd, url, headers } = request.server;
    config::check_server_name(&name)?;
    if hub
        .registry
        .list(&hub.config())
        .iter()
        .any(|server| server.name == name && !(server.command.is_empty() && server.url.is_none()))
    {
        return Err(Error::new(
            Code::ServerExists,
            format!("A server is called {name} already."),
            "Choose another name.",
        ));
    }
    let args = command.split_off(command.len().min(1));
    let server = config::Server {
        command: command.concat(),
        args,
        env,
        cwd,
        url,
        headers,
        ..Default::default()
    };
    try_unsaved(hub, caller, &request.client, &name, server).await
}

/// Gives the names of its tools. `server` holds its own tokens.
pub async fn try_unsaved(
    hub: &Arc<Hub>,
    caller: Caller,
    client: &str,
    name: &str,
    server: config::Server,
) -> Result<Vec<String>> {
    let target = Target { unsaved: Some(server.into()), ..Target::saved(name, caller) };
    let mut link = Connection::admit(hub, target)?.spawn();
    let listing =
        async { McpClient::connect(&mut link, client).await?.tools::<Box<RawValue>>().await };
    let tools = listing.await;
    // Another server may yet be saved under that name.
    if !hub.config().servers.contains_key(name) {
        hub.catalog.forget(name);
        hub.registry.set_error(name, None);
    }
    Ok(tools?.iter().filter_map(|tool| json::decode(json::at(Some(tool), &["name"]))).collect())
}

pub async fn sample(hub: &Arc<Hub>, caller: Caller, client: String) -> Result<ToolResult> {
    let arguments =
        mini_cc::sample(&hub.home, &hub.config().mini_cc, caller.env.clone()).await.to_string();
    tool(
        hub,
        caller,
        CallTool { client, server: MINI_CC.into(), tool: "execute_code".into(), arguments },
    )
    .await
}
