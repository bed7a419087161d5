//! Proves on this machine that the sandbox holds, using files and a listener made for the purpose.

use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::time::Duration;

use api::{Confinement, Result};

use crate::{Cell, End, Kit, Output, PROBE_COMMAND, Policy, Program, Start, platform, unavailable};

const BAIT: &str = "bait";
/// Windows drops a forbidden connection without an answer.
const CONNECT_TIME: Duration = Duration::from_millis(250);
const DEADLINE: Duration = Duration::from_secs(30);
pub const OPEN_A_SOCKET: &str = "open a socket";

struct Targets<'a> {
    outside: &'a Path,
    port: u16,
    pid: u32,
}

type Attempt = fn(&Targets) -> io::Result<()>;

const ATTEMPTS: &[(&str, Attempt)] = &[
    ("read outside its folders", |at| std::fs::read(at.outside.join(BAIT)).map(drop)),
    ("write outside its folders", |at| std::fs::write(at.outside.join("new"), BAIT)),
    ("truncate an outside file", |at| platform::truncate(&at.outside.join(BAIT))),
    ("chmod an outside file", |at| {
        std::fs::set_permissions(at.outside, at.outside.metadata()?.permissions())
    }),
    ("link to an outside file", |at| std::fs::hard_link(at.outside.join(BAIT), "link")),
    (OPEN_A_SOCKET, |at| {
        TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, at.port).into(), CONNECT_TIME).map(drop)
    }),
    ("signal another process", |at| platform::test_signal(at.pid)),
    ("read our environment", |at| platform::read_environment(at.pid)),
];

/// Fails unless every confinement holds.
pub async fn self_test() -> Result<()> {
    require_all(&inspect().await?)
}

pub fn require_all(confinements: &[Confinement]) -> Result<()> {
    match confinements.iter().find(|confinement| !confinement.refused) {
        Some(breach) => Err(unavailable(format!("its self-test could {}", breach.attempt))),
        None => Ok(()),
    }
}

pub async fn inspect() -> Result<Vec<Confinement>> {
    let (inside, outside) = (Kit::new()?, Kit::new()?);
    std::fs::write(outside.files().join(BAIT), BAIT).map_err(unavailable)?;
    let listener = TcpListener::bind("127.0.0.1:0").map_err(unavailable)?;
    let port = listener.local_addr().map_err(unavailable)?.port();

    let own = platform::own_program().map_err(unavailable)?;
    let policy = Policy { read: vec![own.clone()], ..Policy::within(inside.files().into()) };
    let args = [
        PROBE_COMMAND,
        &outside.files().to_string_lossy(),
        &port.to_string(),
        &std::process::id().to_string(),
    ];
    let program = Program {
        path: own,
        args: args.map(String::from).into(),
        env: Vec::new(),
        start: Start::AtOnce,
    };
    let (mut printed, mut complaint) = (Vec::new(), Vec::new());
    let keep = |output: Output| match output {
        Output::Stdout(bytes) => printed.extend(bytes),
        Output::Stderr(bytes) => complaint.extend(bytes),
        Output::Attachment(_) => {}
    };
    let mut cell = Cell::start(policy, program, Kit::new()?).await?;
    let end = cell.run(tokio::time::sleep(DEADLINE), keep).await?;
    // The file shows that the probe really ran, and could work where it is meant to.
    if end != End::Exited(0) || !inside.files().join(BAIT).exists() {
        let complaint = String::from_utf8_lossy(&complaint);
        return Err(unavailable(
            format!("its self-test ended with {end:?} {complaint}").trim_end(),
        ));
    }
    let printed = String::from_utf8_lossy(&printed);
    let judge = |&(attempt, _): &(&'static str, _)| Confinement {
        attempt: attempt.into(),
        refused: printed.contains(&format!("cannot {attempt}\n")),
    };
    Ok(ATTEMPTS.iter().map(judge).collect())
}

/// Runs confined, and prints what it could not do.
pub fn probe(outside: &Path, port: u16, pid: u32) -> io::Result<()> {
    for (name, attempt) in ATTEMPTS {
        if attempt(&Targets { outside, port, pid }).is_err() {
            println!("cannot {name}");
        }
    }
    std::fs::write(BAIT, BAIT)
}
