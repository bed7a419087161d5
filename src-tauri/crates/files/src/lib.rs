//! Reading, replacing and watching files that people and other programs edit too.

mod links;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
mod watch;

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use api::{Context, Result};
pub use links::{link_target, resolve};
use tempfile::TempPath;
pub use watch::{Watch, watch};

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
