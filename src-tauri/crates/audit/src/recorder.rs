use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, SyncSender};
use std::time::{Duration, Instant};

use api::limits::MIB;
use api::{CallId, Error, Result};
use bytes::Bytes;
use parking_lot::Mutex;
use redact::SharedMasker;
use relay::{Ending, Side};

use crate::chain::Note;
use crate::journal::{Entry, Header, Journal};
use crate::removal::{self, Retention};
use crate::store::{self, Batch, Finished, Store};
use crate::{Reader, payload, unavailable};

/// How long the writer lets a batch grow. This bounds how late the window sees a call.
const GATHER: Duration = Duration::from_millis(15);
const RETRY: Duration = Duration::from_secs(2);
/// With more than this waiting, new requests wait for the database.
const BACKLOG_BYTES: usize = 64 * MIB;
const CLIENT_NAME_CHARS: usize = 100;

/// Where requests come from: one connection to one server.
pub struct Origin {
    server: String,
    connection: Option<CallId>,
}

impl Origin {
    pub fn new(server: &str) -> Self {
        Self { server: server.to_owned(), connection: None }
    }
}

pub struct Audit {
    path: PathBuf,
    masker: SharedMasker,
    intake: Mutex<Intake>,
    writer: Mutex<Writer>,
    wake_writer: SyncSender<()>,
    /// `None` keeps everything.
    retention: Mutex<Option<Retention>>,
    damage: Option<Error>,
    problem: Mutex<Option<Error>>,
    on_written: Box<dyn Fn(Vec<CallId>) + Send + Sync>,
}

/// The part that calls wait for.
struct Intake {
    journal: Journal,
    batch: Batch,
    next_id: CallId,
    started: HashMap<CallId, Instant>,
}

/// Trades its emptied journal and batch for the intake's full ones.
struct Writer {
    store: Store,
    journal: Journal,
    batch: Batch,
}

impl Audit {
    /// Opens the log, which no other process may be writing. `on_written` hears which rows changed.
    pub fn open(
        path: &Path,
        masker: SharedMasker,
        on_written: impl Fn(Vec<CallId>) + Send + Sync + 'static,
    ) -> Result<Arc<Self>> {
        let (mut store, damage) = Store::open(path)?;
        // Not beside config.toml, whose watcher every append would wake.
        let journals = path.with_file_name("journal");
        std::fs::create_dir_all(&journals).map_err(unavailable)?;
        let open = |name| Journal::open(&journals.join(name)).map_err(unavailable);
        let ((mut first, mut left), (mut second, more)) = (open("a")?, open("b")?);
        left.extend(more);
        let next_id = store.recover(left, &masker.get()).map_err(unavailable)?;
        first.clear().and(second.clear()).map_err(unavailable)?;

        let (wake_writer, woken) = mpsc::sync_channel(1);
        let audit = Arc::new(Self {
            path: path.to_owned(),
            masker,
            intake: Mutex::new(Intake {
                journal: first,
                batch: Batch::default(),
                next_id,
                started: HashMap::new(),
            }),
            writer: Mutex::new(Writer { store, journal: second, batch: Batch::default() }),
            wake_writer,
            retention: Mutex::default(),
            damage,
            problem: Mutex::default(),
            on_written: Box::new(on_written),
        });
        audit
            .damage
            .iter()
            .for_each(|damage| audit.note(&format!("{} {}", damage.cause, damage.fix)));
        let weak = Arc::downgrade(&audit);
        std::thread::spawn(move || {
            for () in woken {
                std::thread::sleep(GATHER);
                while weak.upgrade().is_some_and(|audit| audit.flush().is_err()) {
                    std::thread::sleep(RETRY);
                }
                weak.upgrade().inspect(|audit| audit.trim());
            }
        });
        Ok(audit)
    }

