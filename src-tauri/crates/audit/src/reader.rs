use std::path::Path;

use api::{CallDetail, CallId, CallSummary, Change, Result, Verdict};
use rusqlite::types::{Type, Value};
use rusqlite::{Connection, OpenFlags, OptionalExtension, Row, params_from_iter};

use crate::{Query, record_of, unavailable};

const COLUMNS: &str =
    "id, time, client, server, method, tool, from_server, summary, outcome, duration_ms";

/// Which rows to read.
#[derive(Clone, Default)]
pub struct Selection {
    pub query: Query,
    pub hide_protocol: bool,
    pub before: Option<CallId>,
    pub after: Option<CallId>,
    pub ids: Option<Vec<CallId>>,
}

/// A connection of its own, so that a slow query never delays a write.
pub struct Reader {
    db: Connection,
}

impl Reader {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        Ok(Self { db: Connection::open_with_flags(path, flags).map_err(unavailable)? })
    }

    /// The last `limit` selected rows, oldest first.
    pub fn newest(&self, selection: &Selection, limit: usize) -> Result<Vec<CallSummary>> {
        let mut rows = self.select(selection, "DESC", limit).map_err(unavailable)?;
        rows.reverse();
        Ok(rows)
    }

    /// The first `limit` selected rows.
    pub fn oldest(&self, selection: &Selection, limit: usize) -> Result<Vec<CallSummary>> {
        self.select(selection, "ASC", limit).map_err(unavailable)
    }

    pub fn detail(&self, call: CallSummary) -> Result<CallDetail> {
        self.with_messages(call).map_err(unavailable)
    }

    pub fn verify(&self) -> Result<Verdict> {
        crate::verify::verify(&self.db).map_err(unavailable)
    }

    /// The last `limit` changes (0: all), oldest first.
    pub fn changes(&self, limit: u32) -> Result<Vec<Change>> {
        let limit = if limit == 0 { usize::MAX } else { limit as usize };
        let notes = crate::chain::notes(&self.db, limit).map_err(unavailable)?;
        Ok(notes.into_iter().rev().map(|note| note.change).collect())
    }

    fn select(
        &self,
        selection: &Selection,
        order: &str,
        limit: usize,
    ) -> rusqlite::Result<Vec<CallSummary>> {
        let mut conditions = selection.query.conditions.clone();
        let mut require = |sql: &str, value: Option<Value>| {
            conditions.extend(value.map(|value| (sql.into(), value)))
        };
        require("protocol = ?", selection.hide_protocol.then_some(false.into()));
        require("id < ?", selection.before.map(Value::from));
        require("id > ?", selection.after.map(Value::from));
        require(
            "id IN (SELECT value FROM json_each(?))",
            selection.ids.as_ref().map(|ids| format!("{ids:?}").into()),
        );
        let filter: String = conditions.iter().map(|(sql, _)| format!(" AND {sql}")).collect();

        let sql = format!("SELECT {COLUMNS} FROM calls WHERE true{filter} ORDER BY id {order}");
        let mut statement = self.db.prepare_cached(&sql)?;
        let mut rows =
            statement.query(params_from_iter(conditions.iter().map(|(_, value)| value)))?;
        let mut selected = Vec::new();
        while selected.len() < limit
            && let Some(row) = rows.next()?
        {
            let call = summary(row)?;
            if !selection.query.reads_payloads()
                || selection.query.payloads_match(&record_of(&self.with_messages(call.clone())?))
            {
                selected.push(call);
            }
        }
        Ok(selected)
    }

    fn with_messages(&self, call: CallSummary) -> rusqlite::Result<CallDetail> {
        let mut statement = self
            .db
            .prepare_cached("SELECT encoding, body FROM messages WHERE call = ? AND kind = ?")?;
        let mut read = |kind| statement.query_row((call.id, kind), message).optional();
        Ok(CallDetail {
            request: read("request")?.unwrap_or_default(),
            reply: read("reply")?,
            call,
        })
    }
}

fn summary(row: &Row) -> rusqlite::Result<CallSummary> {
    Ok(CallSummary {
        id: row.get(0)?,
        time: jiff::Timestamp::from_microsecond(row.get(1)?).map_err(malformed)?,
        client: row.get(2)?,
        server: row.get(3)?,
        method: row.get(4)?,
        tool: row.get(5)?,
        from_server: row.get(6)?,
        summary: row.get(7)?,
        outcome: row.get::<_, String>(8)?.parse().map_err(malformed)?,
        duration_ms: row.get(9)?,
    })
}

fn message(row: &Row) -> rusqlite::Result<String> {
    let mut body: Vec<u8> = row.get(1)?;
    if row.get::<_, String>(0)? == "zstd" {
        body = zstd::decode_all(&body[..]).map_err(malformed)?;
    }
    String::from_utf8(body).map_err(malformed)
}

fn malformed(error: impl std::error::Error + Send + Sync + 'static) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(0, Type::Blob, error.into())
}
