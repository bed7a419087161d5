use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use tempfile::NamedTempFile;
use tokio::sync::Notify;

use super::Workspace;
use crate::host::HOST;

/// A burst of changes within this time is reported once.
const SETTLE: Duration = Duration::from_millis(100);
const MOST_PATHS: usize = 10_000;
/// File times come from a clock that ticks this coarsely.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// Paths relative to the folder. Each stands for everything beneath it too, so "" is all.
#[derive(Clone, Default)]
pub struct Changed(BTreeSet<PathBuf>);

impl Changed {
    fn add(&mut self, path: &Path) {
        self.0.insert(if self.0.len() < MOST_PATHS { path.into() } else { PathBuf::new() });
    }

    /// Whether `path`, something in it, or a folder above it has changed.
    pub fn touches(&self, path: &Path) -> bool {
        self.0.iter().any(|changed| changed.starts_with(path) || path.starts_with(changed))
    }
}

/// Gathers changes for subscribers, from one folder after another.
#[derive(Default)]
pub struct Feed {
    pending: Mutex<Changed>,
    arrived: Notify,
}

impl Feed {
    pub async fn next(&self) -> Changed {
        while self.pending.lock().0.is_empty() {
            self.arrived.notified().await;
        }
        tokio::time::sleep(SETTLE).await;
        std::mem::take(&mut self.pending.lock())
    }
}

pub struct Watch {
    _watcher: RecommendedWatcher,
    runs: Arc<Mutex<Vec<Weak<Mutex<Changed>>>>>,
    /// Events arrive in order, so once a write to this is heard, every earlier change has been.
    bell: tokio::sync::Mutex<NamedTempFile>,
    rang: Arc<Notify>,
    /// False if the system could not watch every folder within.
    is_complete: bool,
}

impl Watch {
    pub fn new(folder: &Path, feed: Arc<Feed>) -> notify::Result<Self> {
        let bell = tempfile::Builder::new().prefix("mcp-tray-").tempfile()?;
        let (runs, rang) =
            (Arc::<Mutex<Vec<Weak<Mutex<Changed>>>>>::default(), Arc::new(Notify::new()));
        let (root, bell_path, listeners, ring) =
            (folder.to_owned(), bell.path().to_owned(), runs.clone(), rang.clone());
        let handle = move |event: notify::Result<Event>| {
            // After an overflow or a failure, anything may have changed, and the bell may be lost.
            let paths = event
                .ok()
                .filter(|event| !event.need_rescan())
                .map_or_else(|| vec![root.clone(), bell_path.clone()], |event| event.paths);
            for path in paths.iter().filter_map(|path| path.strip_prefix(&root).ok()) {
                listeners
                    .lock()
                    .retain(|run| run.upgrade().map(|changed| changed.lock().add(path)).is_some());
                feed.pending.lock().add(path);
                feed.arrived.notify_one();
            }
            if paths.contains(&bell_path) {
                ring.notify_waiters();
            }
        };
        // Without reads, or listing the folder would trigger itself.
        let config =
            Config::default().with_follow_symlinks(false).with_event_kinds(EventKindMask::CORE);
        let mut watcher = RecommendedWatcher::new(handle, config)?;
        watcher.watch(bell.path(), RecursiveMode::NonRecursive)?;
        // The parent tells when the folder itself is removed or replaced.
        let _ = folder.parent().map(|parent| watcher.watch(parent, RecursiveMode::NonRecursive));
        let is_complete = watcher.watch(folder, RecursiveMode::Recursive).is_ok();
        if !is_complete {
            watcher.watch(folder, RecursiveMode::NonRecursive)?;
        }
        Ok(Self { _watcher: watcher, runs, bell: bell.into(), rang, is_complete })
    }

    /// Returns whether every change so far has been heard.
    async fn catch_up(&self) -> bool {
        if !HOST.orders_file_events {
            return false;
        }
        let (bell, rang) = (self.bell.lock().await, self.rang.notified());
        std::io::Write::write_all(&mut bell.as_file(), b".").is_ok()
            && tokio::time::timeout(Duration::from_secs(1), rang).await.is_ok()
            && self.is_complete
    }
}

/// What changes from the moment that this is made.
pub struct Notes<'a> {
    workspace: &'a Workspace,
    since: SystemTime,
    changed: Arc<Mutex<Changed>>,
}

impl Workspace {
    pub fn note_changes(&self) -> Notes<'_> {
        let (changed, mut runs) = (Arc::default(), self.watch.runs.lock());
        runs.retain(|run| run.strong_count() > 0);
        runs.push(Arc::downgrade(&changed));
        Notes { workspace: self, since: SystemTime::now() - CLOCK_TICK, changed }
    }
}

impl Notes<'_> {
    /// The files that were made or changed, with their sizes. No link is followed.
    pub async fn files(self) -> Vec<(PathBuf, u64)> {
        let root = &self.workspace.path;
        if !self.workspace.watch.catch_up().await {
            self.changed.lock().add(Path::new(""));
        }
        let mut tops = Vec::from_iter(std::mem::take(&mut self.changed.lock().0));
        tops.dedup_by(|later, earlier| later.starts_with(earlier));
        // A new folder may have been filled before it could be watched.
        let beneath = tops.iter().flat_map(|top| {
            walkdir::WalkDir::new(root.join(top)).follow_root_links(false).sort_by_file_name()
        });
        let describe = |entry: walkdir::DirEntry| {
            let path = entry.path().strip_prefix(root).ok()?;
            let file = self.workspace.folder.symlink_metadata(path).ok()?;
            (file.is_file() && last_change(&file)? >= self.since)
                .then(|| (path.to_owned(), file.len()))
        };
        beneath.flatten().filter_map(describe).collect()
    }
}

/// Copying or moving a file can keep its modification time.
fn last_change(file: &cap_std::fs::Metadata) -> Option<SystemTime> {
    cfg_select! {
        unix => {
            use cap_std::fs::MetadataExt;
            Some(SystemTime::UNIX_EPOCH + Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?))
        }
        _ => Some(file.modified().ok()?.max(file.created().ok()?).into_std()),
    }
}
