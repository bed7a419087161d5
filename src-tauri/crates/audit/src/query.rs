//! The query language of `log` and the window: terms that must all hold.

use api::{CallRecord, Error, Outcome, Result};
use jiff::{Span, Timestamp, ZonedDateTime};
use regex::{Regex, RegexBuilder};
use rusqlite::types::Value;

use crate::payload::unescape;

const KEYS: [&str; 9] =
    ["id", "server", "tool", "client", "method", "outcome", "since", "until", "slower"];
const MOST_TERMS: usize = 64;

#[derive(Clone, Default)]
pub struct Query {
    /// SQL conditions on `calls`, each with one parameter.
    pub(crate) conditions: Vec<(String, Value)>,
    /// Text that the payloads must, or must not, contain.
    words: Vec<(Regex, bool)>,
    /// False if an unset variable or a mistyped key may have made it match nearly everything.
    pub is_deliberate: bool,
}

#[derive(Debug, PartialEq)]
struct Term {
    negated: bool,
    key: Option<&'static str>,
    value: String,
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
        for Term { negated, key, value } in terms {
            let Some(key) = key else {
                let word = RegexBuilder::new(&regex::escape(&value)).case_insensitive(true).build();
                let word = word.map_err(|_| {
                    Error::invalid("A phrase is too long to search for.", "Shorten it.")
                })?;
                query.words.push((word, !negated));
                continue;
            };
            let (condition, value) = match key {
                "since" => ("time >= ?".into(), moment(&value, now)?.as_microsecond().into()),
                "until" => ("time <= ?".into(), moment(&value, now)?.as_microsecond().into()),
                "slower" => ("coalesce(duration_ms, 0) > ?".into(), milliseconds(&value)?.into()),
                "id" => ("id = ?".into(), value.into()),
                "outcome" => ("outcome = ?".into(), outcome(&value)?.to_string().into()),
                column => (format!("coalesce({column}, '') = ? COLLATE NOCASE"), value.into()),
            };
            let not = if negated { "NOT " } else { "" };
            query.conditions.push((format!("{not}({condition})"), value));
        }
        Ok(query)
    }

    pub(crate) fn reads_payloads(&self) -> bool {
        !self.words.is_empty()
    }

    pub(crate) fn payloads_match(&self, record: &CallRecord) -> bool {
        let payloads = [record.arguments, record.result, record.error];
        let texts: Vec<String> =
            payloads.into_iter().flatten().map(|raw| unescape(raw.get())).collect();
        self.words
            .iter()
            .all(|(word, wanted)| texts.iter().any(|text| word.is_match(text)) == *wanted)
    }
}

/// A quote that is never closed runs to the end, as it does while someone is still typing.
fn split(text: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let unsigned =
            rest.strip_prefix('-').filter(|rest| rest.starts_with(|c: char| !c.is_whitespace()));
        rest = unsigned.unwrap_or(rest);
        let keyed = KEYS
            .into_iter()
            .find_map(|key| Some((key, rest.strip_prefix(key)?.strip_prefix(':')?)));
        rest = keyed.map_or(rest, |(_, value)| value);
        let (value, after) = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"').unwrap_or((quoted, "")),
            None => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
        };
        terms.push(Term {
            negated: unsigned.is_some(),
            key: keyed.map(|(key, _)| key),
            value: value.into(),
        });
        rest = after.trim_start();
    }
    terms
}

fn outcome(name: &str) -> Result<Outcome> {
    name.to_lowercase().parse().map_err(|_| {
        Error::invalid(
            format!("\"{name}\" is not an outcome."),
            "Use pending, held, ok, error, input_required, denied, cancelled or interrupted.",
        )
    })
}

/// A time ago, an exact time, or a local date with an optional time.
fn moment(text: &str, now: &ZonedDateTime) -> Result<Timestamp> {
    let ago = || Some(now.checked_sub(text.parse::<Span>().ok()?).ok()?.timestamp());
    let local = || {
        let time = text.parse::<jiff::civil::DateTime>().ok()?;
        Some(time.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp())
    };
    ago().or_else(|| text.parse().ok()).or_else(local).ok_or_else(|| {
        Error::invalid(
            format!("\"{text}\" is not a time."),
            "Write it as 15m, 2h, 7d, 2027-01-31 or 2027-01-31T09:00.",
        )
    })
}

fn milliseconds(text: &str) -> Result<f64> {
    let with_unit = || Some(text.parse::<jiff::SignedDuration>().ok()?.as_millis_f64());
    text.parse().ok().or_else(with_unit).ok_or_else(|| {
        Error::invalid(format!("\"{text}\" is not a duration."), "Write it as 250ms, 2s or 1m.")
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), ..Default::default() })]

        #[test]
        fn quoted_terms_come_back_as_written(
            terms in prop::collection::vec((any::<bool>(), prop::option::of(prop::sample::select(&KEYS[..])), "[a-z: 漢\\\\-]{1,8}"), 0..5),
        ) {
            let written: Vec<String> = terms.iter().map(|(negated, key, value)| {
                let key = key.map(|key| format!("{key}:")).unwrap_or_default();
                format!("{}{key}\"{value}\"", if *negated { "-" } else { "" })
            }).collect();
            let expected: Vec<Term> = terms.into_iter().map(|(negated, key, value)| Term { negated, key, value }).collect();
            prop_assert_eq!(split(&written.join("  ")), expected);
        }

        #[test]
        fn any_text_parses_or_is_explained(text in "(since:|slower:|outcome:|[-\" a1é(])*") {
            if let Err(error) = Query::parse(&text, &ZonedDateTime::now()) {
                prop_assert_eq!(error.code, api::Code::InvalidInput);
            }
        }
    }
}
