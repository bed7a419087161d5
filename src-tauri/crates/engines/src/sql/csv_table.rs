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

const TOTALS: [&str; 6] = ["total", "totals", "grand total", "sum", "合计", "总计"];

/// From the narrowest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Integer,
    Real,
    Text,
}

struct Sheet<'a> {
    text: &'a str,
    delimiter: u8,
}

/// Creates the table `name`, and describes it.
pub fn import(db: &Connection, file: &Path, name: &str) -> Result<String, String> {
    let failed =
        |problem: &dyn std::fmt::Display| format!("Cannot read {}: {problem}", shown(file));
    let bytes = std::fs::read(file).map_err(|error| failed(&error))?;
    let (text, encoding) = decode(&bytes);
    let sheet = Sheet::new(&text);
    let (header_at, header) = sheet.header().ok_or_else(|| failed(&"it is empty"))?;
    let rows = || sheet.records().skip(header_at + 1);

    // The reader takes an open quote to run to the end of the file.
    if let Some(last) =
        sheet.records().last().filter(|row| row.iter().any(|field| field.contains('\n')))
        && text.matches('"').count() % 2 == 1
    {
        return Err(failed(&format!("a quote on line {} is never closed.", line(&last))));
    }
    let (mut kinds, mut count) = (vec![Kind::Integer; header.len()], 0);
    // For each column, how many fields are numbers or amounts, and the first that keeps it text.
    let (mut numeric, mut obstacles) = (vec![0; header.len()], vec![None; header.len()]);
    for row in rows() {
        if row.iter().skip(header.len()).any(|extra| !extra.is_empty()) {
            let advice =
                "Quote values that hold the delimiter, and remove any title above the header.";
            return Err(failed(&format!(
                "line {} has more fields than the header. {advice}",
                line(&row)
            )));
        }
        for (column, field) in row.iter().enumerate().take(header.len()) {
            let needed = sheet.number(field).map_or(Kind::Text, |(needed, _)| needed);
            kinds[column] = kinds[column].max(needed);
            numeric[column] +=
                usize::from(!field.is_empty() && (needed != Kind::Text || is_amount(field)));
            if needed == Kind::Text {
                obstacles[column]
                    .get_or_insert_with(|| format!("{field:?} on line {}", line(&row)));
            }
        }
        count += 1;
    }
    let mixed =
        header.iter().zip(numeric).zip(obstacles).filter(|((_, numeric), _)| 2 * numeric > count);
    let mut warnings: String = mixed
        .filter_map(|((name, _), obstacle)| {
            Some(format!("\nWarning: {name:?} stays text because of {}. Sums, comparisons and sorting on it are wrong until it is cleaned and cast.", obstacle?))
        })
        .collect();
    if rows()
        .last()
        .is_some_and(|row| row.iter().any(|field| TOTALS.contains(&&*field.to_lowercase())))
    {
        warnings.push_str("\nWarning: the last row looks like a total. Leave it out of sums.");
    }

    let types = kinds.iter().map(|kind| ["INTEGER", "REAL", "TEXT"][*kind as usize]);
    let columns: Vec<_> = column_names(&header)
        .iter()
        .zip(types)
        .map(|(name, kind)| format!("{} {kind}", quoted(name)))
        .collect();
    let fill = || {
        db.execute_batch(&format!(
            "SAVEPOINT import; CREATE TABLE main.{} ({})",
            quoted(name),
            columns.join(", ")
        ))?;
        let mut insert = db.prepare(&format!(
            "INSERT INTO main.{} VALUES ({})",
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
    Ok(format!(
        "Table {name} is a copy of {} (rows: {count}{skipped}{read_as}): {}{warnings}",
        shown(file),
        columns.join(", ")
    ))
}

fn line(row: &StringRecord) -> u64 {
    row.position().map_or(0, csv::Position::line)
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
        let found = self.records().take(SAMPLE).enumerate().find(|(_, record)| !is_title(record));
        // Below a title stands a header. If numbers do, that line was the header after all.
        let names_columns = |(_, record): &(usize, StringRecord)| {
            record.iter().any(|field| self.number(field).is_none())
        };
        found.filter(names_columns).or_else(|| self.records().enumerate().next())
    }

    /// A field as a number or a missing one. Leading zeros and very long digits are identifiers.
    fn number(&self, field: &str) -> Option<(Kind, Value)> {
        if MISSING.iter().any(|missing| field.eq_ignore_ascii_case(missing)) {
            return Some((Kind::Integer, Value::Null));
        }
        let signed = field.replacen('−', "-", 1);
        let digits = signed.strip_prefix(['-', '+']).unwrap_or(&signed);
        if !matches!(digits.as_bytes(), [b'1'..=b'9' | b'.', ..] | [b'0'] | [b'0', b'.' | b',', ..])
        {
            return None;
        }
        if digits.bytes().all(|byte| byte.is_ascii_digit()) {
            // Nobody writes a plus before that many digits but for a telephone.
            let is_phone = signed.starts_with('+') && digits.len() > 8;
            return signed
                .parse::<i64>()
                .ok()
                .filter(|_| !is_phone)
                .map(|number| (Kind::Integer, number.into()));
        }
        // `2E3` is a code; a number has a point or a signed exponent.
        let is_code = digits.bytes().all(|byte| byte.is_ascii_alphanumeric());
        // Semicolons separate fields where the comma is the decimal mark, and `1.200` may be 1200.
        let is_european = self.delimiter == b';';
        let is_ambiguous = is_european
            && digits
                .split_once('.')
                .is_some_and(|(whole, rest)| whole != "0" && whole.len() <= 3 && rest.len() == 3);
        let plain = if is_european { signed.replacen(',', ".", 1) } else { signed.clone() };
        plain
            .parse::<f64>()
            .ok()
            .filter(|_| !is_code && !is_ambiguous)
            .map(|number| (Kind::Real, number.into()))
    }
}

/// An amount that is not a plain number, such as `$30`, `1,200` or `(5)`.
fn is_amount(field: &str) -> bool {
    field.contains(|c: char| c.is_ascii_digit())
        && !field.contains(|c: char| c.is_alphabetic() || "/:".contains(c))
        && field.contains(|c: char| ",.%('$€£¥￥".contains(c))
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
