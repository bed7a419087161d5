//! Writing to the database.

use std::collections::HashMap;
use std::path::Path;

use api::{CallId, Code, Error, Outcome, Result};
use redact::Masker;
use relay::Ending;
use rusqlite::{Connection, ErrorCode, Row, Transaction, TransactionBehavior, params};

use crate::chain::{Chain, ENDING, Note, REQUEST};
use crate::journal::Entry;
use crate::{payload, unavailable};

/// Step `n` brings format `n` to `n + 1`. A released step never changes.
const MIGRATIONS: &[&str] = &[include_str!("schema.sql")];
/// Below this, compression saves too little to be worth its time.
const COMPRESS_FROM: usize = 512;

pub struct Finished {
    pub id: CallId,
    pub ending: Ending,
    pub duration_ms: Option<f64>,
}

#[derive(Default)]
pub struct Batch {
    pub requests: Vec<Entry>,
    pub endings: Vec<Finished>,
    pub notes: Vec<Note>,
    /// The memory that its messages hold.
    pub bytes: usize,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.requests.is_empty() && self.endings.is_empty() && self.notes.is_empty()
    }

    pub fn ids(&self) -> Vec<CallId> {
        let requests = self.requests.iter().map(|entry| entry.header.id);
        let mut ids: Vec<_> = requests.chain(self.endings.iter().map(|ending| ending.id)).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}

pub struct Store {
    pub db: Connection,
}

impl Store {
    /// A damaged database is set aside, never deleted. The error then says where it is.
    pub fn open(path: &Path) -> Result<(Self, Option<Error>)> {
        // SQLite gives its other files the mode of this one.
        let create = || files::open_private(path).map(drop).map_err(unavailable);
        create()?;
        let read = Connection::open(path)
            .and_then(|db| db.execute_batch("SELECT count(*) FROM sqlite_schema"));
        let mut damage = None;
        if let Err(error) = read
            && matches!(
                error.sqlite_error_code(),
                Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt)
            )
        {
            let aside =
                path.with_extension(format!("damaged-{}.db", jiff::Timestamp::now().as_second()));
            let _ = std::fs::rename(path.with_extension("db-wal"), aside.with_extension("db-wal"));
            std::fs::rename(path, &aside).map_err(unavailable).and_then(|()| create())?;
            let cause = format!("The audit log was damaged ({error}), so a new one was begun.");
            damage = Some(Error::new(
                Code::AuditUnavailable,
                cause,
                format!("The old one is kept as {}.", aside.display()),
            ));
        }
        Ok((Self::migrate(path)?, damage))
    }

    fn migrate(path: &Path) -> Result<Self> {
        let failed = |error| unavailable(format!("{}: {error}", path.display()));
        let db = Connection::open(path).map_err(failed)?;
        let version: u32 =
            db.query_row("PRAGMA user_version", [], |row| row.get(0)).map_err(failed)?;
        let Some(steps) = MIGRATIONS.get(version as usize..) else {
            return Err(Error::new(
                Code::AuditUnavailable,
                format!("{} has format {version}, from a newer MCP Tray.", path.display()),
                "Update MCP Tray.",
            ));
        };
        // Vacuuming can only be turned on before the first table exists.
        db.execute_batch(
            "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
             PRAGMA journal_size_limit = 8388608; PRAGMA cache_size = -1024;
             PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;",
        )
        .map_err(failed)?;
        for (step, next) in steps.iter().zip(version + 1..) {
            db.execute_batch(&format!("BEGIN; {step} PRAGMA user_version = {next}; COMMIT;"))
                .map_err(failed)?;
        }
        Ok(Self { db })
    }

    /// Takes in what a killed hub left in its journals. Returns the next free id.
    pub fn recover(
        &mut self,
        mut requests: Vec<Entry>,
        masker: &Masker,
    ) -> rusqlite::Result<CallId> {
        let last_id = |db: &Connection| {
            db.query_row(
                "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'calls'",
                [],
                |row| row.get::<_, CallId>(0),
            )
        };
        let stored = last_id(&self.db)?;
        requests.retain(|entry| entry.header.id > stored);
        requests.sort_by_key(|entry| entry.header.id);
        self.write(&Batch { requests, ..Batch::default() }, masker)?;
        let interrupted = |row: &Row| {
            let ending = Ending::Unanswered(Outcome::Interrupted);
            Ok(Finished { id: row.get(0)?, ending, duration_ms: None })
        };
        let endings = self
            .db
            .prepare("SELECT id FROM calls WHERE outcome = 'pending'")?
            .query_map([], interrupted)?
            .collect::<Result<_, _>>()?;
        self.write(&Batch { endings, ..Batch::default() }, masker)?;
        Ok(last_id(&self.db)? + 1)
    }

    pub fn write(&mut self, batch: &Batch, masker: &Masker) -> rusqlite::Result<()> {
        let tx = self.db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let mut chain = Chain::end_of(&tx)?;
        let mut endings: HashMap<CallId, (Outcome, Option<f64>)> = batch
            .endings
            .iter()
            .map(|end| (end.id, (outcome(&end.ending), end.duration_ms)))
            .collect();
        for entry in &batch.requests {
            // Most calls end within their batch, which saves the update.
            insert_call(&tx, entry, endings.remove(&entry.header.id))?;
            insert_message(&tx, entry.header.id, "request", &entry.message)?;
            chain.add_call(REQUEST, entry.header.id)?;
        }
        for Finished { id, ending, .. } in &batch.endings {
            if let Some((outcome, duration_ms)) = endings.get(id) {
                let updated = tx
                    .prepare_cached("UPDATE calls SET outcome = ?, duration_ms = ? WHERE id = ?")?
                    .execute(params![outcome.to_string(), duration_ms, id])?;
                // It was erased while it ran.
                if updated == 0 {
                    continue;
                }
            }
            if let Ending::Answered(reply) | Ending::Failed(_, reply) = ending {
                insert_message(&tx, *id, "reply", &masker.json(reply.trim_ascii()))?;
            }
            chain.add_call(ENDING, *id)?;
        }
        batch.notes.iter().try_for_each(|note| chain.add_note(note))?;
        tx.commit()
    }
}

