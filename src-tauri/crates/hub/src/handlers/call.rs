//! Calls made from the CLI or the window. They take the same path as a client's.

use std::sync::Arc;

use api::requests::{CallTool, ToolResult};
use api::{Caller, Error, MINI_CC, Result};
use ipc::Link;
use relay::json;
use serde_json::json;
use serde_json::value::RawValue;

use crate::connection::{Connection, Target};
use crate::mcp_client::McpClient;
use crate::state::Hub;

pub async fn tool(hub: &Arc<Hub>, caller: Caller, request: CallTool) -> Result<ToolResult> {
    let refuse = |problem: String| {
        Error::invalid(problem, r#"Pass an object, such as '{"path": "notes.txt"}'."#)
    };
    let arguments: &RawValue = serde_json::from_str(&request.arguments)
        .map_err(|error| refuse(format!("The arguments are not JSON: {error}.")))?;
    if !arguments.get().starts_with('{') {
        return Err(refuse("The arguments are not an object.".into()));
    }
    // A message is one line, and valid JSON has line breaks only between its tokens.
    let arguments = arguments.get().replace(['\n', '\r'], " ");

    let mut link = connect(hub, caller, request.server)?;
    let mut client = McpClient::connect(&mut link, &request.client).await?;
    let result = client
        .request(
            "tools/call",
            &[("name", json!(request.tool).to_string()), ("arguments", arguments)],
        )
        .await?;
    let is_error = json::decode(json::at(Some(&result), &["isError"])) == Some(true);
    Ok(ToolResult { json: result.get().to_owned(), is_error })
}

/// Opens a connection as a client's `connect` would. It lasts until the link is dropped.
pub fn connect(hub: &Arc<Hub>, caller: Caller, server: String) -> Result<Link> {
    let (link, far_end) = Link::pair();
    let connection = Connection::admit(hub, Target { server, inline: Vec::new(), caller })?;
    tokio::spawn(connection.run(far_end));
    Ok(link)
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
