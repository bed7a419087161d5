//! The time that retention goes by. A clock that is wrongly set ahead must not erase the log.

use rusqlite::{Connection, OptionalExtension};

pub const DAY_MICROS: i64 = 24 * 3600 * 1_000_000;
/// A longer step is doubted, though the machine may only have been off.
const LONGEST_STEP: i64 = 7 * DAY_MICROS;

/// The most that a leap counts for if only another leap confirms it.
const LONGEST_ABSENCE: i64 = 30 * DAY_MICROS;

/// `now`, unless the clock has leapt ahead less than a day ago. Then it is the time before that.
pub fn trusted(db: &Connection, now: i64) -> rusqlite::Result<i64> {
    let mut read = db.prepare_cached("SELECT value FROM limits WHERE name = ?")?;
    let mut noted = |name| read.query_row([name], |row| row.get::<_, i64>(0)).optional();
    let (before, leap) = (noted("clock")?, noted("leap")?);
    if let Some(before) = before.filter(|before| now - before > LONGEST_STEP) {
        match leap.map(|leap| now - leap) {
            Some(DAY_MICROS..=LONGEST_STEP) => {}
            Some(0..DAY_MICROS) => return Ok(before),
            _ => {
                // A hub that only ever runs briefly, weeks apart, must get on too.
                let last_leap = leap.filter(|leap| *leap < now).unwrap_or(before);
                let trusted = last_leap.min(before + LONGEST_ABSENCE);
                db.execute("REPLACE INTO limits VALUES ('clock', ?), ('leap', ?)", [trusted, now])?;
                return Ok(trusted);
            }
        }
    }
    if leap.is_some() || before.is_none_or(|before| (now - before).abs() > DAY_MICROS) {
        db.execute("DELETE FROM limits WHERE name = 'leap'", [])?;
        db.execute("REPLACE INTO limits VALUES ('clock', ?)", [now])?;
    }
    Ok(now)
}

#[test]
fn a_leap_counts_only_once_it_has_lasted_a_day() {
    let folder = tempfile::tempdir().unwrap();
    let (store, _) = crate::store::Store::open(&folder.path().join("audit.db")).unwrap();
    let hour = DAY_MICROS / 24;
    let seen = [0, 100, 9000, 9023, 110, 9030, 9053, 9054, 9055, 9300, 20_000, 30_000];
    let counted = seen.map(|hours| trusted(&store.db, hours * hour).unwrap() / hour);
    assert_eq!(counted, [0, 100, 100, 100, 110, 110, 110, 9054, 9055, 9054, 9300, 10_020]);
}
