use api::requests::Event;
use api::{Caller, Result};
use clients::CLIENTS;
use ipc::Link;

use crate::state::Hub;

pub async fn watch(hub: &Hub, caller: &Caller, mut link: Link) {
    let (mut events, announce) = (hub.events.subscribe(), hub.events.clone());
    let client_files = CLIENTS.iter().map(|client| client.config_file(&caller.env)).collect();
    let _watch = files::watch(client_files, move || drop(announce.send(Event::Clients)));
    let mut event = Event::Everything;
    while link.send(&Result::<_>::Ok(event)).await.is_ok() {
        event = tokio::select! {
            event = events.recv() => event.unwrap_or(Event::Everything),
            _ = link.lines.next() => return,
        };
    }
}
