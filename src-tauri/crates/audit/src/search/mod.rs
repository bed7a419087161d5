//! The substring index. It rules calls out; whatever it leaves is read and compared.
//!
//! Consecutive calls form a run of about one block of text, and a large call a run of many blocks.
//! A unit holds the signatures of some runs, laid out so that a word costs a few small reads for
//! the whole unit. Calls that no unit covers yet are always read, so the index may lag.
//!
//! SQLite's trigram index cannot find a two-character word, and keeps text that was erased.

mod signature;
mod text;

use std::ops::{ControlFlow, RangeInclusive};

use api::CallId;
use rusqlite::{Connection, OptionalExtension};
use serde::{Deserialize, Serialize};
use signature::{BITS, BLOCK_BYTES, Signatures};
pub use text::{Word, append_text};

use crate::rows::{self, Order};

const UNIT_BLOCKS: usize = 96;
pub const UNIT_BYTES: usize = UNIT_BLOCKS * BLOCK_BYTES;
/// Several parts fit on a page.
const ROWS_PER_PART: usize = 32;
const PARTS: i64 = (BITS / ROWS_PER_PART) as i64;

#[derive(Default, Serialize, Deserialize)]
struct Runs {
    /// Each run's last call, and the number of blocks up to its end.
    ends: Vec<(CallId, usize)>,
    /// Calls that had not ended, or could not be read.
    unread: Vec<CallId>,
}

