//! Streaming calls to the CLI, and following new ones.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use api::requests::{Event, ReadLog};
use api::{CallDetail, CallId, CallSummary, Result};
use audit::{Reader, Selection};
use ipc::Link;
use tokio::sync::broadcast;
use tokio::task::block_in_place;
use tokio::time::{Instant, sleep_until};

use super::review::query;
use crate::state::Hub;

const PAGE: usize = 256;
/// A followed call is printed when it ends, and also before that if it takes this long.
const SLOW: Duration = Duration::from_secs(1);

pub async fn stream(hub: &Hub, request: ReadLog, mut link: Link) {
    let streamed = async {
        let events = hub.events.subscribe();
        let (selection, reader) =
            (query(&request.query, true)?.into(), block_in_place(|| hub.audit.reader())?);
        let mut printer = Printer {
            link: &mut link,
            reader,
            selection,
            last: request.after,
            open: BTreeSet::new(),
            unprinted: BTreeMap::new(),
        };
        if request.limit > 0 {
            let newest = block_in_place(|| {
                printer.reader.newest(&printer.selection, request.limit as usize)
            })?;
            printer.last = newest.first().map_or(0, |call| call.id - 1);
        }
        printer
            .print_new(if request.follow || request.limit == 0 {
                usize::MAX
            } else {
                request.limit as usize
            })
            .await?;
        if request.follow {
            printer.follow(events).await?;
        }
        Ok(None::<CallDetail>)
    };
    let end: Result<_> = streamed.await;
    let _ = link.send(&end).await;
}

struct Printer<'a> {
    link: &'a mut Link,
    reader: Reader,
    selection: Selection,
    /// Every row up to here has been looked at.
    last: CallId,
    /// Rows that had not ended when they were looked at.
    open: BTreeSet<CallId>,
    /// When to print those of them that have not been printed.
    unprinted: BTreeMap<CallId, Instant>,
}

impl Printer<'_> {
    async fn print_new(&mut self, mut most: usize) -> Result<()> {
        while most > 0 {
            let page = Selection { after: Some(self.last), ..self.selection.clone() };
            let calls = block_in_place(|| self.reader.oldest(&page, PAGE.min(most)))?;
            let Some(last) = calls.last() else { break };
            (self.last, most) = (last.id, most - calls.len());
            self.open
                .extend(calls.iter().filter(|call| call.outcome.is_open()).map(|call| call.id));
            self.print(calls).await?;
        }
        Ok(())
    }

    async fn print(&mut self, calls: Vec<CallSummary>) -> Result<()> {
        for call in calls {
            let detail = self.reader.detail(call)?;
            // It may have been erased while a slow reader took the calls before it.
            if !detail.request.is_empty() {
                self.link
                    .send(&Result::<_>::Ok(Some(detail)))
                    .await
                    .map_err(|_| ipc::hub_lost())?;
            }
        }
        Ok(())
    }

    /// Those that do not match yet may when they end.
    fn track_open(&mut self) -> Result<()> {
        for open in ["outcome:pending", "outcome:held"] {
            let selection = query(open, true)?.into();
            let calls = block_in_place(|| self.reader.oldest(&selection, usize::MAX))?;
            self.open.extend(calls.iter().map(|call| call.id));
        }
        Ok(())
    }

    async fn follow(&mut self, mut events: broadcast::Receiver<Event>) -> Result<()> {
        self.track_open()?;
        loop {
            let due = self.unprinted.values().min().copied();
            let ids: Vec<CallId> = tokio::select! {
                event = events.recv() => match event {
                    Ok(Event::Calls { ids }) => ids,
                    Ok(_) => continue,
                    Err(_) => {
                        self.print_new(usize::MAX).await?;
                        self.track_open()?;
                        self.open.iter().copied().collect()
                    }
                },
                () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {
                    self.unprinted.keys().copied().collect()
                }
                _ = self.link.lines.next() => return Ok(()),
            };
            self.look_at(ids).await?;
        }
    }

    async fn look_at(&mut self, ids: Vec<CallId>) -> Result<()> {
        let now = Instant::now();
        let overdue: Vec<CallId> =
            self.unprinted.extract_if(.., |_, due| *due <= now).map(|(id, _)| id).collect();
        let chosen = Selection { ids: Some([&ids[..], &overdue].concat()), ..Selection::default() };
        // A row may come to match, or cease to, when it ends. So the open ones are all tracked.
        let mut fresh = Vec::new();
        for call in block_in_place(|| self.reader.oldest(&chosen, usize::MAX))? {
            let is_new = call.id > self.last;
            self.last = self.last.max(call.id);
            if !call.outcome.is_open() {
                self.unprinted.remove(&call.id);
                fresh.extend((self.open.remove(&call.id) || is_new).then_some(call.id));
            } else if is_new {
                self.open.insert(call.id);
                self.unprinted.insert(call.id, now + SLOW);
            } else if overdue.contains(&call.id) {
                fresh.push(call.id);
            }
        }
        let matching = Selection { ids: Some(fresh), ..self.selection.clone() };
        let calls = block_in_place(|| self.reader.oldest(&matching, usize::MAX))?;
        self.print(calls).await
    }
}
