//! Telling subscribers of both protocol eras what has changed.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::broadcast;
use tokio::task::AbortHandle;

use crate::resources::{Latest, Target};
use crate::workspace::{Changed, Workspaces};

#[derive(Clone)]
enum Update {
    Files(Arc<Changed>),
    Latest(Latest),
}

pub struct Subscriptions {
    updates: broadcast::Sender<Update>,
    /// The tasks behind `resources/subscribe`, by URI.
    tasks: Mutex<HashMap<String, AbortHandle>>,
}

/// Waits for updates to some resources.
pub struct Subscriber {
    updates: broadcast::Receiver<Update>,
    wanted: Vec<(String, Target)>,
}

impl Subscriptions {
    pub fn new(workspaces: Arc<Workspaces>) -> Self {
        let updates = broadcast::Sender::new(64);
        let announce = updates.clone();
        tokio::spawn(async move {
            loop {
                let _ = announce.send(Update::Files(workspaces.changed().await.into()));
            }
        });
        Self { updates, tasks: Mutex::default() }
    }

    pub fn announce(&self, latest: Latest) {
        let _ = self.updates.send(Update::Latest(latest));
    }

    pub fn subscriber(&self, uris: &[String]) -> Subscriber {
        let wanted = uris.iter().filter_map(|uri| Some((uri.clone(), Target::of(uri).ok()?)));
        Subscriber { updates: self.updates.subscribe(), wanted: wanted.collect() }
    }

    /// Replaces the task for `uri`.
    pub fn set_task(&self, uri: String, task: Option<AbortHandle>) {
        let mut tasks = self.tasks.lock();
        if let Some(old) = tasks.remove(&uri) {
            old.abort();
        }
        tasks.extend(task.map(|task| (uri, task)));
    }
}

impl Subscriber {
    /// The URIs that the next update touches, as they were subscribed to. Safe to cancel.
    pub async fn next(&mut self) -> Vec<String> {
        let update = match self.updates.recv().await {
            Err(broadcast::error::RecvError::Closed) => std::future::pending().await,
            received => received.ok(),
        };
        let is_touched = |target: &Target| match (&update, target) {
            (Some(Update::Files(changed)), Target::Path(path)) => changed.touches(path),
            (Some(Update::Latest(updated)), Target::Latest(wanted)) => updated == wanted,
            // Some updates were missed.
            (update, _) => update.is_none(),
        };
        self.wanted
            .iter()
            .filter(|(_, target)| is_touched(target))
            .map(|(uri, _)| uri.clone())
            .collect()
    }
}
