use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use api::{Context, Result};
use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;

/// A burst of changes within this time is reported once.
const SETTLE: Duration = Duration::from_millis(60);

/// Waits for changes to a folder's entries.
pub struct FolderWatch {
    folder: PathBuf,
    watcher: RecommendedWatcher,
    changed: Arc<Notify>,
}

impl FolderWatch {
    pub fn new(folder: &Path) -> Result<Self> {
        let changed = Arc::new(Notify::new());
        let (signal, watched) = (changed.clone(), folder.to_owned());
        let mut watcher =
            notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
                // Reads are reported too, and listing the folder must not trigger itself.
                let concerns = |event: notify::Event| {
                    event.need_rescan()
                        || (!event.kind.is_access()
                            && event.paths.iter().any(|path| path.starts_with(&watched)))
                };
                if event.is_ok_and(concerns) {
                    signal.notify_one();
                }
            })
            .on_file("watch", folder)?;
        // The parent tells when the folder itself is removed or replaced.
        for path in folder.ancestors().take(2) {
            watcher.watch(path, RecursiveMode::NonRecursive).on_file("watch", path)?;
        }
        Ok(Self { folder: folder.to_owned(), watcher, changed })
    }

    pub async fn changed(&mut self) {
        self.changed.notified().await;
        tokio::time::sleep(SETTLE).await;
        // A folder that has taken its place needs watching too.
        let _ = self.watcher.watch(&self.folder, RecursiveMode::NonRecursive);
        std::pin::pin!(self.changed.notified()).enable();
    }
}
