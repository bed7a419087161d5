use api::requests::Event;
use api::{Caller, Result};
use clients::Instance;
use ipc::Link;

use crate::state::Hub;

pub async fn watch(hub: &Hub, caller: &Caller, mut link: Link) {
    let mut events = hub.events.subscribe();
    let (mut watched, mut _watch) = (Vec::new(), None);
    let mut event = Event::Everything;
    loop {
        // A client may have got its folder since, which only then can be watched.
        if matches!(event, Event::Everything | Event::Clients) {
            let all = Instance::all(&caller.env)
                .into_iter()
                .flat_map(|it| [files::link_target(&it.file), it.file]);
            let files = Vec::from_iter(all.filter(|it| it.parent().is_some_and(|it| it.is_dir())));
            if files != watched {
                let announce = hub.events.clone();
                _watch =
                    files::watch(files.clone(), move || drop(announce.send(Event::Clients))).ok();
                watched = files;
            }
        }
        if link.send(&Result::<_>::Ok(event)).await.is_err() {
            return;
        }
        event = tokio::select! {
            event = events.recv() => event.unwrap_or(Event::Everything),
            _ = link.lines.next() => return,
        };
    }
}
