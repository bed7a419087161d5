//! What must stay flat.

use std::fmt;

use api::limits::MIB;
use mcp_tray_tests::{Usage, children, eventually};

use super::machine::Machine;

/// SQLite keeps a closed reader's descriptor for the next reader.
const DESCRIPTOR_SLACK: usize = 4;

pub struct Footprint {
    hub: u64,
    usage: Usage,
    /// Those of the hub, with any that it has not reaped.
    children: usize,
    processes: usize,
}

impl Footprint {
    pub fn of(machine: &Machine) -> Self {
        let hub = machine.world.hub_pid();
        let children = children(hub, "").len();
        Self { hub, usage: Usage::of(hub), children, processes: machine.processes().len() }
    }

    /// Waits until there are no more descriptors and processes than `at_first`.
    pub fn settled_to(at_first: &Self, machine: &Machine) -> Self {
        eventually(&format!("a return to {at_first}"), || {
            Some(Self::of(machine)).filter(|now| {
                now.usage.descriptors <= at_first.usage.descriptors + DESCRIPTOR_SLACK
                    && now.children <= at_first.children
                    && now.processes <= at_first.processes
            })
        })
    }

    pub fn assert_no_larger_than(&self, earlier: &Self, slack_mib: usize) {
        assert_eq!(self.hub, earlier.hub, "the hub ended by itself");
        let most = earlier.usage.private_bytes + slack_mib * MIB;
        assert!(self.usage.private_bytes <= most, "{earlier} grew to {self}");
    }
}

impl fmt::Display for Footprint {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { hub, usage, children, processes } = self;
        let (kib, descriptors) = (usage.private_bytes / 1024, usage.descriptors);
        write!(out, "hub {hub} with {kib} KiB, {descriptors} descriptors and {children} children")?;
        write!(out, ", among {processes} processes")
    }
}
