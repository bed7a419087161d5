//! Everything that a server started: its family of processes, and perhaps a container.
//!
//! A note on disk names each tree for as long as it may exist, so that the warden or a later hub
//! can end what a killed hub left.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime};

use api::Home;
use tokio::process::{Child, Command};

use crate::containers::Engine;
use crate::platform::{Family, end_families};

const NOTE_PREFIX: &str = "tree-";
/// How long processes get between being asked to end and being forced to.
const PATIENCE: Duration = Duration::from_millis(700);
const LEFTOVER_PATIENCE: Duration = Duration::from_millis(100);

pub struct Tree {
    pub tag: String,
    note: PathBuf,
    pub engine: Option<Engine>,
    family: Family,
}

/// When the hub that left a tree behind ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Orphaned {
    JustNow,
    Earlier,
}

impl Tree {
    pub fn new(home: &Home) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let tag = format!("{}{}", own_tag_prefix(home), COUNT.fetch_add(1, Ordering::Relaxed));
        let note = home.run().join(format!("{NOTE_PREFIX}{tag}"));
        Self { note, engine: None, family: Family::new(&tag), tag }
    }

    fn from_note(note: PathBuf, orphaned: Orphaned) -> Option<Self> {
        let tag = note.file_name()?.to_str()?.strip_prefix(NOTE_PREFIX)?.to_owned();
        let noted = std::fs::read(&note).ok().and_then(|note| serde_json::from_slice(&note).ok());
        let (leader, engine) = noted.unwrap_or_default();
        let started = note.metadata().and_then(|note| note.modified());
        let family =
            Family::left_behind(&tag, leader, started.unwrap_or(SystemTime::UNIX_EPOCH), orphaned);
        Some(Self { tag, note, engine, family })
    }

    /// Starts the tree's first process.
    pub fn spawn(&mut self, command: &mut Command) -> io::Result<Child> {
        let child = self.family.spawn(command)?;
        // Without the note, only a killed hub would leave this tree behind.
        let _ =
            std::fs::write(&self.note, serde_json::json!((child.id(), &self.engine)).to_string());
        Ok(child)
    }

    /// Notes who belongs to the tree while their parents are still alive.
    pub fn survey(&mut self) {
        self.family.survey();
    }

    /// Asks every member to end, then forces those that remain. Blocks for about a second at most.
    pub fn end(self) {
        end_all(vec![self], PATIENCE);
    }
}

/// What the tags of this process's trees start with.
pub fn own_tag_prefix(home: &Home) -> String {
    format!("{}-{}-", home.key(), std::process::id())
}

/// Ends the trees that an earlier hub left.
pub fn end_leftovers(home: &Home) {
    end_all(noted(&home.run(), Orphaned::Earlier).collect(), LEFTOVER_PATIENCE);
}

/// Ends the trees of one hub, which has just gone. Gives the threads that stop their containers.
pub fn end_orphans(notes: &Path, tag_prefix: &str) -> Vec<JoinHandle<()>> {
    let orphans = noted(notes, Orphaned::JustNow).filter(|tree| tree.tag.starts_with(tag_prefix));
    end_all(orphans.collect(), PATIENCE)
}

fn noted(notes: &Path, orphaned: Orphaned) -> impl Iterator<Item = Tree> {
    let files = std::fs::read_dir(notes).into_iter().flatten().flatten();
    files.filter_map(move |file| Tree::from_note(file.path(), orphaned))
}

fn end_all(mut trees: Vec<Tree>, patience: Duration) -> Vec<JoinHandle<()>> {
    if !trees.is_empty() {
        end_families(trees.iter_mut().map(|tree| &mut tree.family).collect(), patience);
    }
    let finish = |Tree { tag, note, engine, .. }| {
        let forget = move || drop(std::fs::remove_file(note));
        let Some(engine) = engine else {
            forget();
            return None;
        };
        // An engine that hangs must not hold up the hub.
        Some(std::thread::spawn(move || {
            engine.stop(&tag);
            forget();
        }))
    };
    trees.into_iter().filter_map(finish).collect()
}
