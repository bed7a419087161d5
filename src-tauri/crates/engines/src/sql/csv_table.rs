//! Reading a CSV file as spreadsheets save it into a table with typed columns.

use std::borrow::Cow;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use csv::StringRecord;
use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

use super::shown;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How many rows decide the delimiter and the header.
const SAMPLE: usize = 50;
/// What people and programs write for a missing number.
const MISSING: [&str; 7] = ["", "NA", "N/A", "#N/A", "NULL", "NaN", "-"];

/// From the narrowest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Kind {
    Integer,
    Real,
    Text,
}

struct Sheet<'a> {
    text: &'a str,
    delimiter: u8,
}

/// Creates the temporary table `name`, and describes it.
pub fn import(db: &Connection, file: &Path, name: &str) -> Result<String, String> {
    let failed =
        |problem: &dyn std::fmt::Display| format!("Cannot read {}: {problem}", shown(file));
    let bytes = std::fs::read(file).map_err(|error| failed(&error))?;
    let (text, encoding) = decode(&bytes);
    let sheet = Sheet::new(&text);
    let (header_at, header) = sheet.header().ok_or_else(|| failed(&"it is empty"))?;
    let rows = || sheet.records().skip(header_at + 1);

    let (mut kinds, mut count) = (vec![Kind::Integer; header.len()], 0);
    for row in rows() {
        if row.iter().skip(header.len()).any(|extra| !extra.is_empty()) {
            let line = row.position().map_or(0, csv::Position::line);
            return Err(failed(&format!(
                "line {line} has more fields than the header. Quote values that hold the delimiter."
            )));
        }
        for (kind, field) in kinds.iter_mut().zip(&row) {
            let needed = sheet.number(field).map_or(Kind::Text, |(needed, _)| needed);
            *kind = if needed > *kind { needed } else { *kind };
        }
        count += 1;
    }

    let types = kinds.iter().map(|kind| ["INTEGER", "REAL", "TEXT"][*kind as usize]);
    let columns: Vec<_> = column_names(&header)
        .iter()
        .zip(types)
        .map(|(name, kind)| format!("{} {kind}", quoted(name)))
        .collect();
    let fill = || {
        db.execute_batch(&format!(
            "SAVEPOINT import; CREATE TEMP TABLE {} ({})",
            quoted(name),
            columns.join(", ")
        ))?;
        let mut insert = db.prepare(&format!(
            "INSERT INTO temp.{} VALUES ({})",
            quoted(name),
            vec!["?"; kinds.len()].join(",")
        ))?;
        for row in rows() {
            let value = |(column, kind): (usize, &Kind)| match (
                row.get(column).unwrap_or_default(),
                kind,
            ) {
                ("", _) => Value::Null,
                (field, Kind::Text) => field.to_owned().into(),
                (field, _) => sheet.number(field).map_or(Value::Null, |(_, value)| value),
            };
            insert.execute(params_from_iter(kinds.iter().enumerate().map(value)))?;
        }
        db.execute_batch("RELEASE import")
    };
    fill().map_err(|error| failed(&error))?;

    let read_as = if encoding == "UTF-8" { String::new() } else { format!(", read as {encoding}") };
    let skipped =
        if header_at == 0 { String::new() } else { format!(", below {header_at} title rows") };
    Ok(format!("{} has {count} rows{skipped}{read_as}: {}", shown(file), columns.join(", ")))
}

/// Excel saves CSV in the system's code page, such as GBK.
fn decode(bytes: &[u8]) -> (Cow<'_, str>, &'static str) {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // Detection is slow, and a little text that is not ASCII is enough.
    let first = bytes.iter().position(|byte| !byte.is_ascii()).unwrap_or(bytes.len());
    let end = bytes.len().min(first + 64 * 1024);
    detector.feed(&bytes[..end], end == bytes.len());
    let guess: &encoding_rs::Encoding = detector.guess(None, Utf8Detection::Allow);
    let (text, encoding, _) = guess.decode(bytes);
    (text, encoding.name())
}

impl<'a> Sheet<'a> {
    /// Takes the delimiter that splits the most rows alike.
    fn new(text: &'a str) -> Self {
        if let Some([delimiter, b'\r' | b'\n', ..]) = text.strip_prefix("sep=").map(str::as_bytes) {
            return Self { text: &text["sep=;".len()..], delimiter: *delimiter };
        }
        let fit = |&delimiter: &u8| {
            let (rows, width) = Self { text, delimiter }.commonest_width();
            (width > 1, rows, width)
        };
        Self { text, delimiter: DELIMITERS.into_iter().rev().max_by_key(fit).unwrap_or(b',') }
    }

    /// The rows that hold anything, trimmed.
    fn records(&self) -> impl Iterator<Item = StringRecord> {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(self.delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
        // Text in memory with flexible rows has no way to fail.
        let records = builder.from_reader(self.text.as_bytes()).into_records().flatten();
        records.filter(|record| record.iter().any(|field| !field.is_empty()))
    }

    /// How many rows have the commonest number of fields, and that number.
    fn commonest_width(&self) -> (usize, usize) {
        let widths: Vec<usize> = self.records().take(SAMPLE).map(|record| record.len()).collect();
        let tally =
            |&width: &usize| (widths.iter().filter(|&&other| other == width).count(), width);
        widths.iter().map(tally).max().unwrap_or_default()
    }

    /// The first row that is not a title: one cell of text above a wider table.
    fn header(&self) -> Option<(usize, StringRecord)> {
        let is_wide = self.commonest_width().1 > 1;
        let is_title = |record: &StringRecord| is_wide && record.iter().skip(1).all(str::is_empty);
        let mut sample = self.records().take(SAMPLE).enumerate();
        sample.find(|(_, record)| !is_title(record)).or_else(|| self.records().enumerate().next())
    }

    /// A field as a number or a missing one. Leading zeros and very long digits are identifiers.
    fn number(&self, field: &str) -> Option<(Kind, Value)> {
        if MISSING.iter().any(|missing| field.eq_ignore_ascii_case(missing)) {
            return Some((Kind::Integer, Value::Null));
        }
        let digits = field.trim_start_matches('-');
        let starts_well = matches!(
            digits.as_bytes(),
            [b'1'..=b'9' | b'.', ..] | [b'0'] | [b'0', b'.' | b',', ..]
        );
        if !starts_well {
            return None;
        }
        if digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return field.parse::<i64>().ok().map(|number| (Kind::Integer, number.into()));
        }
        // Semicolons separate fields where the comma is the decimal mark.
        let plain =
            if self.delimiter == b';' { field.replacen(',', ".", 1) } else { field.to_owned() };
        plain.parse::<f64>().ok().map(|number| (Kind::Real, number.into()))
    }
}

/// A name for every column, and no two alike.
fn column_names(header: &StringRecord) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for (number, name) in (1..).zip(header) {
        let is_taken = names.iter().any(|other| other.eq_ignore_ascii_case(name));
        names.push(match name {
            "" => format!("column{number}"),
            _ if is_taken => format!("{name}_{number}"),
            _ => name.to_owned(),
        });
    }
    names
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
