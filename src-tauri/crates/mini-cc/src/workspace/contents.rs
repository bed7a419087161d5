use std::io::Read;
use std::path::{Component, Path};

use api::limits::MIB;
use api::{Code, Error, Result};
use cap_std::fs::{Dir, OpenOptions};
use serde_json::{Value, json};

use super::Workspace;

/// A longer listing would crowd everything else out of a model's context.
const MOST_ENTRIES: usize = 1000;
const MOST_BYTES: usize = 10 * MIB;

pub enum Contents {
    Listing(Value),
    File(Vec<u8>),
}

impl Workspace {
    /// `path` is relative to the folder, and empty for the folder itself.
    pub fn read(&self, path: &Path) -> Result<Contents> {
        let refuse = |why: &dyn std::fmt::Display| {
            Error::invalid(
                format!("Cannot read {}: {why}.", path.display()),
                "Name a file within the working folder.",
            )
        };
        if !path.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(refuse(&"the path is absolute or climbs with `..`"));
        }
        let mut options = OpenOptions::new();
        // Opening a FIFO would wait for a writer.
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
        // FILE_FLAG_BACKUP_SEMANTICS, without which a folder cannot be opened.
        #[cfg(windows)]
        cap_std::fs::OpenOptionsExt::custom_flags(&mut options, 0x0200_0000);
        let file = self
            .folder
            .open_with(Path::new(".").join(path), options.read(true))
            .map_err(|error| refuse(&error))?;
        let metadata = file.metadata().map_err(|error| refuse(&error))?;
        if metadata.is_dir() {
            let listed = listing(&Dir::from_std_file(file.into_std()), &self.path.join(path));
            return listed.map(Contents::Listing).map_err(|error| refuse(&error));
        }
        if !metadata.is_file() {
            return Err(refuse(&"it is not a plain file"));
        }
        if metadata.len() > MOST_BYTES as u64 {
            let cause = format!("{} is larger than {} MiB.", path.display(), MOST_BYTES / MIB);
            return Err(Error::new(
                Code::LimitExceeded,
                cause,
                "Read part of it with execute_code.",
            ));
        }
        let mut bytes = Vec::new();
        file.take(metadata.len()).read_to_end(&mut bytes).map_err(|error| refuse(&error))?;
        Ok(Contents::File(bytes))
    }
}

fn listing(folder: &Dir, path: &Path) -> std::io::Result<Value> {
    let mut names: Vec<_> = folder.entries()?.flatten().map(|entry| entry.file_name()).collect();
    names.sort_unstable();
    let describe = |name: &std::ffi::OsString| {
        // A link's target may lie outside, so it is not followed.
        let file = folder.symlink_metadata(name).ok()?;
        let kind = if file.is_dir() {
            "directory"
        } else if file.is_symlink() {
            "symlink"
        } else {
            "file"
        };
        let modified =
            file.modified().ok().and_then(|time| jiff::Timestamp::try_from(time.into_std()).ok());
        Some(json!({
            "name": name.to_string_lossy(),
            "type": kind,
            "size": file.is_file().then_some(file.len()),
            "modified": modified.map(|time| format!("{time:.0}")),
        }))
    };
    let shown: Vec<Value> = names.iter().take(MOST_ENTRIES).filter_map(describe).collect();
    Ok(
        json!({ "path": path.components().as_path().to_string_lossy(), "total": names.len(), "entries": shown }),
    )
}
