//! A small process that ends a hub's trees as soon as the hub has gone, however it went.
//!
//! macOS has no signal for a parent's death, Linux's reaches one generation only, and a container
//! is beyond even a Windows job.

use std::io;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use api::Home;

use crate::{platform, tree};

/// The hidden subcommand that the host program must route to [`run`].
pub const COMMAND: &str = "tree-warden";
const ENGINE_PATIENCE: Duration = Duration::from_secs(30);

/// The warden acts when this is dropped, or its process dies.
pub struct Warden {
    _lifeline: Child,
}

impl Warden {
    /// To be called before any server starts, so that none can inherit the warden's stdin.
    pub fn start(home: &Home) -> io::Result<Self> {
        let mut command = api::windowless(home.program());
        command.arg(COMMAND).arg(home.run()).arg(tree::own_tag_prefix(home));
        command.stdin(Stdio::piped()).stdout(Stdio::null());
        platform::detach(&mut command);
        Ok(Self { _lifeline: command.spawn()? })
    }
}

/// Waits for stdin to end, then ends the trees in `notes` whose tags start with `tag_prefix`.
pub fn run(notes: &Path, tag_prefix: &str) {
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    let (stopping, began) = (tree::end_orphans(notes, tag_prefix), Instant::now());
    while !stopping.iter().all(|engine| engine.is_finished()) && began.elapsed() < ENGINE_PATIENCE {
        std::thread::sleep(Duration::from_millis(50));
    }
}