/// Leaves everything in the one file, which is what people copy.
pub fn checkpoint(db: &Connection) -> rusqlite::Result<()> {
    db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
}

fn outcome(ending: &Ending) -> Outcome {
    match ending {
        Ending::Answered(reply) => payload::outcome_of(reply),
        Ending::Failed(outcome, _) | Ending::Unanswered(outcome) => *outcome,
    }
}

fn insert_call(
    tx: &Transaction,
    entry: &Entry,
    ending: Option<(Outcome, Option<f64>)>,
) -> rusqlite::Result<usize> {
    let (header, request) = (&entry.header, payload::describe(&entry.message));
    let (outcome, duration_ms) = ending.unzip();
    tx.prepare_cached(
        "INSERT INTO calls (id, time, connection, client, server, from_server, method, tool, protocol,
                            summary, outcome, duration_ms)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?
    .execute(params![
        header.id,
        header.time,
        header.connection,
        header.client,
        header.server,
        header.from_server,
        request.method,
        request.tool,
        request.protocol,
        request.summary,
        outcome.unwrap_or(Outcome::Pending).to_string(),
        duration_ms.flatten(),
    ])
}

fn insert_message(
    tx: &Transaction,
    call: CallId,
    kind: &str,
    message: &[u8],
) -> rusqlite::Result<usize> {
    let message = &*payload::within_limit(message);
    let compressed = (message.len() >= COMPRESS_FROM)
        .then(|| zstd::bulk::compress(message, 1))
        .transpose()
        .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
    let (encoding, body) = compressed.as_deref().map_or(("plain", message), |body| ("zstd", body));
    tx.prepare_cached(
        "INSERT INTO messages (call, kind, size, encoding, body) VALUES (?, ?, ?, ?, ?)",
    )?
    .execute(params![call, kind, message.len() as i64, encoding, body])
}
