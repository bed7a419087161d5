//! The processes of a run. The keeper is a subreaper, so none slips out by losing its parent.

use std::time::Duration;
use std::{fs, io};

use rustix::process::{self, Pid, Signal, WaitOptions};

use crate::{Limit, Limits};

/// The keeper's descendants, but for a fork server, which belongs to no run.
#[derive(Clone, Copy)]
pub struct Family {
    pub fork_server: Option<Pid>,
}

/// Fails on a kernel that does not list children.
pub fn adopt_orphans() -> io::Result<()> {
    process::set_child_subreaper(Some(process::getpid()))?;
    let listed = fs::metadata("/proc/thread-self/children");
    listed.map(drop).map_err(|_| io::Error::other("/proc does not list children"))
}

/// How many threads the machine has, and the last id that it gave to one.
pub fn census() -> Option<(u64, u64)> {
    let load = fs::read_to_string("/proc/loadavg").ok()?;
    let (threads, last_id) = load.split_once('/')?.1.trim().split_once(' ')?;
    threads.parse().ok().zip(last_id.parse().ok())
}

/// A run's only process, for as long as the machine starts no other.
pub struct Lone {
    pid: Pid,
    last_id: u64,
}

impl Lone {
    /// `members` must still be all that there are.
    pub fn among(members: &[Pid]) -> Option<Self> {
        let [pid] = *members else { return None };
        Some(Self { pid, last_id: census()?.1 })
    }

    /// Kills it if it is still alone, which is much quicker to tell than listing a tree.
    pub fn kill(&self) -> bool {
        census().is_some_and(|(_, last_id)| last_id == self.last_id)
            && process::kill_process(self.pid, Signal::KILL).is_ok()
    }
}

impl Family {
    pub const EVERYONE: Self = Self { fork_server: None };

    pub fn members(self) -> Vec<Pid> {
        let mut found = children(process::getpid());
        let mut next = 0;
        while let Some(&parent) = found.get(next) {
            found.extend(children(parent));
            next += 1;
        }
        found.retain(|&pid| Some(pid) != self.fork_server);
        found
    }

    /// `id` may be a thread's.
    pub fn includes(self, id: Pid) -> bool {
        let field =
            |of: &Pid, key| Pid::from_raw(number(&format!("/proc/{of}/status"), key)? as i32);
        let mut ancestors =
            std::iter::successors(field(&id, "PPid:"), |child| field(child, "PPid:"));
        ancestors.any(|ancestor| ancestor == process::getpid())
            && field(&id, "Tgid:").is_some_and(|owner| Some(owner) != self.fork_server)
    }

    pub fn exceeded(self, limits: &Limits) -> Option<Limit> {
        let members = self.members();
        if members.len() > limits.processes as usize {
            return Some(Limit::Processes);
        }
        // Any thread tells for the whole process, but the first may have exited.
        let of_process = |pid: &Pid, file: &str, key: &str| {
            threads(*pid).find_map(|thread| number(&format!("{}/{file}", thread.display()), key))
        };
        let resident = |pid: &Pid| of_process(pid, "status", "VmRSS:");
        // The quick figure counts shared pages once for each process, so the slow one has to agree.
        let share = |pid: &Pid| of_process(pid, "smaps_rollup", "Pss:").or_else(|| resident(pid));
        let is_over = |kibibytes: u64| kibibytes * 1024 > limits.memory_bytes;
        (is_over(members.iter().filter_map(resident).sum())
            && is_over(members.iter().filter_map(share).sum()))
        .then_some(Limit::Memory)
    }

    /// Kills the members, and returns how many there were. Groups go first, which also stops a
    /// fork in progress.
    pub fn kill(self) -> usize {
        let members = self.members();
        for &member in &members {
            if let Ok(group) = process::getpgid(Some(member))
                && group != process::getpgrp()
                && Some(group) != self.fork_server
            {
                let _ = process::kill_process_group(group, Signal::KILL);
            }
            let _ = process::kill_process(member, Signal::KILL);
        }
        members.len()
    }

    /// Kills until no member is left. A listing can miss one that is changing parents, so it
    /// takes two empty ones.
    pub fn end(self) {
        while self.kill() > 0 || self.kill() > 0 {
            std::thread::sleep(Duration::from_micros(100));
            while let Ok(Some(_)) = process::wait(WaitOptions::NOHANG) {}
        }
    }
}

fn threads(process: Pid) -> impl Iterator<Item = std::path::PathBuf> {
    fs::read_dir(format!("/proc/{process}/task"))
        .into_iter()
        .flatten()
        .flatten()
        .map(|thread| thread.path())
}

fn children(parent: Pid) -> Vec<Pid> {
    let lists: Vec<String> = threads(parent)
        .filter_map(|thread| fs::read_to_string(thread.join("children")).ok())
        .collect();
    let pids = lists.iter().flat_map(|list| list.split_whitespace());
    pids.filter_map(|pid| Pid::from_raw(pid.parse().ok()?)).collect()
}

fn number(file: &str, key: &str) -> Option<u64> {
    let text = fs::read(file).ok()?;
    let text = String::from_utf8_lossy(&text);
    text.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
}
