//! Reading, replacing and watching files that people and other programs edit too.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use api::{Context, Result};
use notify::event::{AccessKind, AccessMode, EventKind};
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tempfile::TempPath;

/// A file's text, or `None` if there is no such file.
pub fn read_if_present(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).on_file("read", path),
    }
}

/// Replaces a file in one step, keeping its mode, its owner and any symlink that leads to it.
/// A new file is private.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    replace_with(path, |file| file.write_all(content).and_then(|()| file.sync_all()))
}

pub fn replace_with(path: &Path, fill: impl FnOnce(&mut fs::File) -> io::Result<()>) -> Result<()> {
    write_beside(path, fill, platform::put_in_place)
}

/// Like [`replace_with`], for a program that may be running.
pub fn replace_program(
    path: &Path,
    fill: impl FnOnce(&mut fs::File) -> io::Result<()>,
) -> Result<()> {
    write_beside(path, fill, platform::put_program_in_place)
}

fn write_beside(
    path: &Path,
    fill: impl FnOnce(&mut fs::File) -> io::Result<()>,
    put_in_place: fn(TempPath, &Path) -> io::Result<()>,
) -> Result<()> {
    let write = || {
        let target = link_target(path);
        let folder = target.parent().ok_or(io::ErrorKind::InvalidInput)?;
        fs::create_dir_all(folder)?;
        let mut fresh = tempfile::Builder::new().prefix(".mcp-tray").tempfile_in(folder)?;
        if let Ok(old) = fs::metadata(&target) {
            platform::keep_owner(fresh.as_file(), &old);
            fresh.as_file().set_permissions(old.permissions())?;
        }
        fill(fresh.as_file_mut())?;
        put_in_place(fresh.into_temp_path(), &target)
    };
    write().on_file("write", path)
}

/// Opens a file to read and write, making it private if it is new.
pub fn open_private(path: &Path) -> io::Result<fs::File> {
    let mut options = fs::File::options();
    platform::make_private(&mut options)
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)
}

/// Where `path` leads, even if nothing is there yet.
pub fn link_target(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(40).last().unwrap_or_default()
}

/// `path` with its links and `..` resolved, though its end may not exist.
pub fn resolve(path: &Path) -> PathBuf {
    fn walk(real: &mut PathBuf, path: &Path, links_left: &mut u32) {
        for component in path.components() {
            match component {
                Component::ParentDir => drop(real.pop()),
                Component::CurDir => {}
                other => real.push(other),
            }
            if matches!(component, Component::Normal(_))
                && *links_left > 0
                && let Ok(target) = fs::read_link(&real)
            {
                *links_left -= 1;
                real.pop();
                walk(real, dunce::simplified(&target), links_left);
            }
        }
    }
    // More than any system follows.
    let (mut real, mut links_left) = (PathBuf::new(), 255);
    walk(&mut real, path, &mut links_left);
    if links_left == 0 { PathBuf::from(std::path::MAIN_SEPARATOR_STR) } else { real }
}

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
