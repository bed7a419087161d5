//! Clearing folders that a tree has written to.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Empties `folder`, which stays the same folder: Landlock knows it by its inode.
#[cfg(target_os = "linux")]
pub fn empty(folder: &Path) -> std::io::Result<()> {
    unlock(folder);
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            remove(&entry.path())?
        } else {
            fs::remove_file(entry.path())?
        }
    }
    Ok(())
}

/// Removes a folder even if the tree took away the rights to parts of it.
pub fn remove(folder: &Path) -> std::io::Result<()> {
    fs::remove_dir_all(folder).or_else(|_| {
        let mut locked = vec![folder.to_owned()];
        while let Some(next) = locked.pop() {
            unlock(&next);
            let entries = fs::read_dir(next).into_iter().flatten().flatten();
            let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
            locked.extend(folders.map(|entry| entry.path()));
        }
        fs::remove_dir_all(folder)
    })
}

fn unlock(folder: &Path) {
    let _ = fs::set_permissions(folder, fs::Permissions::from_mode(0o700));
}
