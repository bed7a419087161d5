//! A system without a back end, where no code is run.

use std::io;
use std::path::PathBuf;

use ipc::Link;
use tokio::process::Child;

fn unsupported<T>() -> io::Result<T> {
    Err(io::Error::other(format!("there is no sandbox for {}", std::env::consts::OS)))
}

pub fn own_program() -> io::Result<PathBuf> {
    unsupported()
}

pub fn start_keeper() -> io::Result<(Child, Link)> {
    unsupported()
}

pub fn mechanism() -> String {
    "none".into()
}

pub fn read_waiting<Pipe>(_: &Pipe, _: &mut [u8]) -> usize {
    0
}

pub fn keep() -> io::Result<()> {
    unsupported()
}

pub fn truncate(_: &std::path::Path) -> io::Result<()> {
    unsupported()
}

pub fn test_signal(_: u32) -> io::Result<()> {
    unsupported()
}

pub fn keep_server(_: crate::Policy, _: crate::Program) -> io::Result<u8> {
    unsupported()
}
