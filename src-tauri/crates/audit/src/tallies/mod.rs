//! Running counts of the calls, by period and series, so that no figure needs to read every call.

mod durations;
pub mod periods;

use std::collections::{BTreeMap, HashMap};

use api::{CallId, Outcome};
pub use durations::Durations;
use periods::{MINUTE, SPANS};
use rusqlite::{Connection, OptionalExtension, Row, params};

/// How many calls are counted in memory at a time.
const CHUNK: i64 = 4096;

/// The fields that calls are filtered and grouped by.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Series {
    pub server: String,
    pub tool: Option<String>,
    pub client: String,
    pub method: String,
    /// A handshake, list or ping: on record, but not something that the model did.
    pub protocol: bool,
    pub outcome: Outcome,
}

impl Series {
    pub(crate) const COLUMNS: &str = "server, tool, client, method, protocol, outcome";

    pub(crate) fn read(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            server: row.get(0)?,
            tool: row.get(1)?,
            client: row.get(2)?,
            method: row.get(3)?,
            protocol: row.get(4)?,
            outcome: crate::rows::outcome(row, 5)?,
        })
    }
}

#[derive(Default)]
struct Change {
    calls: i64,
    reply_bytes: i64,
    durations: Vec<u8>,
}

/// Changes to the counts, within the transaction that changes the calls.
pub struct Tallies<'a> {
    db: &'a Connection,
    series: HashMap<Series, i64>,
    /// By span, start and series.
    changes: BTreeMap<(i64, i64, i64), Change>,
    /// The first and last id, by span and start.
    periods: BTreeMap<(i64, i64), (CallId, CallId)>,
}

impl<'a> Tallies<'a> {
    pub fn new(db: &'a Connection) -> Self {
        Self { db, series: HashMap::new(), changes: BTreeMap::new(), periods: BTreeMap::new() }
    }

    pub fn id_of(&mut self, series: &Series) -> rusqlite::Result<i64> {
        if let Some(id) = self.series.get(series) {
            return Ok(*id);
        }
        let Series { server, tool, client, method, protocol, outcome } = series;
        let (columns, values) =
            (Series::COLUMNS, params![server, tool, client, method, protocol, outcome.to_string()]);
        let id = |sql: String| self.db.prepare_cached(&sql)?.query_row(values, |row| row.get(0));
        let id = match id(format!("SELECT id FROM series WHERE ({columns}) IS (?, ?, ?, ?, ?, ?)"))
            .optional()?
        {
            Some(id) => id,
            None => id(format!(
                "INSERT INTO series ({columns}) VALUES (?, ?, ?, ?, ?, ?) RETURNING id"
            ))?,
        };
        self.series.insert(series.clone(), id);
        Ok(id)
    }

    /// Counts calls that have just been written.
    pub fn add(&mut self, first: CallId, last: CallId) -> rusqlite::Result<()> {
        self.count(first, last, 1)
    }

    /// Takes back calls that are about to change or go.
    pub fn subtract(&mut self, first: CallId, last: CallId) -> rusqlite::Result<()> {
        self.count(first, last, -1)
    }

    fn count(&mut self, first: CallId, last: CallId, sign: i32) -> rusqlite::Result<()> {
        let mut statement = self.db.prepare_cached(
            "SELECT id, time, series, duration_ms, reply_bytes FROM calls WHERE id BETWEEN ? AND ?",
        )?;
        for row in statement.query_map((first, last), |row| row.try_into())? {
            let (id, time, series, duration, bytes): (_, i64, _, Option<f64>, Option<i64>) = row?;
            let duration = duration.map(|ms| Durations::entry(ms, sign));
            for span in SPANS {
                let start = time.div_euclid(span * MINUTE) * span;
                let change = self.changes.entry((span, start, series)).or_default();
                change.calls += i64::from(sign);
                change.reply_bytes += i64::from(sign) * bytes.unwrap_or(0);
                change.durations.extend(duration.iter().flatten());
                let ids = self.periods.entry((span, start)).or_insert((id, id));
                *ids = (ids.0.min(id), ids.1.max(id));
            }
            if id % CHUNK == 0 || self.changes.len() > CHUNK as usize {
                self.save()?;
            }
        }
        Ok(())
    }

    pub fn save(&mut self) -> rusqlite::Result<()> {
        const KEY: &str = "(span, start, series) = (?, ?, ?)";
        let db = self.db;
        let mut read = db.prepare_cached(&format!(
            "SELECT calls, reply_bytes, durations FROM tallies WHERE {KEY}"
        ))?;
        let mut write = db.prepare_cached("REPLACE INTO tallies VALUES (?, ?, ?, ?, ?, ?)")?;
        let mut delete = db.prepare_cached(&format!("DELETE FROM tallies WHERE {KEY}"))?;
        for (key @ (span, start, series), change) in std::mem::take(&mut self.changes) {
            let (calls, bytes, stored): (i64, i64, Vec<u8>) =
                read.query_row(key, |row| row.try_into()).optional()?.unwrap_or_default();
            let (calls, bytes) = (calls + change.calls, bytes + change.reply_bytes);
            let mut durations = Durations::default();
            durations.add_stored(&[stored, change.durations].concat());
            match calls {
                1.. => write.execute((span, start, series, calls, bytes, durations.stored()))?,
                _ => delete.execute(key)?,
            };
        }

        let mut widen = db.prepare_cached(
            "INSERT INTO periods VALUES (?, ?, ?, ?) ON CONFLICT
             DO UPDATE SET first = min(first, excluded.first), last = max(last, excluded.last)",
        )?;
        let mut drop_if_empty = db.prepare_cached(
            "DELETE FROM periods WHERE (span, start) = (?1, ?2)
             AND NOT EXISTS (SELECT 1 FROM tallies WHERE (span, start) = (?1, ?2))",
        )?;
        for ((span, start), (first, last)) in std::mem::take(&mut self.periods) {
            widen.execute((span, start, first, last))?;
            drop_if_empty.execute((span, start))?;
        }
        Ok(())
    }
}

/// Counts the calls that a format without tallies has left.
pub fn fill_if_empty(db: &mut Connection) -> rusqlite::Result<()> {
    let tx = db.transaction()?;
    if !tx.prepare("SELECT 1 FROM tallies")?.exists([])? {
        let mut tallies = Tallies::new(&tx);
        tallies.add(0, CallId::MAX).and_then(|()| tallies.save())?;
    }
    tx.commit()
}
