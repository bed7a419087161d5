//! Writing calls out, one at a time.

use std::io::{self, Write};

use api::{CallDetail, ExportFormat};
use serde_json::value::RawValue;

use crate::record_of;

const COLUMNS: [&str; 13] = [
    "id",
    "time",
    "client",
    "server",
    "method",
    "tool",
    "outcome",
    "duration_ms",
    "arguments",
    "result",
    "error",
    "mark",
    "note",
];

pub struct Export<W: Write> {
    out: W,
    format: ExportFormat,
}

impl<W: Write> Export<W> {
    pub fn begin(mut out: W, format: ExportFormat) -> io::Result<Self> {
        match format {
            ExportFormat::Jsonl => {}
            // Without the mark, Excel reads the system's legacy encoding.
            ExportFormat::Csv => write!(out, "\u{feff}{}\r\n", COLUMNS.join(","))?,
            ExportFormat::Html => out.write_all(include_bytes!("report.html"))?,
        }
        Ok(Self { out, format })
    }

    pub fn add(&mut self, detail: &CallDetail) -> io::Result<()> {
        let (record, call) = (record_of(detail), &detail.call);
        let payloads = [record.arguments, record.result, record.error]
            .map(|raw| raw.map_or("", RawValue::get));
        let (time, outcome) = (call.time.to_string(), call.outcome.to_string());
        let duration = call.duration_ms.map(|ms| ms.to_string()).unwrap_or_default();
        let (mark, note) = call.mark.as_ref().map_or(("", ""), |mark| (mark.name(), &mark.note));
        match self.format {
            ExportFormat::Jsonl => {
                writeln!(self.out, "{}", api::text::harmless_json(&serde_json::to_string(&record)?))
            }
            ExportFormat::Csv => {
                let (id, tool) = (call.id.to_string(), call.tool.as_deref().unwrap_or_default());
                let facts = [
                    &*id,
                    &time,
                    &call.client,
                    &call.server,
                    &call.method,
                    tool,
                    &outcome,
                    &duration,
                ];
                let payloads = payloads.map(api::text::harmless_json);
                let mut row = csv::WriterBuilder::new()
                    .terminator(csv::Terminator::CRLF)
                    // Where the separator is a semicolon, one would otherwise start a cell.
                    .quote_style(csv::QuoteStyle::Always)
                    .from_writer(Vec::new());
                row.write_record(
                    facts
                        .into_iter()
                        .chain(payloads.iter().map(String::as_str))
                        .chain([mark, note])
                        .map(cell),
                )?;
                self.out.write_all(&row.into_inner().map_err(|error| error.into_error())?)
            }
            ExportFormat::Html => {
                let took = call.duration_ms.map(|ms| format!("{ms:.1} ms")).unwrap_or_default();
                let [client, server, title, summary] =
                    [&call.client, &call.server, call.title(), &call.summary].map(html);
                write!(
                    self.out,
                    "<details><summary><time>{:.19}Z</time><span class={outcome}>{outcome}</span><span>{server}</span>\
                     <span><b>{title}</b> {summary}</span><span>{took}</span></summary><p>Call {}, from {client}",
                    time.to_string(),
                    call.id,
                )?;
                if !mark.is_empty() {
                    write!(self.out, "<p><b>{mark}</b> {}", html(note))?;
                }
                for (name, payload) in
                    COLUMNS[8..].iter().zip(payloads).filter(|(_, payload)| !payload.is_empty())
                {
                    write!(self.out, "<h2>{name}</h2><pre>{}</pre>", html(payload))?;
                }
                writeln!(self.out, "</details>")
            }
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// An apostrophe keeps a spreadsheet from running what looks like a formula.
fn cell(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("{guard}{}", api::text::harmless(text))
}

fn html(text: &str) -> String {
    html_escape::encode_text(&api::text::harmless(text)).into()
}
