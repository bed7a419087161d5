//! Proves on this machine that the sandbox holds, using files and a listener made for the purpose.

use std::net::{TcpListener, TcpStream};
use std::path::Path;

use api::Result;
use tokio::io::AsyncReadExt;

use crate::{Confined, End, Limits, PROBE_COMMAND, Policy, Program, platform, unavailable};

const BAIT: &str = "bait";
/// Shows that the probe really ran, and could work where it is meant to.
const ALLOWED: &str = "write inside";

pub async fn self_test() -> Result<()> {
    let (inside, outside) = (Confined::temp_folder()?, Confined::temp_folder()?);
    std::fs::write(outside.path().join(BAIT), BAIT).map_err(unavailable)?;
    let listener = TcpListener::bind("127.0.0.1:0").map_err(unavailable)?;
    let port = listener.local_addr().map_err(unavailable)?.port();

    let own = platform::own_program().map_err(unavailable)?;
    let policy =
        Policy { folder: inside.path().into(), read: vec![own.clone()], limits: Limits::default() };
    let args =
        [PROBE_COMMAND, &outside.path().to_string_lossy(), &port.to_string()].map(String::from);
    let program = Program { path: own, args: args.into(), env: Vec::new() };
    let (mut probe, mut stdout, _stderr) =
        Confined::start(policy, program, Confined::temp_folder()?).await?;

    let mut succeeded = String::new();
    stdout.read_to_string(&mut succeeded).await.map_err(unavailable)?;
    match probe.wait().await? {
        End::Exited(0) if succeeded.trim() == ALLOWED => Ok(()),
        End::Exited(0) => Err(unavailable(format!("its self-test could {}", succeeded.trim()))),
        end => Err(unavailable(format!("its self-test ended with {end:?}"))),
    }
}

/// Runs confined, and prints what it was able to do.
pub fn probe(outside: &Path, port: u16) {
    let bait = outside.join(BAIT);
    let chmod = || std::fs::set_permissions(&bait, bait.metadata()?.permissions());
    let attempts = [
        (ALLOWED, std::fs::write(BAIT, BAIT)),
        ("read outside", std::fs::read(&bait).map(drop)),
        ("write outside", std::fs::write(outside.join("new"), BAIT)),
        ("chmod outside", chmod()),
        ("connect", TcpStream::connect(("127.0.0.1", port)).map(drop)),
    ];
    let succeeded: Vec<_> =
        attempts.iter().filter(|(_, result)| result.is_ok()).map(|(name, _)| *name).collect();
    println!("{}", succeeded.join(", "));
}
