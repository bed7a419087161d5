//! The resource that lists the working folder.

use std::path::Path;

use api::{Context, Result};
use rmcp::model::Resource;
use serde_json::{Value, json};

pub const URI: &str = "file:///current_directory";
/// A longer listing would crowd everything else out of a model's context.
const MOST_ENTRIES: usize = 1000;

pub fn resource() -> Resource {
    Resource::new(URI, "current_directory")
        .with_title("Working folder")
        .with_description("The files in the folder where code runs.")
        .with_mime_type("application/json")
}

pub fn listing(folder: &Path) -> Result<Value> {
    let entries = std::fs::read_dir(folder).on_file("list", folder)?.flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
    names.sort_unstable();
    let describe = |name: &std::ffi::OsString| {
        // A link's target may lie outside, so it is not followed.
        let file = folder.join(name).symlink_metadata().ok()?;
        let kind = if file.is_dir() {
            "directory"
        } else if file.is_symlink() {
            "symlink"
        } else {
            "file"
        };
        let modified = file.modified().ok().and_then(|time| jiff::Timestamp::try_from(time).ok());
        Some(json!({
            "name": name.to_string_lossy(),
            "type": kind,
            "size": file.is_file().then_some(file.len()),
            "modified": modified.map(|time| format!("{time:.0}")),
        }))
    };
    let shown: Vec<Value> = names.iter().take(MOST_ENTRIES).filter_map(describe).collect();
    Ok(json!({ "path": folder.to_string_lossy(), "total": names.len(), "entries": shown }))
}
