//! Making, merging and dropping units.

use api::CallId;
use rusqlite::Connection;
use serde_json::json;

use super::signature::{BLOCK_BYTES, Signatures};
use super::{OVERLAPPING, PARTS, ROWS_PER_PART, Runs, append_text, json, key};
use crate::rows::{self, Order};

/// In blocks: the least that makes a unit, what one step takes on, and what merging stops at.
const SIZES: [usize; 3] = [16, 128, 1024];
pub const LEAST_BYTES: usize = SIZES[0] * BLOCK_BYTES;

/// In calls. Pings have so little text that each try would read more of them, and make no unit.
const LONGEST_RUN: CallId = 512;

#[derive(Default)]
struct Unit {
    first: CallId,
    /// Calls that had not ended, or could not be read.
    unread: Vec<CallId>,
    runs: Runs,
}

impl Unit {
    fn blocks(&self) -> usize {
        self.runs.last().map_or(0, |(_, blocks)| *blocks)
    }

    /// The bytes in one of its rows.
    fn width(&self) -> usize {
        self.blocks().div_ceil(8)
    }

    fn save(&self, db: &Connection) -> rusqlite::Result<usize> {
        let last = self.runs.last().map(|(last, _)| *last);
        let values =
            (self.first, last, json!(self.unread).to_string(), json!(self.runs).to_string());
        db.execute("REPLACE INTO search_units VALUES (?, ?, ?, ?)", values)
    }
}

/// Indexes the first calls that no unit covers, if there are enough. Returns whether it did.
pub fn extend(db: &mut Connection) -> rusqlite::Result<bool> {
    let tx = db.transaction()?;
    let Some((unit, signatures)) = read_gap(&tx)? else { return Ok(false) };
    unit.save(&tx)?;
    for part in 0..PARTS {
        let rows = part * ROWS_PER_PART..(part + 1) * ROWS_PER_PART;
        save_part(
            &tx,
            unit.first,
            part,
            &Vec::from_iter(rows.flat_map(|bit| signatures.row(bit))),
        )?;
    }
    let last = unit.runs[unit.runs.len() - 1].0;
    SIZES[1..].iter().try_for_each(|&size| merge(&tx, last, size))?;
    tx.commit().map(|()| true)
}

fn save_part(db: &Connection, unit: CallId, part: usize, bits: &[u8]) -> rusqlite::Result<usize> {
    db.prepare_cached("INSERT INTO search_bits VALUES (?, ?)")?.execute((key(unit, part), bits))
}

fn read_gap(db: &Connection) -> rusqlite::Result<Option<(Unit, Signatures)>> {
    let (first, next_unit) = first_gap(db)?;
    let (mut unit, mut text) = (Unit { first, ..Unit::default() }, Vec::new());
    let mut signatures = Signatures::new();
    let mut statement = db.prepare_cached(&rows::select("id >= ? AND id < ?", Order::Oldest))?;
    let mut calls = statement.query((first, next_unit.unwrap_or(CallId::MAX)))?;
    while unit.blocks() < SIZES[1] {
        let Some(row) = calls.next()? else {
            match next_unit {
                Some(next) => unit.runs.push((next - 1, signatures.add(&text))),
                None if unit.blocks() < SIZES[0] => return Ok(None),
                None => {}
            }
            break;
        };
        let id = row.get(0)?;
        match rows::summary(row).and_then(|call| rows::detail(db, call)) {
            Ok(detail) if !detail.call.outcome.is_open() => append_text(&detail, &mut text),
            _ => unit.unread.push(id),
        }
        let run_start = unit.runs.last().map_or(first, |(last, _)| *last);
        if text.len() >= BLOCK_BYTES - BLOCK_BYTES / 8 || id - run_start >= LONGEST_RUN {
            unit.runs.push((id, signatures.add(&text)));
            text.clear();
        }
    }
    unit.unread.retain(|id| unit.runs.last().is_some_and(|(last, _)| id <= last));
    Ok(Some((unit, signatures)))
}

/// Where the first calls without a unit begin, and the unit that follows them.
fn first_gap(db: &Connection) -> rusqlite::Result<(CallId, Option<CallId>)> {
    let mut holds_calls = db.prepare_cached("SELECT 1 FROM calls WHERE id >= ? AND id < ?")?;
    let mut units = db.prepare_cached("SELECT first, last FROM search_units ORDER BY first")?;
    let mut next = 1;
    for unit in units.query_map([], |row| row.try_into())? {
        let (first, last): (CallId, CallId) = unit?;
        if next < first && holds_calls.exists((next, first))? {
            return Ok((next, Some(first)));
        }
        next = last + 1;
    }
    Ok((next, None))
}

/// Joins the adjacent units up to the call `last` that are below `size`, once they reach it.
fn merge(db: &Connection, mut last: CallId, size: usize) -> rusqlite::Result<()> {
    let mut earlier = db.prepare_cached(
        "SELECT first, last, unread, runs FROM search_units WHERE first <= ? ORDER BY first DESC",
    )?;
    let (mut rows, mut small) = (earlier.query([last])?, Vec::new());
    while let Some(row) = rows.next()?
        && row.get::<_, CallId>(1)? == last
        && let unit = (Unit { first: row.get(0)?, unread: json(row, 2)?, runs: json(row, 3)? })
        && unit.blocks() < size
    {
        last = unit.first - 1;
        small.insert(0, unit);
    }
    drop(rows);
    if small.iter().map(Unit::blocks).sum::<usize>() < size {
        return Ok(());
    }

    let mut joined = Unit { first: small[0].first, ..Unit::default() };
    for unit in &small {
        let offset = 8 * joined.width();
        joined.runs.extend(unit.runs.iter().map(|(last, blocks)| (*last, offset + blocks)));
        joined.unread.extend(&unit.unread);
        db.execute("DELETE FROM search_units WHERE first = ?", [unit.first])?;
    }
    let mut take = db.prepare_cached("DELETE FROM search_bits WHERE key = ? RETURNING bits")?;
    for part in 0..PARTS {
        let mut rows = vec![Vec::<u8>::new(); ROWS_PER_PART];
        for unit in &small {
            let bits: Vec<u8> = take.query_row([key(unit.first, part)], |row| row.get(0))?;
            rows.iter_mut().zip(bits.chunks(unit.width())).for_each(|(row, more)| row.extend(more));
        }
        save_part(db, joined.first, part, &rows.concat())?;
    }
    joined.save(db).map(drop)
}

/// Drops every unit that knows of these calls. What else they covered is indexed again later.
pub fn forget(db: &Connection, first: CallId, last: CallId) -> rusqlite::Result<()> {
    let mut units = db
        .prepare_cached(&format!("DELETE FROM search_units WHERE {OVERLAPPING} RETURNING first"))?;
    for unit in units.query_map((first, last), |row| row.get(0))? {
        let keys = unit.map(|unit| (key(unit, 0), key(unit, PARTS)))?;
        db.execute("DELETE FROM search_bits WHERE key >= ? AND key < ?", keys)?;
    }
    Ok(())
}
