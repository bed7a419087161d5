//! What may follow a key.

use api::{Error, Outcome, Result};
use jiff::{Span, Timestamp, ZonedDateTime};

pub fn outcome(name: &str) -> Result<Outcome> {
    name.to_lowercase().parse().map_err(|_| {
        Error::invalid(
            format!("\"{name}\" is not an outcome."),
            format!("Use one of: {}.", Outcome::ALL.map(|it| it.to_string()).join(", ")),
        )
    })
}

/// A time ago, an exact time, or a local date with an optional time.
pub fn moment(text: &str, now: &ZonedDateTime) -> Result<Timestamp> {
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

pub fn milliseconds(text: &str) -> Result<f64> {
    let with_unit = || Some(text.parse::<jiff::SignedDuration>().ok()?.as_millis_f64());
    text.parse().ok().or_else(with_unit).ok_or_else(|| {
        Error::invalid(format!("\"{text}\" is not a duration."), "Write it as 250ms, 2s or 1m.")
    })
}

pub fn bytes(text: &str) -> Result<f64> {
    let lower = text.to_lowercase();
    let units = [("kb", 1e3), ("mb", 1e6), ("b", 1.0), ("", 1.0)];
    let read = |(unit, size)| Some(lower.strip_suffix(unit)?.parse::<f64>().ok()? * size);
    units.into_iter().find_map(read).ok_or_else(|| {
        Error::invalid(format!("\"{text}\" is not a size."), "Write it as 500, 20KB or 1MB.")
    })
}
