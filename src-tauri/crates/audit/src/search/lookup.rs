//! Which calls may hold some words.

use std::ops::{ControlFlow, RangeInclusive};

use api::CallId;
use rusqlite::{Connection, Row};

use super::{OVERLAPPING, ROWS_PER_PART, Runs, Word, json, key, signature};
use crate::rows::Order;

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
    if words.is_empty() {
        return visit(ids).map(drop);
    }
    let (mut low, mut high) = ids.into_inner();
    let mut statement = db.prepare_cached(&format!(
        "SELECT first, last, unread FROM search_units WHERE {OVERLAPPING} ORDER BY first {order}"
    ))?;
    let mut units = statement.query((low, high))?;
    while let Some(unit) = units.next()? {
        let (first, last): (CallId, CallId) = (unit.get(0)?, unit.get(1)?);
        let mut ranges = candidates_in_unit(db, &words, first, json(unit, 2)?)?;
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
    unread: Vec<CallId>,
) -> rusqlite::Result<Vec<(CallId, CallId)>> {
    let (mut hits, mut ranges) = (Vec::new(), Vec::new());
    for bits in words {
        match blocks_with(db, bits, first)? {
            Some(blocks) => hits.push(blocks),
            None => return Ok(unread.into_iter().map(|id| (id, id)).collect()),
        }
    }
    let mut read = db.prepare_cached("SELECT runs FROM search_units WHERE first = ?")?;
    let (mut start, mut unread) = ((first, 0), unread.into_iter().peekable());
    for (last, end) in read.query_row([first], |row| json::<Runs>(row, 0))? {
        let has_word = |hits: &Vec<u8>| {
            (start.1..end)
                .any(|block| hits.get(block / 8).is_none_or(|it| it >> (block % 8) & 1 == 1))
        };
        let unread: Vec<_> = std::iter::from_fn(|| unread.next_if(|id| *id <= last)).collect();
        match hits.iter().all(has_word) {
            true => ranges.push((start.0, last)),
            false => ranges.extend(unread.into_iter().map(|id| (id, id))),
        }
        start = (last + 1, end);
    }
    Ok(ranges)
}

/// A flag for each of a unit's blocks, set if it has all of `bits`. `None` if none has.
fn blocks_with(db: &Connection, bits: &[usize], unit: CallId) -> rusqlite::Result<Option<Vec<u8>>> {
    let mut read = db.prepare_cached("SELECT bits FROM search_bits WHERE key = ?")?;
    let mut hits = Vec::new();
    for bit in bits {
        let narrow = |row: &Row| {
            let part = row.get_ref(0)?.as_blob()?;
            let width = part.len() / ROWS_PER_PART;
            hits.resize(width, u8::MAX);
            let row = &part[bit % ROWS_PER_PART * width..];
            hits.iter_mut().zip(row).for_each(|(hit, has_bit)| *hit &= has_bit);
            Ok(hits.iter().all(|hit| *hit == 0))
        };
        if read.query_row([key(unit, bit / ROWS_PER_PART)], narrow)? {
            return Ok(None);
        }
    }
    Ok(Some(hits))
}
