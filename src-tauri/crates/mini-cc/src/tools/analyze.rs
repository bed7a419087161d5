use analysis::Grammar;
use api::Result;
use rmcp::model::{CallToolResult, JsonObject, Tool};
use serde::Deserialize;
use serde_json::json;

use crate::prompts::fenced;

pub const NAME: &str = "analyze_code";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    code: String,
    language: Grammar,
}

pub fn tool() -> Tool {
    let description = "Gives the syntax tree of a Python or JavaScript program, and a Mermaid flowchart of it and of each of its functions. The code is not run.";
    let properties = json!({ "code": { "type": "string" }, "language": { "type": "string", "enum": ["python", "javascript"] } });
    super::tool(NAME, "Analyse code", description.into(), properties, &["code", "language"])
}

pub fn call(arguments: JsonObject) -> Result<CallToolResult> {
    let Arguments { code, language } = super::parse(arguments)?;
    let analysis = analysis::analyze(language, &code)?;
    let errors: String =
        analysis.syntax_errors.iter().map(|error| format!("Syntax error, {error}\n")).collect();
    let text = format!(
        "{errors}Flow:\n{}\n\nSyntax tree:\n{}",
        fenced(&analysis.mermaid, "mermaid"),
        fenced(&analysis.syntax_tree, "")
    );
    let mut result = super::result(text, json!(analysis));
    result.is_error = Some(!errors.is_empty());
    Ok(result)
}
