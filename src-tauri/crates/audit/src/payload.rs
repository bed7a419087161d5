//! What the log reads out of stored messages.

use std::borrow::Cow;

use api::limits::MIB;
use api::text::shorten;
use api::{CallDetail, CallRecord, Code, Outcome};
use relay::{Message, json};
use serde_json::value::RawValue;

const SUMMARY_CHARS: usize = 160;
const NAME_CHARS: usize = 256;
const MOST_BYTES: usize = 8 * MIB;
/// What is kept of a payload that is larger.
const START_BYTES: usize = MIB;

#[derive(Default)]
pub struct Description {
    pub method: String,
    pub tool: Option<String>,
    pub summary: String,
    pub protocol: bool,
}

pub fn describe(request: &[u8]) -> Description {
    let Some(request) = str::from_utf8(request).ok().and_then(Message::parse) else {
        return Description::default();
    };
    let (tool, arguments) = tool_and_arguments(&request);
    let method = request.method.as_deref().unwrap_or_default();
    let protocol = method.ends_with("/list")
        || method.ends_with("subscribe")
        || ["initialize", "ping", "server/discover", "logging/setLevel", "subscriptions/listen"]
            .contains(&method);
    Description {
        method: shorten(method, NAME_CHARS),
        tool: json::decode::<String>(tool).map(|tool| shorten(&tool, NAME_CHARS)),
        summary: arguments.map(summarize).unwrap_or_default(),
        protocol,
    }
}

/// A tool call's arguments are its `arguments`; any other request's are its params.
fn tool_and_arguments<'a>(request: &Message<'a>) -> (Option<&'a RawValue>, Option<&'a RawValue>) {
    if request.is("tools/call") {
        json::pick(request.params, ["name", "arguments"]).into()
    } else {
        (None, request.params)
    }
}

/// `{"path":"/a","depth":2}` becomes `path: /a, depth: 2`.
fn summarize(arguments: &RawValue) -> String {
    let Some(entries) = json::entries(arguments) else {
        return shorten(arguments.get(), SUMMARY_CHARS);
    };
    let shown = entries.iter().filter(|(key, _)| key != "_meta").take(SUMMARY_CHARS / 4);
    let parts: Vec<String> = shown
        .map(|(key, value)| {
            let text = value.get().strip_prefix('"').map(|text| &text[..text.len() - 1]);
            // Enough for the summary even if every character is an escaped pair.
            let start =
                |text: &'_ str| text[..text.floor_char_boundary(12 * SUMMARY_CHARS)].to_owned();
            let text = text
                .map_or_else(|| start(value.get()), |text| redact::unescape(&start(text)).into());
            format!("{key}: {}", text.split_whitespace().collect::<Vec<_>>().join(" "))
        })
        .collect();
    shorten(&parts.join(", "), SUMMARY_CHARS)
}

pub fn outcome_of(reply: &[u8]) -> Outcome {
    let Some(reply) = str::from_utf8(reply).ok().and_then(Message::parse) else {
        return Outcome::Error;
    };
    let [is_error, result_type] = json::pick(reply.result, ["isError", "resultType"]);
    if json::decode(json::at(reply.error, &["data", "code"])) == Some(Code::ConnectionLost) {
        Outcome::Interrupted
    } else if reply.error.is_some() || json::decode(is_error) == Some(true) {
        Outcome::Error
    } else if json::decode::<String>(result_type).is_some_and(|kind| kind == "input_required") {
        Outcome::InputRequired
    } else {
        Outcome::Ok
    }
}

/// The message, with a payload that is past the limit replaced by its size, hash and start.
pub fn within_limit(message: &[u8]) -> Cow<'_, [u8]> {
    if message.len() <= MOST_BYTES {
        return message.into();
    }
    let stub = |text: &str| {
        let (hash, start) =
            (blake3::hash(text.as_bytes()), &text[..text.floor_char_boundary(START_BYTES)]);
        let cut =
            serde_json::json!({ "bytes": text.len(), "blake3": hash.to_string(), "start": start });
        format!(r#"{{"mcp-tray/cut":{cut}}}"#)
    };
    let text = String::from_utf8_lossy(message);
    let payload =
        Message::parse(&text).and_then(|it| it.result.or(it.error).or(tool_and_arguments(&it).1));
    match payload.filter(|payload| text.len() - payload.get().len() <= START_BYTES) {
        Some(payload) if payload.get().len() <= MOST_BYTES => message.into(),
        Some(payload) => json::replace(&text, payload, &stub(payload.get())).into_bytes().into(),
        None => stub(&text).into_bytes().into(),
    }
}

/// A call with its arguments, result and error picked out of its messages.
pub fn record_of(detail: &CallDetail) -> CallRecord<'_> {
    let reply = detail.reply.as_deref().and_then(Message::parse);
    CallRecord {
        call: &detail.call,
        arguments: Message::parse(&detail.request)
            .and_then(|request| tool_and_arguments(&request).1),
        result: reply.as_ref().and_then(|reply| reply.result),
        error: reply.and_then(|reply| reply.error),
        notifications: detail.notifications.as_ref().and_then(|it| serde_json::from_str(it).ok()),
    }
}
