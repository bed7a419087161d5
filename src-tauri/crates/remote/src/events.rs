//! Reading a response's body, within the message limit.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use api::limits::{MESSAGE_BYTES, MIB};
use api::{Code, Error, Result};
use futures_util::{Stream, StreamExt};
use reqwest::Response;
use reqwest::header::CONTENT_TYPE;
use sse_stream::{Sse, SseStream};

use crate::http;

pub const EVENT_STREAM: &str = "text/event-stream";

pub fn content_type(response: &Response) -> &str {
    let header = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    header.and_then(|value| value.split(';').next()).unwrap_or_default().trim()
}

fn too_large() -> Error {
    let cause = format!("The server sent a message of more than {} MiB.", MESSAGE_BYTES / MIB);
    Error::new(Code::LimitExceeded, cause, "Ask for less at a time.")
}

pub async fn whole(mut response: Response) -> Result<String> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| http::explain(&error))? {
        body.extend_from_slice(&chunk);
        if body.len() > MESSAGE_BYTES {
            return Err(too_large());
        }
    }
    String::from_utf8(body).map_err(|_| {
        Error::new(
            Code::InvalidMessage,
            "The server's answer is not UTF-8.",
            "Report this to the server's authors.",
        )
    })
}

/// Where a stream stood, so that it can be taken up again.
#[derive(Default)]
pub struct Position {
    pub last_id: Option<String>,
    pub retry: Option<Duration>,
}

pub struct Events {
    stream: Pin<Box<dyn Stream<Item = Result<Sse, sse_stream::Error>> + Send>>,
    /// Bytes since the last event.
    unparsed: Arc<AtomicUsize>,
}

impl Events {
    pub fn new(response: Response) -> Self {
        let unparsed = Arc::new(AtomicUsize::new(0));
        let count = unparsed.clone();
        let bounded = response.bytes_stream().take_while(move |chunk| {
            // Comments keep a quiet stream alive, and belong to no event.
            let length =
                chunk.as_ref().ok().filter(|bytes| !is_comment(bytes)).map_or(0, bytes::Bytes::len);
            std::future::ready(count.fetch_add(length, Ordering::Relaxed) <= MESSAGE_BYTES)
        });
        Self { stream: Box::pin(SseStream::from_bytes_stream(bounded)), unparsed }
    }

    /// The next event's kind and data, or `None` once the stream has ended or broken.
    pub async fn next(&mut self, position: &mut Position) -> Result<Option<(String, String)>> {
        while let Some(Ok(event)) = self.stream.next().await {
            self.unparsed.store(0, Ordering::Relaxed);
            position.last_id = event.id.or(position.last_id.take());
            position.retry = event.retry.map(Duration::from_millis).or(position.retry);
            if let Some(data) = event.data.filter(|data| !data.trim().is_empty()) {
                return Ok(Some((event.event.unwrap_or("message".into()), data)));
            }
        }
        if self.unparsed.load(Ordering::Relaxed) > MESSAGE_BYTES {
            Err(too_large())
        } else {
            Ok(None)
        }
    }
}

fn is_comment(chunk: &[u8]) -> bool {
    chunk.len() < 256 && chunk.starts_with(b":") && chunk.ends_with(b"\n")
}
