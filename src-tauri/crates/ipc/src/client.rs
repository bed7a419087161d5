use std::marker::PhantomData;
use std::sync::Arc;

use api::requests::{Ask, Hello, Request};
use api::{Caller, Code, Error, Home, Result};
use serde::de::DeserializeOwned;
use tokio::sync::Notify;

use crate::{Line, Link, platform};

/// Asks a hub that is running already. Fails with [`Code::HubUnavailable`] if none is.
#[derive(Clone)]
pub struct HubClient {
    pub home: Home,
    pub caller: Caller,
}

impl HubClient {
    /// A client for this process's own environment.
    pub fn current() -> Result<Self> {
        let caller = Caller::current();
        Ok(Self { home: Home::locate(&caller.env)?, caller })
    }

    pub async fn ask<A: Ask>(&self, request: A) -> Result<A::Reply> {
        Ok(self.open(request.into()).await?.0)
    }

    /// Sends a request and returns its first reply, with the connection for any that follow.
    pub async fn open<R: DeserializeOwned>(&self, request: Request) -> Result<(R, Replies<R>)> {
        let mut link = self.connect().await.map_err(|error| {
            Error::new(
                Code::HubUnavailable,
                format!("The MCP Tray hub is not running ({error})."),
                "Start it with `mcp-tray hub start`.",
            )
        })?;
        // The hub bounds what it sends, and a reply may hold two whole messages.
        link.lines.set_limit(usize::MAX);
        link.lines.drop_unfinished();
        let hello = Hello { caller: self.caller.clone(), request };
        link.send(&hello).await.map_err(|_| hub_lost())?;
        let mut replies = Replies { link, reply: PhantomData };
        Ok((replies.next().await?, replies))
    }

    /// A hub that is dying may still accept. Its greeting shows that a request would be read.
    async fn connect(&self) -> std::io::Result<Link> {
        let mut link = platform::connect(&self.home).await?;
        link.lines.next().await.map(|_| link).ok_or(std::io::ErrorKind::ConnectionReset.into())
    }

    pub async fn is_running(&self) -> bool {
        self.connect().await.is_ok()
    }

    /// Returns once somebody has started a hub.
    pub async fn wait_until_running(&self) {
        let started = Arc::new(Notify::new());
        let signal = started.clone();
        // Without a watch this waits for ever, and callers also try again when they are next used.
        let _watch = files::watch(vec![self.home.pid_file()], move || signal.notify_one());
        while !self.is_running().await {
            started.notified().await;
        }
    }
}

pub struct Replies<R> {
    pub link: Link,
    reply: PhantomData<fn() -> R>,
}

impl<R: DeserializeOwned> Replies<R> {
    pub async fn next(&mut self) -> Result<R> {
        let Some(Line::Whole(line)) = self.link.lines.next().await else {
            return Err(hub_lost());
        };
        serde_json::from_slice::<Result<R>>(&line).map_err(|error| {
            Error::new(
                Code::HubOutdated,
                format!("The hub is of another version, and its reply is unclear: {error}."),
                "Run `mcp-tray hub stop`, then try again.",
            )
        })?
    }
}

pub fn hub_lost() -> Error {
    Error::new(
        Code::HubLost,
        "The MCP Tray hub ended before it answered. The request may or may not have run.",
        "Check whether it took effect, then try again. That starts a new hub.",
    )
}
