//! A request in a slot is abandoned when the next one takes that slot.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use tokio::sync::oneshot;

/// Dropping a sender abandons its request.
static SLOTS: Mutex<BTreeMap<String, oneshot::Sender<()>>> = Mutex::new(BTreeMap::new());

/// `None` if it was abandoned.
pub async fn run<T>(slot: String, request: impl Future<Output = T>) -> Option<T> {
    let (holder, abandoned) = oneshot::channel();
    SLOTS.lock().insert(slot, holder);
    tokio::select! {
        answer = request => Some(answer),
        _ = abandoned => None,
    }
}

pub fn abandon(slot: &str) {
    SLOTS.lock().remove(slot);
}

pub fn abandon_all() {
    SLOTS.lock().clear();
}
