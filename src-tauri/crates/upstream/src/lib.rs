//! Server processes: finding their programs, starting them, keeping their stderr, and ending
//! their whole trees.

mod containers;
mod locate;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
mod process;
mod server_log;
mod tree;

pub use locate::{locate, login_shell_path};
pub use platform::{daemonize, raise_descriptor_limit};
pub use process::{Exit, Launch, Process};
pub use server_log::ServerLog;
pub use tree::{end_leftovers, memory_of_trees};
