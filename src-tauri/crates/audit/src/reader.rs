use std::ops::{ControlFlow, RangeInclusive};
use std::path::Path;
use std::sync::Weak;

use api::{CallDetail, CallId, CallSummary, Change, Result, Verdict};
use rusqlite::types::Value;
use rusqlite::{Connection, OpenFlags, Row, ffi, params_from_iter};

use crate::rows::{self, Order};
use crate::tallies::periods;
use crate::{Query, search, unavailable};

const PAGE: usize = 4096;
/// So few ids are read sooner than an index is.
const NARROW: CallId = 2048;

/// Which rows to read.
#[derive(Clone, Default)]
pub struct Selection {
    pub query: Query,
    pub before: Option<CallId>,
    pub after: Option<CallId>,
    pub ids: Option<Vec<CallId>>,
}

impl From<Query> for Selection {
    fn from(query: Query) -> Self {
        Self { query, ..Self::default() }
    }
}

/// A connection of its own, so that a slow query never delays a write.
pub struct Reader {
    pub(crate) db: Connection,
    interest: Option<Weak<()>>,
}

impl Reader {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let db = Connection::open_with_flags(path, flags).map_err(unavailable)?;
        Ok(Self { db, interest: None })
    }

    /// Its queries give up once `interest` has been dropped.
    pub fn while_wanted(self, interest: Weak<()>) -> Self {
        Self { interest: Some(interest), ..self }
    }

    /// The last `limit` selected rows, oldest first.
    pub fn newest(&self, selection: &Selection, limit: usize) -> Result<Vec<CallSummary>> {
        let mut rows = self.first(selection, Order::Newest, limit)?;
        rows.reverse();
        Ok(rows)
    }

    /// The first `limit` selected rows.
    pub fn oldest(&self, selection: &Selection, limit: usize) -> Result<Vec<CallSummary>> {
        self.first(selection, Order::Oldest, limit)
    }

    /// The selected calls up to the newest that there is now, oldest first.
    pub fn pages(
        &self,
        selection: Selection,
    ) -> Result<impl Iterator<Item = Result<Vec<CallSummary>>>> {
        let end = self.newest(&Selection::default(), 1)?.pop().map_or(0, |call| call.id + 1);
        let mut rest = Selection { before: Some(end), ..selection };
        Ok(std::iter::from_fn(move || match self.oldest(&rest, PAGE) {
            Ok(page) => {
                rest.after = Some(page.last()?.id);
                Some(Ok(page))
            }
            failed => Some(failed),
        }))
    }

    pub fn call(&self, id: CallId) -> Result<Option<CallDetail>> {
        let mut found =
            self.newest(&Selection { ids: Some(vec![id]), ..Selection::default() }, 1)?;
        found.pop().map(|call| self.detail(call)).transpose()
    }

    pub fn detail(&self, call: CallSummary) -> Result<CallDetail> {
        rows::detail(&self.db, call).map_err(unavailable)
    }

    pub fn verify(&self) -> Result<Verdict> {
        self.in_snapshot(|| crate::verify::verify(&self.db))
    }

    /// The last `limit` changes (0: all), oldest first.
    pub fn changes(&self, limit: u32) -> Result<Vec<Change>> {
        let limit = if limit == 0 { usize::MAX } else { limit as usize };
        let notes = crate::chain::notes(&self.db, limit).map_err(unavailable)?;
        Ok(notes.into_iter().rev().map(|note| note.change).collect())
    }

    /// Reads the log as it is at one moment, while calls go on being written.
    pub(crate) fn in_snapshot<T>(&self, read: impl FnOnce() -> rusqlite::Result<T>) -> Result<T> {
        self.db.unchecked_transaction().and_then(|_snapshot| read()).map_err(unavailable)
    }

    fn first(&self, selection: &Selection, order: Order, limit: usize) -> Result<Vec<CallSummary>> {
        let mut calls = Vec::new();
        self.in_snapshot(|| self.each(selection, order, limit, |call, _| calls.push(call)))?;
        Ok(calls)
    }

    /// Visits up to `limit` selected calls, each with its series.
    pub(crate) fn each(
        &self,
        selection: &Selection,
        order: Order,
        limit: usize,
        mut visit: impl FnMut(CallSummary, i64),
    ) -> rusqlite::Result<()> {
        let (query, words) = (&selection.query, &selection.query.words[..]);
        let (mut left, mut text) = (limit, Vec::new());
        let mut take = |row: &Row| {
            let mut call = rows::summary(row)?;
            if !words.is_empty() {
                let detail = rows::detail(&self.db, call)?;
                text.clear();
                search::append_text(&detail, &mut text);
                call = detail.call;
            }
            if left > 0 && words.iter().all(|word| word.holds_for(&text)) {
                visit(call, rows::series(row)?);
                left -= 1;
            }
            Ok(if left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        };

        let (first, last) = match query.time == periods::ALWAYS {
            true => (0, CallId::MAX),
            false => periods::ids(&self.db, &query.time)?.into_inner(),
        };
        let ids = selection.after.map_or(first, |id| first.max(id + 1))
            ..=selection.before.map_or(last, |id| last.min(id - 1));
        let page = if words.is_empty() { limit.clamp(1, PAGE) } else { PAGE / 8 };
        let [narrow, wide] = [false, true].map(|is_wide| {
            let (filter, values) = query.filter(is_wide, selection.ids.as_deref());
            let ids = format!("SELECT id {filter} AND id BETWEEN ? AND ? ORDER BY id {order}");
            let sql = rows::select(&format!("id IN ({ids} LIMIT {page})"), order);
            Scan { reader: self, sql, values, order, page }
        });
        let indexed = if selection.ids.is_some() { &[] } else { words };
        search::candidates(&self.db, indexed, ids, order, |ids| {
            let scan = if ids.end() - ids.start() < NARROW { &narrow } else { &wide };
            scan.run(ids, &mut take)
        })
    }
}

/// A statement that gives a page of rows from a range of ids.
struct Scan<'a> {
    reader: &'a Reader,
    sql: String,
    values: Vec<Value>,
    order: Order,
    page: usize,
}

impl Scan<'_> {
    fn run(
        &self,
        ids: RangeInclusive<CallId>,
        take: &mut impl FnMut(&Row) -> rusqlite::Result<ControlFlow<()>>,
    ) -> rusqlite::Result<ControlFlow<()>> {
        let mut statement = self.reader.db.prepare_cached(&self.sql)?;
        let (mut low, mut high) = ids.into_inner();
        loop {
            if self.reader.interest.as_ref().is_some_and(|it| it.strong_count() == 0) {
                return Err(rusqlite::Error::SqliteFailure(
                    ffi::Error::new(ffi::SQLITE_INTERRUPT),
                    None,
                ));
            }
            let bounds = [low.into(), high.into()];
            let mut rows = statement.query(params_from_iter(self.values.iter().chain(&bounds)))?;
            for _ in 0..self.page {
                let Some(row) = rows.next()? else { return Ok(ControlFlow::Continue(())) };
                if take(row)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
                match (self.order, row.get::<_, CallId>(0)?) {
                    (Order::Oldest, id) => low = id + 1,
                    (Order::Newest, id) => high = id - 1,
                }
            }
        }
    }
}
