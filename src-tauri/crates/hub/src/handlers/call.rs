//! Calls made from the CLI or the window. They take the same path as a client's.

use std::sync::Arc;

use api::requests::{CallTool, ListTools, ToolResult};
use api::{Caller, Error, MINI_CC, Result};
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

    let mut link = Connection::admit(hub, Target::saved(&request.server, caller))?.spawn();
    let mut client = McpClient::connect(&mut link, &request.client).await?;
    let result = client
        .request(
            "tools/call",
            &[("name", json!(request.tool).to_string()), ("arguments", arguments.get().into())],
        )
        .await?;
    let is_error = json::decode(json::at(Some(&result), &["isError"])) == Some(true);
    Ok(ToolResult { json: result.get().to_owned(), is_error })
}

pub async fn list_tools(hub: &Arc<Hub>, caller: Caller, request: ListTools) -> Result<Vec<String>> {
    let mut link = Connection::admit(hub, Target::saved(&request.server, caller))?.spawn();
    let tools =
        McpClient::connect(&mut link, &request.client).await?.tools::<Box<RawValue>>().await?;
    Ok(tools.iter().map(|tool| tool.get().to_owned()).collect())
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
