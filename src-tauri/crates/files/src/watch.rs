use std::path::PathBuf;

use notify::event::{AccessKind, AccessMode, EventKind};
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

/// Reports changes until it is dropped.
pub struct Watch {
    _watcher: RecommendedWatcher,
}

/// Calls `on_change` whenever one of `files` is made, changed or removed. It watches their
/// folders, because editors save by replacing the file; one that is missing is passed over.
pub fn watch(files: Vec<PathBuf>, on_change: impl Fn() + Send + 'static) -> notify::Result<Watch> {
    let folders: Vec<PathBuf> =
        files.iter().filter_map(|file| Some(file.parent()?.into())).collect();
    let on_event = move |event: notify::Result<notify::Event>| {
        let concerns = |event: notify::Event| {
            let is_change = !event.kind.is_access()
                || event.kind == EventKind::Access(AccessKind::Close(AccessMode::Write));
            event.need_rescan()
                || (is_change && event.paths.iter().any(|path| files.contains(path)))
        };
        if event.is_ok_and(concerns) {
            on_change();
        }
    };
    // Linux tells when a writer has finished, which spares a wake-up for each page of audit.db.
    let kinds = match cfg!(target_os = "linux") {
        true => (EventKindMask::CORE - EventKindMask::MODIFY_DATA) | EventKindMask::ACCESS_CLOSE,
        false => EventKindMask::CORE,
    };
    let mut watcher =
        RecommendedWatcher::new(on_event, notify::Config::default().with_event_kinds(kinds))?;
    for folder in folders.iter().filter(|folder| folder.is_dir()) {
        watcher.watch(folder, RecursiveMode::NonRecursive)?;
    }
    Ok(Watch { _watcher: watcher })
}
