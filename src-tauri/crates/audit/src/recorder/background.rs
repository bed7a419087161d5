//! The thread that writes behind the calls. It sleeps while there is nothing to do.

use std::sync::Weak;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::Audit;

/// How long a batch may grow. This bounds how late the window sees a call.
const GATHER: Duration = Duration::from_millis(15);
const RETRY: Duration = Duration::from_secs(2);
/// The search index gives way to calls: it waits for a pause this long, and without one it takes
/// a single step this often.
const PAUSE: Duration = Duration::from_millis(250);

pub fn run(audit: Weak<Audit>, woken: Receiver<()>) {
    let (mut patience, mut last_step) = (PAUSE, Instant::now());
    loop {
        let has_news = match woken.recv_timeout(patience) {
            Ok(()) => true,
            Err(RecvTimeoutError::Timeout) => false,
            Err(RecvTimeoutError::Disconnected) => return,
        };
        if has_news {
            sleep(GATHER);
            while audit.upgrade().is_some_and(|audit| audit.flush().is_err()) {
                sleep(RETRY);
            }
        }
        let Some(audit) = audit.upgrade() else { return };
        if !has_news || last_step.elapsed() >= PAUSE {
            audit.index();
            last_step = Instant::now();
        }
        audit.trim();
        patience = match (audit.index_is_behind(), has_news) {
            (false, _) => Duration::MAX,
            (true, true) => PAUSE,
            // Long enough for a query to get the lock.
            (true, false) => Duration::from_millis(1),
        };
    }
}
