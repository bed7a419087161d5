//! Taking calls out of the log: into a file, or for good.

use std::io::{self, BufWriter};
use std::path::Path;

use api::requests::{EraseCalls, Event, SaveLog};
use api::{CallId, CallSummary, Caller, Context, Error, Result, Saving};
use audit::{Export, Reader, Selection};
use ipc::Link;
use tokio::runtime::Handle;
use tokio::task::block_in_place;

use super::log::selection;
use crate::state::Hub;

const PAGE: usize = 4096;

/// The selected calls up to the newest that there is now, oldest first.
fn pages(
    reader: &Reader,
    selection: Selection,
) -> Result<impl Iterator<Item = Result<Vec<CallSummary>>>> {
    let end = reader.newest(&Selection::default(), 1)?.pop().map_or(0, |call| call.id + 1);
    let mut rest = Selection { before: Some(end), ..selection };
    Ok(std::iter::from_fn(move || match reader.oldest(&rest, PAGE) {
        Ok(page) => {
            rest.after = Some(page.last()?.id);
            Some(Ok(page))
        }
        failed => Some(failed),
    }))
}

pub fn erase(hub: &Hub, request: EraseCalls) -> Result<usize> {
    let chosen = selection(&request.query)?;
    if !chosen.query.is_deliberate {
        return Err(Error::invalid(
            "A term of the query is empty or has an unknown key, and would match nearly every call.",
            "Correct it. To erase every call, write since:1970-01-01.",
        ));
    }
    let (reader, mut ids) = (hub.audit.reader()?, Vec::<CallId>::new());
    for page in pages(&reader, chosen)? {
        ids.extend(page?.iter().map(|call| call.id));
    }
    if !request.dry_run && !ids.is_empty() {
        hub.audit.erase(&ids)?;
        let _ = hub.events.send(Event::Everything);
    }
    Ok(ids.len())
}

pub async fn save(hub: &Hub, caller: &Caller, request: SaveLog, mut link: Link) {
    let path = Path::new(&caller.cwd).join(&request.path);
    let saved = block_in_place(|| {
        let home = hub.home.root().canonicalize().on_file("read", hub.home.root())?;
        let real = path.ancestors().find_map(|part| part.canonicalize().ok());
        let is_ours = real.is_some_and(|real| real.starts_with(&home));
        if is_ours || path.metadata().is_ok_and(|found| !found.is_file()) {
            let cause = format!("{} is not a file that an export may replace.", path.display());
            return Err(Error::invalid(cause, "Name a plain file outside the data folder."));
        }
        let chosen = Selection { hide_protocol: !request.protocol, ..selection(&request.query)? };
        let (reader, mut calls) = (hub.audit.reader()?, 0);
        let pages = pages(&reader, chosen)?;
        files::replace_with(&path, |file| {
            let mut export = Export::begin(BufWriter::new(file), request.format)?;
            for page in pages {
                for call in page.map_err(io::Error::other)? {
                    export.add(&reader.detail(call).map_err(io::Error::other)?)?;
                    calls += 1;
                }
                if request.progress {
                    let so_far: Result<_> = Ok(Saving { calls, is_done: false });
                    Handle::current().block_on(link.send(&so_far))?;
                }
            }
            export.finish()
        })?;
        Ok(Saving { calls, is_done: true })
    });
    let _ = link.send(&saved).await;
}
