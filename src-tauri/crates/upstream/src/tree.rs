//! Finding and ending every process that a server started.
//!
//! A process group misses those that leave it, as browsers and daemons do. So each server also
//! gets a tag in its environment, which its descendants inherit. A note on disk names the tag for
//! as long as the tree may exist, so that a later hub can end what a killed one left.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use api::Home;
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use crate::containers::Engine;
use crate::platform;

pub const TREE_VARIABLE: &str = "MCP_TRAY_TREE";
const NOTE_PREFIX: &str = "tree-";
/// How long processes get between being asked to end and being forced to.
const PATIENCE: Duration = Duration::from_millis(700);
const LEFTOVER_PATIENCE: Duration = Duration::from_millis(100);

pub struct Tree {
    pub tag: String,
    note: PathBuf,
    leader: Option<u32>,
    pub engine: Option<Engine>,
    /// Members seen so far, by pid and start time. One may drop the tag and lose its parent.
    seen: HashSet<(Pid, u64)>,
}

impl Tree {
    pub fn new(home: &Home) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let tag = format!(
            "{}-{}-{}",
            home.key(),
            std::process::id(),
            COUNT.fetch_add(1, Ordering::Relaxed)
        );
        Self {
            note: home.run().join(format!("{NOTE_PREFIX}{tag}")),
            tag,
            leader: None,
            engine: None,
            seen: HashSet::new(),
        }
    }

    pub fn set_leader(&mut self, pid: u32) {
        self.leader = Some(pid);
        // Without the note, only a killed hub would leave this tree behind.
        let _ = std::fs::write(&self.note, serde_json::json!((pid, &self.engine)).to_string());
    }

    /// Notes who belongs to the tree while their parents are still alive.
    pub fn survey(&mut self) {
        self.members(processes().as_ref());
    }

    /// Asks every member to end, then forces those that remain. Blocks for under a second.
    pub fn end(self) {
        end_all(&mut [self], PATIENCE);
    }

    fn members(&mut self, system: Option<&System>) -> Vec<u32> {
        let Some(system) = system else { return Vec::new() };
        let tagged = OsString::from(format!("{TREE_VARIABLE}={}", self.tag));
        let is_root = |process: &sysinfo::Process| {
            self.seen.contains(&(process.pid(), process.start_time()))
                || Some(process.pid().as_u32()) == self.leader
                || process.environ().contains(&tagged)
        };
        let members: Vec<_> = (system.processes().values())
            .filter(|process| process.status() != ProcessStatus::Zombie)
            .filter(|&process| lineage(system, process).any(is_root))
            .map(|process| (process.pid(), process.start_time()))
            .collect();
        self.seen.extend(&members);
        members.into_iter().map(|(pid, _)| pid.as_u32()).collect()
    }
}

/// Ends the trees that an earlier hub left.
pub fn end_leftovers(home: &Home) {
    let notes = std::fs::read_dir(home.run()).into_iter().flatten().flatten();
    let mut trees: Vec<Tree> = notes
        .filter_map(|note| {
            let tag = note.file_name().to_str()?.strip_prefix(NOTE_PREFIX)?.to_owned();
            Some(Tree { tag, note: note.path(), leader: None, engine: None, seen: HashSet::new() })
        })
        .collect();
    if !trees.is_empty()
        && let Some(system) = processes()
    {
        for tree in &mut trees {
            let noted =
                std::fs::read(&tree.note).ok().and_then(|note| serde_json::from_slice(&note).ok());
            let (pid, engine) = noted.unwrap_or_default();
            (tree.leader, tree.engine) = (living_leader(pid, &tree.note, &system), engine);
        }
        end_all(&mut trees, LEFTOVER_PATIENCE);
    }
}

/// The pid in a note, unless another process has been given that number since.
fn living_leader(pid: u32, note: &Path, system: &System) -> Option<u32> {
    let noted =
        note.metadata().ok()?.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?;
    let started = system.process(Pid::from_u32(pid))?.start_time();
    (started.abs_diff(noted.as_secs()) <= 2).then_some(pid)
}

fn end_all(trees: &mut [Tree], patience: Duration) {
    let began = Instant::now();
    for round in 0.. {
        let (system, force, mut any_left) = (processes(), began.elapsed() >= patience, false);
        for tree in trees.iter_mut() {
            let members = tree.members(system.as_ref());
            any_left |= !members.is_empty();
            if round == 0 || force {
                platform::end(tree.leader, &members, force);
            }
        }
        // A process stuck in the kernel cannot be ended, and must not hold the hub up.
        if !any_left || began.elapsed() > patience + PATIENCE {
            break;
        }
        std::thread::sleep(Duration::from_millis(25));
    }
    for tree in trees {
        platform::end(tree.leader, &[], true);
        let (engine, tag, note) = (tree.engine.take(), tree.tag.clone(), tree.note.clone());
        match engine {
            // An engine that hangs must not hold up the hub.
            Some(engine) => {
                drop(std::thread::spawn(move || (engine.stop(&tag), std::fs::remove_file(note))))
            }
            None => drop(std::fs::remove_file(note)),
        }
    }
}

/// The memory of each group of leaders, with all their descendants.
pub fn memory_of_trees(groups: &[&[u32]]) -> Vec<u64> {
    let system = refreshed(ProcessRefreshKind::nothing().with_memory());
    let total = |leaders: &&[u32]| {
        let system = system.as_ref()?;
        let belongs = |process| {
            lineage(system, process).any(|ancestor| leaders.contains(&ancestor.pid().as_u32()))
        };
        Some(
            system
                .processes()
                .values()
                .filter(|&process| belongs(process))
                .map(sysinfo::Process::memory)
                .sum(),
        )
    };
    groups.iter().map(|leaders| total(leaders).unwrap_or(0)).collect()
}

fn lineage<'a>(
    system: &'a System,
    process: &'a sysinfo::Process,
) -> impl Iterator<Item = &'a sysinfo::Process> {
    std::iter::successors(Some(process), |child| system.process(child.parent()?)).take(64)
}

/// Where processes cannot be listed, a tree is still ended as far as its group goes.
fn processes() -> Option<System> {
    refreshed(ProcessRefreshKind::nothing().with_environ(UpdateKind::Always))
}

fn refreshed(details: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, details.without_tasks());
    Some(system)
}
