//! Workers that wait for a run. A kind is started on its first use and ended when it is idle.

use std::sync::{Arc, Weak};
use std::time::Duration;

use api::{Language, Result};
use parking_lot::Mutex;
use sandbox::Cell;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::launch::{Launch, Mode};
use crate::interpreter::Interpreter;
use crate::setup::Setup;
use crate::workspace::Workspace;

/// Each set of preloaded modules is a kind of its own, and holds memory.
const MOST_WAITING: usize = 4;
/// The first import of matplotlib reads every font on the machine.
const WARM_UP_TIME: Duration = Duration::from_secs(30);
/// Starting the next worker must not take the processor from the reply.
const AFTER_REPLY: Duration = Duration::from_millis(2);

pub struct Worker {
    pub cell: Cell,
    language: Language,
    preload: Vec<&'static str>,
    /// A cell's rights are tied to the folder that it started in, not to its path.
    workspace: Weak<Workspace>,
    expires: Instant,
}

pub struct Pool {
    idle_time: Duration,
    /// Oldest first.
    waiting: Mutex<Vec<Worker>>,
    is_expiring: Mutex<bool>,
}

impl Pool {
    pub fn new(idle_time: Duration) -> Arc<Self> {
        Arc::new(Self { idle_time, waiting: Mutex::default(), is_expiring: Mutex::default() })
    }

    /// `None` if no worker can be had. A fresh interpreter then shows the cause, if there is one.
    pub async fn take(
        &self,
        launch: &Launch<'_>,
        preload: &[&'static str],
        workspace: &Arc<Workspace>,
    ) -> Option<Worker> {
        if self.idle_time.is_zero() || !sandbox::ABILITIES.warm_workers {
            return None;
        }
        let workspace = Arc::downgrade(workspace);
        let waiting = {
            let mut waiting = self.waiting.lock();
            waiting.retain(|worker| worker.workspace.ptr_eq(&workspace));
            waiting
                .extract_if(.., |worker| {
                    worker.language == launch.language && worker.preload == preload
                })
                .next()
        };
        let mut worker = match waiting {
            Some(worker) => worker,
            None => start(launch, preload.to_vec(), workspace).await.ok()?,
        };
        timeout(WARM_UP_TIME, worker.cell.ready()).await.ok()?.ok().map(|()| worker)
    }

    /// Has a worker like `used` waiting for the next run.
    pub fn replenish(
        self: &Arc<Self>,
        setup: Arc<Setup>,
        interpreter: Arc<Interpreter>,
        used: Worker,
        ended_well: bool,
    ) {
        // Python's cell forks its own next worker.
        if used.language == Language::Python && ended_well {
            return self.keep(used);
        }
        let (pool, Worker { cell, language, preload, workspace, .. }) = (self.clone(), used);
        tokio::spawn(async move {
            sleep(AFTER_REPLY).await;
            drop(cell);
            let launch = Launch { setup: &setup, language, interpreter: &interpreter };
            if let Ok(worker) = start(&launch, preload, workspace).await {
                pool.keep(worker);
            }
        });
    }

    fn keep(self: &Arc<Self>, worker: Worker) {
        let mut waiting = self.waiting.lock();
        waiting
            .retain(|other| (other.language, &other.preload) != (worker.language, &worker.preload));
        waiting.push(Worker { expires: Instant::now() + self.idle_time, ..worker });
        if waiting.len() > MOST_WAITING {
            waiting.remove(0);
        }
        if !std::mem::replace(&mut *self.is_expiring.lock(), true) {
            tokio::spawn(self.clone().expire());
        }
    }

    async fn expire(self: Arc<Self>) {
        loop {
            let next = {
                let mut waiting = self.waiting.lock();
                waiting.retain(|worker| worker.expires > Instant::now());
                *self.is_expiring.lock() = !waiting.is_empty();
                let Some(oldest) = waiting.first() else { return };
                oldest.expires
            };
            sleep_until(next).await;
        }
    }
}

async fn start(
    launch: &Launch<'_>,
    preload: Vec<&'static str>,
    workspace: Weak<Workspace>,
) -> Result<Worker> {
    let kit = launch.kit()?;
    let script = launch.write_script(kit.files(), "")?;
    let cell = launch.start(kit, &script, Mode::Warm(&preload)).await?;
    Ok(Worker { cell, language: launch.language, preload, workspace, expires: Instant::now() })
}
