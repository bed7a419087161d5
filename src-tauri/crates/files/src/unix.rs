use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::Path;

use tempfile::TempPath;

/// A running program keeps the file that it started from, whatever takes its name.
pub use put_in_place as put_program_in_place;

pub fn keep_owner(fresh: &File, old: &Metadata) {
    // Only root may give a file away, and only root needs to.
    let _ = fchown(fresh, Some(old.uid()), Some(old.gid()));
}

pub fn make_private(options: &mut OpenOptions) -> &mut OpenOptions {
    options.mode(0o600)
}

pub fn put_in_place(fresh: TempPath, target: &Path) -> io::Result<()> {
    Ok(fresh.persist(target)?)
}
