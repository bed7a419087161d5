//! SQL on a database in memory. A table that it lacks is looked for among the folder's files.

mod csv_table;
mod math;
#[cfg(test)]
mod tests;

use std::io::Write;
use std::path::{Path, PathBuf};

use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::types::ValueRef;
use rusqlite::{Batch, Connection, Statement};

const TABLE_FILES: [&str; 2] = ["csv", "tsv"];
const DATABASE_FILES: [&str; 3] = ["db", "sqlite", "sqlite3"];

/// Prints each statement's rows to `out`, and how files were read to `notes`.
pub fn run(
    source: &str,
    folder: &Path,
    out: &mut impl Write,
    notes: &mut impl Write,
) -> Result<(), String> {
    let db = Connection::open_in_memory().map_err(message)?;
    math::add_to(&db).map_err(message)?;
    let (mut statements, mut number, mut has_printed) = (Batch::new(&db, source), 1, false);
    let mut sought = Vec::new();
    loop {
        let failed =
            |error: rusqlite::Error| format!("Error in statement {number}: {}", message(error));
        match statements.next() {
            Ok(None) => return Ok(()),
            Ok(Some(statement)) => {
                if statement.column_count() > 0 && std::mem::replace(&mut has_printed, true) {
                    let _ = writeln!(out);
                }
                print_rows(statement, out).map_err(failed)?;
                number += 1;
            }
            // The batch has not moved on, so it prepares the same statement again.
            Err(error) => {
                let text = message(error);
                let missing =
                    text.strip_prefix("no such table: ").filter(|_| !sought.contains(&text));
                let name = missing.ok_or_else(|| format!("Error in statement {number}: {text}"))?;
                // So SQLite names it within a view or an index.
                let name = name
                    .strip_prefix("main.")
                    .filter(|it| named_file(folder, it, &TABLE_FILES).is_some())
                    .unwrap_or(name);
                if let Some(note) = provide(&db, folder, name)? {
                    let _ = writeln!(notes, "{note}");
                }
                sought.push(text);
            }
        }
    }
}

fn message(error: rusqlite::Error) -> String {
    match error {
        rusqlite::Error::SqlInputError { msg, .. } => msg,
        other => other.to_string(),
    }
}

/// Makes the table `name` exist if the folder has it, and says from where.
fn provide(db: &Connection, folder: &Path, name: &str) -> Result<Option<String>, String> {
    if let Some(file) = named_file(folder, name, &TABLE_FILES) {
        return csv_table::import(db, &file, name).map(Some);
    }
    // `shop.orders` names its database; plain `orders` may be in any.
    let (databases, table) = match name.rsplit_once('.') {
        Some((schema, table)) => {
            (Vec::from_iter(named_file(folder, schema, &DATABASE_FILES)), table)
        }
        None => (database_files(folder), name),
    };
    let holding: Vec<PathBuf> =
        databases.into_iter().filter(|file| has_table(file, table)).collect();
    let stem = |file: &Path| file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    match &holding[..] {
        [] => Ok(None),
        [file] => {
            let schema =
                name.rsplit_once('.').map_or_else(|| stem(file), |(schema, _)| schema.into());
            let escaped =
                file.to_string_lossy().replace('%', "%25").replace('?', "%3f").replace('#', "%23");
            let attached =
                db.execute("ATTACH ? AS ?", (format!("file:{escaped}?mode=ro"), &schema));
            attached.map_err(|error| format!("Cannot attach {}: {error}", shown(file)))?;
            Ok(Some(format!(
                "{} is attached as {schema}, read-only. To change it, ATTACH it first.",
                shown(file)
            )))
        }
        several => {
            let choices: Vec<_> =
                several.iter().map(|file| format!("{}.{table}", stem(file))).collect();
            Err(format!(
                "Several databases have a table called {table}. Name one of: {}",
                choices.join(", ")
            ))
        }
    }
}

fn named_file(folder: &Path, name: &str, extensions: &[&str]) -> Option<PathBuf> {
    let completed = extensions.iter().map(|extension| folder.join(format!("{name}.{extension}")));
    std::iter::once(folder.join(name))
        .chain(completed)
        .find(|file| has_extension(file, extensions) && file.is_file())
}

fn database_files(folder: &Path) -> Vec<PathBuf> {
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut databases: Vec<_> = files.filter(|file| has_extension(file, &DATABASE_FILES)).collect();
    databases.sort();
    databases
}

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    file.extension()
        .is_some_and(|actual| extensions.iter().any(|known| actual.eq_ignore_ascii_case(known)))
}

fn has_table(file: &Path, table: &str) -> bool {
    let db = Connection::open_with_flags(file, rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY);
    db.and_then(|db| {
        db.query_row("SELECT 1 FROM sqlite_schema WHERE name = ? COLLATE NOCASE", [table], |_| {
            Ok(())
        })
    })
    .is_ok()
}

fn shown(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn print_rows(mut statement: Statement, out: &mut impl Write) -> rusqlite::Result<()> {
    let columns = statement.column_count();
    // Nobody is left to tell if the output is closed.
    let mut print = |cells: Vec<String>| drop(writeln!(out, "{}", cells.join(" | ")));
    if columns > 0 {
        print(statement.column_names().map(cell).collect());
    }
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let text = |column| match row.get_ref_unwrap(column) {
            ValueRef::Null => "NULL".into(),
            ValueRef::Integer(number) => number.to_string(),
            ValueRef::Real(number) => real(number),
            ValueRef::Text(text) => cell(&String::from_utf8_lossy(text)),
            ValueRef::Blob(bytes) => {
                format!("x'{}'", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
            }
        };
        print((0..columns).map(text).collect());
    }
    Ok(())
}

/// To 15 digits, as SQLite's own shell shows it.
fn real(number: f64) -> String {
    format!("{:?}", format!("{number:.14e}").parse().unwrap_or(number))
}

fn cell(text: &str) -> String {
    text.replace('|', "\\|").replace('\r', "\\r").replace('\n', "\\n")
}
