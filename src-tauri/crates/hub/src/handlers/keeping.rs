//! Taking calls out of the log: into a file, or for good.

use std::io::{self, BufWriter};
use std::path::Path;

use api::requests::{EraseCalls, SaveLog};
use api::{CallId, Caller, Error, Result, Saving};
use audit::Export;
use ipc::Link;
use tokio::runtime::Handle;
use tokio::task::block_in_place;

use super::review::query;
use crate::state::Hub;

pub fn erase(hub: &Hub, request: EraseCalls) -> Result<usize> {
    let chosen = query(&request.query, true)?;
    if !chosen.is_deliberate {
        return Err(Error::invalid(
            "A term of the query is empty or has an unknown key, and would match nearly every call.",
            "Correct it. To erase every call, write since:1970-01-01.",
        ));
    }
    let (reader, mut ids) = (hub.audit.reader()?, Vec::<CallId>::new());
    for page in reader.pages(chosen.into())? {
        ids.extend(page?.iter().map(|call| call.id));
    }
    if !request.dry_run && !ids.is_empty() {
        hub.audit.erase(&ids)?;
    }
    Ok(ids.len())
}

pub async fn save(hub: &Hub, caller: &Caller, request: SaveLog, mut link: Link) {
    let path = Path::new(&caller.cwd).join(&request.path);
    let saved = block_in_place(|| {
        let is_ours = files::resolve(&path).starts_with(hub.home.root());
        if is_ours || path.metadata().is_ok_and(|found| !found.is_file()) {
            let cause = format!("{} is not a file that an export may replace.", path.display());
            return Err(Error::invalid(cause, "Name a plain file outside the data folder."));
        }
        let chosen = query(&request.query, request.protocol)?;
        let (reader, mut calls) = (hub.audit.reader()?, 0);
        let pages = reader.pages(chosen.into())?;
        files::replace_with(&path, |file| {
            let mut export = Export::begin(BufWriter::new(file), request.format)?;
            for page in pages {
                for call in page.map_err(io::Error::other)? {
                    export.add(&reader.detail(call).map_err(io::Error::other)?)?;
                    calls += 1;
                }
                // This is also how we learn that the caller has gone.
                let so_far: Result<_> = Ok(Saving { calls, is_done: false });
                Handle::current().block_on(link.send(&so_far))?;
            }
            export.finish()
        })?;
        Ok(Saving { calls, is_done: true })
    });
    let _ = link.send(&saved).await;
}
