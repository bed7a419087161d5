//! What is done to calls once they are stored.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use api::{CallId, Code, Error, Result};

use super::Audit;
use crate::batch::Written;
use crate::removal::{self, Retention};
use crate::{clock, outbox, search, store};

const NOTE_CHARS: usize = 2000;
/// Longer than `verify` takes.
const READER_PATIENCE: Duration = Duration::from_secs(30);
/// The search index is tried again after this many bytes.
pub const INDEX_EVERY: usize = search::LEAST_BYTES / 2;

impl Audit {
    /// Without `flagged`, takes the mark off. Without `note`, keeps the one that is there.
    pub fn mark(&self, id: CallId, flagged: Option<bool>, note: Option<&str>) -> Result<()> {
        if note.is_some_and(|note| note.chars().count() > NOTE_CHARS) {
            let cause = format!("A note may have {NOTE_CHARS} characters.");
            return Err(Error::invalid(cause, "Shorten it."));
        }
        if self.reader()?.call(id)?.is_none() {
            return Err(Error::invalid(
                format!("No call has the id {id}."),
                "`mcp-tray log` shows the ids.",
            ));
        }
        self.with_db(|db| match flagged {
            Some(flagged) => db.execute(
                "INSERT INTO marks VALUES (?1, ?2, coalesce(?3, ''))
                 ON CONFLICT DO UPDATE SET flagged = ?2, note = coalesce(?3, note)",
                (id, flagged, note.map(|note| self.masker.get().text(note).into_owned())),
            ),
            None => db.execute("DELETE FROM marks WHERE call = ?", [id]),
        })?;
        self.intake.lock().batch.touched.push(id);
        self.flush()
    }

    /// Sets whether ended calls wait in [`crate::Reader::unsent`].
    pub fn set_exporting(&self, on: bool) -> Result<()> {
        self.flush().and_then(|()| self.with_db(|db| outbox::switch(db, on)))
    }

    pub fn note_sent(&self, link: i64) -> Result<()> {
        self.with_db(|db| outbox::advance(db, link))
    }

    /// The limits are looked at now and after each write, so an idle log needs no timer.
    pub fn keep(&self, retention: Retention) {
        if self.retention.lock().replace(retention) != Some(retention) {
            self.wake();
        }
    }

    /// One step at a time, with the calls that came meanwhile written between.
    pub(super) fn trim(&self) {
        let Some(retention) = *self.retention.lock() else { return };
        let now = jiff::Timestamp::now().as_microsecond();
        match self
            .with_db(|db| clock::trusted(db, now).and_then(|now| removal::trim(db, retention, now)))
        {
            Ok(false) => {}
            Ok(true) => self.removed(),
            Err(error) => *self.problem.lock() = Some(error),
        }
    }

    /// Removes these calls, which are in order, from the disk.
    pub fn erase(&self, ids: &[CallId]) -> Result<()> {
        self.with_db(|db| removal::erase(db, ids))?;
        self.removed();
        let began = Instant::now();
        while !self.with_db(|db| store::checkpoint(db))? {
            if began.elapsed() > READER_PATIENCE {
                let cause = "The calls are out of the log, but their text stays on disk for something that is still reading audit.db.";
                return Err(Error::new(
                    Code::FileAccess,
                    cause,
                    "Close that, then run `mcp-tray hub stop`.",
                ));
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(())
    }

    fn removed(&self) {
        (self.on_written)(Written { has_removed: true, ..Written::default() });
        // The index of the calls around them has gone too.
        self.unindexed.fetch_add(INDEX_EVERY, Ordering::Relaxed);
        self.wake();
    }

    pub fn index_is_behind(&self) -> bool {
        self.unindexed.load(Ordering::Relaxed) >= INDEX_EVERY
    }

    /// Takes one step, if one is due. If that fails, searches are only slower.
    pub(super) fn index(&self) {
        let due = self.unindexed.load(Ordering::Relaxed);
        if due >= INDEX_EVERY && self.with_db(search::extend) != Ok(true) {
            self.unindexed.fetch_sub(due, Ordering::Relaxed);
        }
    }
}
