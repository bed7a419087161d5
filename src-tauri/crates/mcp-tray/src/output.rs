//! Printing. Text from servers and models must stay text in a terminal.

use std::fmt::Display;
use std::io::{IsTerminal, Write};

use api::text::{harmless, harmless_json};
use api::{Error, Result};
use serde::Serialize;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints `value` as JSON, or else what `text` makes of it.
    pub fn show<T: Serialize>(self, value: &T, text: impl FnOnce(&T) -> String) {
        if self.json {
            print_json(&serde_json::to_string(value).expect("API types have string keys"));
        } else {
            print(text(value));
        }
    }

    pub fn error(self, error: &Error) {
        if self.json {
            eprintln!("{}", serde_json::json!({ "error": error }));
        } else {
            eprintln!(
                "{}",
                harmless(&format!(
                    "error[{}]: {}\n  {}",
                    error.code,
                    error.cause.trim_end(),
                    error.fix
                ))
            );
        }
    }
}

pub fn print(text: impl Display) {
    write_line(&harmless(&text.to_string()));
}

pub fn print_json(json: &str) {
    write_line(&harmless_json(json));
}

pub fn confirmed() -> Result<bool> {
    let (stdin, mut answer) = (std::io::stdin(), String::new());
    eprint!("\nGo ahead? [y/N] ");
    if stdin.read_line(&mut answer).unwrap_or(0) == 0 && !stdin.is_terminal() {
        eprintln!();
        return Err(Error::invalid(
            "Nobody confirmed the change, so nothing was written.",
            "Pass --yes to go ahead without asking.",
        ));
    }
    let agreed = ["y", "yes"].contains(&answer.trim().to_lowercase().as_str());
    if !agreed {
        eprintln!("Nothing was changed.");
    }
    Ok(agreed)
}

pub fn local_time(time: jiff::Timestamp) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%F %T").to_string()
}

pub fn warn(warnings: &[String]) {
    for warning in warnings {
        eprintln!("warning: {}", harmless(warning));
    }
}

fn write_line(line: &str) {
    if writeln!(std::io::stdout(), "{line}").is_err() {
        // Whoever reads has had enough, as `head` has.
        std::process::exit(0);
    }
}

/// Keeps a name from starting a line of its own.
pub fn one_line(text: &str) -> String {
    text.replace(['\n', '\t'], " ")
}

/// Aligns rows in columns.
pub fn table<const N: usize>(rows: &[[String; N]]) -> String {
    let width = |cell: &String| unicode_width::UnicodeWidthStr::width(cell.as_str());
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| width(&row[column])).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, column)| one_line(cell) + &" ".repeat(column - width(cell) + 2));
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub fn command_line(words: &[String]) -> String {
    let needs_quotes = |word: &str| word.is_empty() || word.contains(char::is_whitespace);
    let shown = words
        .iter()
        .map(|word| if needs_quotes(word) { format!("'{word}'") } else { word.clone() });
    shown.collect::<Vec<_>>().join(" ")
}
