//! Printing. Text from servers and models must stay text in a terminal.

use std::fmt::Display;
use std::io::{ErrorKind, IsTerminal, Write};
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use api::text::{harmless, harmless_json};
use api::{Context, Error, Result};
use serde::Serialize;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

pub const PLAIN: Style = Style::new();
pub const HEADING: Style = Style::new().bold();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

/// Quicker work needs no sign of life.
const PATIENCE: Duration = Duration::from_millis(700);

impl Output {
    /// Prints `value` as JSON, or else what `text` makes of it.
    pub fn show<T: Serialize>(self, value: &T, text: impl FnOnce(&T) -> String) {
        self.show_styled(value, |_, _| PLAIN, text);
    }

    /// The same, with each line in the style for its number and text, on a terminal only.
    pub fn show_styled<T: Serialize>(
        self,
        value: &T,
        style: impl Fn(usize, &str) -> Style,
        text: impl FnOnce(&T) -> String,
    ) {
        if self.json {
            return print_json(&serde_json::to_string(value).expect("API types have string keys"));
        }
        let text = harmless(&text(value));
        let lines = text.split('\n').enumerate().map(|(number, line)| {
            let style = style(number, line);
            format!("{style}{line}{style:#}")
        });
        write_line(&Vec::from_iter(lines).join("\n"));
    }

    pub fn error(self, error: &Error) {
        if self.json {
            eprintln!("{}", serde_json::json!({ "error": error }));
        } else {
            let text = harmless(&format!("{}\n  {}", error.cause.trim_end(), error.fix));
            anstream::eprintln!("{BAD}error[{}]{BAD:#}: {text}", error.code);
        }
    }
}

/// The style of a table's lines.
pub fn headed(number: usize, _: &str) -> Style {
    if number == 0 { HEADING } else { PLAIN }
}

/// On a terminal, says what is being done and for how long, and wipes that at the end.
pub async fn with_progress<T>(doing: &str, work: impl Future<Output = T>) -> T {
    let (mut work, began, mut shown) = (std::pin::pin!(work), Instant::now(), String::new());
    loop {
        if let Ok(done) = tokio::time::timeout(PATIENCE, &mut work).await {
            if !shown.is_empty() {
                eprint!("{}\r", " ".repeat(shown.len()));
            }
            return done;
        }
        if std::io::stderr().is_terminal() {
            shown = format!("{doing}… {} s", began.elapsed().as_secs());
            eprint!("{shown}\r");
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
        anstream::eprintln!("{DOUBTFUL}warning{DOUBTFUL:#}: {}", harmless(warning));
    }
}

fn write_line(line: &str) {
    if let Err(error) = writeln!(anstream::stdout(), "{line}") {
        give_up(error)
    }
}

/// Exits, because stdout takes no more.
pub fn give_up(error: std::io::Error) -> ! {
    // Whoever reads has had enough, as `head` has.
    if error.kind() == ErrorKind::BrokenPipe {
        std::process::exit(0);
    }
    let failure = Err(error).on_file("write to", "stdout".as_ref());
    failure.unwrap_or_else(|error| Output { json: false }.error(&error));
    std::process::exit(1)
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