    /// Masks a request and stores it. Once this returns, it survives the process.
    pub fn record(
        &self,
        origin: &mut Origin,
        from: Side,
        client: &str,
        request: Bytes,
    ) -> Result<CallId> {
        let masker = self.masker.get();
        let message = match masker.json(&request) {
            Cow::Owned(masked) => masked.into(),
            Cow::Borrowed(_) => request,
        };
        let client = payload::shorten(&masker.text(client), CLIENT_NAME_CHARS);
        if self.intake.lock().batch.bytes > BACKLOG_BYTES {
            self.flush()?;
        }

        let mut intake = self.intake.lock();
        let id = intake.next_id;
        let header = Header {
            id,
            time: jiff::Timestamp::now().as_microsecond(),
            connection: origin.connection.unwrap_or(id),
            client,
            server: origin.server.clone(),
            from_server: from == Side::Server,
        };
        let entry = Entry { header, message };
        intake.journal.append(&entry).map_err(unavailable)?;
        origin.connection = Some(entry.header.connection);
        intake.next_id += 1;
        intake.started.insert(id, Instant::now());
        intake.batch.bytes += size_of::<Entry>() + entry.message.len();
        intake.batch.requests.push(entry);
        let _ = self.wake_writer.try_send(());
        Ok(id)
    }

    /// Notes how a request ended. The reply is masked and written behind.
    pub fn finish(&self, id: CallId, ending: Ending) {
        let mut intake = self.intake.lock();
        let duration = intake.started.remove(&id).map(|at| at.elapsed()).unwrap_or_default();
        if let Ending::Answered(reply) = &ending {
            intake.batch.bytes += reply.len();
        }
        let duration_ms = Some(duration.as_micros() as f64 / 1000.0);
        intake.batch.endings.push(Finished { id, ending, duration_ms });
        let _ = self.wake_writer.try_send(());
    }

    /// Puts a change that the user made on record.
    pub fn note(&self, text: &str) {
        let note = Note::now(self.masker.get().text(text).into());
        self.intake.lock().batch.notes.push(note);
        let _ = self.wake_writer.try_send(());
    }

    /// The limits are looked at now and after each write, so an idle log needs no timer.
    pub fn keep(&self, retention: Retention) {
        if self.retention.lock().replace(retention) != Some(retention) {
            let _ = self.wake_writer.try_send(());
        }
    }

    /// One step at a time, with the calls that came meanwhile written between.
    fn trim(&self) {
        let Some(retention) = *self.retention.lock() else { return };
        let now = jiff::Timestamp::now().as_microsecond();
        let trimmed = removal::trim(&mut self.writer.lock().store.db, retention, now);
        match trimmed {
            Ok(false) => {}
            Ok(true) => drop(self.wake_writer.try_send(())),
            Err(error) => *self.problem.lock() = Some(unavailable(error)),
        }
    }

    /// Removes these calls, which are in order, from the disk.
    pub fn erase(&self, ids: &[CallId]) -> Result<()> {
        removal::erase(&mut self.writer.lock().store.db, ids).map_err(unavailable)
    }

    /// Writes everything noted so far to the database.
    pub fn flush(&self) -> Result<()> {
        let writer = &mut *self.writer.lock();
        // A batch that failed earlier goes first, and keeps its journal until it is in.
        let written = self.write(writer).and_then(|()| {
            let mut intake = self.intake.lock();
            std::mem::swap(&mut intake.journal, &mut writer.journal);
            std::mem::swap(&mut intake.batch, &mut writer.batch);
            drop(intake);
            self.write(writer)
        });
        *self.problem.lock() = written.clone().err();
        written
    }

    fn write(&self, writer: &mut Writer) -> Result<()> {
        if !writer.batch.is_empty() {
            writer.store.write(&writer.batch, &self.masker.get()).map_err(unavailable)?;
            let ids = std::mem::take(&mut writer.batch).ids();
            if !ids.is_empty() {
                (self.on_written)(ids);
            }
        }
        writer.journal.clear().map_err(unavailable)
    }

    pub fn close(&self) -> Result<()> {
        self.flush()
            .and_then(|()| store::checkpoint(&self.writer.lock().store.db).map_err(unavailable))
    }

    /// Why the last write failed, or else what was wrong with the log when it was opened.
    pub fn problem(&self) -> Option<Error> {
        self.problem.lock().clone().or(self.damage.clone())
    }

    /// A reader that sees every call noted so far.
    pub fn reader(&self) -> Result<Reader> {
        // What is in the database stays readable when the disk is full; `problem` tells the rest.
        let _ = self.flush();
        Reader::open(&self.path)
    }
}
