//! A new file takes its access list from its folder, and a user's profile is private.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use tempfile::TempPath;

const ERROR_SHARING_VIOLATION: i32 = 32;
const HELD_PATIENCE: Duration = Duration::from_secs(1);
const RETIRED: &str = "retired";

pub fn keep_owner(_fresh: &File, _old: &Metadata) {}

pub fn make_private(options: &mut OpenOptions) -> &mut OpenOptions {
    options
}

/// Unlike `persist`, std's `rename` can replace a file that someone has open and shares.
pub fn put_in_place(fresh: TempPath, target: &Path) -> io::Result<()> {
    let fresh = fresh.keep()?;
    rename_when_free(&fresh, target).inspect_err(|_| drop(fs::remove_file(&fresh)))
}

/// A running program cannot be replaced or deleted, but it can be renamed. It lies beside the new
/// one until a replacement finds that it has ended.
pub fn put_program_in_place(fresh: TempPath, target: &Path) -> io::Result<()> {
    let retired = fresh.with_extension(RETIRED);
    match rename_when_free(target, &retired) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    put_in_place(fresh, target).inspect_err(|_| drop(fs::rename(&retired, target)))?;
    for entry in target.parent().into_iter().flat_map(fs::read_dir).flatten().flatten() {
        if entry.path().extension().is_some_and(|extension| extension == RETIRED) {
            let _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}

/// Virus scanners and indexers hold a file for a moment after it is written.
fn rename_when_free(from: &Path, to: &Path) -> io::Result<()> {
    let is_held = |error: &io::Error| {
        error.kind() == io::ErrorKind::PermissionDenied
            || error.raw_os_error() == Some(ERROR_SHARING_VIOLATION)
    };
    let began = Instant::now();
    loop {
        match fs::rename(from, to) {
            Err(error) if is_held(&error) && began.elapsed() < HELD_PATIENCE => {
                std::thread::sleep(Duration::from_millis(20));
            }
            renamed => return renamed,
        }
    }
}
