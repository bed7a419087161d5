use std::process::ExitCode;

use api::requests::Diagnose;
use api::{Finding, Result};

use crate::output::{BAD, Output, PLAIN, table, with_progress};
use crate::remote::Remote;

pub async fn run(hub: &Remote, output: Output, server: Option<String>) -> Result<ExitCode> {
    let findings = with_progress("Checking", hub.ask(Diagnose { server })).await?;
    let style = |_, line: &str| if line.starts_with("FAULT") { BAD } else { PLAIN };
    output.show_styled(&findings, style, |findings| {
        let row = |Finding { subject, detail, fault }: &Finding| match fault {
            Some(fault) => ["FAULT".into(), subject.clone(), fault.to_string()],
            None => ["ok".into(), subject.clone(), detail.clone()],
        };
        table(&findings.iter().map(row).collect::<Vec<_>>())
    });
    Ok(ExitCode::from(u8::from(findings.iter().any(|finding| finding.fault.is_some()))))
}
