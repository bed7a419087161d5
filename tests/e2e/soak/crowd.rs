//! The clients. Each call carries a mark, `<client.number>`, and all clients use the same ids.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::sleep;
use std::time::Duration;

use fastrand::Rng;
use mcp_tray_tests::{Peer, World, program, until};
use serde_json::{Value, json};

use super::machine::SERVERS;

pub const CLIENTS: usize = 50;
/// The answer to a call that succeeded. Any other is an error's code.
pub const OK: &str = "ok";
const PAUSE_MS: std::ops::Range<u64> = 200..1800;

/// The marks of the calls that got each answer.
pub type Answers = BTreeMap<String, Vec<String>>;

#[derive(Default)]
struct Client {
    successes: AtomicUsize,
    is_doomed: AtomicBool,
}

pub struct Crowd {
    clients: [Client; CLIENTS],
    answers: Mutex<Answers>,
    is_over: AtomicBool,
}

impl Default for Crowd {
    fn default() -> Self {
        let clients = std::array::from_fn(|_| Client::default());
        Self { clients, answers: Mutex::default(), is_over: AtomicBool::default() }
    }
}

/// Sends the clients home, also when the test fails.
struct Dismissal<'a>(&'a Crowd);

impl Drop for Dismissal<'_> {
    fn drop(&mut self) {
        self.0.is_over.store(true, SeqCst);
    }
}

impl Crowd {
    /// Keeps every client calling for as long as `meanwhile` runs.
    pub fn calling(&self, world: &World, mut rng: Rng, meanwhile: impl FnOnce()) {
        std::thread::scope(|scope| {
            let _dismissal = Dismissal(self);
            for index in 0..CLIENTS {
                let rng = rng.fork();
                scope.spawn(move || self.keep_calling(world, index, rng));
            }
            meanwhile();
        });
    }

    pub fn await_success_for_all(&self) {
        let before = self.clients.each_ref().map(|client| client.successes.load(SeqCst));
        for (client, before) in self.clients.iter().zip(before) {
            until("every client to be served", || client.successes.load(SeqCst) > before);
        }
    }

    /// How many calls have failed with `code`.
    pub fn failures(&self, code: &str) -> usize {
        self.answers.lock().unwrap().get(code).map_or(0, Vec::len)
    }

    /// Kills its `connect` with calls in flight. It then launches another.
    pub fn kill(&self, index: usize) {
        let is_doomed = &self.clients[index].is_doomed;
        is_doomed.store(true, SeqCst);
        until("the client to be killed", || !is_doomed.load(SeqCst));
    }

    pub fn into_answers(self) -> Answers {
        self.answers.into_inner().unwrap()
    }

    fn keep_calling(&self, world: &World, index: usize, mut rng: Rng) {
        let client = &self.clients[index];
        let mut marks = (0..).map(|number| format!("<{index}.{number}>"));
        let mut connection = None;
        while !self.is_over.load(SeqCst) {
            connection = connection.or_else(|| connect(world, index));
            let calls = connection.as_mut().map(|peer| {
                let burst = marks.by_ref().take(if rng.u8(..8) == 0 { 4 } else { 1 });
                Vec::from_iter(burst.map(|mark| Call::begin(peer, mark, &mut rng)))
            });
            if client.is_doomed.swap(false, SeqCst) {
                sleep(Duration::from_micros(rng.u64(..3000)));
                connection = None;
            }
            if let Some((peer, calls)) = connection.as_mut().zip(calls) {
                for call in calls {
                    let answer = call.answer(peer);
                    client.successes.fetch_add(usize::from(answer == OK), SeqCst);
                    self.answers.lock().unwrap().entry(answer).or_default().push(call.mark);
                }
                let unasked = peer.overheard.drain(..).find(|it| it["method"].is_null());
                assert_eq!(unasked, None, "client {index} got a reply that it did not await");
            }
            sleep(Duration::from_millis(rng.u64(PAUSE_MS)));
        }
    }
}

/// A fault may fail the handshake.
fn connect(world: &World, index: usize) -> Option<Peer> {
    let mut command = world.client_command(program("mcp-tray"));
    let mut peer = Peer::start(command.args(["connect", SERVERS[index % SERVERS.len()]]));
    peer.initialize(&index.to_string()).get("result")?;
    peer.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
    Some(peer)
}

struct Call {
    id: u64,
    mark: String,
    text: String,
}

impl Call {
    /// Some are slow, so that faults meet calls in flight, and some need new blocks of the disk.
    fn begin(peer: &mut Peer, mark: String, rng: &mut Rng) -> Self {
        let text = mark.clone() + &"x".repeat(if rng.u8(..25) == 0 { 10_000 } else { 0 });
        let seconds = if rng.u8(..4) == 0 { rng.f64() / 2.0 } else { 0.0 };
        let id = peer.begin_call("late", json!({ "text": text, "seconds": seconds }));
        Self { id, mark, text }
    }

    fn answer(&self, peer: &mut Peer) -> String {
        let reply = peer.reply(self.id);
        if let Value::String(code) = &reply["error"]["data"]["code"] {
            return code.clone();
        }
        assert!(reply["result"]["content"][0]["text"] == self.text, "{} got {reply}", self.mark);
        OK.into()
    }
}
