//! The far side of a connection: a process or a bridge to a remote server, or neither yet.

use std::pin::Pin;
use std::time::Duration;

use api::{Error, Result};
use ipc::{Activity, Link};
use remote::Bridge;
use upstream::Process;

pub enum Server {
    Local(Box<Process>),
    Remote(Box<Bridge>),
}

impl Server {
    pub fn link(&mut self) -> &mut Link {
        match self {
            Self::Local(process) => &mut process.link,
            Self::Remote(bridge) => &mut bridge.link,
        }
    }

    pub fn pid(&self) -> Option<u32> {
        if let Self::Local(process) = self { Some(process.pid) } else { None }
    }

    /// Gives the error for calls in flight, if it has ended by itself.
    pub async fn end(self, name: &str, grace: Duration) -> Error {
        match self {
            Self::Local(process) => process.end(grace).await.as_error(name),
            Self::Remote(bridge) => bridge.end().await,
        }
    }
}

#[derive(Default)]
pub enum Upstream {
    #[default]
    Down,
    Starting(Pin<Box<dyn Future<Output = Result<Server>> + Send>>),
    Up(Server),
}

pub enum UpstreamEvent {
    Started(Result<Server>),
    Activity(Activity),
}

impl Upstream {
    /// Safe to cancel.
    pub async fn next(&mut self, reading: bool) -> UpstreamEvent {
        match self {
            Self::Down => std::future::pending().await,
            Self::Starting(start) => UpstreamEvent::Started(start.await),
            Self::Up(Server::Local(process)) => {
                UpstreamEvent::Activity(process.exchange(reading).await)
            }
            Self::Up(Server::Remote(bridge)) => {
                UpstreamEvent::Activity(bridge.link.exchange(reading).await)
            }
        }
    }

    pub fn server(&mut self) -> Option<&mut Server> {
        if let Self::Up(server) = self { Some(server) } else { None }
    }

    /// Bytes that the server has yet to read.
    pub fn backlog(&mut self) -> usize {
        self.server().map_or(0, |server| server.link().outbox.backlog())
    }

    /// Leaves it down, and gives the server if there was one.
    pub fn take(&mut self) -> Option<Server> {
        if let Self::Up(server) = std::mem::take(self) { Some(server) } else { None }
    }
}
