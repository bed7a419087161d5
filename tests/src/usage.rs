use std::fs;

/// What a process holds.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// Resident, and not backed by a file.
    pub private_bytes: usize,
    /// The most that was ever resident.
    pub peak_bytes: usize,
    pub descriptors: usize,
}

impl Usage {
    pub fn of(pid: u64) -> Self {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        let bytes = |field| {
            let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
            line.trim_end_matches("kB").trim().parse::<usize>().unwrap() * 1024
        };
        Self {
            private_bytes: bytes("RssAnon:"),
            peak_bytes: bytes("VmHWM:"),
            descriptors: fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count(),
        }
    }
}
