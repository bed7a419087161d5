//! The `execute_code` tool as a model sees it: its schema, arguments and result.

use std::time::Duration;

use api::{Error, Result};
use rmcp::model::{CallToolResult, ContentBlock, JsonObject, Tool, ToolAnnotations, object};
use serde::Deserialize;
use serde_json::json;

use crate::language::Language;
use crate::run::{Report, Stop};

pub const NAME: &str = "execute_code";
const DEFAULT_SECONDS: f64 = 10.0;
const MOST_SECONDS: f64 = 300.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    pub code: String,
    pub language: Language,
    timeout_seconds: Option<f64>,
}

impl Arguments {
    pub fn parse(arguments: Option<JsonObject>) -> Result<Self> {
        serde_json::from_value(arguments.unwrap_or_default().into()).map_err(|error| {
            Error::invalid(
                format!("Bad arguments: {error}."),
                "Pass code, language and, if needed, timeout_seconds.",
            )
        })
    }

    pub fn timeout(&self) -> Result<Duration> {
        match self.timeout_seconds.unwrap_or(DEFAULT_SECONDS) {
            seconds if seconds > 0.0 && seconds <= MOST_SECONDS => {
                Ok(Duration::from_secs_f64(seconds))
            }
            seconds => Err(Error::invalid(
                format!("timeout_seconds cannot be {seconds}."),
                format!("Pass more than 0 and at most {MOST_SECONDS}."),
            )),
        }
    }
}

pub fn tool() -> Tool {
    let description = "Runs a program in a sandbox and returns what it printed. It starts in the user's working \
        folder, where it may read and write; it has no network and no other files. Each run is a fresh \
        process, so only files carry over. Print whatever you want to see.";
    let input = json!({
        "type": "object",
        "properties": {
            "code": { "type": "string", "description": "The whole program." },
            "language": { "type": "string", "enum": Language::ALL },
            "timeout_seconds": { "type": "number", "exclusiveMinimum": 0, "maximum": MOST_SECONDS, "default": DEFAULT_SECONDS },
        },
        "required": ["code", "language"],
        "additionalProperties": false,
    });
    let output = json!({
        "type": "object",
        "properties": {
            "stdout": { "type": "string" },
            "stderr": { "type": "string" },
            "exit_code": { "type": ["integer", "null"] },
            "stopped_by": { "type": ["string", "null"], "description": "Why it was stopped, if it did not end by itself." },
        },
        "required": ["stdout", "stderr", "exit_code", "stopped_by"],
    });
    Tool::new(NAME, description, object(input))
        .with_title("Run code")
        .with_raw_output_schema(object(output).into())
        .with_annotations(ToolAnnotations::new().read_only(false).open_world(false))
}

pub fn result(report: &Report, timeout: Duration) -> CallToolResult {
    let ending = match (report.stopped_by, report.exit_code) {
        (Some(Stop::Timeout), _) => format!(
            "Stopped after {} s. Pass a larger timeout_seconds if it needs longer.",
            timeout.as_secs_f64()
        ),
        (Some(Stop::Cancelled), _) => "Cancelled.".into(),
        (Some(Stop::Memory), _) => "Stopped: it used more memory than allowed.".into(),
        (Some(Stop::Processes), _) => "Stopped: it started more processes than allowed.".into(),
        (Some(Stop::FileSize), _) => "Stopped: it wrote a larger file than allowed.".into(),
        (_, Some(code)) if code != 0 => format!("Exit code {code}."),
        _ if report.stdout.is_empty() && report.stderr.is_empty() => {
            "It ran and printed nothing.".into()
        }
        _ => String::new(),
    };
    let stderr = if report.stderr.is_empty() {
        String::new()
    } else {
        format!("stderr:\n{}", report.stderr)
    };
    let parts: Vec<&str> = [&report.stdout, &stderr, &ending]
        .into_iter()
        .filter(|part| !part.is_empty())
        .map(|part| &**part)
        .collect();
    let mut result = CallToolResult::success(vec![ContentBlock::text(parts.join("\n"))]);
    result.structured_content = Some(json!(report));
    result.is_error = Some(report.exit_code != Some(0));
    result
}

/// A tool error, so that the model reads it and can act on it.
pub fn failure(error: &Error) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(error.to_string())])
}
