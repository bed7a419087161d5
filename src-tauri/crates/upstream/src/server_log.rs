use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use parking_lot::Mutex;
use redact::SharedMasker;

/// At this size the file replaces its `.old` twin and starts again.
const FILE_BYTES: u64 = 1024 * 1024;
const LINE_BYTES: usize = 4096;

/// A server's stderr and stray stdout: masked, bounded, and shared by all its processes.
pub struct ServerLog {
    path: PathBuf,
    masker: SharedMasker,
    writing: Mutex<()>,
}

impl ServerLog {
    pub fn new(path: PathBuf, masker: SharedMasker) -> Self {
        Self { path, masker, writing: Mutex::default() }
    }

    /// Appends whole lines, and returns them as they were written.
    pub fn write(&self, lines: &[u8]) -> String {
        let mut kept = String::new();
        // Masked before it is cut, or half a token could remain.
        for line in self.masker.get().text(&String::from_utf8_lossy(lines)).lines() {
            let start = &line[..line.floor_char_boundary(LINE_BYTES)];
            kept.extend([start, if start.len() < line.len() { "…\n" } else { "\n" }]);
        }
        // A server must keep working when its log cannot be written.
        let _ = self.append(&kept);
        kept
    }

    fn append(&self, text: &str) -> io::Result<()> {
        let _writing = self.writing.lock();
        if fs::metadata(&self.path).is_ok_and(|file| file.len() > FILE_BYTES) {
            fs::rename(&self.path, self.path.with_extension("log.old"))?;
        }
        File::options().append(true).create(true).open(&self.path)?.write_all(text.as_bytes())
    }
}
