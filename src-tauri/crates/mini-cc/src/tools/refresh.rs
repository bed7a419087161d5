use std::path::Path;

use api::Result;
use rmcp::model::{CallToolResult, JsonObject, Tool};
use serde::Deserialize;
use serde_json::json;

use crate::workspace::{Contents, Workspaces};

pub const NAME: &str = "refresh_file_list";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {}

pub fn tool() -> Tool {
    let description = "Lists the files in the working folder as they are now, with their sizes.";
    super::tool(NAME, "List the working folder", description.into(), json!({}), &[])
}

pub fn call(arguments: JsonObject, workspaces: &Workspaces) -> Result<CallToolResult> {
    let Arguments {} = super::parse(arguments)?;
    let Contents::Listing(listing) = workspaces.current()?.read(Path::new(""))? else {
        unreachable!("the working folder is a folder")
    };
    Ok(super::result(listing.to_string(), listing))
}
