//! The system's list of processes.

use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// `None` where processes cannot be listed.
pub fn list(which: ProcessesToUpdate, details: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(which, true, details.without_tasks());
    Some(system)
}

/// A process, its parent, and so on.
pub fn lineage<'a>(system: &'a System, process: &'a Process) -> impl Iterator<Item = &'a Process> {
    // On Windows an orphan keeps its parent's pid, which a younger process may be given.
    let parent = |child: &&Process| {
        system.process(child.parent()?).filter(|parent| parent.start_time() <= child.start_time())
    };
    std::iter::successors(Some(process), parent).take(64)
}

/// The memory of each group of leaders, with all their descendants.
pub fn memory_of_trees(groups: &[&[u32]]) -> Vec<u64> {
    let system = list(ProcessesToUpdate::All, ProcessRefreshKind::nothing().with_memory());
    let total = |leaders: &&[u32]| {
        let system = system.as_ref()?;
        let belongs = |process: &&Process| {
            lineage(system, process).any(|ancestor| leaders.contains(&ancestor.pid().as_u32()))
        };
        Some(system.processes().values().filter(belongs).map(Process::memory).sum())
    };
    groups.iter().map(|leaders| total(leaders).unwrap_or(0)).collect()
}
