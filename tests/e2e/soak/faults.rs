//! What goes wrong. Each fault waits to see its effect, so none can silently fail to happen.

use std::collections::BTreeMap;
use std::fs;
use std::thread::sleep;
use std::time::Duration;

use fastrand::Rng;
use mcp_tray_tests::{eventually, kill, until};
use regex::Regex;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::crowd::{CLIENTS, Crowd};
use super::machine::{Machine, SERVERS};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    ServerKilled,
    ClientKilled,
    HubKilled,
    DiskFull,
    KeyringLocked,
    ClockJumped,
    ConfigEdited,
    ConfigBroken,
}
use Fault::*;

const KILLS: [Fault; 3] = [ServerKilled, ClientKilled, HubKilled];
const OTHERS: [Fault; 5] = [DiskFull, KeyringLocked, ClockJumped, ConfigEdited, ConfigBroken];

pub struct Faults<'a> {
    machine: &'a Machine,
    crowd: &'a Crowd,
    rng: Rng,
    longest_calm: Duration,
    hours_ahead: i64,
    pub counts: BTreeMap<Fault, usize>,
}

impl<'a> Faults<'a> {
    pub fn new(machine: &'a Machine, crowd: &'a Crowd, rng: Rng, longest_calm: Duration) -> Self {
        Self { machine, crowd, rng, longest_calm, hours_ahead: 0, counts: BTreeMap::new() }
    }

    /// Each fault once, in any order, and a kill during each of those that last.
    pub fn round(&mut self, spares_hub: bool) {
        let kills = Vec::from_iter(KILLS.into_iter().filter(|it| !spares_hub || *it != HubKilled));
        let mut faults = [&kills[..], &OTHERS].concat();
        self.rng.shuffle(&mut faults);
        for fault in faults {
            let kill = self.rng.choice(&kills).copied();
            self.inflict(fault, kill);
            sleep(self.longest_calm.mul_f64(self.rng.f64()));
        }
    }

    fn inflict(&mut self, fault: Fault, meanwhile: Option<Fault>) {
        let (machine, world) = (self.machine, &self.machine.world);
        let count = *self.counts.entry(fault).and_modify(|count| *count += 1).or_insert(1);
        match fault {
            ServerKilled => {
                let choice = self.rng.usize(..CLIENTS);
                until("a server to kill", || self.kill_server(choice));
            }
            ClientKilled => self.crowd.kill(self.rng.usize(..CLIENTS)),
            HubKilled => kill(self.hub()["pid"].as_u64().unwrap()),
            DiskFull => {
                self.provoke("audit_unavailable", || machine.fill_disk(), || {});
                self.linger(meanwhile);
                machine.free_disk();
            }
            KeyringLocked => {
                let bus = world.bus();
                // The hub remembers a secret until its server is restarted.
                let restart = || drop(world.run(&["restart", SERVERS[0]], ""));
                self.provoke("keyring_locked", || bus.lock_keyring(), restart);
                self.linger(meanwhile);
                bus.unlock_keyring();
            }
            ClockJumped => self.move_clock(),
            ConfigEdited => self.edit_server(count),
            ConfigBroken => {
                let sound = fs::read_to_string(machine.config_file()).unwrap();
                fs::write(machine.config_file(), format!("{sound}[servers.")).unwrap();
                assert!(self.hub()["problems"].to_string().contains("config_invalid"));
                self.linger(meanwhile);
                fs::write(machine.config_file(), sound).unwrap();
            }
        }
    }

    /// Does `cause` to a running hub, then `nudge` until a call has failed with `code`.
    fn provoke(&self, code: &str, cause: impl FnOnce(), nudge: impl Fn()) {
        self.hub();
        let before = self.crowd.failures(code);
        cause();
        until(code, || {
            nudge();
            sleep(Duration::from_millis(400));
            self.crowd.failures(code) > before
        });
    }

    fn linger(&mut self, kill: Option<Fault>) {
        match kill {
            // The fault that lasts may have kept every server from starting.
            Some(ServerKilled) => {
                let choice = self.rng.usize(..CLIENTS);
                let has_killed = self.kill_server(choice);
                *self.counts.entry(ServerKilled).or_default() += usize::from(has_killed);
            }
            Some(kill) => self.inflict(kill, None),
            None => {}
        }
        sleep(self.longest_calm.mul_f64(self.rng.f64() / 4.0));
    }

    /// Its status. After a kill, it takes a client to start the next.
    fn hub(&self) -> Value {
        eventually("a hub", || {
            let ran = self.machine.world.run(&["--json", "hub", "status"], "");
            serde_json::from_str(&ran.stdout).ok().filter(|status: &Value| status["pid"].is_u64())
        })
    }

    /// Fails if there is none, or the chosen one has just ended.
    fn kill_server(&self, choice: usize) -> bool {
        let pid = self.machine.servers("").into_iter().cycle().nth(choice);
        let pid = pid.and_then(|pid| Pid::from_raw(pid as i32));
        pid.is_some_and(|pid| kill_process(pid, Signal::KILL).is_ok())
    }

    /// Back and forth in turn, within the 90 days that the log keeps.
    fn move_clock(&mut self) {
        self.hours_ahead = self.rng.i64(1..30 * 24) * if self.hours_ahead < 0 { 1 } else { -1 };
        self.machine.set_clock_ahead(self.hours_ahead);
        until("a call at the new time", || {
            let newest = self.machine.world.run(&["log", "--json", "--limit", "1"], "").stdout;
            serde_json::from_str(&newest).is_ok_and(|call: Value| {
                let time: jiff::Timestamp = call["time"].as_str().unwrap().parse().unwrap();
                let ahead = time.as_second() - jiff::Timestamp::now().as_second();
                (ahead - self.hours_ahead * 3600).abs() < 600
            })
        });
    }

    /// In place, as some editors do, so that the hub may read half a file.
    fn edit_server(&mut self, number: usize) {
        let name = self.rng.choice(SERVERS).unwrap();
        let (file, edition) = (self.machine.config_file(), format!("{name}-{number}"));
        let (text, old) = (fs::read_to_string(&file).unwrap(), format!(r#""{name}-\d+""#));
        let edited = Regex::new(&old).unwrap().replace(&text, format!("{edition:?}"));
        fs::write(file, &*edited).unwrap();
        until("a server with the new setting", || !self.machine.servers(&edition).is_empty());
    }
}
