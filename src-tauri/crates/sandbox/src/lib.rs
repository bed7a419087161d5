//! Confines a process tree: one policy, a back end per OS. Code runs confined or not at all.
//!
//! Each [`Cell`] has a keeper, a small unconfined process that confines it, watches its limits, and
//! ends all of it when the program exits or its owner lets go or dies.

mod cell;
#[cfg(target_os = "linux")]
#[path = "linux/mod.rs"]
mod platform;
#[cfg(not(target_os = "linux"))]
#[path = "unsupported.rs"]
mod platform;
mod policy;
mod protocol;
mod self_test;

use api::{Code, Error};
pub use cell::{Cell, Kit, Output};
pub use platform::{keep, mechanism, own_program};
pub use policy::{Limits, Policy, Program, Start};
pub use protocol::{CHANNEL, End, Limit};
pub use self_test::{OPEN_A_SOCKET, inspect, probe, require_all, self_test};

/// The hidden subcommands that the host program must route to [`keep`] and [`probe`].
pub const KEEPER_COMMAND: &str = "sandbox-keeper";
pub const PROBE_COMMAND: &str = "sandbox-probe";

fn unavailable(cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::SandboxUnavailable,
        format!("The code was not run, because it cannot be confined here: {cause}."),
        "The sandbox needs Linux 5.13 or later, with Landlock and seccomp turned on.",
    )
}
