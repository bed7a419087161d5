//! The query language of `log` and the window: terms that must all hold.

mod suggest;
mod terms;
mod values;

use std::ops::Range;

use api::{CallId, Error, Outcome, Result};
use jiff::ZonedDateTime;
use rusqlite::types::Value;
pub use terms::term;
use terms::{Term, split};

use crate::search::Word;
use crate::tallies::periods::ALWAYS;

const MOST_TERMS: usize = 64;
/// More digits than the milliseconds of any call have.
const MOST_DIGITS: usize = 13;

/// SQL with one parameter.
type Condition = (String, Value);

#[derive(Clone)]
pub struct Query {
    /// On the columns that `calls` shares with `series`.
    of_series: Vec<Condition>,
    of_call: Vec<Condition>,
    lead: Lead,
    /// When the calls started, in microseconds.
    pub(crate) time: Range<i64>,
    pub(crate) words: Vec<Word>,
    /// False if an unset variable or a mistyped key may have made it match nearly everything.
    pub is_deliberate: bool,
}

/// What finds the rows. Later ones are likely to leave fewer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lead {
    Nothing,
    /// The number of digits that the milliseconds must have.
    Slowness(usize),
    Series,
    Connection,
    Ids,
}

impl Default for Query {
    fn default() -> Self {
        Self {
            of_series: Vec::new(),
            of_call: Vec::new(),
            lead: Lead::Nothing,
            time: ALWAYS,
            words: Vec::new(),
            is_deliberate: false,
        }
    }
}

impl Query {
    pub fn parse(text: &str, now: &ZonedDateTime) -> Result<Self> {
        let mut terms = split(text);
        let is_slip = |term: &Term| {
            term.value.is_empty()
                || (term.negated && term.key.is_none() && term.value.contains(':'))
        };
        let is_deliberate = !terms.is_empty() && !terms.iter().any(is_slip);
        terms.retain(|term| !term.value.is_empty());
        if terms.len() > MOST_TERMS {
            return Err(Error::invalid(
                format!("A query may have {MOST_TERMS} terms."),
                "Quote a long phrase.",
            ));
        }
        let mut query = Self { is_deliberate, ..Self::default() };
        terms.into_iter().try_for_each(|term| query.add(term, now))?;
        Ok(query)
    }

    /// Leaves out handshakes, lists and pings.
    pub fn without_protocol(mut self) -> Self {
        self.of_series.push(("protocol = ?".into(), false.into()));
        self
    }

    /// The words that a matching call holds.
    pub fn wanted_words(&self) -> Vec<String> {
        self.words.iter().filter(|word| word.is_wanted).map(|word| word.written.clone()).collect()
    }

    pub(crate) fn within(&self, time: Range<i64>) -> Self {
        let time = self.time.start.max(time.start)..self.time.end.min(time.end);
        Self { time, ..self.clone() }
    }

    /// Whether the tallies know all that it asks about.
    pub(crate) fn is_tallied(&self) -> bool {
        self.of_call.is_empty() && self.words.is_empty()
    }

    fn add(&mut self, Term { negated, key, value }: Term, now: &ZonedDateTime) -> Result<()> {
        let (lead, sql, value): (_, String, Value) = match key {
            None => {
                self.words.push(Word::new(value, !negated));
                return Ok(());
            }
            Some(key @ ("since" | "until")) => {
                let is_since = key == "since";
                let at = values::moment(&value, now)?.as_microsecond() + i64::from(!is_since);
                let time = if is_since != negated { at..ALWAYS.end } else { ALWAYS.start..at };
                *self = self.within(time);
                return Ok(());
            }
            Some("slower") => {
                let ms = values::milliseconds(&value)?;
                let digits = (ms as u64).to_string().len();
                let lead = if ms >= 0.0 { Lead::Slowness(digits) } else { Lead::Nothing };
                (lead, "coalesce(duration_ms, 0) > ?".into(), ms.into())
            }
            Some("larger") => (
                Lead::Nothing,
                "coalesce(reply_bytes, 0) > ?".into(),
                values::bytes(&value)?.into(),
            ),
            Some("id") => (Lead::Ids, "id = ?".into(), value.into()),
            Some("connection") => (Lead::Connection, "connection = ?".into(), value.into()),
            Some("is") => match &*value.to_lowercase() {
                "failed" => {
                    let failures = serde_json::json!(Outcome::FAILURES).to_string();
                    (Lead::Series, among("outcome"), failures.into())
                }
                mark @ ("flagged" | "reviewed") => {
                    let sql = "id IN (SELECT call FROM marks WHERE flagged = ?)";
                    (Lead::Ids, sql.into(), (mark == "flagged").into())
                }
                _ => {
                    let cause = format!("A call cannot be \"{value}\".");
                    return Err(Error::invalid(cause, "Use is:failed, is:flagged or is:reviewed."));
                }
            },
            Some("outcome") => {
                (Lead::Series, "outcome = ?".into(), values::outcome(&value)?.to_string().into())
            }
            Some(column) => {
                (Lead::Series, format!("coalesce({column}, '') = ? COLLATE NOCASE"), value.into())
            }
        };
        let conditions = if lead == Lead::Series { &mut self.of_series } else { &mut self.of_call };
        conditions.push((if negated { format!("NOT ({sql})") } else { sql }, value));
        if !negated || lead == Lead::Series {
            self.lead = self.lead.max(lead);
        }
        Ok(())
    }

    /// A condition on `series`.
    pub(crate) fn series_filter(&self) -> (String, Vec<Value>) {
        all_of(self.of_series.iter().cloned())
    }

    /// `FROM calls … WHERE …` for all but the words. SQLite cannot tell which index suits.
    pub(crate) fn filter(&self, use_index: bool, ids: Option<&[CallId]>) -> (String, Vec<Value>) {
        let (series, mut values) = self.series_filter();
        let lead = if use_index && ids.is_none() { self.lead } else { Lead::Nothing };
        let start = match lead {
            Lead::Nothing | Lead::Ids => format!("NOT INDEXED WHERE {series}"),
            Lead::Connection => format!("INDEXED BY calls_by_connection WHERE {series}"),
            Lead::Series => format!(
                "INDEXED BY calls_by_series WHERE series IN (SELECT id FROM series WHERE {series})"
            ),
            Lead::Slowness(digits) => {
                let classes = (digits.min(MOST_DIGITS)..=MOST_DIGITS).map(|it| it.to_string());
                format!(
                    "INDEXED BY calls_by_slowness
                     WHERE length(CAST(duration_ms AS INTEGER)) IN ({}) AND {series}",
                    classes.collect::<Vec<_>>().join(", ")
                )
            }
        };
        let bounds = [("time >= ?", self.time.start), ("time < ?", self.time.end)];
        let bounds = bounds.map(|(sql, time)| (sql.into(), time.into()));
        let (rest, more) = all_of(
            (self.of_call.iter().cloned())
                .chain(bounds.into_iter().filter(|_| self.time != ALWAYS))
                .chain(ids.map(|ids| (among("id"), format!("{ids:?}").into()))),
        );
        values.extend(more);
        (format!("FROM calls {start} AND {rest}"), values)
    }
}

fn among(column: &str) -> String {
    format!("{column} IN (SELECT value FROM json_each(?))")
}

fn all_of(conditions: impl Iterator<Item = Condition>) -> (String, Vec<Value>) {
    let (parts, values): (Vec<_>, _) = conditions.unzip();
    (if parts.is_empty() { "true".into() } else { parts.join(" AND ") }, values)
}
