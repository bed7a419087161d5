//! The hub's own calls. Results stay raw text, so that no field or digit is lost.

use std::time::Duration;

use api::{Code, Error, Result};
use ipc::{Activity, Line, Link};
use relay::headers::FIRST_MODERN;
use relay::{Message, compose, json};
use serde::de::DeserializeOwned;
use serde_json::json;
use serde_json::value::RawValue;

const HANDSHAKE_TIME: Duration = Duration::from_secs(60);
const HANDSHAKE_VERSION: &str = "2025-11-25";

pub struct McpClient<'a> {
    link: &'a mut Link,
    last_id: u64,
    /// The `_meta` that each request carries to a server that takes no handshake.
    meta: Option<String>,
    /// The protocol version that the server chose.
    pub version: String,
}

impl<'a> McpClient<'a> {
    pub async fn connect(link: &'a mut Link, name: &str) -> Result<Self> {
        tokio::time::timeout(HANDSHAKE_TIME, Self::shake_hands(link, name)).await.unwrap_or_else(
            |_| {
                Err(Error::new(
                    Code::ServerFailed,
                    format!(
                        "The server did not answer the handshake within {} s.",
                        HANDSHAKE_TIME.as_secs()
                    ),
                    "Check that its command starts an MCP server on stdio, and read its log.",
                ))
            },
        )
    }

    async fn shake_hands(link: &'a mut Link, name: &str) -> Result<Self> {
        let mut client = Self { link, last_id: 0, meta: None, version: FIRST_MODERN.into() };
        let info = json!({ "name": name, "version": api::version() });
        let hello = [
            ("protocolVersion", json!(HANDSHAKE_VERSION)),
            ("capabilities", json!({})),
            ("clientInfo", info.clone()),
        ];
        match client
            .request("initialize", &hello.map(|(key, value)| (key, value.to_string())))
            .await
        {
            Ok(result) => {
                client.version =
                    json::decode(json::at(Some(&result), &["protocolVersion"])).unwrap_or_default();
                client.link.outbox.push(compose::notification(relay::INITIALIZED, None));
            }
            Err(refusal) if refusal.code == Code::ServerRefused => {
                let meta = json!({
                    "io.modelcontextprotocol/protocolVersion": FIRST_MODERN,
                    "io.modelcontextprotocol/clientCapabilities": {},
                    "io.modelcontextprotocol/clientInfo": info,
                });
                client.meta = Some(meta.to_string());
                client.request("server/discover", &[]).await.map_err(|_| refusal)?;
            }
            Err(error) => return Err(error),
        }
        Ok(client)
    }

    /// `params` pairs names with JSON text.
    pub async fn request(
        &mut self,
        method: &str,
        params: &[(&str, String)],
    ) -> Result<Box<RawValue>> {
        self.last_id += 1;
        let id = self.last_id.to_string();
        let meta = self.meta.clone().map(|meta| ("_meta", meta));
        let fields: Vec<String> =
            params.iter().chain(&meta).map(|(key, value)| format!("\"{key}\":{value}")).collect();
        let request = compose::request(&id, method, &format!("{{{}}}", fields.join(",")));
        self.link.outbox.push(compose::line(&String::from_utf8_lossy(&request)));
        loop {
            let line = match self.link.exchange(true).await {
                Activity::Read(Line::Whole(line)) => line,
                Activity::Read(Line::Oversized(_)) | Activity::Written => continue,
                Activity::Ended | Activity::WriteFailed => {
                    return Err(Error::new(
                        Code::ServerFailed,
                        "The connection closed before an answer came.",
                        "Try again.",
                    ));
                }
            };
            let Some(message) = str::from_utf8(&line).ok().and_then(Message::parse) else {
                continue;
            };
            match (message.method.as_deref(), message.id.map(RawValue::get)) {
                (None, Some(answered)) if answered == id => {
                    let result = message.result.filter(|_| message.error.is_none());
                    return result
                        .map(ToOwned::to_owned)
                        .ok_or_else(|| compose::read_error(message.error));
                }
                (Some("ping"), Some(asked)) => {
                    self.link.outbox.push(compose::reply(asked, "result", "{}"))
                }
                (Some(_), Some(asked)) => {
                    let unsupported = r#"{"code":-32601,"message":"Method not found"}"#;
                    self.link.outbox.push(compose::reply(asked, "error", unsupported));
                }
                _ => {}
            }
        }
    }

    pub async fn tools<T: DeserializeOwned>(&mut self) -> Result<Vec<T>> {
        let (mut all, mut params) = (Vec::new(), Vec::new());
        loop {
            let page = match self.request("tools/list", &params).await {
                // It answers, and offers only resources or prompts.
                Err(error) if error.code == Code::ServerRefused => return Ok(all),
                page => page?,
            };
            let [tools, cursor] = json::pick(Some(&page), ["tools", "nextCursor"]);
            all.extend(json::decode::<Vec<T>>(tools).unwrap_or_default());
            match json::decode::<String>(cursor).filter(|cursor| !cursor.is_empty()) {
                Some(cursor) => params = vec![("cursor", json!(cursor).to_string())],
                None => return Ok(all),
            }
        }
    }
}