/// Indexes the first calls that no unit covers, if there are enough. Returns whether it did.
pub fn extend(db: &mut Connection) -> rusqlite::Result<bool> {
    let tx = db.transaction()?;
    let (first, next_unit) = first_gap(&tx)?;
    let (mut runs, mut signatures, mut text) = (Runs::default(), Signatures::new(), Vec::new());
    let mut statement = tx.prepare_cached(&rows::select("id >= ? AND id < ?", Order::Oldest))?;
    let mut calls = statement.query((first, next_unit.unwrap_or(CallId::MAX)))?;
    while runs.ends.last().is_none_or(|(_, blocks)| *blocks < UNIT_BLOCKS) {
        let Some(row) = calls.next()? else {
            let Some(next_unit) = next_unit else { return Ok(false) };
            runs.ends.push((next_unit - 1, signatures.add(&text)));
            break;
        };
        let id = row.get(0)?;
        match rows::summary(row).and_then(|call| rows::detail(&tx, call)) {
            Ok(detail) if !detail.call.outcome.is_open() => append_text(&detail, &mut text),
            _ => runs.unread.push(id),
        }
        if text.len() >= BLOCK_BYTES - BLOCK_BYTES / 8 {
            runs.ends.push((id, signatures.add(&text)));
            text.clear();
        }
    }
    drop(calls);
    drop(statement);

    let unit =
        (first, runs.ends.last().map(|(last, _)| *last), serde_json::json!(runs).to_string());
    tx.execute("INSERT INTO search_units VALUES (?, ?, ?)", unit)?;
    for (key, start) in (first * PARTS..).zip((0..BITS).step_by(ROWS_PER_PART)) {
        let part: Vec<u8> =
            (start..start + ROWS_PER_PART).flat_map(|bit| signatures.row(bit)).collect();
        tx.prepare_cached("INSERT INTO search_bits VALUES (?, ?)")?.execute((key, part))?;
    }
    tx.commit().map(|()| true)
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

/// Drops every unit that knows of these calls. What else they covered is indexed again later.
pub fn forget(db: &Connection, first: CallId, last: CallId) -> rusqlite::Result<()> {
    let mut units = db
        .prepare_cached(&format!("DELETE FROM search_units WHERE {OVERLAPPING} RETURNING first"))?;
    for unit in units.query_map((first, last), |row| row.get::<_, CallId>(0))? {
        let key = unit? * PARTS;
        db.execute("DELETE FROM search_bits WHERE key >= ? AND key < ?", (key, key + PARTS))?;
    }
    Ok(())
}

const OVERLAPPING: &str = "last >= ?1 AND first <= ?2
    AND first >= coalesce((SELECT max(first) FROM search_units WHERE first <= ?1), 0)";

/// Visits, in order, the ranges within `ids` whose calls may hold every wanted word.
pub fn candidates(
    db: &Connection,
    words: &[Word],
    ids: RangeInclusive<CallId>,
    order: Order,
    mut visit: impl FnMut(RangeInclusive<CallId>) -> rusqlite::Result<ControlFlow<()>>,
) -> rusqlite::Result<()> {
    let wanted = words.iter().filter(|word| word.is_wanted);
    let mut words: Vec<_> = wanted.map(|word| signature::bits_of_word(word.folded())).collect();
    words.retain(|bits| !bits.is_empty());
    let (mut low, mut high) = ids.into_inner();
    let mut units = db.prepare_cached(&format!(
        "SELECT first, last FROM search_units WHERE {OVERLAPPING} ORDER BY first {order}"
    ))?;
    let units = units.query_map((low, high), |row| row.try_into())?;
    for unit in units.take_while(|_| !words.is_empty()) {
        let (first, last): (CallId, CallId) = unit?;
        let mut ranges = candidates_in_unit(db, &words, first)?;
        let rest = match order {
            Order::Oldest => {
                ranges.insert(0, (low, first - 1));
                (last + 1, high)
            }
            Order::Newest => {
                ranges.push((last + 1, high));
                ranges.reverse();
                (low, first - 1)
            }
        };
        for range in ranges.into_iter().map(|(from, to)| from.max(low)..=to.min(high)) {
            if !range.is_empty() && visit(range)?.is_break() {
                return Ok(());
            }
        }
        (low, high) = rest;
    }
    visit(low..=high).map(drop)
}

fn candidates_in_unit(
    db: &Connection,
    words: &[Vec<usize>],
    first: CallId,
) -> rusqlite::Result<Vec<(CallId, CallId)>> {
    let hits: Vec<Vec<u8>> =
        words.iter().map(|bits| blocks_with(db, bits, first)).collect::<Result<_, _>>()?;
    let mut read = db.prepare_cached("SELECT runs FROM search_units WHERE first = ?")?;
    let runs: Runs = read.query_row([first], |row| {
        serde_json::from_slice(row.get_ref(0)?.as_bytes()?).map_err(rows::malformed)
    })?;
    let (mut ranges, mut start) = (Vec::new(), (first, 0));
    for (last, end) in runs.ends {
        let has_word = |hits: &Vec<u8>| {
            (start.1..end)
                .any(|block| hits.get(block / 8).is_none_or(|it| it >> (block % 8) & 1 == 1))
        };
        if hits.iter().all(has_word) {
            ranges.push((start.0, last));
        } else {
            let unread = runs.unread.iter().filter(|id| (start.0..=last).contains(id));
            ranges.extend(unread.map(|&id| (id, id)));
        }
        start = (last + 1, end);
    }
    Ok(ranges)
}

/// A flag for each of a unit's blocks, set if it has all of `bits`.
fn blocks_with(db: &Connection, bits: &[usize], first: CallId) -> rusqlite::Result<Vec<u8>> {
    let mut read = db.prepare_cached("SELECT bits FROM search_bits WHERE key = ?")?;
    let mut hits = Vec::new();
    for bit in bits {
        let narrow = |row: &rusqlite::Row| {
            let part = row.get_ref(0)?.as_blob()?;
            let width = part.len() / ROWS_PER_PART;
            hits.resize(width, u8::MAX);
            let row = &part[bit % ROWS_PER_PART * width..];
            hits.iter_mut().zip(row).for_each(|(hit, has_bit)| *hit &= has_bit);
            Ok(hits.iter().all(|hit| *hit == 0))
        };
        let key = first * PARTS + (bit / ROWS_PER_PART) as i64;
        if read.query_row([key], narrow).optional()? == Some(true) {
            break;
        }
    }
    Ok(hits)
}
