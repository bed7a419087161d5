//! The log as a whole: checking, exporting and erasing it.

use std::io::{BufWriter, IsTerminal};

use std::process::ExitCode;

use api::requests::{EraseCalls, ListChanges, ReadLog, SaveLog, VerifyLog};
use api::{CallDetail, Change, ExportFormat, Result, Saving};
use audit::Export;
use serde_json::json;

use crate::output::{Output, confirmed, give_up, local_time, one_line, with_progress};
use crate::remote::Remote;

pub async fn verify(hub: &Remote, output: Output) -> Result<ExitCode> {
    let verdict = with_progress("Verifying", hub.ask(VerifyLog {})).await?;
    output.show(&verdict, |verdict| match &verdict.flaw {
        Some(flaw) => format!("The chain is broken. {}", flaw.text),
        None => {
            format!("The chain is whole. Calls: {}. Last hash: {}", verdict.calls, verdict.head)
        }
    });
    Ok(if verdict.flaw.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

pub async fn changes(hub: &Remote, output: Output, limit: u32) -> Result<()> {
    output.show(&hub.ask(ListChanges { limit }).await?, |changes| {
        let line =
            |change: &Change| format!("{}  {}", local_time(change.time), one_line(&change.text));
        let lines = changes.iter().map(line).reduce(|all, line| all + "\n" + &line);
        lines.unwrap_or("No changes are on record.".into())
    });
    Ok(())
}

pub async fn erase(hub: &Remote, output: Output, query: String, yes: bool) -> Result<()> {
    let (mut request, asked) = (EraseCalls { query, dry_run: true }, jiff::Timestamp::now());
    if !yes {
        let found = hub.ask(request.clone()).await?;
        eprintln!("Calls that will be erased for good: {found}.");
        if found > 0 && !confirmed()? {
            return Ok(());
        }
        // Calls that came during the question were not counted.
        request.query.insert_str(0, &format!("until:{asked} "));
    }
    let erased =
        with_progress("Erasing", hub.ask(EraseCalls { dry_run: false, ..request })).await?;
    output.show(&json!({ "erased": erased }), |_| format!("Calls erased: {erased}."));
    Ok(())
}

pub async fn save(
    hub: &Remote,
    output: Output,
    query: String,
    format: ExportFormat,
    path: String,
) -> Result<()> {
    let request = SaveLog { query, protocol: true, format, path: path.clone() };
    let (mut saving, mut replies) = hub.open::<Saving>(request.into()).await?;
    while !saving.is_done {
        if std::io::stderr().is_terminal() {
            eprint!("Calls: {}\r", saving.calls);
        }
        saving = replies.next().await?;
    }
    let calls = saving.calls;
    output.show(&json!({ "calls": calls }), |_| format!("Calls saved in {path}: {calls}."));
    Ok(())
}

pub async fn print(hub: &Remote, query: String, format: ExportFormat) -> Result<()> {
    let request = ReadLog { query, after: 0, limit: 0, follow: false };
    let (mut next, mut replies) = hub.open::<Option<CallDetail>>(request.into()).await?;
    let out = BufWriter::new(std::io::stdout());
    let mut export = Export::begin(out, format).unwrap_or_else(|error| give_up(error));
    while let Some(detail) = next {
        export.add(&detail).unwrap_or_else(|error| give_up(error));
        next = replies.next().await?;
    }
    export.finish().unwrap_or_else(|error| give_up(error));
    Ok(())
}
