//! Time, cut into nested spans.

use std::ops::{Range, RangeInclusive};

use api::CallId;
use rusqlite::Connection;

/// In microseconds, the unit of a call's time.
pub const MINUTE: i64 = 60_000_000;
/// In minutes. Each divides the next.
pub const SPANS: [i64; 5] = [1, 60, 1440, 8 * 1440, 64 * 1440];
/// In microseconds. Its ends lie on every span's bounds, beyond any time that can be written.
pub const ALWAYS: Range<i64> = -((SPANS[4] * MINUTE) << 17)..(SPANS[4] * MINUTE) << 17;

/// The minutes that lie wholly within `time`, and those that it touches.
pub fn minutes(time: &Range<i64>) -> [Range<i64>; 2] {
    [whole(time, MINUTE), time.start.div_euclid(MINUTE)..-(-time.end).div_euclid(MINUTE)]
}

fn whole(range: &Range<i64>, unit: i64) -> Range<i64> {
    -(-range.start).div_euclid(unit)..range.end.div_euclid(unit)
}

/// The fewest periods of `spans` that make up `minutes`: a span, and where they start.
pub fn cover(minutes: Range<i64>, spans: &[i64]) -> Vec<(i64, Range<i64>)> {
    let Some((&span, shorter)) = spans.split_last().filter(|_| !minutes.is_empty()) else {
        return Vec::new();
    };
    let Range { start, end } = whole(&minutes, span);
    if start >= end {
        return cover(minutes, shorter);
    }
    let (start, end) = (start * span, end * span);
    [
        cover(minutes.start..start, shorter),
        vec![(span, start..end)],
        cover(end..minutes.end, shorter),
    ]
    .concat()
}

/// Ids among which are all the calls that started within `time`.
pub fn ids(db: &Connection, time: &Range<i64>) -> rusqlite::Result<RangeInclusive<CallId>> {
    let mut statement = db.prepare_cached(
        "SELECT min(first), max(last) FROM periods WHERE span = ? AND start >= ? AND start < ?",
    )?;
    let ([_, touched], mut first, mut last) = (minutes(time), CallId::MAX, 0);
    for (span, starts) in cover(touched, &SPANS) {
        let found: (Option<CallId>, Option<CallId>) =
            statement.query_row((span, starts.start, starts.end), |row| row.try_into())?;
        (first, last) = (first.min(found.0.unwrap_or(first)), last.max(found.1.unwrap_or(last)));
    }
    Ok(first..=last)
}

/// `time` without the minutes at either end in which no call started.
pub fn occupied(db: &Connection, time: &Range<i64>) -> rusqlite::Result<Range<i64>> {
    let [_, touched] = minutes(time);
    let end = |which| {
        let sql = format!(
            "SELECT {which}(start) FROM periods WHERE span = 1 AND start >= ? AND start < ?"
        );
        db.query_row(&sql, (touched.start, touched.end), |row| row.get::<_, Option<i64>>(0))
    };
    Ok(end("min")?.zip(end("max")?).map_or(0..0, |(first, last)| {
        time.start.max(first * MINUTE)..time.end.min((last + 1) * MINUTE)
    }))
}
