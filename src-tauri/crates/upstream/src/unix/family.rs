//! Finding and ending every process that a server started.
//!
//! A process group misses those that leave it, as browsers and daemons do. So each server also
//! gets a tag in its environment, which its descendants inherit.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io;
use std::time::{Duration, Instant, SystemTime};

use rustix::process::{Signal, getpgid, kill_process, kill_process_group};
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};
use tokio::process::{Child, Command};

use crate::processes::{self, lineage};
use crate::tree::Orphaned;

const TAG_VARIABLE: &str = "MCP_TRAY_TREE";
/// A process stuck in the kernel cannot be ended, and must not hold the hub up.
const FORCED_PATIENCE: Duration = Duration::from_millis(700);

pub struct Family {
    tag: String,
    leader: Option<u32>,
    /// Members seen so far, by pid and start time. One may drop the tag and lose its parent.
    seen: HashSet<(Pid, u64)>,
}

impl Family {
    pub fn new(tag: &str) -> Self {
        Self { tag: tag.into(), leader: None, seen: HashSet::new() }
    }

    /// `leader` counts unless another process may have been given its number since.
    pub fn left_behind(tag: &str, leader: u32, started: SystemTime, orphaned: Orphaned) -> Self {
        let started = started.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs();
        let pid = Pid::from_u32(leader);
        let system =
            processes::list(ProcessesToUpdate::Some(&[pid]), ProcessRefreshKind::nothing());
        let is_ours = match system.as_ref().and_then(|system| system.process(pid)) {
            Some(process) => process.start_time().abs_diff(started) <= 2,
            // It has seen its input end, but its group may live on.
            None => orphaned == Orphaned::JustNow,
        };
        // An unreadable note gives 0, which on macOS is the ancestor of every process.
        Self { leader: (is_ours && leader > 1).then_some(leader), ..Self::new(tag) }
    }

    /// The child leads a process group, which its descendants join.
    pub fn spawn(&mut self, command: &mut Command) -> io::Result<Child> {
        let child = command.env(TAG_VARIABLE, &self.tag).process_group(0).spawn()?;
        self.leader = child.id();
        Ok(child)
    }

    pub fn survey(&mut self) {
        self.members(with_environments().as_ref());
    }

    fn members(&mut self, system: Option<&System>) -> Vec<u32> {
        let Some(system) = system else { return Vec::new() };
        let tagged = OsString::from(format!("{TAG_VARIABLE}={}", self.tag));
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

    /// Signals the leader's group, and those of `members` that have left it.
    fn signal(&self, members: &[u32], signal: Signal) {
        let pid = |id: u32| rustix::process::Pid::from_raw(id.try_into().ok()?);
        let leader = self.leader.and_then(pid);
        // A process that has ended by itself is no failure.
        if let Some(leader) = leader {
            let _ = kill_process_group(leader, signal);
        }
        for member in members.iter().copied().filter_map(pid) {
            if getpgid(Some(member)).ok() != leader {
                let _ = kill_process(member, signal);
            }
        }
    }
}

/// Asks every member to end, and after `patience` forces those that remain.
pub fn end_families(mut families: Vec<&mut Family>, patience: Duration) {
    let began = Instant::now();
    for round in 0.. {
        let (system, force) = (with_environments(), began.elapsed() >= patience);
        let mut any_left = false;
        for family in &mut families {
            let members = family.members(system.as_ref());
            any_left |= !members.is_empty();
            if round == 0 || force {
                family.signal(&members, if force { Signal::KILL } else { Signal::TERM });
            }
        }
        if !any_left || began.elapsed() > patience + FORCED_PATIENCE {
            break;
        }
        std::thread::sleep(Duration::from_millis(25));
    }
    // Where processes cannot be listed, a family is still ended as far as its group goes.
    for family in families {
        family.signal(&[], Signal::KILL);
    }
}

fn with_environments() -> Option<System> {
    let details = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
    processes::list(ProcessesToUpdate::All, details)
}
