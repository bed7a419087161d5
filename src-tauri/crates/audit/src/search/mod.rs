//! The substring index. It rules calls out; whatever it leaves is read and compared.
//!
//! Consecutive calls form a run of about one block of text, and a large call a run of many blocks.
//! A unit holds the signatures of some runs, laid out so that a word costs a few small reads for
//! the whole unit. Small units are merged as they gather. Calls that no unit covers yet are always
//! read, so the index may lag.
//!
//! SQLite's trigram index cannot find a two-character word, and keeps text that was erased.

mod build;
mod lookup;
mod signature;
mod text;

use api::CallId;
pub use build::{LEAST_BYTES, extend, forget};
pub use lookup::candidates;
use rusqlite::Row;
use serde::de::DeserializeOwned;
pub use text::{Word, append_text};

/// A unit's bits are stored in parts of this many rows.
const ROWS_PER_PART: usize = 32;
const PARTS: usize = signature::BITS / ROWS_PER_PART;

/// The units that know of any call from `?1` to `?2`.
const OVERLAPPING: &str = "last >= ?1 AND first <= ?2
    AND first >= coalesce((SELECT max(first) FROM search_units WHERE first <= ?1), 0)";

/// Each run's last call, and the number of blocks up to its end.
type Runs = Vec<(CallId, usize)>;

fn key(unit: CallId, part: usize) -> i64 {
    unit * PARTS as i64 + part as i64
}

fn json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_slice(row.get_ref(column)?.as_bytes()?).map_err(crate::rows::malformed)
}
