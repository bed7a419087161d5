//! The hub's own calls. Results stay raw text, so that no field or digit is lost.

use std::collections::HashSet;
use std::time::Duration;

use api::{Code, Error, Result};
use ipc::{Activity, Line, Link};
use relay::headers::FIRST_MODERN;
use relay::{Message, compose, json};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};

const HANDSHAKE_TIME: Duration = Duration::from_secs(60);
const HANDSHAKE_VERSION: &str = "2025-11-25";

pub struct McpClient<'a> {
    link: &'a mut Link,
    last_id: u64,
    /// The `_meta` that each request carries to a server that takes no handshake.
    meta: Option<Value>,
    /// The protocol version that the server chose.
    pub version: String,
    pub can_subscribe: bool,
}

/// Names, each with JSON text.
pub type Params = Vec<(&'static str, String)>;

pub enum Heard {
    Answer(u64, Result<Box<RawValue>>),
    Notification { method: String, params: String },
}

/// A list that comes a page at a time.
pub struct Pages<T> {
    key: &'static str,
    next: Option<Params>,
    cursors: HashSet<String>,
    pub items: Vec<T>,
}

impl<T: DeserializeOwned> Pages<T> {
    pub fn new(key: &'static str) -> Self {
        Self { key, next: Some(Vec::new()), cursors: HashSet::new(), items: Vec::new() }
    }

    /// What to ask for next, if anything.
    pub fn wanted(&mut self) -> Option<Params> {
        self.next.take()
    }

    pub fn add(&mut self, answer: Result<Box<RawValue>>) -> Result<()> {
        let page = match answer {
            // It answers, and offers none of this kind.
            Err(error) if error.code == Code::ServerRefused => return Ok(()),
            page => page?,
        };
        let [items, cursor] = json::pick(Some(&page), [self.key, "nextCursor"]);
        self.items.extend(json::decode::<Vec<T>>(items).unwrap_or_default());
        let cursor = json::decode::<String>(cursor)
            .filter(|it| !it.is_empty() && self.cursors.insert(it.clone()));
        self.next = cursor.map(|cursor| vec![("cursor", json!(cursor).to_string())]);
        Ok(())
    }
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
        let mut client = Self {
            link,
            last_id: 0,
            meta: None,
            version: FIRST_MODERN.into(),
            can_subscribe: false,
        };
        let info = json!({ "name": name, "version": api::version() });
        let hello = [
            ("protocolVersion", json!(HANDSHAKE_VERSION)),
            ("capabilities", json!({})),
            ("clientInfo", info.clone()),
        ];
        let welcome = match client
            .request("initialize", &hello.map(|(key, value)| (key, value.to_string())))
            .await
        {
            Ok(result) => {
                client.version =
                    json::decode(json::at(Some(&result), &["protocolVersion"])).unwrap_or_default();
                client.link.outbox.push(compose::notification(relay::INITIALIZED, None));
                result
            }
            Err(refusal) if refusal.code == Code::ServerRefused => {
                let meta = json!({
                    "io.modelcontextprotocol/protocolVersion": FIRST_MODERN,
                    "io.modelcontextprotocol/clientCapabilities": {},
                    "io.modelcontextprotocol/clientInfo": info,
                });
                client.meta = Some(meta);
                client.request("server/discover", &[]).await.map_err(|_| refusal)?
            }
            Err(error) => return Err(error),
        };
        let subscribe = json::at(Some(&welcome), &["capabilities", "resources", "subscribe"]);
        client.can_subscribe = json::decode(subscribe) == Some(true);
        Ok(client)
    }

    pub fn is_modern(&self) -> bool {
        self.meta.is_some()
    }

    pub async fn request(
        &mut self,
        method: &str,
        params: &[(&str, String)],
    ) -> Result<Box<RawValue>> {
        let id = self.send(method, params, None);
        loop {
            if let Heard::Answer(answered, result) = self.hear().await?
                && answered == id
            {
                return result;
            }
        }
    }

    /// Gives the request's id. It is written while [`hear`](Self::hear) runs.
    pub fn send(
        &mut self,
        method: &str,
        params: &[(&str, String)],
        progress_token: Option<&str>,
    ) -> u64 {
        self.last_id += 1;
        let mut meta = self.meta.clone();
        if let Some(token) = progress_token {
            meta.get_or_insert_default()["progressToken"] = token.into();
        }
        let meta = meta.map(|meta| ("_meta", meta.to_string()));
        let fields: Vec<String> =
            params.iter().chain(&meta).map(|(key, value)| format!("\"{key}\":{value}")).collect();
        let request = compose::request(
            &self.last_id.to_string(),
            method,
            &format!("{{{}}}", fields.join(",")),
        );
        self.link.outbox.push(compose::line(&String::from_utf8_lossy(&request)));
        self.last_id
    }

    pub fn cancel(&mut self, id: u64) {
        self.link.outbox.push(compose::cancel(&id.to_string(), "The user cancelled it."));
    }

    /// Safe to cancel.
    pub async fn hear(&mut self) -> Result<Heard> {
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
                (None, Some(answered)) if let Ok(id) = answered.parse() => {
                    let result = message.result.filter(|_| message.error.is_none());
                    let failure = || compose::read_error(message.error);
                    return Ok(Heard::Answer(
                        id,
                        result.map(ToOwned::to_owned).ok_or_else(failure),
                    ));
                }
                (Some(method), None) => {
                    let params = message.params.map_or("{}", RawValue::get).into();
                    return Ok(Heard::Notification { method: method.into(), params });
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
        let mut pages = Pages::new("tools");
        while let Some(params) = pages.wanted() {
            pages.add(self.request("tools/list", &params).await)?;
        }
        Ok(pages.items)
    }
}
