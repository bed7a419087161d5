//! The processes of a run. One can leave its group and lose its parent, but never its sandbox, so
//! each profile allows a service name that no other does, and members are known by that mark.

use std::ffi::{CStr, CString};
use std::io;
use std::time::{Duration, Instant};

use rustix::process::{self, Pid, Signal};

use super::sys;
use crate::{Limit, Limits};

/// No profile of ours allows this, so a process that may look it up is none of ours.
const NOBODYS_MARK: &CStr = c"mcp-tray.unmarked";
/// A process that is stuck in the kernel must not hold up the report.
const ENDING_TIME: Duration = Duration::from_secs(2);

pub struct Family {
    /// Also the id of its group, which has no mark yet while `sandbox-exec` starts.
    pub leader: Pid,
    pub mark: CString,
}

impl Family {
    /// The living ones, each with its memory.
    fn members(&self) -> io::Result<Vec<(Pid, u64)>> {
        let is_member = |&pid: &Pid| {
            process::getpgid(Some(pid)) == Ok(self.leader)
                // The mark is asked for last, because a process that has just gone is refused all.
                || (!sys::may_look_up(pid, NOBODYS_MARK) && sys::may_look_up(pid, &self.mark))
        };
        let members = sys::processes_of_user()?.into_iter().filter(is_member);
        Ok(members.filter_map(|pid| Some((pid, sys::footprint(pid)?))).collect())
    }

    pub fn exceeded(&self, limits: &Limits) -> io::Result<Option<Limit>> {
        let members = self.members()?;
        let memory: u64 = members.iter().map(|(_, bytes)| bytes).sum();
        let too_many = (members.len() > limits.processes as usize).then_some(Limit::Processes);
        Ok(too_many.or((memory > limits.memory_bytes).then_some(Limit::Memory)))
    }

    /// Kills until no member is left. A listing can miss one that is forking, so it takes two
    /// empty ones.
    pub fn end(&self) {
        let deadline = Instant::now() + ENDING_TIME;
        let _ = process::kill_process_group(self.leader, Signal::KILL);
        while (self.kill() > 0 || self.kill() > 0) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Returns how many members there were.
    fn kill(&self) -> usize {
        let members = self.members().unwrap_or_default();
        for &(member, _) in &members {
            let _ = process::kill_process(member, Signal::KILL);
        }
        members.len()
    }
}
